//! Continues a stored run with the command that began it.

use super::state::RunState;
use crate::base::error::Result;
use crate::commands::council::CouncilSetup;
use crate::commands::council::start::PlannedCouncil;
use crate::commands::fix::FixRequest;
use crate::commands::fix::start::PlannedFix;
use crate::commands::init::start::{self as init, Init};
use crate::commands::prove::start::{PlannedProof, ProofRequest};
use crate::commands::review::start::{self as review, ChecksOnly, FullReview};
use crate::commands::verify::{self, VerifyRequest};
use crate::engine::planned_run::PlannedRun;
use crate::engine::project::Project;
use crate::engine::{Observer, stored_runs};
use crate::settings::Settings;

/// Continues a run, or the latest. Of `chosen`, only limits and the gate are taken.
pub async fn resume(
    project: &Project,
    run: Option<&str>,
    chosen: Settings,
    observer: Observer,
) -> Result<RunState> {
    let (id, plan) = stored_runs::plan(project, run)?;
    let parent =
        plan.parent.as_deref().and_then(|parent| stored_runs::plan(project, Some(parent)).ok());
    let (id, mut plan) = parent.unwrap_or((id, plan));
    // A plan that names no command is from the time when there were only reviews.
    if plan.command().is_empty() {
        plan.set_input(&FullReview)?;
    }
    plan.settings = chosen.only_limits().over(plan.settings);
    let snapshot = plan.snapshot(project)?;
    let run = PlannedRun::new(project, plan, snapshot)?;
    project.journal.reenter(&id, &run.plan)?;

    if run.plan.is::<FullReview>() || run.plan.is::<ChecksOnly>() {
        Ok(review::conduct(review::open(run)?, id, observer).await?.into())
    } else if run.plan.is::<Init>() {
        Ok(init::conduct(run, id, observer).await?.into())
    } else if let Some(request) = run.plan.input::<ProofRequest>()? {
        Ok(PlannedProof::new(run, request).conduct(id, observer).await?.into())
    } else if let Some(agenda) = run.plan.input::<CouncilSetup>()? {
        Ok(PlannedCouncil::new(run, agenda)?.conduct(id, observer).await?.into())
    } else if let Some(brief) = run.plan.input::<VerifyRequest>()? {
        Ok(verify::start::conduct(run, &brief, id, observer).await?.into())
    } else if let Some(order) = run.plan.input::<FixRequest>()? {
        Ok(PlannedFix::resumed(run, order).conduct(id, observer).await?.into())
    } else {
        Err(stored_runs::unreadable(format!("unknown command `{}`", run.plan.command())))
    }
}
