//! Looks up a run in the journal, and reads its plan and its result.

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::journal::StoredRun;
use super::plan::Plan;
use super::planned_run::Waiting;
use super::project::Project;
use crate::base::error::{Error, ErrorKind, Result};

/// The run whose id starts with `prefix`, or the latest.
pub fn find(project: &Project, prefix: Option<&str>) -> Result<StoredRun> {
    let Some(prefix) = prefix else {
        let no_run =
            || Error::input("there is no run yet").with_hint("start one with `gainsay review`");
        return project.journal.runs("", 1)?.pop().ok_or_else(no_run);
    };
    let mut runs = project.journal.runs(prefix, 2)?;
    let problem = match runs.len() {
        1 => return Ok(runs.remove(0)),
        0 => format!("there is no run `{prefix}` in {}", project.root().display()),
        _ => format!("more than one run starts with `{prefix}`"),
    };
    Err(Error::input(problem).with_hint("`gainsay runs` lists them"))
}

/// The full id and the plan of a run, or of the latest.
pub fn plan(project: &Project, run: Option<&str>) -> Result<(String, Plan)> {
    let stored = find(project, run)?;
    Ok((stored.id, from_stored(stored.plan)?))
}

/// The result of a run that has finished, as its command stored it. No dismissal is applied.
pub fn result<T: DeserializeOwned>(project: &Project, run: &str) -> Result<T> {
    let StoredRun { id, report, is_waiting, .. } = find(project, Some(run))?;
    match report {
        Some(report) if !is_waiting => from_stored(report),
        _ => Err(Error::input(format!("run {id} has not finished"))
            .with_hint(format!("continue it with `gainsay resume {id}`"))),
    }
}

/// The requests that are still unanswered, if the run waits for its host.
pub fn waiting(project: &Project, run: &str) -> Result<Option<Waiting>> {
    let stored = find(project, Some(run))?;
    if !stored.is_waiting {
        return Ok(None);
    }
    Ok(Some(Waiting { requests: project.journal.pending(&stored.id)?, run: stored.id }))
}

pub fn from_stored<T: DeserializeOwned>(value: Value) -> Result<T> {
    serde_json::from_value(value).map_err(unreadable)
}

pub fn unreadable(why: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Journal, format!("a stored run cannot be read: {why}"))
        .with_hint("it may come from a newer gainsay")
}
