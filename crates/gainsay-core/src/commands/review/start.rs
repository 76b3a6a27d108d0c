//! A review, from its target to its report.

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::cost::Estimate;
use super::discussion::Discussion;
use super::steering::{self, MAX_FOCUS_BYTES, MAX_TICKET_BYTES};
use super::{EarlierReview, PROMPTS, checks, protocols, review, roster_identity};
use super::{earlier, memory, rules};
use crate::base::error::{Error, Result};
use crate::base::text::{clip, count};
use crate::domain::change::Change;
use crate::domain::judge::judge;
use crate::domain::report::Report;
use crate::domain::steering::Steering;
use crate::engine::plan::{CommandInput, Plan};
use crate::engine::planned_run::{PlannedRun, RunResult, scratch_engine};
use crate::engine::project::Project;
use crate::engine::{Engine, Event, Flow, Halt, Observer};
use crate::git::{Pinned, Target};
use crate::settings::{self, Protocol, Settings};

/// A review whose target is pinned. Nothing has been asked or stored yet.
pub struct Review<'a> {
    run: PlannedRun<'a>,
    pub(crate) change: Change,
    earlier: Option<EarlierReview>,
}

/// Marks a plan as one of `gainsay review`.
#[derive(Serialize, Deserialize)]
pub struct FullReview;

impl CommandInput for FullReview {
    const COMMAND: &'static str = "review";
}

/// Marks a plan as one of `gainsay check`.
#[derive(Serialize, Deserialize)]
pub struct ChecksOnly;

impl CommandInput for ChecksOnly {
    const COMMAND: &'static str = "check";
}

/// Pins a target, narrowed to `path` if one is given.
pub fn plan_review<'a>(
    project: &'a Project,
    target: &Target,
    path: Option<&Path>,
    chosen: Settings,
    defaults: Settings,
) -> Result<Review<'a>> {
    let (mut plan, snapshot) = Plan::new(project, target, path, chosen, defaults)?;
    plan.set_input(&FullReview)?;
    let review = open(PlannedRun::new(project, plan, snapshot)?)?;
    let Plan { pinned, settings, .. } = &review.run.plan;
    if let (Some(pull), Some(Protocol::Committee)) = (&pinned.pull_request, settings.protocol) {
        pull.check_files(&review.change)?;
    }
    match &pinned.scope {
        Some(scope) if *target == Target::Everything && review.change.files.is_empty() => {
            Err(Error::input(format!("`{scope}` has no file that git does not ignore")))
        }
        _ => Ok(review),
    }
}

/// Reads the change of a planned run.
pub fn open(run: PlannedRun<'_>) -> Result<Review<'_>> {
    let change = run.snapshot.change(&settings::globs(&run.plan.settings.exclude)?)?;
    Ok(Review { earlier: run.plan.earlier()?, run, change })
}

/// Leaves out the reading, so that only the checks that need no model run.
pub fn checks_only(mut review: Review<'_>) -> Result<Review<'_>> {
    review.run.plan.set_input(&ChecksOnly)?;
    let settings = &mut review.run.plan.settings;
    settings.protocol = None;
    // Checks that were told to run nothing have not all passed.
    if settings.no_run == Some(true) {
        settings.require_tests.get_or_insert(true);
    }
    Ok(review)
}

/// Has reproductions written and not run. `gainsay prove` runs them, and the tests.
pub fn prove_later(mut review: Review<'_>) -> Review<'_> {
    let settings = &mut review.run.plan.settings;
    (settings.no_run, settings.prove_later) = (Some(true), Some(true));
    review
}

/// Makes a review continue an earlier run, or with `last`, the latest one of the same change.
pub fn since<'a>(mut review: Review<'a>, run: &str) -> Result<Review<'a>> {
    let PlannedRun { project, plan, snapshot, .. } = &mut review.run;
    review.earlier = earlier::find(project, run, plan, snapshot, &review.change)?;
    plan.set_earlier(review.earlier.as_ref())?;
    Ok(review)
}

/// Tells a review what to look at hardest.
pub fn focus<'a>(mut review: Review<'a>, text: &str) -> Result<Review<'a>> {
    let focus = steering::accept(&review.run, "focus", text, MAX_FOCUS_BYTES)?;
    review.run.plan.steering.focus = Some(focus);
    Ok(review)
}

/// Tells a review what the change is meant to do.
pub fn ticket<'a>(mut review: Review<'a>, text: &str) -> Result<Review<'a>> {
    let ticket = steering::accept(&review.run, "ticket", text, MAX_TICKET_BYTES)?;
    review.run.plan.steering.ticket = Some(ticket);
    Ok(review)
}

/// Whether the change touches more than the untracked data that happens to lie around.
pub fn has_work(review: &Review) -> bool {
    review.change.files.iter().any(|file| !review.run.snapshot.is_incidental(&file.path))
}

/// The targets that the protocol tries in turn if the user names none.
pub fn preferred_targets(review: &Review) -> &'static [Target] {
    protocols::rules(review.run.plan.settings.protocol.unwrap_or_default()).targets
}

/// One line that says what is reviewed, and what was left out.
pub fn describe(review: &Review) -> String {
    let Review { run, change, earlier } = review;
    let Pinned { description, base, head, left_out, warning, .. } = &run.plan.pinned;
    let size = match change.files.len() {
        0 => "no changes".to_owned(),
        files => format!("{}, {}", count(files, "file"), count(change.lines_to_read(), "line")),
    };
    let doing = if run.plan.is::<ChecksOnly>() { "checking" } else { "reviewing" };
    let mut parts = vec![format!("{doing} {description} ({base:.7}..{head:.7}, {size})")];
    parts.extend(left_out.as_ref().map(|what| format!("left out: {what}")));
    parts.extend(earlier.as_ref().map(|earlier| earlier.since.reading()));
    parts.extend(warning.as_ref().map(|warning| format!("warning: {warning}")));
    parts.join("; ")
}

/// Enters a review in the journal, and carries it out.
pub async fn run(review: Review<'_>, fresh: bool, observer: Observer) -> Result<RunResult<Report>> {
    let Plan { pinned, settings, steering, .. } = &review.run.plan;
    // Limits, the gate and the format do not change what is asked.
    let questions = json!([
        review.earlier.as_ref().map(|earlier| &earlier.since.run),
        pinned.scope,
        settings.protocol.unwrap_or_default(),
        settings.depth.unwrap_or_default(),
        if settings.proves_later() {
            json!("later")
        } else {
            json!(settings.sandbox_options().is_some())
        },
        settings.exclude,
        settings.rules,
        steering,
        roster_identity(&review.run.snapshot, &review.change, settings)?,
        PROMPTS.version(),
    ]);
    let id = review.run.enter(&questions, fresh)?;
    conduct(review, id, observer).await
}

/// What a review would ask and cost. No model is asked, no code runs and no run is stored.
pub async fn estimate(review: Review<'_>, observer: Observer) -> Result<Estimate> {
    observer(Event::Notice(describe(&review)));
    let PlannedRun { project, plan, snapshot, chosen_models, .. } = review.run;
    observer(Event::Notice(chosen_models.announcement()));
    let no_run = Settings { no_run: Some(true), ..Settings::default() };
    let engine = scratch_engine(project, snapshot, chosen_models, &no_run, observer)?;
    let change = EarlierReview::narrow(review.earlier.as_ref(), &review.change);
    super::estimate(&engine, &change, &plan.settings, &plan.steering)
        .await
        .map_err(Halt::into_failure)
}

/// Carries out a review that is in the journal under `id`.
pub async fn conduct(
    planned: Review<'_>,
    id: String,
    observer: Observer,
) -> Result<RunResult<Report>> {
    observer(Event::Notice(describe(&planned)));
    let Review { run, change, earlier } = planned;
    let (project, plan) = (run.project, run.plan.clone());
    let find = async |engine: &Engine, steering: &Steering| -> Flow<Report> {
        let mut report = if plan.is::<ChecksOnly>() {
            checks::check(engine, &change, &plan.settings).await?
        } else {
            review(engine, &change, &plan.settings, steering, earlier.as_ref()).await?
        };
        engine.snapshot.add_diffs(&mut report.findings, &change)?;
        report.pull_request = plan.pinned.pull_request.as_ref().map(|pull| pull.address.clone());
        report.limitations.extend(plan.limitations());
        report.limitations.extend(rules::not_on_the_base(&engine.snapshot, &change, &plan.root)?);
        if let Some(pull) = &plan.pinned.pull_request
            && let Err(miscount) = pull.check_files(&change)
        {
            report.limitations.push(clip(&miscount.to_string(), 2000).into_owned());
        }
        Ok(report)
    };
    let protocol = async |engine: &Engine| {
        let lessons = memory::recall(engine, project, &plan, &change)?;
        let steering = Steering { lessons, ..plan.steering.clone() };
        let discussion = Discussion::open(project, &plan, engine)?;
        let mut report = match discussion.awaiting_report().cloned() {
            Some(report) => report,
            None => Box::pin(find(engine, &steering)).await?,
        };
        Box::pin(discussion.answer(engine, &change, &steering, &mut report)).await?;
        Ok(report)
    };
    Ok(match run.conduct(id, observer, protocol).await? {
        RunResult::Finished(report) => RunResult::Finished(judged(project, report, &plan)?),
        waiting => waiting,
    })
}

/// Applies today's dismissals to a report, and gives it its verdict.
pub fn judged(project: &Project, mut report: Report, plan: &Plan) -> Result<Report> {
    let replied = plan.pinned.pull_request.iter().flat_map(|pull| pull.dismissals.clone());
    let dismissals =
        [project.journal.dismissals()?, plan.shared_dismissals.clone(), replied.collect()];
    judge(&mut report, &dismissals.concat());
    protocols::conclude(plan.settings.protocol.unwrap_or_default(), &mut report);
    Ok(report)
}

#[cfg(test)]
pub fn replace_models(review: &mut Review, models: crate::model::ChosenModels) {
    review.run.chosen_models = models;
}
