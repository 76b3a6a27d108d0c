//! The project's own tests, as reports speak of them.

use std::fmt;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::text::count;

/// A test's name, as its runner gives it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct TestId {
    /// Its file, module, package or target, where the runner tells it.
    pub group: String,
    /// Empty for the group as a whole, which fails if it does not compile or load, or crashes.
    pub name: String,
    /// How many tests of the same group and name ran before it.
    #[serde(default)]
    pub occurrence: usize,
}

/// The tests that a finding is about, so that they can be run again on later code.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct FailingTests {
    pub command: String,
    /// The folder whose files the command tests.
    pub folder: String,
    /// A pattern for the JUnit XML files that the command writes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub junit: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub demand: Option<Demand>,
    /// The commit whose version of the tests fails.
    pub commit: String,
    pub tests: Vec<TestId>,
    pub cause: FailureCause,
    /// The fingerprint of the finding's place alone, by which format 1 dismissed it.
    #[serde(default)]
    pub place_fingerprint: String,
}

/// What a run must do to pass, where neither its exit code nor its runner would tell.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Demand {
    /// Run this many tests.
    Tests(usize),
    /// Not print this line.
    Without(String),
}

/// Why tests count against a change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum FailureCause {
    /// They pass on the base, and fail on the head.
    Broken,
    /// They fail on the head, and the base does not run them.
    New,
    /// They would fail, but the change keeps them from running or from failing.
    Silenced,
    /// The change edits or deletes them, and as they were they would fail.
    Rewritten,
}

/// What the suites did on the head.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Tested {
    pub passed: usize,
    pub failed: usize,
    pub skipped: usize,
    /// Tests that both passed and failed on the same code.
    pub flaky: usize,
    /// Commands that passed without saying how many tests they ran.
    pub commands_passed: usize,
    /// What else the verdict says, such as that a suite gave no answer.
    pub notes: Vec<String>,
}

impl TestId {
    /// The test command as a whole.
    pub(crate) const COMMAND: Self =
        Self { group: String::new(), name: String::new(), occurrence: 0 };

    pub(crate) fn new(group: &str, name: &str) -> Self {
        Self { group: group.to_owned(), name: name.to_owned(), occurrence: 0 }
    }

    pub(crate) fn is_whole_group(&self) -> bool {
        self.name.is_empty()
    }

    pub(crate) fn short_name(&self) -> &str {
        if self.is_whole_group() { &self.group } else { &self.name }
    }

    /// Its name without its parameters or subtests.
    pub(crate) fn function(&self) -> &str {
        self.name.split(['[', '/']).next().unwrap_or_default()
    }

    /// The part of its name that tells it from the other cases of its test.
    pub(crate) fn parameters(&self) -> &str {
        if self.function().contains(' ') { "" } else { &self.name[self.function().len()..] }
    }

    /// Whether both are cases of one test, or tests of one name.
    pub(crate) fn is_sibling_of(&self, other: &Self) -> bool {
        let is_title = |test: &Self| test.function().contains(' ');
        self.group == other.group
            && (self.name == other.name || !is_title(self) && self.function() == other.function())
    }

    /// The names that its declaration may have in the code, the likeliest first.
    pub(crate) fn declared_names(&self) -> [&str; 2] {
        let title = self.name.rsplit(" › ").next();
        [title, self.function().rsplit([':', '.']).next()].map(Option::unwrap_or_default)
    }
}

impl fmt::Display for TestId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.group.as_str(), self.name.as_str()) {
            ("", "") => f.write_str("the test command"),
            ("", only) | (only, "") => f.write_str(only),
            (group, name) => write!(f, "{name} ({group})"),
        }
    }
}

impl Tested {
    pub(crate) fn noting(note: impl Into<String>) -> Self {
        Self { notes: vec![note.into()], ..Self::default() }
    }

    pub(crate) fn add(&mut self, other: Self) {
        self.passed += other.passed;
        self.failed += other.failed;
        self.skipped += other.skipped;
        self.flaky += other.flaky;
        self.commands_passed += other.commands_passed;
        self.notes.extend(other.notes);
    }
}

/// Such as "412 tests passed, 3 skipped", or "no tests".
impl fmt::Display for Tested {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rest = [(self.failed, "failed"), (self.skipped, "skipped"), (self.flaky, "flaky")];
        let rest = rest.iter().filter(|(number, _)| *number > 0);
        let mut parts = rest.map(|(number, what)| format!("{number} {what}")).collect_vec();
        if self.passed > 0 || !parts.is_empty() {
            parts.insert(0, format!("{} passed", count(self.passed, "test")));
        }
        match self.commands_passed {
            0 => {}
            1 if parts.is_empty() => parts.push("the test command passed".to_owned()),
            commands => parts.push(format!("{} passed", count(commands, "test command"))),
        }
        parts.extend(self.notes.iter().unique().cloned());
        if parts.is_empty() { f.write_str("no tests") } else { f.write_str(&parts.join(", ")) }
    }
}
