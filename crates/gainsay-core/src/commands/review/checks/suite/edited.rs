//! The suites with and without some edits to the head, which is how a fix is judged.

use super::{choose, comparer, report, without_answer};
use crate::commands::review::checks::{CheckSettings, Checked};
use crate::domain::change::Change;
use crate::engine::{Engine, Flow};
use crate::evidence::Sides;
use crate::evidence::reproduction::Files;
use crate::snapshot::Snapshot;

#[derive(Default)]
pub struct SuiteChanges {
    pub checked: Checked,
    /// What goes wrong only with the edits.
    pub caused: Vec<String>,
    pub pre_existing: Vec<String>,
}

/// `snapshot` has the engine's head as its base, and that with the `edits` as its head.
pub async fn after_edits(
    engine: &Engine,
    snapshot: &Snapshot,
    change: &Change,
    edits: &Files,
    settings: &CheckSettings,
) -> Flow<SuiteChanges> {
    let without_runs = |checked| Ok(SuiteChanges { checked, ..SuiteChanges::default() });
    let pairs = match choose(snapshot, change, settings)? {
        Ok(pairs) => pairs,
        Err(checked) => return without_runs(checked),
    };
    let sides = match Sides::open(engine, change, settings.test_time).await? {
        Ok(sides) => Sides { snapshot, edits: Some(edits), ..sides },
        Err(why) => return without_runs(without_answer(&why.to_string(), change, settings)),
    };
    let (comparer, mut changes) = (comparer(&sides, &pairs).await?, SuiteChanges::default());
    for pair in &pairs {
        let found = comparer.compare(pair).await?;
        let failing = found
            .confirmed
            .iter()
            .flat_map(|confirmed| [&confirmed.test].into_iter().chain(&confirmed.others));
        changes.caused.extend(failing.map(ToString::to_string));
        // A fix has no reason to silence a test, even one that would pass.
        changes.caused.extend(found.dropped.iter().map(|test| format!("{test} no longer runs")));
        changes.caused.extend(found.cannot_fail.then(|| "the tests can no longer fail".to_owned()));
        changes.pre_existing.extend(found.pre_existing.iter().map(|(test, _)| test.to_string()));
        changes.checked.absorb(report(&comparer, pair, &found, settings)?);
    }
    Ok(changes)
}
