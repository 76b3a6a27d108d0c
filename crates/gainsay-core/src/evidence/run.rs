//! One run of a command, and what it says of each test.

use crate::base::process::Ending;
use crate::domain::suite::{Demand, TestId};
use crate::ecosystem;
use crate::ecosystem::{Failure, Results, Status};
use crate::sandbox::Execution;

/// A command that has ended, with the results of its tests.
pub struct Run {
    pub execution: Execution,
    pub results: Results,
    misses_a_demand: bool,
}

/// What a run says of one test.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Passed,
    Failed,
    /// It was skipped, or is expected to fail.
    Skipped,
    /// The run came to its end without it.
    Absent,
    /// Another failure stood in its way.
    Unreached,
}

impl From<Execution> for Run {
    fn from(execution: Execution) -> Self {
        let execution = Execution { output: ecosystem::plain(&execution.output), ..execution };
        let (ending, output) = (execution.ending, &execution.output);
        let mut results = results_of(&execution);
        let names_a_failure = results.failures().next().is_some();
        match ending {
            Ending::Exited(0) => {}
            Ending::Exited(code) if ecosystem::means_no_tests(code) && results.ran == Some(0) => {}
            Ending::Exited(_) if names_a_failure && results.has_ended() => {}
            Ending::Exited(_) | Ending::Signalled(_) => {
                results.blame_the_command(ecosystem::headline(output), output);
            }
            limit => results.blame_the_command(&format!("it {limit}"), output),
        }
        Self { execution, results, misses_a_demand: false }
    }
}

/// What the JUnit files say of each test or, if they name none, what the output does.
fn results_of(execution: &Execution) -> Results {
    let mut results = ecosystem::read(&execution.output);
    let Some(reports) = &execution.reports else { return results };
    // A file that could not be read may hold any of the tests.
    let stopped_early = results.stopped_early || reports.problem.is_some();
    if !reports.cases.is_empty() {
        results = ecosystem::read_junit(&reports.cases);
    }
    results.stopped_early = stopped_early;
    results
}

impl Run {
    /// Whether it ran, and passed. Exit code 0 is not enough if a runner names a failure, or no test.
    pub fn passes(&self) -> bool {
        self.execution.ending.is_success()
            && self.results.failures().next().is_none()
            && self.results.ran != Some(0)
    }

    /// Makes the command as a whole a failure, if it falls short of a demand.
    pub fn hold_to(&mut self, demand: Option<&Demand>) {
        let ran = self.results.ran.unwrap_or(0);
        let is_explained = self.results.failures().any(|(test, _)| test.is_whole_group());
        let summary = match demand {
            Some(Demand::Tests(least))
                if ran < *least && !is_explained && !self.was_cut_short() =>
            {
                format!("only {ran} of {least} tests run")
            }
            Some(Demand::Without(line)) if self.execution.output.contains(line) => line.clone(),
            _ => return,
        };
        self.results.blame_the_command(&summary, &self.execution.output);
        self.misses_a_demand = true;
    }

    /// Whether all its tests ran, so that a failure of the command came after them.
    pub fn got_through(&self) -> bool {
        self.passed() > 0 && !self.was_cut_short() && !self.misses_a_demand
    }

    /// Whether it passes, and with it each test that an earlier run's output shows failing.
    pub fn mends(&self, earlier_output: &str) -> bool {
        let earlier = ecosystem::read(earlier_output);
        self.passes() && earlier.failures().all(|(test, _)| self.outcome(test) == Outcome::Passed)
    }

    /// Whether a test got as far as the behaviour in question, and failed.
    pub fn is_red(&self) -> bool {
        self.results.failures().any(|(test, failure)| {
            if test.is_whole_group() {
                return *test == TestId::COMMAND && !self.never_began();
            }
            !ecosystem::cannot_load(&failure.message)
        })
    }

    /// Whether it failed for want of a program or a module, or was stopped.
    pub fn never_began(&self) -> bool {
        matches!(self.execution.ending, Ending::Exited(126 | 127))
            || self.hit_a_limit()
            || ecosystem::cannot_load(&self.execution.output)
    }

    pub fn hit_a_limit(&self) -> bool {
        !matches!(self.execution.ending, Ending::Exited(_) | Ending::Signalled(_))
    }

    pub fn outcome(&self, test: &TestId) -> Outcome {
        let results = &self.results;
        match results.status(test) {
            Some(Status::Passed) => Outcome::Passed,
            Some(Status::Failed(_)) => Outcome::Failed,
            Some(Status::Skipped) => Outcome::Skipped,
            None if test.is_whole_group() && self.passed() > 0 && !self.was_cut_short() => {
                Outcome::Passed
            }
            None if test.is_whole_group() && self.passes() => Outcome::Passed,
            None if self.was_cut_short() || self.fails_around(test) => Outcome::Unreached,
            None if self.hides_its_passes() => Outcome::Passed,
            None => Outcome::Absent,
        }
    }

    pub fn failure(&self, test: &TestId) -> Option<&Failure> {
        self.results.failure(test)
    }

    /// How many tests passed, as far as a runner tells.
    pub fn passed(&self) -> usize {
        let failed = self.results.failures().filter(|(test, _)| !test.is_whole_group()).count();
        let named = self.results.passes().count();
        match self.results.ran {
            // A test that fails as it is set up is not among those that ran.
            Some(ran) if named > 0 && ran > 0 => ran.saturating_sub(failed).max(named.min(ran)),
            Some(ran) => ran.saturating_sub(
                self.results.failures().filter(|(test, _)| **test != TestId::COMMAND).count(),
            ),
            None => named,
        }
    }

    /// Whether no known runner printed its output, so that only the whole command can be compared.
    pub fn is_unread(&self) -> bool {
        self.results.ran.is_none() && self.results.passes().next().is_none()
    }

    /// Whether its runner counts the tests that pass, but does not name them.
    pub fn hides_its_passes(&self) -> bool {
        self.results.passes().next().is_none() && self.passed() > 0
    }

    /// Whether it stopped before all its tests had run.
    pub fn was_cut_short(&self) -> bool {
        let is_crash = self.results.ran.is_none() && self.results.failures().next().is_some();
        self.results.stopped_early || self.hit_a_limit() || is_crash
    }

    /// Whether the test's group failed to load, or a test within it failed.
    fn fails_around(&self, test: &TestId) -> bool {
        let is_within = |other: &TestId| {
            other.name.strip_prefix(&test.name).is_some_and(ecosystem::starts_subtest)
        };
        let mut family = self.results.family(test);
        self.failure(&TestId::new(&test.group, "")).is_some()
            || family.any(|(other, status)| matches!(status, Status::Failed(_)) && is_within(other))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn run(code: i32, output: &str) -> Run {
        let (ending, collected) = (Ending::Exited(code), Default::default());
        Execution { ending, output: output.to_owned(), collected, reports: None }.into()
    }

    #[test]
    fn exit_code_0_is_no_pass_if_a_test_failed_or_none_ran() {
        let summary = "=== short test summary info ===\n";
        assert!(run(0, "done").passes());
        assert!(run(0, &format!("{summary}PASSED a.py::b\n1 passed in 0.1s")).passes());
        assert!(!run(0, &format!("{summary}FAILED a.py::b - no\n1 failed in 0.1s")).passes());
        assert!(!run(0, "1 skipped in 0.1s").passes());
        assert!(!run(0, &format!("{summary}XFAIL a.py::b\n1 xfailed in 0.1s")).passes());
    }

    #[test]
    fn skipping_the_test_that_failed_mends_nothing() {
        let summary = "=== short test summary info ===\nPASSED a.py::other\n";
        let red = format!("{summary}FAILED a.py::b - no\n1 failed, 1 passed in 0.1s");
        assert!(!run(0, &format!("{summary}1 passed, 1 skipped in 0.1s")).mends(&red));
        assert!(run(0, &format!("{summary}PASSED a.py::b\n2 passed in 0.1s")).mends(&red));
    }
}
