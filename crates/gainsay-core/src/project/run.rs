//! The life of a run, whatever its command: entered in the journal, carried out, and resumed.

use std::sync::Arc;

use serde::Serialize;

use super::plan::{Job, Plan};
use super::upkeep::Arrival;
use super::{Council, Fix, Project, Review, RunState, Waiting};
use crate::disk::create_private_folder;
use crate::domain::digest;
use crate::engine::{Engine, Event, Flow, Halt, Lab, Observer};
use crate::error::Result;
use crate::journal::Journal;
use crate::model::{Lineup, Workspace};
use crate::repo::Snapshot;
use crate::settings::Settings;

/// A plan with its commits open and its models chosen. Nothing has been asked or stored yet.
pub(super) struct Run<'a> {
    pub project: &'a Project,
    pub plan: Plan,
    pub snapshot: Arc<Snapshot>,
    pub lineup: Lineup,
    /// How far `--max-cost` falls short of a promise, if it does.
    cap_caveat: Option<String>,
    arrival: Arrival,
}

impl Project {
    /// Continues a run, or the latest. Of `chosen`, only limits and the gate are taken.
    pub async fn resume(
        &self,
        run: Option<&str>,
        chosen: Settings,
        observer: Observer,
    ) -> Result<RunState> {
        let (id, plan) = self.stored_plan(run)?;
        let parent = plan.parent.as_deref().and_then(|parent| self.stored_plan(Some(parent)).ok());
        let (id, mut plan) = parent.unwrap_or((id, plan));
        plan.settings = chosen.only_limits().over(plan.settings);
        let snapshot = Snapshot::open(self.repository_at(&plan.root)?, plan.pinned.clone())?;
        let run = Run::new(self, plan, snapshot)?;
        self.journal.reenter(&id, &run.plan)?;
        match run.plan.job.clone() {
            Job::Review => Review::new(run)?.conduct(id, observer).await,
            Job::Council(agenda) => Council::new(run, *agenda)?.conduct(id, observer).await,
            Job::Verify(brief) => self.conduct_verification(run, &brief, id, observer).await,
            Job::Fix(order) => Fix::resumed(run, *order).conduct(id, observer).await,
        }
    }

    /// An engine for work that stores nothing and reuses nothing.
    pub(super) fn scratch_engine(
        &self,
        snapshot: Arc<Snapshot>,
        lineup: Lineup,
        settings: &Settings,
        observer: Observer,
    ) -> Result<Engine> {
        let journal = Arc::new(Journal::in_memory()?);
        let id = journal.enter("scratch", "", &(), true)?;
        Ok(self.engine(id, journal, snapshot, lineup, settings, observer))
    }

    fn engine(
        &self,
        id: String,
        journal: Arc<Journal>,
        snapshot: Arc<Snapshot>,
        lineup: Lineup,
        settings: &Settings,
        observer: Observer,
    ) -> Engine {
        let workspace = Workspace::new(snapshot, self.folder_of(&id), self.spares.clone());
        let lab =
            Lab::new(settings.sandbox_options(), settings.test_time(), self.environment.clone());
        Engine::new(id, journal, workspace, lineup, lab, &settings.limits(), observer)
    }
}

impl<'a> Run<'a> {
    pub fn new(project: &'a Project, mut plan: Plan, snapshot: Snapshot) -> Result<Self> {
        let lineup = Lineup::choose(&plan.models, &plan.folder, &project.environment)?;
        let cap_caveat = lineup.check_cap(plan.settings.max_cost)?;
        plan.models = lineup.settled.clone();
        let arrival = project.arrive()?;
        Ok(Self { project, plan, snapshot: Arc::new(snapshot), lineup, cap_caveat, arrival })
    }

    /// The id of the latest run that asks the same questions or, if there is none, of a new one.
    ///
    /// `questions` is what determines them beside the trees and the models.
    pub fn enter(&self, questions: &serde_json::Value, fresh: bool) -> Result<String> {
        let Self { project, plan, lineup, .. } = self;
        let (command, pinned) = (<&str>::from(&plan.job), &plan.pinned);
        let identity = digest([
            command,
            &pinned.base_tree,
            &pinned.head_tree,
            &lineup.identity(),
            &questions.to_string(),
            plan.parent.as_deref().unwrap_or_default(),
        ]);
        project.journal.enter(command, &identity, plan, fresh)
    }

    /// Takes a protocol as far as it goes, and stores its result.
    pub async fn conduct<T: Serialize>(
        self,
        id: String,
        observer: Observer,
        protocol: impl AsyncFnOnce(&Engine) -> Flow<T>,
    ) -> Result<Result<T, Waiting>> {
        let Self { project, plan, snapshot, lineup, cap_caveat, arrival } = self;
        observer(Event::Notice(format!("run {id}, {}", lineup.announcement())));
        cap_caveat.into_iter().for_each(|caveat| observer(Event::Notice(caveat)));
        create_private_folder(&project.work_folder)?;
        project.spares.iter().try_for_each(|spares| create_private_folder(&spares.folder))?;
        let mut tenancy = project.occupy(&id, &observer).await?;
        snapshot.repository.keep(&id, &plan.pinned.head)?;
        project.prune(arrival, plan.settings.keep_runs)?;

        let journal = Arc::clone(&project.journal);
        let engine =
            project.engine(id.clone(), journal, snapshot, lineup, &plan.settings, observer);
        // Unboxed, a protocol is copied in every caller's frame, and overflows a debug build's stack.
        let flow = Box::pin(protocol(&engine)).await;
        project.journal.set_pending(&id, &engine.pending())?;
        tenancy.keeps_files = matches!(flow, Err(Halt::Waiting));
        match flow {
            Ok(result) => project.journal.store_report(&id, &result).map(|()| Ok(result)),
            Err(Halt::Waiting) => Ok(Err(Waiting { run: id, requests: engine.pending() })),
            Err(Halt::Failed(error)) => Err(error),
        }
    }
}
