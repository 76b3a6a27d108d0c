//! Whether a suite has given an answer at all, and what it ran.

use std::fmt::Display;

use super::{Comparer, Comparison, FirstRuns};
use crate::base::paths;
use crate::base::process::Ending;
use crate::base::text::{clip, count, has_word};
use crate::domain::suite::{FailureCause, TestId, Tested};
use crate::ecosystem::{Failure, Obstacle};
use crate::evidence::Outcome;

const ERROR_BYTES: usize = 160;
const USUAL_ADVICE: &str = "mend it, or supply what it needs with `--setup-command`, `--lend`, \
    `--pass-env` or `--allow-network`; `--test-command` names another";

/// Counts the tests, and adds a gap for each way in which the runs leave the question open.
pub fn sum_up(comparer: &Comparer, runs: &FirstRuns, unreached: &[TestId], found: &mut Comparison) {
    let head = &runs.head.run;
    let failures = head.results.failures().map(|(test, _)| test);
    let failures = failures.filter(|test| **test != TestId::COMMAND);
    let is_flaky = |test: &&TestId| found.flaky.contains(test);
    let has_passed_at_times = found.flaky.contains(&TestId::COMMAND);
    found.tested = Tested {
        passed: head.passed(),
        failed: failures.clone().filter(|test| !is_flaky(test)).count(),
        skipped: head.results.skipped,
        flaky: failures.filter(is_flaky).count() + usize::from(has_passed_at_times),
        commands_passed: usize::from(head.is_unread() && head.passes()),
        notes: Vec::new(),
    };
    if let Some(pattern) = runs.suite().junit.as_ref().filter(|_| head.is_unread() && head.passes())
    {
        found.limitations.push(format!(
            "`{}` wrote no test results to `{pattern}`, so it was compared as a whole",
            runs.suite().command
        ));
    }
    let fails = |cause| matches!(cause, FailureCause::Broken | FailureCause::New);
    if found.confirmed.iter().any(|confirmed| fails(confirmed.cause)) {
        let is_command = head.failure(&TestId::COMMAND).is_some();
        found.tested.notes.extend(is_command.then(|| "the test command failed".to_owned()));
        // What the failure kept from running is unknown only until that is mended.
        return;
    }
    if found.gaps.is_empty() {
        let why = why_no_answer(comparer, runs, unreached, found);
        found
            .gaps
            .extend(why.map(|why| format!("`{}` gave no answer: {why}", runs.suite().command)));
    }
}

/// Names a list as "`a`" or "`a` and 2 others".
pub fn first_and_count(items: &[impl Display]) -> String {
    match items {
        [] => String::new(),
        [only] => format!("`{only}`"),
        [first, rest @ ..] => format!("`{first}` and {}", count(rest.len(), "other")),
    }
}

fn why_no_answer(
    comparer: &Comparer,
    runs: &FirstRuns,
    unreached: &[TestId],
    found: &Comparison,
) -> Option<String> {
    let (base, head) = (&runs.base.run, &runs.head.run);
    let old = &found.pre_existing;
    let has_run = head.passes() || head.passed() > 0 || !found.flaky.is_empty();
    if head.execution.ending == Ending::TimedOut && !found.flaky.contains(&TestId::COMMAND) {
        let seconds = comparer.sides.time.as_secs();
        return Some(format!(
            "it ran out of time after {seconds} s; `--test-timeout` gives it longer"
        ));
    }
    if let Some(problem) =
        [head, base].iter().find_map(|run| run.execution.reports.as_ref()?.problem.clone())
    {
        return Some(problem);
    }
    if let Some(why) = comparer.differences.doubt_about_base().filter(|_| !old.is_empty()) {
        return Some(why);
    }
    if !has_run {
        return match old.first() {
            Some((_, failure)) => {
                Some(format!("it fails on both sides{}", error_and_advice(failure)))
            }
            // The change has removed the last test, and the old tests have given the answer.
            None if base.passed() > 0 && head.results.skipped == 0 => None,
            None if head.results.skipped > 0 => {
                Some(format!("every test is skipped; {USUAL_ADVICE}"))
            }
            None => Some("it finds no test to run; `--test-command` names another".to_owned()),
        };
    }
    if head.results.stopped_early || head.was_cut_short() && !head.is_unread() {
        return Some(
            "it stops at a failure, so the tests after that one did not run; mend that \
            test, or name a command that goes on with `--test-command`"
                .to_owned(),
        );
    }
    if !unreached.is_empty() && !found.flaky.contains(&TestId::COMMAND) {
        return Some(format!("{} did not get to run; {USUAL_ADVICE}", first_and_count(unreached)));
    }
    if base.outcome(&TestId::COMMAND) == Outcome::Failed && head.is_unread() && !head.passes() {
        return Some(format!("it fails on both sides; {USUAL_ADVICE}"));
    }

    // A test that fails because it lacks something has not tested anything, on either side.
    let lacking =
        old.iter().filter(|(_, failure)| Obstacle::in_message(&failure.message).is_some());
    let is_most = lacking.clone().count() >= head.passed();
    let (test, failure) = lacking
        .into_iter()
        .find(|(test, failure)| is_most || concerns_the_change(comparer, test, failure))?;
    Some(format!("`{test}` fails on both sides{}", error_and_advice(failure)))
}

/// Whether a failure's test or its trace names a source file that the change touches.
fn concerns_the_change(comparer: &Comparer, test: &TestId, failure: &Failure) -> bool {
    let changed = comparer.sides.change.files.iter().filter(|file| paths::is_source(&file.path));
    let mut stems = changed.filter_map(|file| paths::file_name(&file.path).split('.').next());
    let group = test.group.replace('_', " ");
    stems.any(|stem| has_word(&group, &stem.replace('_', " ")) || has_word(&failure.text, stem))
}

fn error_and_advice(failure: &Failure) -> String {
    let advice = Obstacle::in_message(&failure.message)
        .map_or(USUAL_ADVICE.to_owned(), |obstacle| obstacle.advice());
    match failure.summary() {
        "" => format!("; {advice}"),
        error => format!(" ({}); {advice}", clip(error, ERROR_BYTES)),
    }
}
