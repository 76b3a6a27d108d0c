//! The suite on the head and, only if something fails, on the base. Only new failures count.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::confirm::{Before, Confirmed, Suspect, Verdict};
use super::{NAME, Run, Runs, not_run};
use crate::checks::{Checked, finding, listing};
use crate::domain::change::Side;
use crate::domain::finding::{Finding, Kind, Severity, Standing};
use crate::domain::report::CheckStatus;
use crate::domain::text::{abridge, clip, count};
use crate::engine::Flow;
use crate::error::Result;
use crate::process::Ending;
use crate::runner::{Failure, Obstacle, Suite, TestId};

/// One cause can fail any number of tests, and the first few tell the story.
const MAX_CAUSES: usize = 3;
/// How many failures are run again, which bounds the cost of a suite that is flaky throughout.
const MAX_SUSPECTS: usize = 8;
const SHOWN_BYTES: usize = 1500;
const SUMMARY_BYTES: usize = 160;

type Failed<'a> = (&'a TestId, &'a Failure);

/// The head's failures, by what is to blame.
#[derive(Default)]
struct Sorted<'a> {
    /// Each with the others that fail in the same way.
    new: Vec<(Failed<'a>, Confirmed, Vec<&'a TestId>)>,
    /// New as far as one run tells.
    unconfirmed: Vec<&'a TestId>,
    old: Vec<Failed<'a>>,
    flaky: Vec<&'a TestId>,
    incomparable: Vec<Failed<'a>>,
    hindered: BTreeMap<Obstacle, Vec<&'a TestId>>,
}

pub async fn check(runs: &Runs<'_>, suite: &Suite, head: &Run) -> Flow<Checked> {
    let no_result = |why: &str| Ok(not_run(runs.settings, Some(suite), why));
    // pytest and unittest exit with 5 when they find nothing.
    if head.results.ran == Some(0) && matches!(head.execution.ending, Ending::Exited(0 | 5)) {
        return no_result("the command found no test to run");
    }
    if head.is_green() {
        let output =
            head.results.ran.map_or("the command".into(), |ran| count(ran, "test")) + " passed";
        return Ok(Checked::of(NAME, CheckStatus::Passed, Some(&suite.command), output));
    }

    let (mut sorted, mut failures) = (Sorted::default(), Vec::new());
    for (test, failure) in head.results.failures() {
        match runs.obstacle(failure) {
            Some(obstacle) => sorted.hindered.entry(obstacle).or_default().push(test),
            None => failures.push((test, failure)),
        }
    }
    if !failures.is_empty() {
        match runs.run(Side::Base, suite, 0).await? {
            Ok(base) => sorted.compare(runs, suite, failures, head, &base).await?,
            Err(why) => {
                return no_result(&format!(
                    "cannot compare: it fails on the head, and on the base {why}"
                ));
            }
        }
    }
    Ok(sorted.report(runs, suite, head)?)
}

impl<'a> Sorted<'a> {
    async fn compare(
        &mut self,
        runs: &Runs<'_>,
        suite: &Suite,
        failures: Vec<Failed<'a>>,
        head: &Run,
        base: &Run,
    ) -> Flow<()> {
        let mut suspects = 0;
        // What cannot load explains more than a test that fails.
        for (test, failure) in
            failures.into_iter().sorted_by_key(|(test, _)| !test.is_whole_group())
        {
            let before = Before::of(runs, test, failure, head, base);
            let is_sound = matches!(before, Before::Passed | Before::Absent);
            let is_enough = self.new.len() == MAX_CAUSES || suspects == MAX_SUSPECTS;
            let alike =
                self.new.iter_mut().find(|(lead, ..)| share_a_cause(*lead, (test, failure)));
            match (before, alike) {
                (Before::Failed, _) if *test != TestId::COMMAND => self.old.push((test, failure)),
                (Before::Failed | Before::FailedAlike, _) => {
                    self.incomparable.push((test, failure))
                }
                (_, Some((.., others))) if is_sound => others.push(test),
                _ if is_enough && is_sound => self.unconfirmed.push(test),
                _ if is_enough => self.incomparable.push((test, failure)),
                _ => {
                    suspects += 1;
                    match (Suspect { runs, test, failure, before }).confirm(suite).await? {
                        Verdict::New(confirmed) => {
                            self.new.push(((test, failure), *confirmed, Vec::new()))
                        }
                        Verdict::Old => self.old.push((test, failure)),
                        Verdict::Flaky => self.flaky.push(test),
                        Verdict::Unknown => self.incomparable.push((test, failure)),
                    }
                }
            }
        }
        Ok(())
    }

    fn report(self, runs: &Runs, suite: &Suite, head: &Run) -> Result<Checked> {
        let new =
            self.new.iter().flat_map(|((test, _), _, others)| [test].into_iter().chain(others));
        let new = new.chain(&self.unconfirmed).collect_vec();
        let shortfalls = self.shortfalls(head);
        let (status, summary) = match shortfalls.first() {
            _ if !self.new.is_empty() => (CheckStatus::Failed, count(new.len(), "new failure")),
            Some(shortfall) => (CheckStatus::Skipped, shortfall.clone()),
            None => (CheckStatus::Passed, "no new failure".to_owned()),
        };
        let lists = [
            ("New", listing(new)),
            ("Failing on both sides", listing(self.old.iter().map(|(test, _)| test))),
            ("Flaky", listing(&self.flaky)),
            ("Unable to run", listing(self.hindered.values().flatten())),
        ];
        let lists = lists.iter().filter(|(_, list)| !list.is_empty());
        let mut output = summary + &lists.map(|(name, list)| format!("\n{name}:{list}")).join("");
        if status == CheckStatus::Skipped {
            output += &format!("\n\n{}", abridge(head.execution.output.trim(), SHOWN_BYTES));
        }

        let mut checked = Checked::of(NAME, status, Some(&suite.command), output);
        for shortfall in shortfalls {
            checked.fall_short(runs.settings, format!("`{}`: {shortfall}", suite.command));
        }
        if let Some(test) = self.flaky.first() {
            let flaky = count(self.flaky.len(), "flaky failure");
            checked.limitations.push(format!(
                "{flaky}, such as that of {test}, did not repeat and counted for nothing"
            ));
        }
        for (failed, confirmed, others) in &self.new {
            checked.findings.push(new_failure(runs, suite, *failed, confirmed, others)?);
        }
        checked.findings.extend(self.old_failures(runs, suite)?);
        Ok(checked)
    }

    /// The ways in which the run leaves open whether the change breaks a test.
    fn shortfalls(&self, head: &Run) -> Vec<String> {
        let some = |tests: usize, first: &TestId| match tests {
            1 => first.to_string(),
            _ => format!("{first}, like {},", count(tests - 1, "other")),
        };
        let hindered = self.hindered.iter().map(|(obstacle, tests)| {
            format!("{} needs {}", some(tests.len(), tests[0]), obstacle.explain())
        });
        let mut shortfalls = hindered.take(MAX_CAUSES).collect_vec();

        let none_passes = head.results.ran.unwrap_or(0) <= self.old.len()
            && head.results.passes().next().is_none()
            && self.new.is_empty()
            && self.flaky.is_empty();
        let stuck = self.incomparable.iter().chain(self.old.iter().filter(|_| none_passes));
        if let Some((test, failure)) = stuck.clone().next() {
            let (tests, error) =
                (some(stuck.count(), test), clip(failure.summary(), SUMMARY_BYTES));
            let error = if error.is_empty() { String::new() } else { format!(" ({error})") };
            shortfalls.push(format!(
                "cannot compare: {tests} fails{error}, and is not seen to pass on the base; \
                 `--setup-command`, `--pass-env` and `--allow-network` supply what a suite needs"
            ));
        }
        if self.new.is_empty() && !self.unconfirmed.is_empty() {
            let left = count(self.unconfirmed.len(), "failure");
            shortfalls.push(format!("so many tests are flaky that {left} went unconfirmed"));
        }
        if self.new.is_empty() && head.results.stopped_early {
            shortfalls
                .push("it stops at a failure, so the tests after that one did not run".into());
        }
        shortfalls
    }

    fn old_failures(&self, runs: &Runs, suite: &Suite) -> Result<Option<Finding>> {
        let Some(&(test, failure)) = self.old.first() else { return Ok(None) };
        let title = match self.old.len() {
            1 => format!("`{}` fails with and without the change", test.short_name()),
            tests => format!("{tests} tests fail with and without the change"),
        };
        let list = listing(
            self.old.iter().map(|(test, failure)| format!("{test}: {}", failure.summary())),
        );
        let detail =
            format!("A test that is already red cannot show what the change breaks:{list}");
        let place = runs.place_of(Side::Head, suite, test, failure)?;
        let mut finding = finding(&title, detail, Severity::P2, Kind::Tests, place);
        finding.rule(Standing::PreExisting, "it fails on the base too");
        Ok(Some(finding))
    }
}

fn new_failure(
    runs: &Runs,
    suite: &Suite,
    (test, failure): Failed,
    confirmed: &Confirmed,
    others: &[&TestId],
) -> Result<Finding> {
    let name = test.short_name();
    let title = match (test.group.is_empty(), test.is_whole_group()) {
        (true, true) => format!("`{}` fails with the change", suite.command),
        (false, true) => format!("The tests cannot run: `{name}` does not compile, load or finish"),
        (_, false) if confirmed.is_in_new_test => format!("The new test `{name}` fails"),
        (_, false) => format!("The change breaks the test `{name}`"),
    };
    let message = if *test == TestId::COMMAND { failure.summary() } else { failure.message.trim() };
    let mut detail = clip(message, SHOWN_BYTES).into_owned();
    if !others.is_empty() {
        detail += &format!(
            "\n{} in the same way:{}",
            count(others.len(), "more failure"),
            listing(others)
        );
    }
    let kind = if confirmed.is_in_new_test { Kind::Correctness } else { Kind::Regression };
    let mut finding = finding(
        &title,
        detail,
        Severity::P1,
        kind,
        runs.place_of(Side::Head, suite, test, failure)?,
    );
    finding.rule(Standing::Proven, &confirmed.proof.reason);
    finding.reproduction = Some(confirmed.reproduction.clone());
    finding.proof = Some(confirmed.proof.clone());
    Ok(finding)
}

/// Whether two failures are cases of one test, or have errors in the same words.
fn share_a_cause((test, failure): Failed, (other, other_failure): Failed) -> bool {
    let words = |failure: &Failure| failure.summary().replace(|c: char| !c.is_alphabetic(), "");
    (&test.group, test.function()) == (&other.group, other.function())
        || words(failure) == words(other_failure)
}
