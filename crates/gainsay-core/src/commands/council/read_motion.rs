//! The part of a council's run that comes before its code is pinned: the clerk reads the motion.
//!
//! The run is entered with no code, and its plan is replaced once the subject is known.

use std::sync::Arc;

use super::clerk::Interpretation;
use super::recommendation::Recommendation;
use super::start::PlannedCouncil;
use super::{CouncilSetup, PendingSubject, Proposal, announced_key, clerk};
use super::{files, subject};
use crate::base::error::Result;
use crate::engine::plan::Plan;
use crate::engine::planned_run::RunResult;
use crate::engine::project::Project;
use crate::engine::{Engine, Observer};

/// Asks the clerk to read the motion, pins the code that it names, and holds the council.
pub(super) async fn read_and_hold(
    planned: PlannedCouncil<'_>,
    unread: PendingSubject,
    id: String,
    observer: Observer,
) -> Result<RunResult<Recommendation>> {
    let PlannedCouncil { run, setup, .. } = planned;
    let (project, plan) = (run.project, run.plan.clone());
    let protocol = async |engine: &Engine| {
        let reading = clerk::read(engine, &setup.proposal, &unread.survey).await?;
        Ok((reading, Arc::clone(&engine.budget)))
    };
    let (reading, budget) = match run.advance(id.clone(), observer.clone(), protocol).await? {
        RunResult::Finished(read) => read,
        RunResult::Waiting(waiting) => return Ok(RunResult::Waiting(waiting)),
    };
    let is_guess = reading.is_guess;
    let mut council = plan_as_read(project, &plan, &setup, &unread, reading)?;
    council.run.budget = Some(budget);
    project.journal.reenter(&id, &council.run.plan)?;

    let state = council.hold(id.clone(), observer).await;
    // If nobody could speak, as with a missing login, the clerk failed too, and must be asked again.
    if is_guess
        && state.is_err()
        && project.journal.effect::<bool>(&id, &announced_key(1))?.is_none()
    {
        project.journal.reenter(&id, &plan)?;
    }
    state
}

/// The council with an earlier run's reading of the motion, unless the code or the earlier
/// recommendation has changed since.
pub(super) fn continuing<'a>(
    planned: &PlannedCouncil<'a>,
    unread: &PendingSubject,
    earlier: &Plan,
    earlier_setup: CouncilSetup,
) -> Result<Option<PlannedCouncil<'a>>> {
    let Some(reading) = earlier_setup.reading else { return Ok(None) };
    let council =
        plan_as_read(planned.run.project, &planned.run.plan, &planned.setup, unread, reading)?;
    let trees = |plan: &Plan| [plan.pinned.base_tree.clone(), plan.pinned.head_tree.clone()];
    let is_same = trees(&council.run.plan) == trees(earlier)
        && council.setup.earlier == earlier_setup.earlier;
    Ok(is_same.then_some(council))
}

/// Pins what a reading says that the motion is about. The models stay as they were chosen.
fn plan_as_read<'a>(
    project: &'a Project,
    plan: &Plan,
    setup: &CouncilSetup,
    PendingSubject { chosen, defaults, .. }: &PendingSubject,
    reading: Interpretation,
) -> Result<PlannedCouncil<'a>> {
    // A run may be resumed from another folder.
    let repository = project.repository_at(&plan.root)?;
    let origin = Project { repository, folder: plan.folder.clone(), ..project.clone() };
    let subject = subject::subject_as_read(&origin, &setup.proposal, &reading)?;
    let chosen = plan.settings.clone().only_limits().over(chosen.clone());
    let (pinned, snapshot) = Plan::new(&origin, &subject.target, None, chosen, defaults.clone())?;

    let unclear = reading.question.as_ref().map(|question| {
        format!("The motion was debated as written, and leaves this open: {question}")
    });
    let setup = CouncilSetup {
        proposal: Proposal { motion: reading.motion.clone(), ..setup.proposal.clone() },
        motion_type: subject.motion_type(),
        is_change: subject.is_change(),
        files: subject.files,
        limitations: subject.limitations.into_iter().chain(unclear).collect(),
        earlier: files::earlier(&plan.folder, &reading.motion, &project.environment)?,
        unread: None,
        reading: Some(reading),
        ..setup.clone()
    };
    PlannedCouncil::with_setup(
        project,
        Plan { models: plan.models.clone(), ..pinned },
        snapshot,
        setup,
    )
}
