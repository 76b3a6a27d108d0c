//! The only way to a model or to the sandbox.
//!
//! A protocol is an ordinary async function that calls [`Engine::ask`] and [`Engine::run`]. Both
//! look in the journal first, so running a protocol again is how a run is resumed, reused, or
//! continued after its host has answered.

mod ask;
mod budget;
mod builder;
mod declarations;
mod executor;
mod histories;
pub mod journal;
pub mod plan;
pub mod planned_run;
mod progress;
pub mod project;
mod prompt_cache;
mod pruning;
pub mod pull_requests;
mod run_lock;
pub mod shared_dismissals;
mod sources;
pub mod stored_runs;
pub mod tried_settings;
mod tries;
mod workspaces;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures::FutureExt;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::sync::Semaphore;

pub use ask::{NoAnswer, Question};
pub use budget::Budget;
pub use builder::{Builder, Rewrite};
pub use executor::{Executor, NotRun, SandboxFacts};
pub use progress::{Event, Observer, Transcript};

use self::journal::{Journal, PendingRequest};
use self::progress::Progress;
use self::prompt_cache::PromptCache;
use crate::base::error::{Error, Result};
use crate::base::secrets::KnownSecrets;
use crate::domain::report::Usage;
use crate::model::tries::Launcher;
use crate::model::{ChosenModels, RunFolder};
use crate::settings::Limits;
use crate::snapshot::Snapshot;

/// One run's access to its models, its sandbox and its journal.
pub struct Engine {
    pub run: String,
    pub snapshot: Arc<Snapshot>,
    pub chosen_models: ChosenModels,
    pub secrets: KnownSecrets,
    pub budget: Arc<Budget>,
    journal: Arc<Journal>,
    run_folder: RunFolder,
    executor: Executor,
    launcher: Option<Launcher>,
    call_time: Duration,
    call_slots: Semaphore,
    prompt_cache: PromptCache,
    progress: Progress,
    pending: Mutex<BTreeMap<String, PendingRequest>>,
    /// Why a model cannot be used at all, by its name, so that it is not tried again.
    unusable: Mutex<BTreeMap<String, String>>,
    caveats: Mutex<BTreeSet<String>>,
}

/// Why a protocol stopped before its end.
#[derive(Debug)]
pub enum Halt {
    /// The host has requests to answer.
    Waiting,
    Failed(Error),
}

/// The result of a step that may have to wait for the host.
pub type Flow<T> = std::result::Result<T, Halt>;

impl Halt {
    /// The error of work that asks no model, and so never waits for the host.
    pub fn into_failure(self) -> Error {
        match self {
            Self::Failed(error) => error,
            Self::Waiting => unreachable!("only a question makes a run wait"),
        }
    }
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

impl Engine {
    pub fn new(
        run: String,
        journal: Arc<Journal>,
        run_folder: RunFolder,
        chosen_models: ChosenModels,
        executor: Executor,
        limits: &Limits,
        observer: Observer,
    ) -> Self {
        let mut secrets = executor.environment.secrets();
        secrets.learn_all(run_folder.snapshot.known_secrets());
        secrets.learn_all(chosen_models.keys());
        Self {
            run,
            snapshot: Arc::clone(&run_folder.snapshot),
            chosen_models,
            secrets,
            executor,
            launcher: None,
            journal,
            run_folder,
            call_time: Duration::from_secs(limits.call_seconds),
            call_slots: Semaphore::new(limits.jobs.min(Semaphore::MAX_PERMITS)),
            budget: Arc::new(Budget::new(limits, None)),
            progress: Progress::new(observer),
            pending: Mutex::default(),
            unusable: Mutex::default(),
            prompt_cache: PromptCache::default(),
            caveats: Mutex::default(),
        }
    }

    /// The id of a finding in this run. Each key stands for one report of it.
    pub fn finding_id(&self, keys: &[String]) -> Result<String> {
        Ok(format!("F{}", self.journal.finding_number(&self.run, keys)?))
    }

    /// What an earlier invocation of this run remembered under a key.
    pub fn recall<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>> {
        self.journal.effect(&self.run, key)
    }

    /// Stores an effect that is neither an answer nor a run of code. It returns false if the key has one.
    pub fn remember(&self, key: &str, value: &impl Serialize) -> Result<bool> {
        self.journal.record(&self.run, key, value)
    }

    pub fn observer(&self) -> Observer {
        self.progress.observer()
    }

    pub fn notify(&self, line: String) {
        self.progress.notify(line);
    }

    pub fn usage(&self) -> Usage {
        self.budget.usage()
    }

    /// Stores what the run has spent so far, so that its report stays true when it is resumed.
    fn store_spending(&self) -> Result<()> {
        let total = self.usage().in_all();
        if total.has_figures() { self.journal.set_spending(&self.run, total) } else { Ok(()) }
    }

    /// What the models that answered had to do without.
    pub fn caveats(&self) -> BTreeSet<String> {
        self.caveats.lock().expect("no holder panics").clone()
    }

    pub fn pending(&self) -> Vec<PendingRequest> {
        self.pending.lock().expect("no holder panics").values().cloned().collect()
    }
}

/// Runs tasks concurrently, each as far as it gets, so that all pending requests appear at once.
pub async fn together<T>(
    tasks: impl IntoIterator<Item = impl Future<Output = Flow<T>>>,
) -> Flow<Vec<T>> {
    let tasks = tasks.into_iter().map(|task| Box::pin(task).map(unless_failed));
    let results = futures::future::try_join_all(tasks).await?;
    results.into_iter().collect::<Option<_>>().ok_or(Halt::Waiting)
}

/// [`together`], for two tasks of different kinds.
pub fn both<A, B>(
    a: impl Future<Output = Flow<A>>,
    b: impl Future<Output = Flow<B>>,
) -> impl Future<Output = Flow<(A, B)>> {
    // Unboxed, each level of tasks would hold the next three times over, and overflow the stack.
    let (a, b) = (Box::pin(a).map(unless_failed), Box::pin(b).map(unless_failed));
    futures::future::try_join(a, b).map(|results| {
        let (a, b) = results?;
        a.zip(b).ok_or(Halt::Waiting)
    })
}

/// A task that waits lets the others go on. One that failed ends them.
fn unless_failed<T>(flow: Flow<T>) -> Result<Option<T>> {
    match flow {
        Ok(value) => Ok(Some(value)),
        Err(Halt::Waiting) => Ok(None),
        Err(Halt::Failed(error)) => Err(error),
    }
}
