//! Turns a suite's comparison into findings, each with its proof.

use super::locate::place_of;
use crate::base::error::Result;
use crate::base::text::{clip, count};
use crate::commands::review::checks::{finding, listing};
use crate::domain::change::Side;
use crate::domain::finding::{Finding, Kind, Severity, Standing};
use crate::domain::proof::{Behaviour, Conclusion, Proof, Reproduction};
use crate::domain::suite::{FailingTests, FailureCause, TestId};
use crate::ecosystem::Failure;
use crate::evidence::Sides;
use crate::evidence::suite::{Comparison, ConfirmedFailure, Repeated, SuitePair};
use crate::sandbox::Execution;

const SHOWN_BYTES: usize = 1500;
/// The part of a suite's output that is about one test is shown alone, past this size.
const READABLE_BYTES: usize = 4000;
/// What a command prints in the end if it fails without a word that can be relied on.
const FAILED: &str = "the test command failed";

pub fn of(sides: &Sides, pair: &SuitePair, found: &Comparison) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    for confirmed in &found.confirmed {
        findings.push(of_confirmed(sides, pair, confirmed)?);
    }
    findings.extend(of_dropped(sides, pair, found)?);
    findings.extend(of_old_failures(sides, pair, found)?);
    Ok(findings)
}

fn of_confirmed(sides: &Sides, pair: &SuitePair, confirmed: &ConfirmedFailure) -> Result<Finding> {
    let ConfirmedFailure { cause, test, others, seen_failing, failure, repeated } = confirmed;
    let is_old_version = matches!(cause, FailureCause::Silenced | FailureCause::Rewritten);
    let (side, suite) =
        if is_old_version { (Side::Base, &pair.base) } else { (Side::Head, &pair.head) };
    let error =
        if *seen_failing == TestId::COMMAND { failure.summary() } else { failure.message.trim() };
    let mut detail = match clip(error, SHOWN_BYTES) {
        error if !is_old_version => error.into_owned(),
        error if error.is_empty() => {
            "It passes on the base. On the head's code it does not run.".to_owned()
        }
        error => {
            format!("As it is on the base, it passes there and fails on the head's code:\n{error}")
        }
    };
    if !others.is_empty() {
        detail += &format!(
            "\nThe same goes for {}:{}",
            count(others.len(), "more test"),
            listing(others)
        );
    }
    let kind = if *cause == FailureCause::New { Kind::Correctness } else { Kind::Regression };
    let place = place_of(sides, side, suite, test, failure)?;
    let mut finding = finding(&title(confirmed, &suite.command), detail, Severity::P1, kind, place);

    let (reproduction, proof) = prove(sides, confirmed);
    finding.rule(Standing::Proven, &proof.reason);
    finding.proof = Some(proof);
    // The command needs the old version of the tests, which a reproduction cannot bring.
    finding.reproduction =
        (!is_old_version && !repeated.head.hit_a_limit()).then_some(reproduction);
    let tests_side = if *cause == FailureCause::New { Side::Head } else { Side::Base };
    finding.failing = Some(FailingTests {
        command: suite.command.clone(),
        folder: suite.folder.clone(),
        junit: suite.junit.clone(),
        demand: repeated.demand.clone(),
        commit: sides.snapshot.pinned.commit(tests_side).to_owned(),
        tests: [test].into_iter().chain(others).cloned().collect(),
        cause: *cause,
        place_fingerprint: String::new(),
    });
    match cause {
        FailureCause::Silenced => {
            finding.fix = Some("Let the test run as it did, and fix the code.".into())
        }
        FailureCause::Rewritten => finding.leave_to_a_person(),
        FailureCause::Broken | FailureCause::New => {}
    }
    Ok(finding)
}

fn title(confirmed: &ConfirmedFailure, command: &str) -> String {
    use FailureCause::{Broken, New, Rewritten, Silenced};
    let (name, ending) = (confirmed.test.short_name(), confirmed.repeated.head.execution.ending);
    let is_command = confirmed.test == TestId::COMMAND;
    match confirmed.cause {
        Broken | New if is_command && confirmed.repeated.head.hit_a_limit() => {
            format!("`{command}` {ending} with the change")
        }
        Broken | New if is_command => format!("`{command}` fails with the change"),
        Broken | New if confirmed.test.is_whole_group() => {
            format!("The tests cannot run: `{name}` does not compile, load or finish")
        }
        Broken => format!("The change breaks the test `{name}`"),
        New => format!("The new test `{name}` fails"),
        Silenced if is_command => format!("`{command}` fails unless the change silences it"),
        Silenced if confirmed.failure.summary().is_empty() => {
            format!("The change keeps the test `{name}` from running")
        }
        Silenced => format!("The change silences the test `{name}`, which would fail"),
        Rewritten if is_command => format!("`{command}` fails unless the tests are changed too"),
        Rewritten => format!("`{name}` fails unless the tests are changed too"),
    }
}

fn prove(sides: &Sides, confirmed: &ConfirmedFailure) -> (Reproduction, Proof) {
    let Repeated { base, head, runs, .. } = &confirmed.repeated;
    let reason = match confirmed.cause {
        FailureCause::Broken => {
            format!("it fails in each of {runs} runs on the head, and not on the base")
        }
        FailureCause::New => {
            format!("it fails in each of {runs} runs on the head, and the base does not run it")
        }
        FailureCause::Silenced | FailureCause::Rewritten => {
            format!(
                "with the base's tests, it passes on the base and in none of {runs} runs on the head"
            )
        }
    };
    let (reproduction, shown) = reproduction(confirmed);
    let mut proof = sides.proof(&reproduction, &reason, &shown, &base.execution);
    if confirmed.cause == FailureCause::New {
        proof.conclusion = Conclusion::ProvenInNewCode;
    }
    // The comparison has shown more than the text of one run can: a hang, or a test that is missing.
    if let Some(on_head) = &mut proof.head {
        (on_head.behaviour, on_head.ending) =
            (Behaviour::FailsAsClaimed, head.execution.ending.to_string());
    }
    (reproduction, proof)
}

/// The command with the text that tells its failure, and the head's run as a reader should see it.
fn reproduction(confirmed: &ConfirmedFailure) -> (Reproduction, Execution) {
    let Repeated { suite, base, head, .. } = &confirmed.repeated;
    let output = &head.execution.output;
    // A narrowed run may print in another format. A whole command's text must have repeated.
    let is_named = confirmed.seen_failing != TestId::COMMAND;
    let failure =
        head.failure(&confirmed.seen_failing).filter(|_| is_named).unwrap_or(&confirmed.failure);
    let signs = [failure.sign.trim(), failure.summary()].into_iter();
    let mut signs = signs.filter(|sign| !sign.is_empty() && output.contains(sign));
    let telling = signs.clone().find(|sign| !base.execution.output.contains(sign));

    // A runner that writes JUnit XML may print nothing of a failure.
    let in_full = match &head.execution.reports {
        Some(_) if is_named => format!("{output}{}\n", failure.text),
        _ => output.clone(),
    };
    let (command, expect, output) = match telling.or(signs.next().filter(|_| !base.passes())) {
        Some(sign) if is_named && output.len() > READABLE_BYTES => {
            (suite.command.clone(), sign, format!("{sign}\n{}", failure.text))
        }
        Some(sign) => (suite.command.clone(), sign, output.clone()),
        None if head.execution.ending.is_success() || head.hit_a_limit() => {
            (suite.command.clone(), FAILED, in_full)
        }
        None => {
            let command = shell_words::join(["sh", "-c", &suite.command]);
            (format!("{command} || ! echo '{FAILED}'"), FAILED, in_full + FAILED)
        }
    };
    let (files, edits, expect) = (Vec::new(), Vec::new(), expect.to_owned());
    let reproduction = Reproduction { files, command, expect, edits, ..Default::default() };
    (reproduction, Execution { output, ..head.execution.clone() })
}

fn of_dropped(sides: &Sides, pair: &SuitePair, found: &Comparison) -> Result<Option<Finding>> {
    let command = &pair.base.command;
    let (title, detail) = match &found.dropped[..] {
        _ if found.cannot_fail && found.confirmed.is_empty() => (
            format!("`{command}` can no longer fail"),
            "With garbage for its tests, it fails on the base and succeeds on the head.".to_owned(),
        ),
        [] => return Ok(None),
        [only] if *only == TestId::COMMAND => (
            format!("`{command}` runs fewer tests"),
            "Those of the base would still pass.".to_owned(),
        ),
        [only] => (
            format!("The test `{}` no longer runs", only.short_name()),
            "It would still pass.".to_owned(),
        ),
        all => (
            format!("{} tests no longer run", all.len()),
            format!("They would still pass:{}", listing(all)),
        ),
    };
    let test = found.dropped.first().unwrap_or(&TestId::COMMAND).clone();
    let place = place_of(sides, Side::Base, &pair.base, &test, &Failure::default())?;
    let mut finding = finding(&title, detail, Severity::P3, Kind::Tests, place);
    finding.rule(Standing::Upheld, "the runs of both sides show it");
    Ok(Some(finding))
}

fn of_old_failures(sides: &Sides, pair: &SuitePair, found: &Comparison) -> Result<Option<Finding>> {
    let old = &found.pre_existing;
    let is_answer =
        |(test, _): &&(TestId, Failure)| *test != TestId::COMMAND || found.gaps.is_empty();
    let Some((test, failure)) = old.iter().find(is_answer) else { return Ok(None) };
    let title = match old.len() {
        1 if *test == TestId::COMMAND => {
            format!("`{}` fails with and without the change", pair.head.command)
        }
        1 => format!("`{}` fails with and without the change", test.short_name()),
        tests => format!("{tests} tests fail with and without the change"),
    };
    let list = listing(old.iter().map(|(test, failure)| format!("{test}: {}", failure.summary())));
    let detail = format!("A test that is already red cannot show what the change breaks:{list}");
    let place = place_of(sides, Side::Head, &pair.head, test, failure)?;
    let mut finding = finding(&title, detail, Severity::P2, Kind::Tests, place);
    finding.rule(Standing::PreExisting, "it fails on the base too");
    Ok(Some(finding))
}
