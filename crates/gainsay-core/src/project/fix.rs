//! A fix, from the findings that it is given to its report.

mod council;
mod cycles;
mod deliver;
mod source;

use itertools::Itertools;
use jiff::Timestamp;
use serde_json::json;

use self::source::Findings;
use super::plan::{Job, Plan};
use super::run::Run;
use super::{Project, RunState, Waiting};
use crate::domain::fix::FixReport;
use crate::domain::text::count;
use crate::engine::{Builder, Engine, Observer};
use crate::error::{Error, Result};
use crate::fix::{self, Defect, FixOptions, FixSource, Order, Work};
use crate::forge::Reference;
use crate::process::split_command;
use crate::repo::{Home, Snapshot};
use crate::settings::Settings;

/// The key of fixes that have passed every test. From then on, only their delivery is repeated.
const FINISHED_WORK: &str = "work";

/// A fix that is planned. Nothing has been asked, stored or changed yet.
pub struct Fix<'a> {
    run: Run<'a>,
    order: Order,
    /// The run that has already applied all that is asked for.
    done_by: Option<String>,
}

#[doc(hidden)]
impl Project {
    /// Plans a fix. What `chosen` leaves open is as it was in the run that is fixed.
    pub async fn fix(
        &self,
        source: &FixSource,
        options: FixOptions,
        chosen: Settings,
        defaults: Settings,
    ) -> Result<Fix<'_>> {
        let mut findings = self.findings_of(source, &options.only, chosen, defaults)?;
        options.only.check(&findings.defects)?;
        if options.push {
            self.check_push(&findings.plan).await?;
        }
        let Some((id, plan, earlier, report)) = self.applied_fix(&findings)? else {
            return self.order(findings, options, Vec::new(), Timestamp::now());
        };
        let mut mended = earlier.mended_before.clone();
        mended.extend(report.mended().map(|fix| fix.id.clone()));
        if findings
            .defects
            .iter()
            .all(|(defect, is_chosen)| !is_chosen || mended.contains(&defect.id))
        {
            let plan = Plan { settings: findings.plan.settings, ..plan };
            return Ok(Fix {
                done_by: Some(id),
                ..Fix::new(self, plan, Order { options, ..earlier })?
            });
        }
        if let (Some(commit), None) = (&report.delivery.snapshot, &findings.council) {
            findings.plan.pinned = self.repository.moved_to(&findings.plan.pinned, commit)?;
        }
        self.order(findings, options, mended, Timestamp::now())
    }

    fn order(
        &self,
        Findings { origin, name, council, plan, mut defects }: Findings,
        options: FixOptions,
        mended_before: Vec<String>,
        given_at: Timestamp,
    ) -> Result<Fix<'_>> {
        defects.retain(|(defect, _)| !mended_before.contains(&defect.id));
        let (chosen, others): (Vec<_>, Vec<_>) =
            defects.into_iter().partition(|(_, is_chosen)| *is_chosen);
        let repository = self.repository_at(&plan.root)?;
        let order = Order {
            origin,
            source: name,
            council,
            builder: options.builder.as_deref().map(|command| self.builder(command)).transpose()?,
            options,
            defects: chosen.into_iter().map(|(defect, _)| defect).collect(),
            passed_over: others
                .iter()
                .filter(|(it, _)| it.blocks)
                .map(|(it, _)| it.heading())
                .collect(),
            mended_before,
            is_checked_out: plan.home.as_ref().is_some_and(|home| repository.is_at(home)),
            given_at,
        };
        Fix::new(self, plan, order)
    }

    fn builder(&self, command: &str) -> Result<Builder> {
        let unusable = |why| Error::input(format!("the command of --builder {why}"));
        if self.environment.secrets().mask(command) != command {
            return Err(
                unusable("holds a key, and would be stored").with_hint("pass it in a variable")
            );
        }
        let (name, args) = split_command(command, "--builder")?;
        let program = self.environment.program_named(&name, &self.folder).filter(|it| it.is_file());
        Ok(Builder { program: program.ok_or_else(|| unusable("was not found"))?, args })
    }

    /// Refuses to push what is on no branch, or is someone else's.
    async fn check_push(&self, Plan { pinned, home, root, .. }: &Plan) -> Result<()> {
        let refusal = |why: String| {
            Err(Error::input(format!("--push cannot be used: {why}"))
                .with_hint("leave it out, or use --patch-out"))
        };
        if let Some(pull) = &pinned.pull_request {
            let connection = self.connect(&Reference::pull_request(&pull.address)?).await?;
            if !connection.is_own_pull_request().await? {
                return refusal(format!("pull request {} is someone else's", pull.number));
            }
        } else if pinned.base != pinned.head
            && matches!(home, Some(Home::Branch(_)))
            && !self.repository_at(root)?.has_own_commit(&pinned.base, &pinned.head)?
        {
            return refusal("none of the reviewed commits is yours".to_owned());
        }
        match home.as_ref().and_then(Home::branch) {
            None | Some("HEAD") => refusal("the reviewed code is on no branch here".to_owned()),
            Some(_) => Ok(()),
        }
    }
}

impl<'a> Fix<'a> {
    fn new(project: &'a Project, plan: Plan, order: Order) -> Result<Self> {
        let snapshot = Snapshot::open(project.repository_at(&plan.root)?, plan.pinned.clone())?;
        let plan = Plan { job: Job::Fix(Box::new(order.clone())), ..plan };
        Ok(Self::resumed(Run::new(project, plan, snapshot)?, order))
    }

    pub(super) fn resumed(run: Run<'a>, order: Order) -> Self {
        Self { run, order, done_by: None }
    }

    /// Whether it would neither ask a model nor change anything.
    pub fn is_empty(&self) -> bool {
        let FixOptions { push, max_cycles, .. } = self.order.options;
        self.order.defects.is_empty() || self.done_by.is_some() && !push && max_cycles.is_none()
    }

    /// Whether it is a council's, and nothing says how to run the tests.
    pub fn lacks_test_command(&self) -> bool {
        let Settings { test_command, tests, .. } = &self.run.plan.settings;
        self.order.council.is_some()
            && !self.is_empty()
            && test_command.is_none()
            && tests.is_empty()
    }

    /// What it is going to do, a line each.
    pub fn plan(&self) -> Vec<String> {
        let Self { run: Run { plan, snapshot, lineup, .. }, order, done_by } = self;
        let FixOptions { parallel, patch_out, push, max_cycles, .. } = &order.options;
        let findings = count(order.defects.len(), "finding");
        let mut lines = vec![match done_by {
            Some(run) => format!("run {run} has fixed these already:"),
            None => format!(
                "fixing {findings} of {} at {:.7}, test first:",
                order.source, plan.pinned.head
            ),
        }];
        lines.extend(order.defects.iter().map(|defect| format!("  {}", defect.heading())));
        lines.push(lineup.announcement());
        lines.extend(order.builder.as_ref().map(|it| format!("edits by {}", it.program.display())));
        lines.extend(
            parallel.then(|| "a minimal, a refactoring and a rewriting attempt race".to_owned()),
        );
        let hindrance = |home| snapshot.repository.hindrance(home, &plan.pinned.head);
        lines.extend(done_by.is_none().then(|| match (patch_out, &plan.home) {
            (Some(path), _) => format!("then a patch in {}; nothing is applied", path.display()),
            (None, None) => format!("then only a patch: {}", deliver::NO_HOME),
            (None, Some(home)) => match (hindrance(home), home.branch()) {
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
    pub async fn run(self, fresh: bool, observer: Observer) -> Result<RunState> {
        let id = self.enter(fresh)?;
        self.conduct(id, observer).await
    }

    fn enter(&self, fresh: bool) -> Result<String> {
        let Self { run, order, done_by } = self;
        if let Some(id) = done_by {
            return run.project.journal.reenter(id, &run.plan).map(|()| id.clone());
        }
        // Where the result goes does not change what is asked.
        let FixOptions { allow_untested, parallel, builder, .. } = &order.options;
        let Settings { test_command, tests, rules, require_tests, .. } = &run.plan.settings;
        let defects =
            order.defects.iter().map(|it| Defect { blocks: false, ..it.clone() }).collect_vec();
        let questions = json!([
            [&order.source, &run.plan.pinned.head, &fix::PROMPTS.version()],
            (defects, allow_untested, parallel, builder),
            (test_command, tests, rules, require_tests),
        ]);
        run.enter(&questions, fresh)
    }

    pub(super) async fn conduct(self, id: String, observer: Observer) -> Result<RunState> {
        let (project, plan, order) = (self.run.project, self.run.plan.clone(), self.order.clone());
        let mut report = match self.once(id.clone(), observer.clone()).await? {
            Ok(report) => report,
            Err(waiting) => return Ok(RunState::Waiting(waiting)),
        };
        if let Some(waiting) = project.repeat(&mut report, &plan, &order, &observer).await? {
            return Ok(RunState::Waiting(waiting));
        }
        if order.options.push {
            deliver::push(&project.repository_at(&plan.root)?, &plan, &mut report);
        }
        report.conclude();
        project.journal.store_report(&id, &report)?;
        project.journal.reenter(&id, &plan)?;
        if let Some(council) = &order.council {
            council::report_back(council, &report, &observer)?;
        }
        Ok(RunState::Fixed(Box::new(report)))
    }

    /// Fixes the defects and delivers the result, without what may follow.
    async fn once(self, id: String, observer: Observer) -> Result<Result<FixReport, Waiting>> {
        let Self { run, order, .. } = self;
        let (patch, plan) = (run.project.patch_path(&id), run.plan.clone());
        let protocol = async |engine: &Engine| {
            let work: Work = match engine.recall(FINISHED_WORK)? {
                Some(work) => work,
                None => fix::mend(engine, &order, &plan.settings).await?,
            };
            if work.commit.is_some() && work.objection.is_none() {
                engine.remember(FINISHED_WORK, &work)?;
            }
            Ok(deliver::deliver(engine, &plan, &order, work, &patch)?)
        };
        run.conduct(id, observer, protocol).await
    }
}
