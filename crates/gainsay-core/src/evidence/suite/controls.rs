//! Runs with spoiled files, which show whether a suite can fail, and what it takes in.

use std::collections::HashSet;

use itertools::Itertools;

use super::{Comparison, FirstRun, FirstRuns};
use crate::base::paths;
use crate::base::text::count;
use crate::domain::change::Side;
use crate::domain::suite::Demand;
use crate::ecosystem;
use crate::engine::Flow;
use crate::evidence::{Overlay, Run, Sides};

/// One spoiled test is enough, and a few make it likely that the suite loads one.
const MAX_SPOILED: usize = 50;

/// A pipe or a later command can hide a failure. Returns why there is no answer, if there is none.
pub async fn look_behind_exit_code(
    sides: &Sides<'_>,
    runs: &mut FirstRuns,
) -> Flow<Option<String>> {
    let (base, head) = (&runs.base.run, &runs.head.run);
    if !head.is_unread() || !head.passes() || !base.passes() || !runs.harness.is_empty() {
        return Ok(None);
    }
    // Times and counts differ from run to run.
    let letters = |line: &str| line.replace(|c: char| !c.is_alphabetic(), "");
    let known: HashSet<_> = base.execution.output.lines().map(letters).collect();
    let lines = head.execution.output.lines().map(str::trim);
    let new =
        lines.filter(|line| !known.contains(&letters(line)) && !line.is_empty()).collect_vec();
    if new.is_empty() || !succeeds_when_spoiled(sides, runs, &runs.head).await? {
        return Ok(None);
    }
    let Some(error) = new.into_iter().find(|line| ecosystem::is_error_line(line)) else {
        return Ok(Some(format!(
            "`{}` prints something else on the head, and exits with 0 whatever its tests do; \
             `--test-command` can name one with no pipe or later command",
            runs.suite().command
        )));
    };
    let demand = Some(Demand::Without(error.to_owned()));
    runs.base.demand(demand.clone());
    runs.head.demand(demand);
    Ok(None)
}

pub async fn can_no_longer_fail(sides: &Sides<'_>, runs: &FirstRuns) -> Flow<bool> {
    Ok(!runs.harness.is_empty()
        && runs.head.run.execution.ending.is_success()
        && succeeds_when_spoiled(sides, runs, &runs.head).await?
        && !succeeds_when_spoiled(sides, runs, &runs.base).await?)
}

/// Names each changed source of a compiled language that can be spoiled with no effect on the suite.
pub async fn name_unbuilt_sources(
    sides: &Sides<'_>,
    runs: &FirstRuns,
    found: &mut Comparison,
) -> Flow<()> {
    let (suite, head) = (runs.suite(), &runs.head.run);
    // A setup command builds before any file can be spoiled.
    if !found.confirmed.is_empty() || !found.gaps.is_empty() || sides.engine.builds_only_in_setup()
    {
        return Ok(());
    }
    let changed = sides.change.files.iter().filter_map(|file| file.path_on(Side::Head));
    let sources = changed.filter(|path| {
        path.starts_with(&suite.folder) && !ecosystem::is_test(path) && suite.may_not_build(path)
    });
    let sources = sources.collect_vec();
    if sources.is_empty() {
        return Ok(());
    }
    let spoiled = runs.head.on_side.with(Overlay::spoiling(sources.iter().copied()));
    let counts = |run: &Run| (run.execution.ending, run.passed(), run.results.skipped);
    if !sides.run(&spoiled, 0).await?.is_ok_and(|run| counts(&run) == counts(head)) {
        return Ok(());
    }
    let named = super::answer::first_and_count(&sources);
    found.tested.notes.push(format!("{} not built", count(sources.len(), "changed source")));
    let unbuilt = format!("no build that `{}` runs takes in {named}", suite.command);
    match head.results.skipped {
        0 => found.limitations.push(format!("{unbuilt}; `--build-command` can build it")),
        skipped => found.gaps.push(format!(
            "{unbuilt}, and {} skipped; `--build-command` can build it",
            count(skipped, "test")
        )),
    }
    Ok(())
}

/// Whether a suite succeeds with garbage for its tests or, if none is known, for the changed code.
async fn succeeds_when_spoiled(
    sides: &Sides<'_>,
    runs: &FirstRuns,
    first: &FirstRun,
) -> Flow<bool> {
    let (side, folder) = (first.on_side.side, &first.on_side.suite.folder);
    let is_code = |path: &&str| {
        path.starts_with(folder)
            && paths::is_source(path)
            && !runs.harness.iter().any(|file| file == path)
    };
    let tests = sides.snapshot.paths(side).filter(is_code).filter(|path| ecosystem::is_test(path));
    let mut spoiled = tests.take(MAX_SPOILED).collect_vec();
    if spoiled.is_empty() {
        let changed = sides.change.files.iter().filter_map(|file| file.path_on(side));
        spoiled.extend(changed.filter(is_code).take(MAX_SPOILED));
    }
    if spoiled.is_empty() {
        return Ok(false);
    }
    let on_side = first.on_side.with(Overlay::spoiling(spoiled));
    Ok(sides.run(&on_side, 0).await?.is_ok_and(|run| run.execution.ending.is_success()))
}
