//! The only way to a model or to the sandbox.
//!
//! A protocol is an ordinary async function that calls [`Engine::ask`] and [`Engine::run`]. Both
//! look in the journal first, so running a protocol again is how a run is resumed, reused, or
//! continued after its host has answered.

mod ask;
mod budget;
mod builder;
mod lab;
mod progress;
mod warming;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures::FutureExt;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokio::sync::Semaphore;

pub use ask::{Question, Silence};
pub use builder::{Builder, Rewrite};
pub use lab::{Conditions, Lab};
pub use progress::{Event, Observer, Transcript};

use self::budget::Budget;
use self::progress::Progress;
use self::warming::Warming;
use crate::domain::report::Usage;
use crate::domain::secrets::KnownSecrets;
use crate::error::{Error, Result};
use crate::journal::{Journal, PendingRequest};
use crate::model::{Lineup, Workspace};
use crate::repo::Snapshot;

pub struct Engine {
    pub run: String,
    pub snapshot: Arc<Snapshot>,
    pub lineup: Lineup,
    pub secrets: KnownSecrets,
    journal: Arc<Journal>,
    workspace: Workspace,
    lab: Lab,
    call_time: Duration,
    call_slots: Semaphore,
    budget: Budget,
    warming: Warming,
    progress: Progress,
    pending: Mutex<BTreeMap<String, PendingRequest>>,
    /// Why a model cannot be used at all, by its name, so that it is not tried again.
    unusable: Mutex<BTreeMap<String, String>>,
    caveats: Mutex<BTreeSet<String>>,
}

/// What a run may spend. None of it is part of the run's identity.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Limits {
    pub call_seconds: u64,
    pub jobs: usize,
    pub max_calls: Option<u32>,
    /// In dollars.
    pub max_cost: Option<f64>,
}

/// Why a protocol stopped before its end.
#[derive(Debug)]
pub enum Halt {
    /// The host has requests to answer.
    Waiting,
    Failed(Error),
}

pub type Flow<T> = std::result::Result<T, Halt>;

impl Halt {
    /// For work that asks no model, and so has no host to wait for.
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
        workspace: Workspace,
        lineup: Lineup,
        lab: Lab,
        limits: &Limits,
        observer: Observer,
    ) -> Self {
        let mut secrets = lab.environment.secrets();
        secrets.learn_all(lineup.keys());
        Self {
            run,
            snapshot: Arc::clone(&workspace.snapshot),
            lineup,
            secrets,
            lab,
            journal,
            workspace,
            call_time: Duration::from_secs(limits.call_seconds),
            call_slots: Semaphore::new(limits.jobs.min(Semaphore::MAX_PERMITS)),
            budget: Budget::new(limits),
            progress: Progress::new(observer),
            pending: Mutex::default(),
            unusable: Mutex::default(),
            warming: Warming::default(),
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

    /// Stores an effect that is neither an answer nor a run of code. False if the key has one.
    pub fn remember(&self, key: &str, value: &impl Serialize) -> Result<bool> {
        self.journal.record(&self.run, key, value)
    }

    pub fn notify(&self, line: String) {
        self.progress.notify(line);
    }

    pub fn usage(&self) -> Usage {
        self.budget.usage()
    }

    /// What the models that answered had to do without.
    pub fn caveats(&self) -> BTreeSet<String> {
        self.caveats.lock().expect("no holder panics").clone()
    }

    pub fn pending(&self) -> Vec<PendingRequest> {
        self.pending.lock().expect("no holder panics").values().cloned().collect()
    }
}

/// Runs lanes side by side, each as far as it gets, so that all pending requests appear at once.
pub async fn together<T>(
    lanes: impl IntoIterator<Item = impl Future<Output = Flow<T>>>,
) -> Flow<Vec<T>> {
    let lanes = lanes.into_iter().map(|lane| Box::pin(lane).map(unless_failed));
    let results = futures::future::try_join_all(lanes).await?;
    results.into_iter().collect::<Option<_>>().ok_or(Halt::Waiting)
}

/// [`together`], for two lanes of different kinds.
pub fn both<A, B>(
    a: impl Future<Output = Flow<A>>,
    b: impl Future<Output = Flow<B>>,
) -> impl Future<Output = Flow<(A, B)>> {
    // Unboxed, each level of lanes would hold the next three times over, and overflow the stack.
    let (a, b) = (Box::pin(a).map(unless_failed), Box::pin(b).map(unless_failed));
    futures::future::try_join(a, b).map(|lanes| lanes.map(|(a, b)| a.zip(b))?.ok_or(Halt::Waiting))
}

/// A lane that waits lets the others go on. One that failed ends them.
fn unless_failed<T>(flow: Flow<T>) -> Result<Option<T>> {
    match flow {
        Ok(value) => Ok(Some(value)),
        Err(Halt::Waiting) => Ok(None),
        Err(Halt::Failed(error)) => Err(error),
    }
}
