//! Runs code in the sandbox. A result comes from the journal if the job, the commit and the
//! sandbox's tools and dependencies are the same as when it was stored.

use std::num::NonZeroUsize;
use std::path::Path;
use std::time::{Duration, Instant};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokio::sync::{OnceCell, Semaphore, SemaphorePermit};

use super::project::Project;
use super::sources::SideSource;
use super::workspaces::Workspaces;
use super::{Engine, Flow};
use crate::base::digest;
use crate::base::environment::Environment;
use crate::base::error::Result;
use crate::base::secrets::KnownSecrets;
use crate::domain::change::Side;
use crate::sandbox::{Execution, Job, Purpose, Source};
use crate::settings::{BuildSettings, SandboxKind, SandboxOptions, Settings};
use crate::snapshot::Missing;

const MOST_NAMED: usize = 3;

/// How one run's code is run.
pub struct Executor {
    /// The sandbox's options. They are absent if no code is to run.
    pub(super) options: Option<SandboxOptions>,
    pub(super) builds: BuildSettings,
    /// The commands that the settings name.
    pub(super) commands: String,
    pub(super) setup_time: Duration,
    pub(super) environment: Environment,
    /// The head's pull request or branch, whose last workspace it may start from.
    pub(super) branch: Option<String>,
    pub(super) workspaces: Workspaces,
    secrets: OnceCell<KnownSecrets>,
    /// A suite holds a slot for minutes, so other runs have their own.
    suite_slots: Semaphore,
    other_slots: Semaphore,
}

/// What the sandbox offers to the code that runs in it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct SandboxFacts {
    pub sandbox: String,
    /// The tools and dependencies, in words for a model that writes a command.
    pub description: String,
    pub borrowed: Vec<String>,
    /// The manifests and lock files that `--install` has obeyed.
    #[serde(default)]
    pub installed_from: Vec<String>,
    pub limitations: Vec<String>,
}

/// Why code could not be run.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct NotRun(String);

impl NotRun {
    pub fn because(reason: impl ToString) -> Self {
        Self(reason.to_string())
    }
}

impl Executor {
    pub fn new(settings: &Settings, project: &Project) -> Self {
        let cache = Some(project.workspaces.clone());
        Self {
            options: settings.sandbox_options().map(|chosen| SandboxOptions { cache, ..chosen }),
            builds: settings.builds(),
            commands: settings.sandboxed_commands(),
            setup_time: settings.test_time(),
            environment: project.environment.clone(),
            branch: None,
            workspaces: Workspaces::default(),
            secrets: OnceCell::new(),
            suite_slots: Semaphore::new(slots()),
            other_slots: Semaphore::new(slots()),
        }
    }

    /// One that runs code in the same way, but passes on none of the user's variables.
    pub(super) fn without_variables(&self) -> Self {
        Self {
            options: self.options.clone().map(|it| SandboxOptions { pass_env: Vec::new(), ..it }),
            builds: self.builds.clone(),
            commands: self.commands.clone(),
            setup_time: self.setup_time,
            environment: self.environment.clone(),
            branch: self.branch.clone(),
            workspaces: Workspaces::default(),
            secrets: OnceCell::new(),
            suite_slots: Semaphore::new(slots()),
            other_slots: Semaphore::new(slots()),
        }
    }

    /// Sentences that tell a model what has run before its command does.
    fn describe(&self, head: &SideSource) -> String {
        let mut lines = Vec::new();
        if let Some(options) = &self.options {
            let setup = options.setup_command.iter();
            lines.extend(setup.map(|it| format!("This setup command has run: `{it}`")));
            let services = options.services.iter().map(|service| &service.command);
            lines.extend(services.map(|it| format!("This service is up in each run: `{it}`")));
        }
        for build in head.builds().iter().filter(|build| !build.is_warm_up) {
            lines.push(format!(
                "The project is built already, and is rebuilt after your `edits`. Use what that \
                 made: do not build it again, and compile none of its sources yourself, except \
                 for a sanitizer or for code that needs other options. The build is `{}`",
                build.command
            ));
        }
        lines.iter().map(|line| format!("- {line}\n")).collect()
    }
}

impl Engine {
    /// What the sandbox offers, or why no code can run.
    pub async fn sandbox_facts(&self) -> Flow<Result<SandboxFacts, NotRun>> {
        let describe = async {
            let opened = self.opened().await?;
            let head = opened.source(Side::Head);
            let missing = head.checkout.missing.iter().take(MOST_NAMED).map(Missing::explain);
            self.survey(|workspace| SandboxFacts {
                sandbox: opened.sandbox.name().to_owned(),
                description: workspace.describe().to_owned() + &self.executor.describe(head),
                borrowed: workspace.borrowed().to_vec(),
                installed_from: workspace.installed_from().to_vec(),
                limitations: workspace.limitations().iter().cloned().chain(missing).collect(),
            })
            .await
        };
        // The name of the step is part of a key in the journal.
        self.stored_or_run("conditions", &(), Box::pin(describe)).await
    }

    pub async fn has_sandbox(&self) -> bool {
        self.opened().await.is_ok()
    }

    /// Whether two runs could reach the same service, so that they must not run at once.
    pub fn runs_share_a_network(&self) -> bool {
        self.executor
            .options
            .as_ref()
            .is_some_and(|options| options.allow_network || options.kind == SandboxKind::None)
    }

    /// Whether something may be built that no edit can reach.
    pub fn builds_only_in_setup(&self) -> bool {
        let options = self.executor.options.as_ref();
        options.is_some_and(|it| it.setup_command.is_some())
            && self.executor.builds.command.is_none()
    }

    /// The outermost paths that the setup and the builds have added to either side.
    pub async fn made_paths(&self) -> Flow<Vec<String>> {
        let list = async {
            let (base, head) = tokio::join!(self.workspace(Side::Base), self.workspace(Side::Head));
            Ok([base, head].into_iter().flatten().flat_map(|side| side.made().to_vec()).collect())
        };
        Ok(self.stored_or_run("made", &(), Box::pin(list)).await?.unwrap_or_default())
    }

    /// The submodules and large files of a side that this machine has not fetched.
    pub async fn missing(&self, side: Side) -> &[Missing] {
        self.opened().await.map_or(&[], |opened| &opened.source(side).checkout.missing)
    }

    /// The names of the user's variables that runs do not get.
    pub fn withheld_variables(&self) -> Vec<String> {
        let passed = self.executor.options.as_ref().map_or(&[][..], |options| &options.pass_env);
        let names =
            self.executor.environment.iter().map(|(name, _)| name.to_string_lossy().into_owned());
        names.filter(|name| !passed.contains(name)).collect()
    }

    /// Runs a job on one side, or says why it could not be run. `repeat` tells its runs apart.
    pub async fn run(
        &self,
        side: Side,
        job: &Job,
        repeat: u32,
        activity: &str,
    ) -> Flow<Result<Execution, NotRun>> {
        let secrets =
            self.executor.secrets.get_or_try_init(|| async { self.secrets_in_reach() }).await?;
        let run = async {
            let workspace = self.workspace(side).await?;
            let job = &self.adapted(job, self.opened().await?.source(side));
            let _slots = self.slots_for(job).await;
            let _task = self.progress.begin_quietly(activity.to_owned());
            // The command is not logged: a model wrote it, or it is in the user's settings.
            let start = Instant::now();
            tracing::info!(%side, repeat, "sandbox run started");
            let result = workspace.run(job).await;
            let ending = result.as_ref().ok().map(|execution| execution.ending.to_string());
            tracing::info!(%side, repeat, ending, elapsed = ?start.elapsed(), "sandbox run ended");
            let mut execution = result.map_err(NotRun::because)?;
            for text in execution.texts_mut() {
                // Some runners colour their output even in a pipe.
                *text = secrets.mask(&anstream::adapter::strip_str(text).to_string());
            }
            Ok(execution)
        };
        self.stored_or_run("run", &(self.snapshot.pinned.tree(side), job, repeat), Box::pin(run))
            .await
    }

    /// The job with its files as a checkout would write them, and with the build that is in force.
    fn adapted(&self, job: &Job, source: &SideSource) -> Job {
        let mut job = job.clone();
        for (path, contents) in &mut job.files {
            if let Some(converted) = source.checkout.convert(Path::new(path), contents) {
                *contents = converted;
            }
        }
        if let Purpose::Suite { build } = &mut job.purpose {
            let settings = &self.executor.builds;
            *build = settings.command.clone().or(build.take().filter(|_| settings.is_detected));
        }
        job
    }

    async fn slots_for(&self, job: &Job) -> SemaphorePermit<'_> {
        let Executor { options, suite_slots, other_slots, .. } = &self.executor;
        let has_services = options.as_ref().is_some_and(|options| !options.services.is_empty());
        let permit = match job.purpose {
            // Two runs would start their services on the same ports.
            _ if has_services && self.runs_share_a_network() => {
                suite_slots.acquire_many(slots() as u32).await
            }
            Purpose::Suite { .. } => suite_slots.acquire().await,
            Purpose::Script | Purpose::Other => other_slots.acquire().await,
        };
        permit.expect("the semaphores are never closed")
    }

    /// The stored result for this input in this environment, or else that of `work`. A failure is not stored.
    async fn stored_or_run<T: Serialize + DeserializeOwned>(
        &self,
        step: &str,
        input: &impl Serialize,
        work: impl Future<Output = Result<T, NotRun>>,
    ) -> Flow<Result<T, NotRun>> {
        let opened = match self.opened().await {
            Ok(opened) => opened,
            Err(why) => return Ok(Err(NotRun(self.secrets.mask(&why.0)))),
        };
        let states = [Side::Base, Side::Head].map(|side| &opened.source(side).origin().state);
        let setting = (&self.executor.options, &self.executor.builds, &opened.fingerprint, states);
        let input = serde_json::to_vec(&(setting, input)).expect("it has only text for keys");
        let key = format!("sandbox-{step}-{}", &digest([input])[..24]);
        if let Some(stored) = self.journal.effect(&self.run, &key)? {
            tracing::info!(key, "journal hit");
            return Ok(Ok(stored));
        }
        let result = work.await.map_err(|why| NotRun(self.secrets.mask(&why.0)));
        // Another task may have run the same job meanwhile. A replay will see only its result.
        if let Ok(value) = &result
            && !self.journal.record(&self.run, &key, value)?
            && let Some(stored) = self.journal.effect(&self.run, &key)?
        {
            return Ok(Ok(stored));
        }
        Ok(result)
    }

    /// What a run could print: the variables that it is passed, and the secrets in the commits.
    fn secrets_in_reach(&self) -> Result<KnownSecrets> {
        let mut secrets = self.secrets.clone();
        let passed = self.executor.options.iter().flat_map(|options| &options.pass_env);
        passed
            .filter_map(|name| self.executor.environment.get(name))
            .for_each(|value| secrets.learn(value));
        secrets.learn_all(&self.snapshot.secrets_in_use()?);
        Ok(secrets)
    }
}

fn slots() -> usize {
    std::thread::available_parallelism().map_or(2, NonZeroUsize::get).clamp(2, 8)
}
