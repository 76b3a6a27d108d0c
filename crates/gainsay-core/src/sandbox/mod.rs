//! Runs untrusted code, confined, in a disposable copy of one commit.
//!
//! A [`Sandbox`] is opened once per review and prepares one [`Workspace`] per commit. They promise:
//!
//! - A run reads its own folder, the system's programs, and named toolchain and dependency
//!   folders. It reads nothing else of the checkout or the home folder.
//! - The commit's code runs, never the checkout's, however the project was installed there.
//! - Nothing that a run writes outlives it, and no path or variable names the side.
//!
//! It knows no language: the caller gives it a [`Lender`] for each.

mod backend;
mod collect;
mod declarations;
mod dependency_folder;
mod fingerprint;
mod host;
mod install;
mod lender;
mod lent_folders;
mod own_programs;
pub(crate) mod paths;
mod pending;
mod quota;
mod scratch;
mod services;
mod source;
mod state;
#[cfg(all(test, target_os = "linux"))]
pub(crate) mod tests;
mod tools;
mod version_managers;
mod view;
mod workspace;

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use self::backend::Backend;
pub use self::collect::TestReports;
pub use self::declarations::{Declarations, NoDeclarations};
pub use self::dependency_folder::DependencyFolder;
pub use self::fingerprint::{Commits, Fingerprint};
pub use self::host::{Host, printed_lines};
use self::install::Installer;
pub use self::install::{Install, Recipe, RegistrySettings};
use self::lender::Toolchains;
pub use self::lender::{Downloads, Lender, Toolchain, ToolchainFinder};
pub use self::pending::PendingCommit;
use self::quota::Quota;
use self::scratch::Scratch;
pub use self::source::{Build, History, Origin, Outdated, Role, Source, SourceEdits};
use self::state::SandboxState;
pub use self::view::Access;
pub use self::workspace::Workspace;
use crate::base::cache::Cache;
use crate::base::environment::Environment;
use crate::base::process::Ending;
use crate::settings::SandboxOptions;

/// A back end that has passed its self-test, and the toolchains that its runs may use.
#[derive(Clone)]
pub struct Sandbox(Arc<SandboxState>);

/// One command to run in a private view of a workspace.
#[derive(Clone, Debug, Serialize)]
pub struct Job {
    pub command: String,
    /// Written over the copy first. A file that exists keeps its mode.
    pub files: BTreeMap<String, Vec<u8>>,
    /// Files and links that are taken out of the copy before that, with the folders that this empties.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub remove: Vec<String>,
    /// Files that are made executable after that.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub executable: Vec<String>,
    /// Relative paths that are read back however the run ends, if they are plain files.
    pub collect: Vec<String>,
    /// A pattern for JUnit XML files. Those that the run writes are read back.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub junit: Option<String>,
    pub time: Duration,
    pub purpose: Purpose,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub enum Purpose {
    /// A model wrote it. It sees one history on both sides, and no build sees its new files.
    Script,
    /// It runs tests, and fails if this build does.
    Suite {
        build: Option<String>,
    },
    Other,
}

impl Job {
    /// A command that finds the commit as it is.
    pub fn new(command: impl Into<String>, time: Duration) -> Self {
        Self {
            command: command.into(),
            files: BTreeMap::new(),
            remove: Vec::new(),
            executable: Vec::new(),
            collect: Vec::new(),
            junit: None,
            time,
            purpose: Purpose::Other,
        }
    }
}

/// What came of a [`Job`]. Scratch paths in its text are rewritten to stable forms.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Execution {
    pub ending: Ending,
    /// Standard output and standard error, interleaved.
    pub output: String,
    pub collected: BTreeMap<String, String>,
    /// It is absent if the job names no JUnit files.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reports: Option<TestReports>,
}

impl Execution {
    /// All the text that came out of the run.
    pub fn texts_mut(&mut self) -> impl Iterator<Item = &mut String> {
        let reports = self.reports.iter_mut().flat_map(TestReports::texts_mut);
        self.collected.values_mut().chain(reports).chain([&mut self.output])
    }
}

/// Why no code can be run.
#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    #[error(
        "no sandbox works here ({}); allow user namespaces, use Linux \
         6.2 or later with Landlock, or pass `--sandbox none` to run code that you trust unconfined",
        .reasons.join("; ")
    )]
    Backends { reasons: Vec<String> },
    #[error("cannot make a scratch folder in {folder}: {cause}; set TMPDIR to a writable folder")]
    Scratch { folder: PathBuf, cause: io::Error },
    #[error("cannot find the toolchains and dependencies of {checkout}: {cause}")]
    Toolchains { checkout: PathBuf, cause: io::Error },
}

/// Why a commit could not be made ready to run.
#[derive(Debug, thiserror::Error)]
pub enum PrepareError {
    #[error("cannot prepare a scratch copy of the commit: {0}")]
    Io(#[from] io::Error),
    #[error(
        "the setup command failed ({ending}); it has no network or variables but those of \
         `--allow-network` and `--pass-env`. Its output ends:\n{output}"
    )]
    Setup { ending: Ending, output: String },
    #[error("the install from {sources} failed ({ending}). Its output ends:\n{output}")]
    Install { sources: String, ending: Ending, output: String },
    #[error(
        "the project's own install step failed ({ending}); unlike that of its dependencies, it \
         has a network only with `--allow-network`. Its output ends:\n{output}"
    )]
    OwnInstall { ending: Ending, output: String },
    #[error("cannot keep an install in {folder}: {cause}")]
    Cache { folder: PathBuf, cause: io::Error },
}

impl Sandbox {
    /// Chooses a back end and runs its self-test.
    ///
    /// `checkout` is the user's working folder, whose dependencies are borrowed. `lenders` say how.
    pub async fn open(
        options: &SandboxOptions,
        checkout: &Path,
        environment: &Environment,
        lenders: Vec<&'static Lender>,
        declared: Arc<dyn Declarations>,
    ) -> Result<Self, OpenError> {
        let (options, checkout) = (options.clone(), checkout.to_owned());
        let environment = environment.clone();
        let (scratch, cache, (host, toolchains, tools), options) = blocking(move || {
            let scratch = Scratch::create(&environment, &checkout)?;
            // With nowhere to keep them, workspaces last as long as the sandbox.
            let cache = options.cache.as_ref().and_then(|folder| Cache::at(folder).ok());
            let cache = cache.map_or_else(|| Cache::at(&scratch.root().join("cache")), Ok);
            let cache = cache
                .map_err(|cause| OpenError::Scratch { folder: scratch.root().to_owned(), cause })?;
            let found = Host::new(&checkout, environment, &scratch, &options, lenders, declared)
                .and_then(|mut host| {
                    host.view.set(cache.folder(), Access::Private);
                    let toolchains = Toolchains::find(&mut host, &options)?;
                    own_programs::lend(&mut host)?;
                    let tools = tools::settle(&mut host, &cache)?;
                    Ok((host, toolchains, tools))
                });
            let found = found.map_err(|cause| OpenError::Toolchains { checkout, cause })?;
            Ok((scratch, cache, found, options))
        })
        .await?;
        let backend = Backend::choose(&options, &host, &scratch).await?;
        let shared = SandboxState {
            tries_layers: backend.has_namespaces(),
            backend,
            options,
            host,
            toolchains,
            installer: Installer::default(),
            quota: Quota::for_this_machine(),
            opened: SystemTime::now(),
            _tools: tools,
            cache,
            scratch,
        };
        Ok(Self(Arc::new(shared)))
    }

    /// The back end: `bwrap`, `builtin`, `seatbelt` or `none`.
    pub fn name(&self) -> &'static str {
        self.0.backend.name()
    }

    /// A digest of what runs of these commits find outside them. It looks at each borrowed file.
    pub fn fingerprint(&self, commits: &Commits<'_>) -> String {
        let SandboxState { backend, options, host, toolchains, scratch, .. } = &*self.0;
        let mut fingerprint = Fingerprint::new(scratch.root());
        fingerprint.add_text(backend.name());
        fingerprint.add_text(backend.describe(options.allow_network).concat());
        host.add_to(&mut fingerprint);
        toolchains.add_to(&mut fingerprint, host, commits);
        if options.install {
            // A commit says what is installed for it, but with no lock file the day does too.
            fingerprint.add_text(format!("installed on day {}", self.0.day()));
        }
        fingerprint.finish()
    }

    /// The workspace of a commit. `fingerprint` is the sandbox's, and `time` limits each step.
    pub async fn prepare(
        &self,
        source: Arc<dyn Source>,
        fingerprint: &str,
        time: Duration,
    ) -> Result<Workspace, PrepareError> {
        workspace::prepare(Arc::clone(&self.0), source, fingerprint, time).await
    }
}

/// Does file work off the async threads. A panic in it goes on in the caller.
pub(crate) async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    match tokio::task::spawn_blocking(work).await.map_err(|error| error.try_into_panic()) {
        Ok(value) => value,
        Err(Ok(panic)) => std::panic::resume_unwind(panic),
        // The runtime is shutting down, and is about to drop this future too.
        Err(Err(_cancelled)) => std::future::pending().await,
    }
}
