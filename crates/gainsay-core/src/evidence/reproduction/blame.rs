//! Whether a failure that reproduces is the doing of the change, and of the cited code.

use std::iter::once;

use super::files::mended_lines;
use super::runner::{ProofResult, Runner, not_proven, require};
use super::{dependence, origin};
use crate::domain::change::{Change, NEARBY_LINES};
use crate::domain::citation::Place;
use crate::domain::finding::Kind;
use crate::domain::proof::{Behaviour, Edit, Observation, Wrote};
use crate::snapshot::Authorship;

/// Which of the cited and the mended lines the change wrote.
pub async fn wrote(runner: &Runner<'_>, change: &Change) -> ProofResult<Wrote> {
    let snapshot = &runner.engine.snapshot;
    let authorship = Authorship::of(snapshot, change)?;
    if once(&runner.finding.place)
        .chain(&runner.finding.caused_by)
        .any(|place| authorship.wrote(place))
    {
        return Ok(Wrote::Cited);
    }
    let of_old_lines =
        edits_where(runner, |mended| !mended.iter().any(|place| authorship.wrote(place)))?;
    // An edit to a new line mends nothing if the others suffice.
    let needs_no_other = of_old_lines.len() == runner.reproduction.edits.len()
        || passes_with(runner, &of_old_lines).await?;
    Ok(if needs_no_other { Wrote::Neither } else { Wrote::Mended })
}

/// The same failure on both sides is no old defect if the change may have set out to end it.
pub fn require_an_old_defect(runner: &Runner<'_>, change: &Change) -> ProofResult<()> {
    require(
        runner.finding.kind != Kind::RootCause,
        "it fails on both sides, as it would if the fix missed the cause",
    )?;
    let snapshot = &runner.engine.snapshot;
    match origin::new_name_in(snapshot, change, runner.finding, runner.reproduction)? {
        Some(name) => Err(not_proven(format!(
            "it fails on both sides, but the base has no `{name}`, \
             and no line that the change wrote is cited or mended"
        ))),
        None => Ok(()),
    }
}

/// Catches a script that runs a sound line, and then fails on some other effect of the change.
pub async fn is_tied_to_the_change(
    runner: &Runner<'_>,
    change: &Change,
    executed: &Place,
    head: &Observation,
) -> ProofResult<bool> {
    let (snapshot, place) = (&runner.engine.snapshot, &runner.finding.place);
    if dependence::is_in_trace(place, &head.output)
        || dependence::depends_on_change(snapshot, change, executed)?
    {
        return Ok(true);
    }
    let reach = snapshot.function_around(place)?.unwrap_or(place.span().widened(NEARBY_LINES));
    let reach = Place { line: reach.first, end_line: reach.last, ..place.clone() };
    let nearby = edits_where(runner, |mended| mended.iter().any(|lines| lines.overlaps(&reach)))?;
    passes_with(runner, &nearby).await
}

/// The suggested edits whose mended lines pass a test.
pub fn edits_where(runner: &Runner<'_>, test: impl Fn(&[Place]) -> bool) -> ProofResult<Vec<Edit>> {
    let mut chosen = Vec::new();
    for edit in &runner.reproduction.edits {
        if test(&mended_lines(&runner.engine.snapshot, edit)?) {
            chosen.push(edit.clone());
        }
    }
    Ok(chosen)
}

async fn passes_with(runner: &Runner<'_>, edits: &[Edit]) -> ProofResult<bool> {
    Ok(runner.with_edits(edits).await?.is_ok_and(|run| run.behaviour == Behaviour::Passes))
}
