//! Gets a test that fails because of the defect, before anything is fixed.

use serde_json::json;

use super::answers::{ProposedTest, TestProposal};
use super::draft::{Draft, FileEdit};
use super::regression_test::{self, RegressionTest};
use super::run_test::{self, TestOutcome};
use super::{Defect, FixContext, question, stop, weakening};
use crate::base::error::Result;
use crate::base::text::squeeze;
use crate::domain::proof::{Behaviour, Reproduction};
use crate::engine::{Flow, NoAnswer};

const TESTER: &str = "tester";
const TRIES: u32 = 2;

/// What came of the search for a failing test. Each text is a reason for the report.
pub enum TestSearch {
    Fails(Box<RegressionTest>),
    /// A test shows that the defect is not there.
    Passes(String),
    NoTest(String),
}

/// What the runs of a proposed test showed.
enum ProposalOutcome {
    Fails(Box<RegressionTest>),
    Passes,
    /// Why it shows nothing, with its output.
    Unusable(String),
}

/// Has the tester write a test, and falls back on the defect's reproduction.
pub(super) async fn find(
    context: &FixContext<'_>,
    defect: &Defect,
    draft: &Draft<'_>,
) -> Flow<TestSearch> {
    if let Err(why) = &context.sandbox_facts {
        return Ok(TestSearch::NoTest(format!("no test can run: {why}")));
    }
    let (mut failing_reproduction, mut reproduction_passes) = (None, false);
    if let Some(reproduction) = &defect.reproduction
        && let Ok(TestOutcome { observation, .. }) =
            run_test::proof(context, reproduction, draft).await?
    {
        reproduction_passes = observation.behaviour == Behaviour::Passes;
        if observation.behaviour == Behaviour::FailsAsClaimed {
            let test = RegressionTest::of(reproduction.clone());
            failing_reproduction = Some(RegressionTest { red: observation.output, ..test });
        }
    }
    if reproduction_passes && defect.is_proven {
        return Ok(TestSearch::Passes("its reproduction passes now".to_owned()));
    }
    // A failing test of the project's own needs no other.
    if defect.is_failing_test
        && let Some(test) = failing_reproduction
    {
        return Ok(TestSearch::Fails(Box::new(test)));
    }

    let is_proven = defect.is_proven && failing_reproduction.is_some();
    Ok(match (ask_tester(context, defect, draft, is_proven).await?, failing_reproduction) {
        (TestSearch::Fails(mut test), _) => {
            test.proof = defect.reproduction.clone().filter(|_| is_proven);
            TestSearch::Fails(test)
        }
        (TestSearch::NoTest(why), Some(mut test)) => {
            test.shortcoming =
                Some(format!("{}'s test is its reproduction as it was: {why}", defect.id));
            TestSearch::Fails(Box::new(test))
        }
        (TestSearch::NoTest(why), None) if reproduction_passes => {
            TestSearch::NoTest(format!("its reproduction passes, and {why}"))
        }
        (search, _) => search,
    })
}

async fn ask_tester(
    context: &FixContext<'_>,
    defect: &Defect,
    draft: &Draft<'_>,
    is_proven: bool,
) -> Flow<TestSearch> {
    let (mut last, mut why) = (json!(null), String::new());
    for round in 1..=TRIES {
        let test_files = question::test_files(&context.engine.snapshot, defect)?;
        let values = json!({"last": last, "test_files": test_files});
        let question = question::write(context, TESTER, round, "test", defect, draft, values)?;
        let proposed = match context.engine.ask::<TestProposal>(question).await? {
            Ok(TestProposal { reproduction: Some(proposed), .. }) => proposed,
            Ok(TestProposal { reason, .. }) => {
                let why = squeeze(&format!("the tester wrote no test. {reason}"));
                return Ok(TestSearch::NoTest(why));
            }
            Err(cap @ NoAnswer::Budget(_)) => return Err(stop(cap)),
            Err(no_answer @ NoAnswer::NoModel) if defect.reproduction.is_none() => {
                return Err(stop(no_answer));
            }
            Err(no_answer) => {
                return Ok(TestSearch::NoTest(format!("the tester gave no answer ({no_answer})")));
            }
        };
        let test = without_fixes(proposed, draft)?;
        let tried = json!({"command": test.command, "expect": test.expect, "edits": test.edits});
        let failure = match try_proposal(context, test, draft).await? {
            ProposalOutcome::Fails(test) => return Ok(TestSearch::Fails(test)),
            ProposalOutcome::Passes if is_proven => {
                "it passes, although the defect is proven".to_owned()
            }
            ProposalOutcome::Passes => {
                let why = "the test that was written for it passes";
                return Ok(TestSearch::Passes(why.to_owned()));
            }
            ProposalOutcome::Unusable(failure) => failure,
        };
        let headline = failure.lines().next().unwrap_or_default();
        why = format!("the tester's test showed nothing ({headline})");
        last = json!({"test": format!("{tried:#}"), "failure": failure});
    }
    Ok(TestSearch::NoTest(why))
}

/// Drops the edits that are not to tests. A program that only knows how to prove sends a fix along.
fn without_fixes(proposed: ProposedTest, draft: &Draft) -> Result<RegressionTest> {
    let ProposedTest { files, edits, command, expect } = proposed;
    let mut test =
        RegressionTest::of(Reproduction { files, command, expect, ..Default::default() });
    for edit in edits {
        // An edit that is refused is kept, so that the tester is told why.
        let changes = match draft.edited(&[FileEdit::Replace(edit.clone())])? {
            Ok(edited) => edited.changes_since(draft)?,
            Err(_) => Vec::new(),
        };
        if edit.old.is_empty() || changes.iter().all(weakening::changes_only_tests) {
            test.edits.push(edit);
        }
    }
    Ok(test)
}

async fn try_proposal(
    context: &FixContext<'_>,
    mut test: RegressionTest,
    draft: &Draft<'_>,
) -> Flow<ProposalOutcome> {
    let unusable = |why: String| Ok(ProposalOutcome::Unusable(why));
    let (with_test, added) = match regression_test::add(Some(&test), draft)? {
        Ok((with_test, Some(added))) if !test.expect.trim().is_empty() => (with_test, added),
        Ok(_) => return unusable("it expects no text, so any failure would do".to_owned()),
        Err(why) => return unusable(format!("it was refused: {why}")),
    };
    // The second run keeps a flaky test from being taken for a failing one.
    for repeat in 0..2 {
        let TestOutcome { observation, run } =
            match run_test::added_test(context, &added, &with_test, repeat).await? {
                Ok(outcome) => outcome,
                Err(why) => return unusable(format!("it could not be run: {why}")),
            };
        if observation.behaviour == Behaviour::FailsAsClaimed && (run.is_red() || run.is_unread()) {
            test.red = observation.output;
            continue;
        }
        let why = if repeat > 0 {
            "it does not fail on every run"
        } else if run.passes() {
            return Ok(ProposalOutcome::Passes);
        } else if run.is_red() {
            "it fails, but not with the expected text"
        } else {
            "it does not load, run or end"
        };
        return unusable(format!("{why}\n{}", observation.output));
    }
    Ok(ProposalOutcome::Fails(Box::new(test)))
}
