//! A fix, from the findings that it is given to its report.

use itertools::Itertools;
use jiff::Timestamp;
use serde_json::json;

use super::report::FixReport;
use super::source::{self, Findings};
use super::{Defect, FixOptions, FixRequest, FixSource, PendingFixes};
use super::{cycles, deliver, report_back};
use crate::base::error::{Error, Result};
use crate::base::process::split_command;
use crate::base::text::count;
use crate::commands::fix;
use crate::engine::plan::{CommandInput, Plan};
use crate::engine::planned_run::{PlannedRun, RunResult};
use crate::engine::project::Project;
use crate::engine::pull_requests;
use crate::engine::{Builder, Engine, Observer};
use crate::forge::Reference;
use crate::git::Destination;
use crate::settings::Settings;

/// The key of fixes that have passed every test. From then on, only their delivery is repeated.
const FINISHED_WORK: &str = "work";

/// A fix that is planned. Nothing has been asked, stored or changed yet.
pub struct PlannedFix<'a> {
    run: PlannedRun<'a>,
    request: FixRequest,
    /// The run that has already applied all that is asked for.
    done_by: Option<String>,
}

impl CommandInput for FixRequest {
    const COMMAND: &'static str = "fix";
}

/// Plans a fix. What `chosen` leaves open is as it was in the run that is fixed.
pub async fn plan_fix<'a>(
    project: &'a Project,
    source: &FixSource,
    options: FixOptions,
    chosen: Settings,
    defaults: Settings,
) -> Result<PlannedFix<'a>> {
    let mut findings = source::findings_of(project, source, &options.only, chosen, defaults)?;
    options.only.check(&findings.defects)?;
    if options.push {
        check_push(project, &findings.plan).await?;
    }
    let Some((id, plan, earlier, report)) = source::applied_fix(project, &findings)? else {
        return plan_request(project, findings, options, Vec::new(), Timestamp::now());
    };
    let mut mended = earlier.mended_before.clone();
    mended.extend(report.mended().map(|fix| fix.id.clone()));
    if findings.defects.iter().all(|(defect, is_chosen)| !is_chosen || mended.contains(&defect.id))
    {
        let plan = Plan { settings: findings.plan.settings, ..plan };
        return Ok(PlannedFix {
            done_by: Some(id),
            ..PlannedFix::new(project, plan, FixRequest { options, ..earlier })?
        });
    }
    if let (Some(commit), None) = (&report.delivery.snapshot, &findings.council) {
        findings.plan.pinned = project.repository.moved_to(&findings.plan.pinned, commit)?;
    }
    plan_request(project, findings, options, mended, Timestamp::now())
}

pub(super) fn plan_request(
    project: &Project,
    Findings { origin, name, council, plan, mut defects }: Findings,
    options: FixOptions,
    mended_before: Vec<String>,
    given_at: Timestamp,
) -> Result<PlannedFix<'_>> {
    defects.retain(|(defect, _)| !mended_before.contains(&defect.id));
    let (chosen, others): (Vec<_>, Vec<_>) =
        defects.into_iter().partition(|(_, is_chosen)| *is_chosen);
    let repository = project.repository_at(&plan.root)?;
    let request = FixRequest {
        origin,
        source: name,
        council,
        builder: options
            .builder
            .as_deref()
            .map(|command| find_builder(project, command))
            .transpose()?,
        options,
        defects: chosen.into_iter().map(|(defect, _)| defect).collect(),
        passed_over: others
            .iter()
            .filter(|(defect, _)| defect.blocks)
            .map(|(defect, _)| defect.heading())
            .collect(),
        mended_before,
        is_checked_out: plan.home.as_ref().is_some_and(|home| repository.is_at(home)),
        given_at,
    };
    PlannedFix::new(project, plan, request)
}

fn find_builder(project: &Project, command: &str) -> Result<Builder> {
    let unusable = |why| Error::input(format!("the command of --builder {why}"));
    if project.environment.secrets().mask(command) != command {
        return Err(unusable("holds a key, and would be stored").with_hint("pass it in a variable"));
    }
    let (name, args) = split_command(command, "--builder")?;
    let program =
        project.environment.program_named(&name, &project.folder).filter(|path| path.is_file());
    Ok(Builder { program: program.ok_or_else(|| unusable("was not found"))?, args })
}

/// Refuses to push what is on no branch, or is someone else's.
async fn check_push(project: &Project, Plan { pinned, home, root, .. }: &Plan) -> Result<()> {
    let refusal = |why: String| {
        Err(Error::input(format!("--push cannot be used: {why}"))
            .with_hint("leave it out, or use --patch-out"))
    };
    if let Some(pull) = &pinned.pull_request {
        let connection =
            pull_requests::connect(project, &Reference::pull_request(&pull.address)?).await?;
        if !connection.is_own_pull_request().await? {
            return refusal(format!("pull request {} is someone else's", pull.number));
        }
    } else if pinned.base != pinned.head
        && matches!(home, Some(Destination::Branch(_)))
        && !project.repository_at(root)?.has_own_commit(&pinned.base, &pinned.head)?
    {
        return refusal("none of the reviewed commits is yours".to_owned());
    }
    match home.as_ref().and_then(Destination::branch) {
        None | Some("HEAD") => refusal("the reviewed code is on no branch here".to_owned()),
        Some(_) => Ok(()),
    }
}

impl<'a> PlannedFix<'a> {
    fn new(project: &'a Project, mut plan: Plan, request: FixRequest) -> Result<Self> {
        let snapshot = plan.snapshot(project)?;
        plan.set_input(&request)?;
        Ok(Self::resumed(PlannedRun::new(project, plan, snapshot)?, request))
    }

    pub fn resumed(run: PlannedRun<'a>, request: FixRequest) -> Self {
        Self { run, request, done_by: None }
    }

    /// Whether it would neither ask a model nor change anything.
    pub fn is_empty(&self) -> bool {
        let FixOptions { push, max_cycles, .. } = self.request.options;
        self.request.defects.is_empty() || self.done_by.is_some() && !push && max_cycles.is_none()
    }

    /// Whether it is a council's, and nothing says how to run the tests.
    pub fn lacks_test_command(&self) -> bool {
        let Settings { test_command, tests, .. } = &self.run.plan.settings;
        self.request.council.is_some()
            && !self.is_empty()
            && test_command.is_none()
            && tests.is_empty()
    }

    /// What it is going to do, a line each.
    pub fn plan(&self) -> Vec<String> {
        let Self { run: PlannedRun { plan, snapshot, chosen_models, .. }, request, done_by } = self;
        let FixOptions { parallel, patch_out, push, max_cycles, .. } = &request.options;
        let findings = count(request.defects.len(), "finding");
        let mut lines = vec![match done_by {
            Some(run) => format!("run {run} has fixed these already:"),
            None => format!(
                "fixing {findings} of {} at {:.7}, test first:",
                request.source, plan.pinned.head
            ),
        }];
        lines.extend(request.defects.iter().map(|defect| format!("  {}", defect.heading())));
        lines.push(chosen_models.announcement());
        lines.extend(
            request
                .builder
                .as_ref()
                .map(|builder| format!("edits by {}", builder.program.display())),
        );
        lines.extend(
            parallel.then(|| "a minimal, a refactoring and a rewriting attempt race".to_owned()),
        );
        let delivery_error = |home| snapshot.repository.delivery_error(home, &plan.pinned.head);
        lines.extend(done_by.is_none().then(|| match (patch_out, &plan.home) {
            (Some(path), _) => format!("then a patch in {}; nothing is applied", path.display()),
            (None, None) => format!("then only a patch: {}", deliver::NO_HOME),
            (None, Some(home)) => match (delivery_error(home), home.branch()) {
                (Some(why), _) => format!("then only a patch: {why}"),
                (None, Some(branch)) => {
                    format!("then one commit on {branch}, if no test newly fails")
                }
                (None, None) => "then edits to the working tree, if no test newly fails".to_owned(),
            },
        }));
        lines.extend(
            max_cycles
                .map(|most| format!("then a new review, and so on, for at most {most} cycles")),
        );
        lines.extend(push.then(|| "then a push".to_owned()));
        lines
    }

    /// Carries the plan out. Unless it is `fresh`, what an earlier try learned costs nothing.
    pub async fn run(self, fresh: bool, observer: Observer) -> Result<RunResult<FixReport>> {
        let id = self.enter(fresh)?;
        self.conduct(id, observer).await
    }

    pub(super) fn enter(&self, fresh: bool) -> Result<String> {
        let Self { run, request, done_by } = self;
        if let Some(id) = done_by {
            return run.project.journal.reenter(id, &run.plan).map(|()| id.clone());
        }
        // Where the result goes does not change what is asked.
        let FixOptions { allow_untested, parallel, builder, .. } = &request.options;
        let Settings { test_command, tests, rules, require_tests, .. } = &run.plan.settings;
        let defects = request
            .defects
            .iter()
            .map(|defect| Defect { blocks: false, ..defect.clone() })
            .collect_vec();
        let questions = json!([
            [&request.source, &run.plan.pinned.head, &fix::PROMPTS.version()],
            (defects, allow_untested, parallel, builder),
            (test_command, tests, rules, require_tests),
        ]);
        run.enter(&questions, fresh)
    }

    pub async fn conduct(self, id: String, observer: Observer) -> Result<RunResult<FixReport>> {
        let (project, plan, request) =
            (self.run.project, self.run.plan.clone(), self.request.clone());
        let mut report = match self.fix_and_deliver(id.clone(), observer.clone()).await? {
            RunResult::Finished(report) => report,
            waiting => return Ok(waiting),
        };
        if let Some(waiting) =
            cycles::repeat(project, &mut report, &plan, &request, &observer).await?
        {
            return Ok(RunResult::Waiting(waiting));
        }
        if request.options.push {
            deliver::push(&project.repository_at(&plan.root)?, &plan, &mut report);
        }
        report.conclude();
        project.journal.store_report(&id, &report)?;
        project.journal.reenter(&id, &plan)?;
        if let Some(council) = &request.council {
            report_back::report_back(council, &report, &project.repository.outputs, &observer)?;
        }
        Ok(RunResult::Finished(report))
    }

    /// Fixes the defects and delivers the result, without what may follow.
    pub(super) async fn fix_and_deliver(
        self,
        id: String,
        observer: Observer,
    ) -> Result<RunResult<FixReport>> {
        let Self { run, request, .. } = self;
        let (patch, plan) = (run.project.patch_path(&id), run.plan.clone());
        let protocol = async |engine: &Engine| {
            let work: PendingFixes = match engine.recall(FINISHED_WORK)? {
                Some(work) => work,
                None => fix::make_fixes(engine, &request, &plan.settings).await?,
            };
            if let (Some(commit), None) = (&work.commit, &work.objection) {
                engine.snapshot.repository.keep(&engine.run, commit)?;
                engine.remember(FINISHED_WORK, &work)?;
            }
            Ok(deliver::deliver(engine, &plan, &request, work, &patch)?)
        };
        run.conduct(id, observer, protocol).await
    }
}
