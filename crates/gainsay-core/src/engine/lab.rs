//! Runs code in the sandbox, once: results come from the journal after that.

use std::io;
use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokio::sync::{OnceCell, Semaphore};

use super::{Engine, Flow};
use crate::domain::change::Side;
use crate::domain::secrets::KnownSecrets;
use crate::domain::{digest, paths};
use crate::environment::Environment;
use crate::error::Result;
use crate::repo::Copy;
use crate::sandbox::{Bench, Execution, Job, Sandbox, SandboxOptions};

/// The sandbox and the two commits in it. Each is set up when it is first needed.
pub struct Lab {
    /// Absent if no code is to run.
    options: Option<SandboxOptions>,
    setup_time: Duration,
    pub(super) environment: Environment,
    sandbox: OnceCell<Result<Sandbox, String>>,
    base: OnceCell<Result<Bench, String>>,
    head: OnceCell<Result<Bench, String>>,
    secrets: OnceCell<KnownSecrets>,
    slots: Semaphore,
}

/// What code finds when it runs.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Conditions {
    pub sandbox: String,
    /// For a model that writes a command.
    pub description: String,
    pub borrowed: Vec<String>,
    pub limitations: Vec<String>,
}

impl Lab {
    pub fn new(
        options: Option<SandboxOptions>,
        setup_time: Duration,
        environment: Environment,
    ) -> Self {
        // A test suite holds one slot for minutes, and proofs must not wait for it.
        let slots = std::thread::available_parallelism().map_or(2, NonZeroUsize::get).clamp(2, 8);
        Self {
            options,
            setup_time,
            environment,
            sandbox: OnceCell::new(),
            base: OnceCell::new(),
            head: OnceCell::new(),
            secrets: OnceCell::new(),
            slots: Semaphore::new(slots),
        }
    }
}

impl Engine {
    /// What runs have, or why no code can run.
    pub async fn conditions(&self) -> Flow<Result<Conditions, String>> {
        let look = async {
            let bench = self.bench(Side::Head).await?;
            Ok(Conditions {
                sandbox: self.sandbox().await?.name().to_owned(),
                description: bench.describe().to_owned(),
                borrowed: bench.borrowed().to_vec(),
                limitations: bench.limitations().to_vec(),
            })
        };
        self.once("conditions", &(), Box::pin(look)).await
    }

    /// Runs a job on one side, or says why it could not be run. `repeat` tells its runs apart.
    pub async fn run(
        &self,
        side: Side,
        job: &Job,
        repeat: u32,
        activity: &str,
    ) -> Flow<Result<Execution, String>> {
        let secrets =
            self.lab.secrets.get_or_try_init(|| async { self.secrets_in_reach() }).await?;
        let run = async {
            let bench = self.bench(side).await?;
            let _slot = self.lab.slots.acquire().await.expect("the semaphore is never closed");
            let _task = self.progress.begin_quietly(activity.to_owned());
            let mut execution = bench.run(job).await.map_err(|error| error.to_string())?;
            for text in execution.collected.values_mut().chain([&mut execution.output]) {
                // Some runners colour their output even in a pipe.
                *text = secrets.mask(&anstream::adapter::strip_str(text).to_string());
            }
            Ok(execution)
        };
        self.once("run", &(self.snapshot.pinned.tree(side), job, repeat), Box::pin(run)).await
    }

    /// The stored result for this input, or else that of `work`. A failure is not stored.
    async fn once<T: Serialize + DeserializeOwned>(
        &self,
        step: &str,
        input: &impl Serialize,
        work: impl Future<Output = Result<T, String>>,
    ) -> Flow<Result<T, String>> {
        let input =
            serde_json::to_vec(&(&self.lab.options, input)).expect("it has only text for keys");
        let key = format!("sandbox-{step}-{}", &digest([input])[..24]);
        if let Some(stored) = self.journal.effect(&self.run, &key)? {
            return Ok(Ok(stored));
        }
        let result = work.await.map_err(|why| self.secrets.mask(&why));
        // Another lane may have run the same job meanwhile. A replay will see only its result.
        if let Ok(value) = &result
            && !self.journal.record(&self.run, &key, value)?
            && let Some(stored) = self.journal.effect(&self.run, &key)?
        {
            return Ok(Ok(stored));
        }
        Ok(result)
    }

    async fn sandbox(&self) -> Result<&Sandbox, String> {
        let open = || async {
            let options = self.lab.options.as_ref().ok_or("--no-run was given")?;
            let checkout = &self.snapshot.repository.root;
            Sandbox::open(options, checkout, &self.lab.environment)
                .await
                .map_err(|it| it.to_string())
        };
        self.lab.sandbox.get_or_init(open).await.as_ref().map_err(String::clone)
    }

    async fn bench(&self, side: Side) -> Result<&Bench, String> {
        let prepare = || async {
            let sandbox = self.sandbox().await?;
            let _task = self.progress.begin_quietly(format!("preparing the {side}"));
            let snapshot = Arc::clone(&self.snapshot);
            let write = move |folder: &_| {
                snapshot.export(side, folder, Copy::Exact).map_err(io::Error::other)
            };
            sandbox.prepare(write, self.lab.setup_time).await.map_err(|error| error.to_string())
        };
        let bench = if side == Side::Base { &self.lab.base } else { &self.lab.head };
        bench.get_or_init(prepare).await.as_ref().map_err(String::clone)
    }

    /// What a run could print: the variables that it is passed, and the commits' credential files.
    fn secrets_in_reach(&self) -> Result<KnownSecrets> {
        let mut secrets = self.secrets.clone();
        let passed = self.lab.options.iter().flat_map(|options| &options.pass_env);
        passed
            .filter_map(|name| self.lab.environment.get(name))
            .for_each(|value| secrets.learn(value));
        for side in [Side::Base, Side::Head] {
            for path in self.snapshot.paths(side).filter(|path| paths::is_credential_file(path)) {
                secrets.learn_credential_file(
                    &self.snapshot.unmasked(side, path)?.unwrap_or_default(),
                );
            }
        }
        Ok(secrets)
    }
}
