//! The list of runs.

use jiff::Timestamp;
use serde::Serialize;

use super::state::{RunState, finished};
use crate::base::error::Result;
use crate::commands::council::{self, CouncilSetup};
use crate::commands::fix::FixRequest;
use crate::commands::init::start::Init;
use crate::engine::journal::StoredRun;
use crate::engine::plan::Plan;
use crate::engine::project::Project;
use crate::engine::stored_runs::from_stored;

/// A line in the list of runs.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct RunSummary {
    pub run: String,
    pub command: String,
    pub used_at: Timestamp,
    /// An outcome, `waiting`, or `unfinished`.
    pub outcome: String,
    pub open_findings: usize,
    pub base: String,
    pub head: String,
    pub description: String,
}

/// Every stored run, the latest first.
pub fn list(project: &Project) -> Result<Vec<RunSummary>> {
    let runs = project.journal.runs("", u32::MAX)?;
    runs.into_iter().map(|stored| summarize(project, stored)).collect()
}

fn summarize(project: &Project, stored: StoredRun) -> Result<RunSummary> {
    let plan: Plan = from_stored(stored.plan)?;
    let result = stored.report.filter(|_| !stored.is_waiting);
    let state = result.map(|result| finished(project, result, &plan)).transpose()?;
    let (outcome, open_findings) = match state {
        Some(RunState::Finished(report)) => {
            let open = report.findings.iter().filter(|finding| finding.standing.is_open());
            (report.outcome.to_string(), open.count())
        }
        Some(RunState::Recommended(recommendation)) => {
            (recommendation.outcome.to_string(), recommendation.fixes.len())
        }
        Some(RunState::Fixed(report)) => (report.outcome.to_string(), report.left.len()),
        Some(RunState::SetUp(setup)) => {
            (if setup.works() { "ready" } else { "incomplete" }.to_owned(), 0)
        }
        _ if stored.is_waiting => ("waiting".to_owned(), 0),
        _ => ("unfinished".to_owned(), 0),
    };
    let description = if let Some(agenda) = plan.input::<CouncilSetup>()? {
        council::start::title(&agenda)
    } else if let Some(order) = plan.input::<FixRequest>()? {
        format!("fix of {}", order.source)
    } else if plan.is::<Init>() {
        "the search for how to run the tests".to_owned()
    } else {
        plan.pinned.description
    };
    Ok(RunSummary {
        run: stored.id,
        command: stored.command,
        used_at: stored.used_at,
        outcome,
        open_findings,
        base: plan.pinned.base,
        head: plan.pinned.head,
        description,
    })
}
