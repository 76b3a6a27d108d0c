//! The life of a run, whatever its command: it is entered in the journal and carried out.

use std::sync::Arc;

use serde::Serialize;

use super::plan::Plan;
use super::project::Project;
use super::pruning::{self, PruneGuard};
use super::run_lock::RunLock;
use crate::base::digest;
use crate::base::disk::create_private_folder;
use crate::base::error::Result;
use crate::engine::journal::{Journal, PendingRequest};
use crate::engine::{Budget, Engine, Event, Executor, Flow, Halt, Observer};
use crate::model::{ChosenModels, RunFolder};
use crate::settings::Settings;
use crate::snapshot::Snapshot;

/// A plan with its commits open and its models chosen. Nothing has been asked or stored yet.
pub struct PlannedRun<'a> {
    pub project: &'a Project,
    pub plan: Plan,
    pub snapshot: Arc<Snapshot>,
    pub chosen_models: ChosenModels,
    /// What an earlier part of the run has spent.
    pub budget: Option<Arc<Budget>>,
    /// A warning, if `--max-cost` cannot be fully enforced for these models.
    cap_caveat: Option<String>,
    prune_guard: PruneGuard,
}

/// How far a run got.
pub enum RunResult<T> {
    Finished(T),
    Waiting(Waiting),
}

/// A run that goes on once its host has answered.
#[derive(Debug, Serialize)]
#[serde(tag = "outcome", rename = "waiting")]
#[non_exhaustive]
pub struct Waiting {
    pub run: String,
    pub requests: Vec<PendingRequest>,
}

impl<'a> PlannedRun<'a> {
    pub fn new(project: &'a Project, mut plan: Plan, snapshot: Snapshot) -> Result<Self> {
        let chosen_models = ChosenModels::choose(&plan.models, &plan.folder, &project.environment)?;
        let cap_caveat = chosen_models.check_cap(plan.settings.max_cost)?;
        plan.models = chosen_models.resolved.clone();
        let prune_guard = PruneGuard::acquire(project)?;
        Ok(Self {
            project,
            plan,
            snapshot: Arc::new(snapshot),
            chosen_models,
            budget: None,
            cap_caveat,
            prune_guard,
        })
    }

    /// The id of the latest run that asks the same questions or, if there is none, of a new one.
    ///
    /// `questions` is what determines them beside the trees and the models.
    pub fn enter(&self, questions: &serde_json::Value, fresh: bool) -> Result<String> {
        let command = self.plan.command();
        self.project.journal.enter(command, &self.identity(questions), &self.plan, fresh)
    }

    pub fn identity(&self, questions: &serde_json::Value) -> String {
        let Self { plan, chosen_models, .. } = self;
        digest([
            plan.command(),
            &plan.pinned.base_tree,
            &plan.pinned.head_tree,
            &chosen_models.identity(),
            &questions.to_string(),
            plan.parent.as_deref().unwrap_or_default(),
        ])
    }

    /// Takes a protocol as far as it goes, and stores its result.
    pub async fn conduct<T: Serialize>(
        self,
        id: String,
        observer: Observer,
        protocol: impl AsyncFnOnce(&Engine) -> Flow<T>,
    ) -> Result<RunResult<T>> {
        let journal = &self.project.journal;
        let store = async |engine: &Engine| {
            let result = protocol(engine).await?;
            journal.store_report(&engine.run, &result)?;
            Ok(result)
        };
        self.advance(id, observer, store).await
    }

    /// Takes a part of a protocol as far as it goes.
    pub async fn advance<T>(
        self,
        id: String,
        observer: Observer,
        protocol: impl AsyncFnOnce(&Engine) -> Flow<T>,
    ) -> Result<RunResult<T>> {
        let Self { project, plan, snapshot, chosen_models, budget, cap_caveat, prune_guard } = self;
        observer(Event::Notice(format!("run {id}, {}", chosen_models.announcement())));
        if let Some(caveat) = cap_caveat {
            observer(Event::Notice(caveat));
        }
        create_private_folder(&project.work_folder)?;
        let mut run_lock = RunLock::acquire(project, &id, &observer).await?;
        snapshot.repository.keep_pinned(&id, &plan.pinned)?;
        pruning::prune(project, prune_guard, plan.settings.keep_runs)?;

        let journal = Arc::clone(&project.journal);
        let mut engine = new_engine(
            project,
            id.clone(),
            journal,
            snapshot,
            chosen_models,
            &plan.settings,
            observer,
        );
        engine.executor.branch = plan.branch(project)?;
        let earlier = project.journal.spending(&id)?;
        engine.budget =
            budget.unwrap_or_else(|| Arc::new(Budget::new(&plan.settings.limits(), earlier)));
        // Unboxed, a protocol is copied in every caller's frame, and overflows a debug build's stack.
        let flow = Box::pin(protocol(&engine)).await;
        engine.store_spending()?;
        project.journal.set_pending(&id, &engine.pending())?;
        run_lock.keeps_files = matches!(flow, Err(Halt::Waiting));
        match flow {
            Ok(result) => Ok(RunResult::Finished(result)),
            Err(Halt::Waiting) => {
                Ok(RunResult::Waiting(Waiting { run: id, requests: engine.pending() }))
            }
            Err(Halt::Failed(error)) => Err(error),
        }
    }
}

/// The models that the settings choose, or the error that would keep a run from using them.
pub fn usable_models(project: &Project, settings: &Settings) -> Result<ChosenModels> {
    let chosen = ChosenModels::choose(&settings.models(), &project.folder, &project.environment)?;
    chosen.check_cap(settings.max_cost)?;
    chosen.setup_error().map_or(Ok(chosen), Err)
}

/// An engine for work that stores nothing and reuses nothing.
pub fn scratch_engine(
    project: &Project,
    snapshot: Arc<Snapshot>,
    chosen_models: ChosenModels,
    settings: &Settings,
    observer: Observer,
) -> Result<Engine> {
    let journal = Arc::new(Journal::in_memory()?);
    let id = journal.enter("scratch", "", &(), true)?;
    Ok(new_engine(project, id, journal, snapshot, chosen_models, settings, observer))
}

pub(super) fn new_engine(
    project: &Project,
    id: String,
    journal: Arc<Journal>,
    snapshot: Arc<Snapshot>,
    chosen_models: ChosenModels,
    settings: &Settings,
    observer: Observer,
) -> Engine {
    let run_folder = RunFolder::new(snapshot, project.folder_of(&id), project.tree_cache.clone());
    let executor = Executor::new(settings, project);
    let engine =
        Engine::new(id, journal, run_folder, chosen_models, executor, &settings.limits(), observer);
    Engine { launcher: project.launcher.clone(), ..engine }
}
