//! Starts a review, or takes one up again.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::runs::{RunState, Waiting};
use super::{Project, dismissals};
use crate::domain::change::Change;
use crate::domain::digest;
use crate::domain::dismissal::Dismissal;
use crate::domain::estimate::Estimate;
use crate::domain::text::count;
use crate::engine::{Engine, Event, Halt, Lab, Observer};
use crate::error::{Error, Result};
use crate::journal::{Journal, create_private_folder};
use crate::model::{Lineup, ModelSettings, Workspace};
use crate::repo::{Pinned, Snapshot, Target};
use crate::review::{estimate, prompts, review};
use crate::settings::{self, REPOSITORY_FILE, Settings};

/// A review whose target is pinned. Nothing has been asked or stored yet.
pub struct Review<'a> {
    project: &'a Project,
    plan: Plan,
    snapshot: Arc<Snapshot>,
    change: Change,
    lineup: Lineup,
    /// How far `--max-cost` falls short of a promise, if it does.
    cap_caveat: Option<String>,
}

/// All that the journal needs to run a review again.
#[derive(Serialize, Deserialize)]
pub(super) struct Plan {
    pub root: PathBuf,
    /// Where the user typed the command.
    pub folder: PathBuf,
    pub pinned: Pinned,
    pub settings: Settings,
    pub models: ModelSettings,
    pub shared_dismissals: Vec<Dismissal>,
    /// What the repository's settings tried to set, and may not.
    pub ignored_settings: Vec<String>,
}

impl Project {
    /// Pins a target, narrowed to `path` if one is given.
    ///
    /// `chosen` outranks the repository's settings, and those outrank `defaults`.
    pub fn review(
        &self,
        target: &Target,
        path: Option<&Path>,
        chosen: Settings,
        defaults: Settings,
    ) -> Result<Review<'_>> {
        let scope = path.map(|path| self.scope_of(path)).transpose()?.flatten();
        let pinned = self.repository.pin(target, scope)?;
        let snapshot = Snapshot::open(self.repository.clone(), pinned.clone())?;

        let (settings, ignored) = settings(Some(&snapshot), chosen, defaults)?;
        let plan = Plan {
            root: self.root().to_owned(),
            folder: self.folder.clone(),
            pinned,
            models: settings.models(),
            settings: settings.without_models(),
            shared_dismissals: dismissals::shared_on_base(&snapshot)?,
            ignored_settings: ignored.into_iter().map(str::to_owned).collect(),
        };
        let review = Review::new(self, plan, snapshot)?;
        if let (Target::Everything, Some(scope), true) =
            (target, &review.plan.pinned.scope, review.is_empty())
        {
            return Err(Error::input(format!("`{scope}` has no file that git does not ignore")));
        }
        Ok(review)
    }

    /// Continues a run, or the latest. Of `chosen`, only limits and the gate are taken.
    pub async fn resume(
        &self,
        run: Option<&str>,
        chosen: Settings,
        observer: Observer,
    ) -> Result<RunState> {
        let (run, mut plan) = self.stored_plan(run)?;
        plan.settings = chosen.only_limits().over(plan.settings);
        let snapshot = Snapshot::open(self.repository_at(&plan.root)?, plan.pinned.clone())?;
        let review = Review::new(self, plan, snapshot)?;
        self.journal.reenter(&run, &review.plan)?;
        review.conduct(run, observer).await
    }

    pub(super) fn engine(
        &self,
        (run, journal): (String, Arc<Journal>),
        snapshot: Arc<Snapshot>,
        lineup: Lineup,
        settings: &Settings,
        observer: Observer,
    ) -> Engine {
        let workspace = Workspace::new(snapshot, self.folder_of(&run));
        let lab =
            Lab::new(settings.sandbox_options(), settings.test_time(), self.environment.clone());
        Engine::new(run, journal, workspace, lineup, lab, &settings.limits(), observer)
    }
}

/// The settings in force, and the names of those that the repository may not make.
pub(super) fn settings(
    snapshot: Option<&Snapshot>,
    chosen: Settings,
    defaults: Settings,
) -> Result<(Settings, Vec<&'static str>)> {
    let file = snapshot.map(|it| it.trusted_file(REPOSITORY_FILE)).transpose()?.flatten();
    let (repository, ignored) = Settings::parse_untrusted(&file.unwrap_or_default())?;
    let repository = repository.yielding_to(&chosen, &defaults);
    Ok((chosen.over(repository).over(defaults), ignored))
}

impl<'a> Review<'a> {
    fn new(project: &'a Project, mut plan: Plan, snapshot: Snapshot) -> Result<Self> {
        let lineup = Lineup::choose(&plan.models, &plan.folder, &project.environment)?;
        let cap_caveat = lineup.check_cap(plan.settings.max_cost)?;
        plan.models = lineup.settled.clone();
        let change = snapshot.change(&settings::globs(&plan.settings.exclude)?)?;
        Ok(Self { project, plan, snapshot: Arc::new(snapshot), change, lineup, cap_caveat })
    }

    pub fn is_empty(&self) -> bool {
        self.change.files.is_empty()
    }

    /// What was chosen, and what was left out.
    pub fn describe(&self) -> String {
        let Pinned { description, base, head, left_out, .. } = &self.plan.pinned;
        let size = match self.change.files.len() {
            0 => "no changes".to_owned(),
            files => {
                format!("{}, {}", count(files, "file"), count(self.change.lines_to_read(), "line"))
            }
        };
        let left_out =
            left_out.as_ref().map_or(String::new(), |what| format!("; left out: {what}"));
        format!("reviewing {description} ({}..{}, {size}){left_out}", &base[..7], &head[..7])
    }

    /// Runs the review. Unless it is `fresh`, what an earlier run of it learned costs nothing.
    pub async fn run(self, fresh: bool, observer: Observer) -> Result<RunState> {
        let project = self.project;
        let run = project.journal.enter("review", &self.identity(), &self.plan, fresh)?;
        if !self.is_empty() {
            project.repository.keep(&run, &self.plan.pinned.head)?;
        }
        project.prune(self.plan.settings.keep_runs)?;
        self.conduct(run, observer).await
    }

    /// What the review would ask and cost. No model is asked, no code runs and no run is stored.
    pub async fn estimate(self, observer: Observer) -> Result<Estimate> {
        observer(Event::Notice(self.describe()));
        observer(Event::Notice(self.lineup.announcement()));
        let Self { project, plan, snapshot, change, lineup, .. } = self;
        let journal = Arc::new(Journal::in_memory()?);
        let run = journal.enter("estimate", "", &(), true)?;
        let no_run = Settings { no_run: Some(true), ..Settings::default() };
        let engine = project.engine((run, journal), snapshot, lineup, &no_run, observer);
        estimate(&engine, &change, &plan.settings).await.map_err(|halt| match halt {
            Halt::Failed(error) => error,
            Halt::Waiting => unreachable!("an estimate asks nothing"),
        })
    }

    /// What determines the questions. Limits, the gate and the format do not.
    fn identity(&self) -> String {
        let Plan { pinned, settings, .. } = &self.plan;
        let questions = serde_json::json!([
            pinned.scope,
            settings.protocol.unwrap_or_default(),
            settings.depth.unwrap_or_default(),
            settings.sandbox_options().is_some(),
            settings.exclude,
            settings.rules,
        ]);
        let models = self.lineup.identity();
        digest([
            &pinned.base_tree,
            &pinned.head_tree,
            &questions.to_string(),
            &models,
            &prompts::version(),
        ])
    }

    async fn conduct(self, run: String, observer: Observer) -> Result<RunState> {
        observer(Event::Notice(self.describe()));
        observer(Event::Notice(format!("run {run}, {}", self.lineup.announcement())));
        let Self { project, plan, snapshot, change, lineup, cap_caveat } = self;
        cap_caveat.into_iter().for_each(|caveat| observer(Event::Notice(caveat)));
        create_private_folder(&project.work_folder)?;
        let mut tenancy = project.occupy(&run, &observer).await?;

        let journal = Arc::clone(&project.journal);
        let engine =
            project.engine((run.clone(), journal), snapshot, lineup, &plan.settings, observer);
        let flow = review(&engine, &change, &plan.settings).await;
        project.journal.set_pending(&run, &engine.pending())?;
        match flow {
            Ok(mut report) => {
                let ignored = |key| {
                    format!("`{key}` in {REPOSITORY_FILE} was ignored: a repository may not set it")
                };
                report.limitations.extend(plan.ignored_settings.iter().map(ignored));
                project.journal.store_report(&run, &report)?;
                tenancy.keeps_files = false;
                project.judged(report, &plan).map(|report| RunState::Finished(Box::new(report)))
            }
            Err(Halt::Waiting) => {
                tenancy.keeps_files = true;
                Ok(RunState::Waiting(Waiting { run, requests: engine.pending() }))
            }
            Err(Halt::Failed(error)) => Err(error),
        }
    }
}
