//! What one run of a suite says of each test.

use std::collections::BTreeMap;

use itertools::Itertools;

use crate::domain::suite::TestId;

/// How much of the end of an output may tell why its command failed.
const ENDING_LINES: usize = 12;

#[derive(Debug, Default)]
pub struct Results {
    tests: BTreeMap<TestId, Status>,
    /// How many tests have each name.
    namesakes: BTreeMap<TestId, usize>,
    /// How many tests ran, if a runner came to its summary. It may not have named those that pass.
    pub ran: Option<usize>,
    /// How many more it skipped, or expected to fail. It may not have named them.
    pub skipped: usize,
    /// Whether a runner gave up at a failure, and left tests unrun.
    pub stopped_early: bool,
}

#[derive(Debug)]
pub enum Status {
    Passed,
    Skipped,
    Failed(Failure),
}

#[derive(Clone, Debug, Default)]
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

    pub fn failures(&self) -> impl Iterator<Item = (&TestId, &Failure)> + Clone {
        self.tests.iter().filter_map(|(test, status)| Some((test, status.failure()?)))
    }

    pub fn tests(&self) -> impl Iterator<Item = &TestId> {
        self.tests.keys()
    }

    pub fn passes(&self) -> impl Iterator<Item = &TestId> {
        self.tests
            .iter()
            .filter(|(_, status)| matches!(status, Status::Passed))
            .map(|(test, _)| test)
    }

    /// The tests that have this one's name, are cases of it, or lie within it. There may be a few more.
    pub fn family<'a>(
        &'a self,
        test: &'a TestId,
    ) -> impl Iterator<Item = (&'a TestId, &'a Status)> {
        let from = self.tests.range(TestId::new(&test.group, test.function())..);
        from.take_while(|(other, _)| {
            other.group == test.group && other.name.starts_with(test.function())
        })
    }

    /// Whether a runner printed its totals, or reported that a group does not load.
    pub fn has_ended(&self) -> bool {
        self.ran.is_some() || self.failures().any(|(test, _)| test.is_whole_group())
    }

    pub fn has_namesake(&self, test: &TestId) -> bool {
        self.namesakes.get(&TestId::new(&test.group, &test.name)).is_some_and(|&tests| tests > 1)
    }

    /// Makes the command as a whole a failure. `summary` says why.
    pub fn blame_the_command(&mut self, summary: &str, output: &str) {
        let ending = output.trim_end().lines().tail(ENDING_LINES).join("\n");
        let failure = Failure {
            message: format!("{summary}\n{ending}"),
            text: output.to_owned(),
            sign: summary.to_owned(),
            alone: None,
        };
        self.record(TestId::COMMAND, Status::Failed(failure));
    }

    /// Notes what a line says of a test that other lines may speak of too. Its first failure counts.
    pub(super) fn record(&mut self, test: TestId, status: Status) {
        if self.failure(&test).is_none() {
            self.tests.insert(test, status);
        }
    }

    /// Notes one more test, even if an earlier one has its name.
    pub(super) fn add(&mut self, test: TestId, status: Status) {
        let earlier = self.namesakes.entry(test.clone()).or_default();
        let occurrence = if test.is_whole_group() { 0 } else { *earlier };
        *earlier += 1;
        self.record(TestId { occurrence, ..test }, status);
    }

    /// Reads one part of an output, whose tests are others than those of the parts before it.
    pub(super) fn add_part(&mut self, read: impl FnOnce(&mut Self)) {
        let mut part = Self::default();
        read(&mut part);
        part.tests.into_iter().for_each(|(test, status)| self.add(test, status));
        part.ran.into_iter().for_each(|tests| self.count(tests));
        self.count_skipped(part.skipped);
        self.stopped_early |= part.stopped_early;
    }

    pub(super) fn count(&mut self, tests: usize) {
        self.ran = Some(self.ran.unwrap_or(0).saturating_add(tests));
    }

    pub(super) fn count_skipped(&mut self, tests: usize) {
        self.skipped = self.skipped.saturating_add(tests);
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
