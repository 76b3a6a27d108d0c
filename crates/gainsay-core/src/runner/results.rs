//! What one run of a suite says of each test.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use crate::domain::text::pattern;

/// How much of the end of an output may tell why its command failed.
const ENDING_LINES: usize = 12;

static ERROR_LINE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^(E\s+)?[\w.]*(Error|Exception)(:|$| \[)|\berror(\[\w+\]| TS\d+)?:|^panic:|^FAIL|^not ok",
    )
});

static ASSERTION: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)\A\s*(assert|expect|should|failed: did not|regex pattern)"));

/// What Make and npm add when the program that they started has failed.
static WRAPPER_LINE: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(make(\[\d+\])?:|npm |> )"));

#[derive(Debug, Default)]
pub struct Results {
    tests: BTreeMap<TestId, Status>,
    /// How many tests ran, if a runner came to its summary. It may not have named those that pass.
    pub ran: Option<usize>,
    /// Whether a runner gave up at a failure, and left tests unrun.
    pub stopped_early: bool,
}

/// A test's name, which is the same on both sides.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct TestId {
    /// Its file, module, package or target, where the runner tells it.
    pub group: String,
    /// Empty for the group as a whole, which fails if it does not compile or load, or crashes.
    pub name: String,
}

#[derive(Debug)]
pub enum Status {
    Passed,
    Skipped,
    Failed(Failure),
}

#[derive(Debug, Default)]
pub struct Failure {
    /// The error, without the code around it.
    pub message: String,
    /// All that the runner printed about it.
    pub text: String,
    /// Text that the runner prints only while this test fails.
    pub sign: String,
    /// A command that runs this test, and few others or none.
    pub alone: Option<String>,
}

impl Results {
    pub fn status(&self, test: &TestId) -> Option<&Status> {
        self.tests.get(test)
    }

    pub fn failure(&self, test: &TestId) -> Option<&Failure> {
        self.status(test)?.failure()
    }

    pub fn failures(&self) -> impl Iterator<Item = (&TestId, &Failure)> {
        self.tests.iter().filter_map(|(test, status)| Some((test, status.failure()?)))
    }

    pub fn passes(&self) -> impl Iterator<Item = &TestId> {
        self.tests.iter().filter(|(_, status)| matches!(status, Status::Passed)).map(|it| it.0)
    }

    /// Whether a test that is not named as failing can be trusted not to have failed.
    pub fn covers(&self, test: &TestId) -> bool {
        let group = TestId::new(&test.group, "");
        self.ran.is_some() && !self.stopped_early && self.failure(&group).is_none()
    }

    /// Makes the command as a whole the failure of a run that failed without naming one.
    pub fn blame_the_command(&mut self, output: &str) {
        if self.failures().next().is_none() {
            let ending = output.trim_end().lines().tail(ENDING_LINES).join("\n");
            let failure = Failure {
                message: format!("{}\n{ending}", headline(output)),
                text: output.to_owned(),
                sign: headline(output).to_owned(),
                alone: None,
            };
            self.record(TestId::COMMAND, Status::Failed(failure));
        }
    }

    /// Where two tests share a name, the first failure speaks for both.
    pub(super) fn record(&mut self, test: TestId, status: Status) {
        if self.failure(&test).is_none() {
            self.tests.insert(test, status);
        }
    }

    pub(super) fn count(&mut self, tests: usize) {
        self.ran = Some(self.ran.unwrap_or(0).saturating_add(tests));
    }
}

impl TestId {
    /// The test command as a whole.
    pub const COMMAND: Self = Self { group: String::new(), name: String::new() };

    pub fn new(group: &str, name: &str) -> Self {
        Self { group: group.to_owned(), name: name.to_owned() }
    }

    pub fn is_whole_group(&self) -> bool {
        self.name.is_empty()
    }

    pub fn short_name(&self) -> &str {
        if self.is_whole_group() { &self.group } else { &self.name }
    }

    /// Its name without its parameters or subtests.
    pub fn function(&self) -> &str {
        self.name.split(['[', '/']).next().unwrap_or_default()
    }

    /// The names that its declaration may have in the code, the likeliest first.
    pub fn declared_names(&self) -> [&str; 2] {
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

impl Status {
    fn failure(&self) -> Option<&Failure> {
        if let Self::Failed(failure) = self { Some(failure) } else { None }
    }
}

impl Failure {
    /// The first line of the message.
    pub fn summary(&self) -> &str {
        self.message.lines().map(str::trim).find(|line| !line.is_empty()).unwrap_or_default()
    }
}

/// Whether an error says that a test got another value than it looked for.
pub fn is_assertion(message: &str) -> bool {
    ASSERTION.is_match(message)
}

/// The line of any program's output that best says why it failed.
pub fn headline(output: &str) -> &str {
    let lines = output.lines().map(str::trim);
    let mut lines = lines.filter(|line| !line.is_empty() && !WRAPPER_LINE.is_match(line));
    let error = lines.clone().find(|line| ERROR_LINE.is_match(line));
    error.or_else(|| lines.next_back()).unwrap_or_default()
}
