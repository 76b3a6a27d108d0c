//! The check named `tests`: runs the suites that a change can affect, and reports what they show.

pub mod edited;
mod findings;
mod locate;

use itertools::Itertools;

use super::{CheckSettings, Checked, listing, new_tests};
use crate::base::error::Result;
use crate::base::text::{abridge, count};
use crate::domain::change::{Change, Side};
use crate::domain::report::{ChangeType, CheckStatus};
use crate::domain::suite::{FailureCause, Tested};
use crate::engine::{Flow, together};
use crate::evidence::Sides;
use crate::evidence::suite::{self, Comparer, Comparison, SandboxDifferences, SuitePair};
use crate::evidence::test_code::{self, TestEdits};
use crate::snapshot::Snapshot;

pub const NAME: &str = "tests";

const SHOWN_BYTES: usize = 1500;

/// The suites for a change, or what the report says if none is to run.
pub fn choose(
    snapshot: &Snapshot,
    change: &Change,
    settings: &CheckSettings,
) -> Result<Result<Vec<SuitePair>, Checked>> {
    let sides =
        change.files.iter().flat_map(|file| [file.path_on(Side::Base), file.path_on(Side::Head)]);
    let changed = sides.flatten().dedup().collect_vec();
    let pairs = suite::choose(snapshot, &changed, &settings.suites)?;
    let unrun = suite::has_test_files(snapshot, &changed).filter(|_| pairs.is_empty());
    Ok(match (unrun, settings.declined_by) {
        (None, _) if pairs.is_empty() => {
            let why = "no test command was found; `--test-command` names one";
            let mut checked = not_run(why, Tested::default(), settings.require_tests == Some(true));
            checked.limitations = vec![why.to_owned()];
            Err(checked)
        }
        (_, Some(flag)) => {
            let tested = Tested::noting(format!("tests not run ({flag})"));
            Err(not_run(&format!("{flag} was given"), tested, settings.require_tests == Some(true)))
        }
        (Some(path), None) => {
            let why = format!(
                "there are tests, such as `{path}`, but no command for them was found; `--test-command` names one"
            );
            Err(without_answer(&why, change, settings))
        }
        (None, None) => Ok(pairs),
    })
}

/// Compares each suite. With the type of the change, a bug fix's new tests are tried on the base too.
pub async fn check(
    sides: &Sides<'_>,
    pairs: &[SuitePair],
    change_type: Option<ChangeType>,
    settings: &CheckSettings,
) -> Flow<Checked> {
    let comparer = &comparer(sides, pairs).await?;
    let checks = pairs.iter().map(|pair| async move {
        let comparison = comparer.compare(pair).await?;
        let mut checked = report(comparer, pair, &comparison, settings)?;
        if let (Some(ChangeType::Bugfix), Some(head)) = (change_type, &comparison.head) {
            checked.absorb(new_tests::check(comparer, &pair.head, head).await?);
        }
        Ok(checked)
    });
    let mut checked = Checked::from_iter(together(checks).await?);
    checked.limitations.extend(sides.sandbox_facts.limitations.iter().cloned());
    Ok(checked)
}

/// What the report says of suites that could not be started.
pub fn without_answer(why: &str, change: &Change, settings: &CheckSettings) -> Checked {
    not_run(why, Tested::noting("tests not run"), needs_answer(change, settings))
}

async fn comparer<'a>(sides: &'a Sides<'a>, pairs: &[SuitePair]) -> Flow<Comparer<'a>> {
    let suites = pairs.iter().map(SuitePair::shown).collect_vec();
    let differences = SandboxDifferences::of(sides, &suites).await?;
    Ok(Comparer { sides, edits: TestEdits::of(sides.snapshot, sides.change)?, differences })
}

fn needs_answer(change: &Change, settings: &CheckSettings) -> bool {
    settings.require_tests.unwrap_or_else(|| test_code::changes_code(change))
}

fn not_run(why: &str, tested: Tested, is_gap: bool) -> Checked {
    let mut checked = Checked::of(NAME, CheckStatus::Skipped, None, why.to_owned());
    checked.note_no_answer(format!("the tests gave no answer: {why}"), is_gap);
    Checked { tested: Some(tested), ..checked }
}

fn report(
    comparer: &Comparer,
    pair: &SuitePair,
    found: &Comparison,
    settings: &CheckSettings,
) -> Result<Checked> {
    let command = &pair.shown().command;
    let of_cause = |causes: &[FailureCause]| {
        let confirmed =
            found.confirmed.iter().filter(|confirmed| causes.contains(&confirmed.cause));
        confirmed
            .flat_map(|confirmed| [&confirmed.test].into_iter().chain(&confirmed.others))
            .collect_vec()
    };
    let new = of_cause(&[FailureCause::Broken, FailureCause::New]);
    let (silenced, rewritten) =
        (of_cause(&[FailureCause::Silenced]), of_cause(&[FailureCause::Rewritten]));
    let (status, summary) = match found.gaps.first() {
        _ if !new.is_empty() => (CheckStatus::Failed, count(new.len(), "new failure")),
        _ if !silenced.is_empty() => {
            (CheckStatus::Failed, format!("{} silenced", count(silenced.len(), "test")))
        }
        Some(gap) => (CheckStatus::Skipped, gap.clone()),
        None if !found.pre_existing.is_empty() => {
            (CheckStatus::Passed, format!("no new failure; {}", found.tested))
        }
        None => (CheckStatus::Passed, found.tested.to_string()),
    };
    let lists = [
        ("New", listing(&new)),
        ("Silenced", listing(&silenced)),
        ("Failing on both sides", listing(found.pre_existing.iter().map(|(test, _)| test))),
        ("Flaky", listing(&found.flaky)),
    ];
    let lists = lists.iter().filter(|(_, list)| !list.is_empty());
    let mut output = summary + &lists.map(|(name, list)| format!("\n{name}:{list}")).join("");
    if let Some(head) = found.head.as_ref().filter(|_| status == CheckStatus::Skipped) {
        output += &format!("\n\n{}", abridge(head.execution.output.trim(), SHOWN_BYTES));
    }

    let mut checked = Checked::of(NAME, status, Some(command), output.trim_end().to_owned());
    if !rewritten.is_empty() {
        let tests = count(rewritten.len(), "edited or deleted test");
        let output = format!("{tests} would fail on the head{}", listing(&rewritten));
        checked.absorb(Checked::of(
            "old-tests",
            CheckStatus::Failed,
            Some(&pair.base.command),
            output,
        ));
    }
    let mut tested = found.tested.clone();
    tested.notes.extend((!found.gaps.is_empty()).then(|| "a suite gave no answer".to_owned()));
    checked.tested = Some(tested);
    for gap in &found.gaps {
        checked.note_no_answer(gap.clone(), needs_answer(comparer.sides.change, settings));
    }
    checked.limitations.extend(found.limitations.iter().cloned());
    if let Some(test) = found.flaky.first() {
        let flaky = count(found.flaky.len(), "flaky test");
        checked.limitations.push(format!(
            "{flaky}, such as {test}, both passed and failed, and counted for nothing"
        ));
    }
    checked.findings = findings::of(comparer.sides, pair, found)?;
    Ok(checked)
}

impl Checked {
    fn note_no_answer(&mut self, note: String, is_gap: bool) {
        self.gaps.extend(is_gap.then(|| note.clone()));
        self.limitations.push(note);
    }
}
