//! `gainsay reply`: adds a person's words to a finished review, and has the review answer them.

use crate::base::error::{Error, Result};
use crate::commands::fix::source::plan_behind;
use crate::commands::review::roles::CRITIC;
use crate::commands::review::start::{self as review, ChecksOnly, FullReview};
use crate::commands::review::steering::accept;
use crate::domain::reply::{Incoming, MAX_REPLY_BYTES, Message, ReplyOutcome};
use crate::domain::report::Report;
use crate::engine::planned_run::{PlannedRun, RunResult};
use crate::engine::project::Project;
use crate::engine::stored_runs::from_stored;
use crate::engine::{Observer, stored_runs};
use crate::settings::Settings;

/// Replies to a finding of a run, or of the latest.
pub async fn reply(
    project: &Project,
    run: Option<&str>,
    finding: &str,
    text: &str,
    chosen: Settings,
    observer: Observer,
) -> Result<RunResult<Report>> {
    let (id, mut plan) = plan_behind(project, run)?;
    if !plan.is::<FullReview>() && !plan.is::<ChecksOnly>() {
        return Err(Error::input(format!("run {id} is of `gainsay {}`", plan.command()))
            .with_hint("name a review with --run; `gainsay runs` lists them"));
    }
    // A run that waits for the answer to one reply can take another.
    let stored = stored_runs::find(project, Some(&id))?;
    let mut report: Report =
        stored.report.map_or_else(|| stored_runs::result(project, &id), from_stored)?;
    let finding = report.finding(finding)?.id.clone();

    if chosen.model.is_some() || chosen.agent.is_some() {
        plan.models = chosen.clone().over(plan.settings.clone()).models();
    }
    plan.settings = chosen.without_models().over(plan.settings);
    let snapshot = plan.snapshot(project)?;
    let run = PlannedRun::new(project, plan, snapshot)?;
    let text = accept(&run, "reply", text, MAX_REPLY_BYTES)?;
    let message = Message { text, author: None, comment: None };

    let findings = report.findings.iter_mut().filter(|it| it.id == finding);
    let mut replies = findings.flat_map(|it| &mut it.replies);
    if let Some(known) =
        replies.find(|it| it.message == message && it.outcome != ReplyOutcome::Unanswered)
    {
        (known.is_awaited, report.gate, report.usage) =
            (true, run.plan.settings.gate(), Default::default());
        return review::judged(project, report, &run.plan).map(RunResult::Finished);
    }
    if run.chosen_models.model_for(CRITIC).is_none() {
        return Err(Error::input(format!("run {id} had no model, and a reply needs one"))
            .with_hint("name one with --model or --agent"));
    }
    let incoming = Incoming { finding, message, earlier: Vec::new(), was_conceded: false };
    project.journal.add_reply(&id, &incoming)?;
    project.journal.reenter(&id, &run.plan)?;
    review::conduct(review::open(run)?, id, observer).await
}
