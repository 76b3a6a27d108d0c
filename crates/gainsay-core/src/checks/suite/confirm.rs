//! Runs a failure again on both sides, so that neither chance nor an old fault blocks a change.

use super::{Run, Runs};
use crate::domain::change::{Action, Side};
use crate::domain::proof::{Conclusion, Proof, Reproduction};
use crate::engine::Flow;
use crate::runner::{Failure, Status, Suite, TestId, is_assertion};
use crate::sandbox::Execution;

const HEAD_RUNS: u32 = 3;
const BASE_RUNS: u32 = 2;

/// What a command prints in the end if it fails without a word that can be relied on.
const FAILED: &str = "the test command failed";

/// The part of a suite's output that is about one test is shown alone, past this size.
const READABLE_BYTES: usize = 4000;

/// What the base's run says of a test that fails on the head.
#[derive(Clone, Copy, PartialEq)]
pub enum Before {
    Passed,
    /// It did not fail: it is new, was skipped, or passed without being named.
    Absent,
    Failed,
    /// It is new, and fails with the very error of others there, such as that of a missing setting.
    FailedAlike,
    /// The run did not get that far.
    Unknown,
}

pub struct Suspect<'a> {
    pub runs: &'a Runs<'a>,
    pub test: &'a TestId,
    pub failure: &'a Failure,
    pub before: Before,
}

pub enum Verdict {
    New(Box<Confirmed>),
    Old,
    Flaky,
    Unknown,
}

pub struct Confirmed {
    pub reproduction: Reproduction,
    pub proof: Proof,
    pub is_in_new_test: bool,
}

/// What came of running one command several times on both sides.
enum Trial {
    /// The last run on each side.
    FailsOnlyOnHead {
        head: Box<Run>,
        base: Box<Run>,
    },
    FailsOnBase,
    FailsAtTimes,
    /// It did not fail in the first run, or a run did not come to its end.
    Inconclusive,
}

impl Before {
    pub fn of(runs: &Runs, test: &TestId, failure: &Failure, head: &Run, base: &Run) -> Self {
        let (results, is_command) = (&base.results, *test == TestId::COMMAND);
        let has_stopped_running = results.ran > Some(0) && head.results.ran.unwrap_or(0) == 0;
        let has_loaded = || results.passes().any(|other| other.group == test.group);
        let fails_like_others = || {
            !is_assertion(&failure.message)
                && results.failures().any(|(_, other)| other.summary() == failure.summary())
        };
        match results.status(test) {
            _ if base.is_green() => Self::Passed,
            Some(Status::Passed) => Self::Passed,
            Some(Status::Failed(_)) => Self::Failed,
            Some(Status::Skipped) => Self::Absent,
            None if test.is_whole_group() && has_stopped_running => Self::Absent,
            None if is_command => Self::Unknown,
            None if test.is_whole_group() && has_loaded() => Self::Passed,
            None if is_added(runs, test) && fails_like_others() => Self::FailedAlike,
            None if results.covers(test) || is_added(runs, test) => Self::Absent,
            None => Self::Unknown,
        }
    }
}

impl Suspect<'_> {
    /// Tries the test alone, which is quick. If it acts otherwise there, the whole suite decides.
    pub async fn confirm(&self, suite: &Suite) -> Flow<Verdict> {
        if let Some(narrow) = suite.narrowed_to(self.failure) {
            match self.try_with(&narrow).await? {
                Trial::FailsOnlyOnHead { head, base }
                    if self.before != Before::Unknown
                        || base.is_green() && base.results.ran > Some(0) =>
                {
                    return Ok(self.confirmed(&narrow, &head, &base));
                }
                Trial::FailsOnBase if self.before != Before::Passed => return Ok(Verdict::Old),
                Trial::FailsAtTimes => return Ok(Verdict::Flaky),
                _ => {}
            }
        }
        if self.before == Before::Unknown {
            return Ok(Verdict::Unknown);
        }
        Ok(match self.try_with(suite).await? {
            Trial::FailsOnlyOnHead { head, base } => self.confirmed(suite, &head, &base),
            Trial::FailsOnBase | Trial::FailsAtTimes | Trial::Inconclusive => Verdict::Flaky,
        })
    }

    async fn try_with(&self, suite: &Suite) -> Flow<Trial> {
        let fails = |run: &Run| !run.is_green() && run.results.failure(self.test).is_some();
        let mut last = [None, None];
        for repeat in 0..HEAD_RUNS {
            match self.runs.run(Side::Head, suite, repeat).await? {
                Ok(run) if fails(&run) => last[0] = Some(Box::new(run)),
                Ok(_) if repeat > 0 => return Ok(Trial::FailsAtTimes),
                _ => return Ok(Trial::Inconclusive),
            }
        }
        for repeat in 0..BASE_RUNS {
            match self.runs.run(Side::Base, suite, repeat).await? {
                Ok(run) if fails(&run) => return Ok(Trial::FailsOnBase),
                Ok(run) => last[1] = Some(Box::new(run)),
                Err(_) => return Ok(Trial::Inconclusive),
            }
        }
        let [Some(head), Some(base)] = last else { unreachable!("each side ran at least once") };
        Ok(Trial::FailsOnlyOnHead { head, base })
    }

    /// The command with the text that tells its failure, and the head's run as a reader should see it.
    fn reproduction(&self, suite: &Suite, head: &Run, base: &Run) -> (Reproduction, Execution) {
        let output = &head.execution.output;
        // A narrowed run may print in another format. A whole command's text must have repeated.
        let is_named = *self.test != TestId::COMMAND;
        let failure = head.results.failure(self.test).filter(|_| is_named).unwrap_or(self.failure);
        let signs = [failure.sign.trim(), failure.summary()].into_iter();
        let mut signs = signs.filter(|sign| !sign.is_empty() && output.contains(sign));
        let telling = signs.clone().find(|sign| !base.execution.output.contains(sign));

        let (command, expect, output) = match telling.or(signs.next().filter(|_| !base.is_green()))
        {
            Some(sign) if is_named && output.len() > READABLE_BYTES => {
                (suite.command.clone(), sign, format!("{sign}\n{}", failure.text))
            }
            Some(sign) => (suite.command.clone(), sign, output.clone()),
            None => {
                let command = shell_words::join(["sh", "-c", &suite.command]);
                (format!("{command} || ! echo '{FAILED}'"), FAILED, format!("{output}{FAILED}"))
            }
        };
        let (files, edits, expect) = (Vec::new(), Vec::new(), expect.to_owned());
        (
            Reproduction { files, command, expect, edits },
            Execution { output, ..head.execution.clone() },
        )
    }

    fn confirmed(&self, suite: &Suite, head: &Run, base: &Run) -> Verdict {
        let (reproduction, head_shown) = self.reproduction(suite, head, base);
        let was_run = matches!(base.results.status(self.test), Some(Status::Passed));
        let is_in_new_test = !was_run && is_added(self.runs, self.test);
        let on_base = if is_in_new_test { "the change adds it" } else { "not on the base" };
        let reason = format!("it fails in each of {HEAD_RUNS} runs on the head, and {on_base}");
        let mut proof = self.runs.proof(&reproduction, &reason, &head_shown, &base.execution);
        if is_in_new_test {
            proof.conclusion = Conclusion::ProvenInNewCode;
        }
        Verdict::New(Box::new(Confirmed { reproduction, proof, is_in_new_test }))
    }
}

fn is_added(runs: &Runs, test: &TestId) -> bool {
    let file = runs.change.file(Side::Head, &test.group);
    file.is_some_and(|file| file.action == Action::Added)
        || runs.added_tests.iter().any(|added| added.is_of(test))
}
