//! The suites with and without some edits to the head, which is how a fix is judged.

use itertools::Itertools;

use super::{NAME, Run, Runs, compare, no_suite, not_run};
use crate::checks::{CheckSettings, Checked};
use crate::domain::change::{Change, Side};
use crate::domain::report::CheckStatus;
use crate::engine::{Engine, Flow, both};
use crate::proof::Files;
use crate::repo::Snapshot;
use crate::runner::{Status, Suite};

#[derive(Default)]
pub struct Aftermath {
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
) -> Flow<Aftermath> {
    let without_runs = |checked| Ok(Aftermath { checked, ..Aftermath::default() });
    let runs = match Runs::prepare_for(engine, snapshot, Some(edits), change, settings).await? {
        Ok(runs) if runs.suites.is_empty() => return without_runs(no_suite(settings)),
        Ok(runs) => runs,
        Err(unavailable) => return without_runs(unavailable),
    };
    let (mut aftermath, mut parts) = (Aftermath::default(), Vec::new());
    for suite in &runs.suites {
        parts.push(aftermath.take_in(&runs, suite).await?);
    }
    Ok(Aftermath { checked: Checked::from_iter(parts), ..aftermath })
}

impl Aftermath {
    async fn take_in(&mut self, runs: &Runs<'_>, suite: &Suite) -> Flow<Checked> {
        let sides = both(runs.run(Side::Base, suite, 0), runs.run(Side::Head, suite, 0)).await?;
        let (before, after) = match sides {
            (Ok(before), Ok(after)) => (before, after),
            (Ok(_), Err(why)) => {
                return Ok(self.broken(suite, format!("the suite no longer ends: {why}")));
            }
            (Err(why), _) => return Ok(not_run(runs.settings, Some(suite), &why)),
        };
        let checked = compare::check(runs, suite, &after).await?;
        let failures = after.results.failures().map(|(test, _)| test);
        let (old, new): (Vec<_>, Vec<_>) =
            failures.partition(|it| before.results.failure(it).is_some());
        self.pre_existing.extend(old.iter().map(ToString::to_string));
        // What a review would let pass as a limitation, such as a missing module, is the edits' doing.
        let is_unexplained = |status| status == CheckStatus::Skipped && before.is_green();
        let blames = |status| status == CheckStatus::Failed || is_unexplained(status);
        if !new.is_empty() && checked.checks.iter().any(|check| blames(check.status)) {
            self.caused.extend(new.iter().map(ToString::to_string));
            return Ok(checked);
        }
        Ok(silenced(&before, &after).map_or(checked, |why| self.broken(suite, why)))
    }

    fn broken(&mut self, suite: &Suite, why: String) -> Checked {
        self.caused.push(why.clone());
        Checked::of(NAME, CheckStatus::Failed, Some(&suite.command), why)
    }
}

/// How the edits keep tests from running, if they do.
fn silenced(before: &Run, after: &Run) -> Option<String> {
    let is_skipped = |test: &&_| matches!(after.results.status(test), Some(Status::Skipped));
    let skipped = before.results.passes().filter(is_skipped).join(", ");
    let [ran, runs] = [before, after].map(|run| run.results.ran.unwrap_or(0));
    match skipped.is_empty() {
        false => Some(format!("now skipped: {skipped}")),
        true => (runs < ran).then(|| format!("only {runs} of {ran} tests still run")),
    }
}
