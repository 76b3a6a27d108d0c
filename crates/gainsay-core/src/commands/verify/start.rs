//! A verification, from its request to its report.

use std::fs;
use std::path::PathBuf;

use globset::escape;
use serde_json::json;

use super::claims::Sha;
use super::{VerifyContext, VerifyRequest};
use crate::base::error::{Error, IoContext, Result};
use crate::base::paths;
use crate::commands::{review, verify};
use crate::domain::change::Side;
use crate::domain::report::Report;
use crate::engine::plan::{CommandInput, Plan};
use crate::engine::planned_run::{PlannedRun, RunResult};
use crate::engine::project::Project;
use crate::engine::{Engine, Event, Observer};
use crate::git::Target;
use crate::model::prefer_other_vendor;
use crate::settings::{self, Protocol, Settings};

/// A larger file that is not code is data: claims count it, and nobody compares its lines.
const DATA_BYTES: u64 = 256 << 10;

/// What a verification ends with.
pub enum Verified {
    Report(Box<Report>),
    /// It has written its claims to this file, and checked nothing.
    ClaimsFile(PathBuf),
}

impl CommandInput for VerifyRequest {
    const COMMAND: &'static str = "verify";
}

/// Checks a pull request, or a target that [`delivered_work`] gave.
///
/// `chosen` outranks the repository's settings, and those outrank `defaults`.
pub async fn run_verification(
    project: &Project,
    target: &Target,
    mut request: VerifyRequest,
    (chosen, defaults): (Settings, Settings),
    fresh: bool,
    observer: Observer,
) -> Result<RunResult<Verified>> {
    let secrets = project.environment.secrets();
    for text in request.ticket.iter_mut().chain(&mut request.report) {
        *text = secrets.mask(text);
    }
    request.sha =
        request.sha.map(Sha::try_from).transpose().map_err(Error::input)?.map(|sha| sha.0);
    let (mut plan, snapshot) = Plan::new(project, target, None, chosen, defaults)?;
    plan.set_input(&request)?;
    plan.settings.protocol = request.duel.then_some(Protocol::Duel);
    if !request.needs_a_model() {
        (plan.models.model, plan.models.agent) = (Some("none".to_owned()), None);
    } else if let Some(builder) = &request.built_by {
        plan.models = prefer_other_vendor(builder, plan.models, &project.environment)?;
    }

    let run = PlannedRun::new(project, plan, snapshot)?;
    // Attestations, hosts and the wording of the verdict do not change what is asked.
    let VerifyRequest { ticket, report, claims, duel, .. } = &request;
    let runs_code = run.plan.settings.sandbox_options().is_some();
    let prompts = [verify::PROMPTS.version(), review::PROMPTS.version()];
    let id = run.enter(&json!([ticket, report, claims, duel, runs_code, prompts]), fresh)?;
    conduct(run, &request, id, observer).await
}

/// Carries out a verification that is in the journal under `id`.
pub async fn conduct(
    run: PlannedRun<'_>,
    request: &VerifyRequest,
    id: String,
    observer: Observer,
) -> Result<RunResult<Verified>> {
    let (project, mut plan) = (run.project, run.plan.clone());
    let mut data = run.snapshot.larger_than(Side::Head, DATA_BYTES)?;
    data.extend(run.snapshot.larger_than(Side::Base, DATA_BYTES)?);
    let data =
        data.iter().filter(|path| !paths::is_source(path)).map(|path| format!("/{}", escape(path)));
    let excluded = [settings::tidied(&plan.settings.exclude)?, data.collect()].concat();
    let change = run.snapshot.change(&settings::exact_globs(&excluded)?)?;
    let (what, base, head) = (&plan.pinned.description, &plan.pinned.base, &plan.pinned.head);
    observer(Event::Notice(format!(
        "verifying {what} ({base:.7}..{head:.7}); left out: uncommitted work"
    )));

    let protocol = async |engine: &Engine| {
        let (settings, environment) = (&plan.settings, &project.environment);
        let context = VerifyContext { engine, change: &change, settings, request, environment };
        let draft = verify::draft_claims(&context).await?;
        if let (Some(path), Ok(draft)) = (&request.emit_claims, &draft) {
            fs::write(path, draft.0.to_toml()).doing("write", path)?;
            project.repository.outputs.record(path);
            return Ok(None);
        }
        let mut report = verify::check_claims(&context, draft).await?;
        engine.snapshot.add_diffs(&mut report.findings, &change)?;
        report.limitations.extend(plan.limitations());
        Ok(Some(report))
    };
    Ok(match run.conduct(id.clone(), observer, protocol).await? {
        RunResult::Finished(Some(report)) => {
            RunResult::Finished(Verified::Report(Box::new(judged(project, report, &plan)?)))
        }
        RunResult::Finished(None) => {
            // A resumed run goes on to the checks, and leaves a person's edits alone.
            plan.set_input(&VerifyRequest { emit_claims: None, ..request.clone() })?;
            project.journal.reenter(&id, &plan)?;
            RunResult::Finished(Verified::ClaimsFile(
                request.emit_claims.clone().unwrap_or_default(),
            ))
        }
        RunResult::Waiting(waiting) => RunResult::Waiting(waiting),
    })
}

/// Judges a report as a review does and then, if the plan is a verification's, by its criteria.
pub fn judged(project: &Project, report: Report, plan: &Plan) -> Result<Report> {
    let mut report = review::start::judged(project, report, plan)?;
    if let Some(request) = plan.input::<VerifyRequest>()? {
        super::verdict::conclude(&mut report, request.orchestrated);
    }
    Ok(report)
}

/// The commits of `tip` since `base` or the default branch.
///
/// A commit that is named, and is on the default branch already, is compared with its parent.
pub fn delivered_work(project: &Project, base: Option<&str>, tip: Option<&str>) -> Result<Target> {
    let head = tip.unwrap_or("HEAD").to_owned();
    let usual = project.repository.default_branch()?.map(|(name, _)| name);
    let start = base.map(str::to_owned).or(usual).unwrap_or(head.clone());
    let is_merged = matches!(project.repository.distance(&start, &head)?, Some([_, 0]));
    if base.is_none() && tip.is_some() && is_merged {
        Ok(Target::Commit(head))
    } else {
        Ok(Target::Range(start, head))
    }
}
