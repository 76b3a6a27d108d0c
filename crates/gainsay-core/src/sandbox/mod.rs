//! Runs untrusted code, confined, in a disposable copy of one commit.
//!
//! A [`Sandbox`] is opened once per review and prepares one [`Bench`] per commit. They promise:
//!
//! - A run reads its own folder, the system's programs, and named toolchain and dependency
//!   folders. It reads nothing else of the checkout or the home folder.
//! - The commit's code runs, never the checkout's, however the project was installed there.
//! - Nothing outlives a run but its side's build cache, and no path or variable names the side.

mod backend;
mod bench;
mod ecosystem;
pub(crate) mod files;
mod host;
mod layer;
mod paths;
mod quota;
mod scratch;
mod stage;
#[cfg(all(test, target_os = "linux"))]
mod tests;
mod view;

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use self::backend::Backend;
pub use self::bench::Bench;
use self::ecosystem::Toolchains;
use self::host::Host;
use self::quota::Quota;
use self::scratch::Scratch;
use crate::Environment;
use crate::process::Ending;

/// How code is confined.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
    schemars::JsonSchema
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum SandboxKind {
    /// The first of `Bwrap` and `Builtin` that passes its self-test.
    #[default]
    Auto,
    Bwrap,
    /// Landlock and seccomp on Linux, Seatbelt on macOS.
    Builtin,
    /// No confinement. It is never chosen unless named.
    None,
}

/// What the user allows. None of it may come from the repository.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SandboxOptions {
    pub kind: SandboxKind,
    pub allow_network: bool,
    /// The names of variables that a run inherits.
    pub pass_env: Vec<String>,
    /// Prepares each side once, inside the sandbox.
    pub setup_command: Option<String>,
}

/// A back end that has passed its self-test, and the toolchains that its runs may use.
#[derive(Clone)]
pub struct Sandbox(Arc<Shared>);

/// One command to run in a fresh copy of a commit.
#[derive(Clone, Debug, Serialize)]
pub struct Job {
    pub command: String,
    /// Written over the copy first. A file that exists keeps its mode.
    pub files: BTreeMap<String, Vec<u8>>,
    /// Relative paths that are read back afterwards, if they are plain files.
    pub collect: Vec<String>,
    pub time: Duration,
}

/// What came of a [`Job`]. Scratch paths in its text are rewritten to stable forms.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Execution {
    pub ending: Ending,
    /// Standard output and standard error, interleaved.
    pub output: String,
    pub collected: BTreeMap<String, String>,
}

/// Why no code can be run.
#[derive(Debug, thiserror::Error)]
pub enum Unavailable {
    #[error(
        "no sandbox works here ({}); install bubblewrap and allow it user namespaces, use Linux \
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
}

/// What every bench of a sandbox has in common.
struct Shared {
    backend: Backend,
    options: SandboxOptions,
    host: Host,
    toolchains: Toolchains,
    quota: Quota,
    opened: SystemTime,
    scratch: Arc<Scratch>,
}

impl Sandbox {
    /// Chooses a back end and runs its self-test.
    ///
    /// `checkout` is the user's working folder, whose dependencies are borrowed.
    pub async fn open(
        options: &SandboxOptions,
        checkout: &Path,
        environment: &Environment,
    ) -> Result<Self, Unavailable> {
        let (options, checkout) = (options.clone(), checkout.to_owned());
        let environment = environment.clone();
        let (scratch, host, toolchains, options) = blocking(move || {
            let scratch = Scratch::create(&environment, &checkout)?;
            let found = Host::new(&checkout, environment, &scratch, &options)
                .and_then(|mut host| Ok((Toolchains::find(&mut host, &options)?, host)));
            let (toolchains, host) =
                found.map_err(|cause| Unavailable::Toolchains { checkout, cause })?;
            Ok((scratch, host, toolchains, options))
        })
        .await?;
        let backend = Backend::choose(&options, &host, &scratch).await?;
        let (quota, opened) = (Quota::for_this_machine(), SystemTime::now());
        Ok(Self(Arc::new(Shared { backend, options, host, toolchains, quota, opened, scratch })))
    }

    /// The back end: `bwrap`, `builtin`, `seatbelt` or `none`.
    pub fn name(&self) -> &'static str {
        self.0.backend.name()
    }

    /// Has `write` put one commit's files in a private folder, finds their dependencies, and runs
    /// the setup command.
    pub async fn prepare(
        &self,
        write: impl FnOnce(&Path) -> io::Result<()> + Send + 'static,
        setup_time: Duration,
    ) -> Result<Bench, PrepareError> {
        Bench::prepare(Arc::clone(&self.0), write, setup_time).await
    }
}

/// Does file work off the async threads. A panic in it goes on in the caller.
async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    match tokio::task::spawn_blocking(work).await.map_err(|error| error.try_into_panic()) {
        Ok(value) => value,
        Err(Ok(panic)) => std::panic::resume_unwind(panic),
        // The runtime is shutting down, and is about to drop this future too.
        Err(Err(_cancelled)) => std::future::pending().await,
    }
}
