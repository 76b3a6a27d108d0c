//! The ways to confine a command, and the choice among them.

#[cfg(target_os = "linux")]
mod bubblewrap;
#[cfg(target_os = "linux")]
pub(super) mod builtin;
mod layers;
#[cfg(target_os = "linux")]
mod layout;
#[cfg(any(target_os = "macos", test))]
mod seatbelt;
#[cfg(target_os = "linux")]
mod seccomp;
mod self_test;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;
use std::{fs, io};

use itertools::Itertools;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

pub use self::layers::Layer;
use super::OpenError;
use super::host::Host;
use super::quota::{self, Quota};
use super::scratch::Scratch;
use super::view::View;
#[cfg(target_os = "linux")]
use crate::base::process::reaper;
use crate::base::process::{Ending, Process, ProcessLimits};
use crate::settings::{SandboxKind, SandboxOptions};

const SHELL: &str = "/bin/sh";

pub enum Backend {
    #[cfg(target_os = "linux")]
    Bubblewrap(bubblewrap::Bubblewrap),
    #[cfg(target_os = "linux")]
    Namespaces,
    #[cfg(target_os = "linux")]
    Landlock(builtin::Landlock),
    #[cfg(target_os = "macos")]
    Seatbelt,
    Unconfined,
}

/// A command, and the files that it gets.
pub struct Launch<'a> {
    pub command: &'a str,
    /// All that it may write to. It starts in `tree` there.
    pub folder: &'a Path,
    pub view: &'a View,
    pub time: Duration,
    /// A script that runs before the command. What it prints on failing is the launch's error.
    pub first: &'a str,
    /// The next three need namespaces. Layers are mounted in order, within `folder`.
    pub layers: Vec<Layer>,
    /// Folders of the tree that look empty.
    pub emptied: Vec<PathBuf>,
    /// Servers want a `/run` to write in, and databases refuse root, who then appears as `nobody`.
    pub has_services: bool,
}

impl<'a> Launch<'a> {
    pub fn new(command: &'a str, folder: &'a Path, view: &'a View, time: Duration) -> Self {
        let (layers, emptied) = Default::default();
        Self { command, folder, view, time, first: "", layers, emptied, has_services: false }
    }
}

impl Backend {
    /// The first back end of the kind asked for that passes its self-test.
    pub async fn choose(
        options: &SandboxOptions,
        host: &Host,
        scratch: &Arc<Scratch>,
    ) -> Result<Self, OpenError> {
        let kinds = match &options.kind {
            SandboxKind::None => return Ok(Self::Unconfined),
            SandboxKind::Auto => &[SandboxKind::Bwrap, SandboxKind::Builtin],
            kind => std::slice::from_ref(kind),
        };
        let mut reasons = Vec::new();
        for &kind in kinds {
            for candidate in Self::candidates(kind, host) {
                let backend = match candidate {
                    Ok(backend) => backend,
                    Err(error) => {
                        reasons.push(format!("{kind}: {error}"));
                        continue;
                    }
                };
                match self_test::run(&backend, host, scratch, options.allow_network).await {
                    Ok(()) => return Ok(backend),
                    Err(error) => reasons.push(format!("{kind}: its self-test failed: {error}")),
                }
            }
        }
        Err(OpenError::Backends { reasons: reasons.into_iter().dedup().collect() })
    }

    #[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
    fn candidates(kind: SandboxKind, host: &Host) -> Vec<io::Result<Self>> {
        match kind {
            #[cfg(target_os = "linux")]
            _ if !reaper::is_supported() => {
                vec![Err(io::Error::other("/proc does not list the children of a process"))]
            }
            #[cfg(target_os = "linux")]
            SandboxKind::Bwrap => match bubblewrap::find(host) {
                Ok(ways) => ways.map(Self::Bubblewrap).map(Ok).collect(),
                Err(error) => vec![Err(error)],
            },
            #[cfg(target_os = "linux")]
            SandboxKind::Builtin => {
                vec![Ok(Self::Namespaces), builtin::Landlock::new().map(Self::Landlock)]
            }
            #[cfg(target_os = "macos")]
            SandboxKind::Builtin => vec![Ok(Self::Seatbelt)],
            _ => vec![Err(io::Error::other("it does not exist on this system"))],
        }
    }

    pub fn name(&self) -> &'static str {
        match self {
            #[cfg(target_os = "linux")]
            Self::Bubblewrap(_) => "bwrap",
            #[cfg(target_os = "linux")]
            Self::Namespaces | Self::Landlock(_) => "builtin",
            #[cfg(target_os = "macos")]
            Self::Seatbelt => "seatbelt",
            Self::Unconfined => "none",
        }
    }

    /// Whether a run has a loopback address, `/tmp` and `/dev` of its own.
    pub fn has_namespaces(&self) -> bool {
        match self {
            #[cfg(target_os = "linux")]
            Self::Bubblewrap(_) | Self::Namespaces => true,
            _ => false,
        }
    }

    /// The path at which a run sees its folder.
    pub fn root_for<'a>(&self, folder: &'a Path) -> &'a Path {
        match self {
            #[cfg(target_os = "linux")]
            _ if self.has_namespaces() => Path::new(layout::ROOT),
            _ => folder,
        }
    }

    /// What a command can count on, for a model.
    pub fn describe(&self, network: bool) -> [&'static str; 2] {
        const OPEN: &str = "Servers on the loopback address work, and so does the network.";
        const NO_TMP: &str = "/tmp is not writable: use $TMPDIR or the working folder.";
        match self {
            _ if self.has_namespaces() => [
                if network { OPEN } else { "There is no network, but loopback servers work." },
                "/tmp is private and writable.",
            ],
            Self::Unconfined => ["Do not use the network. Loopback servers work.", "Use $TMPDIR."],
            _ if network => [OPEN, NO_TMP],
            _ => [
                "There is no network, and even loopback servers fail: call handlers directly. \
                 Pseudo-terminals and shared memory (Python's multiprocessing) fail too.",
                NO_TMP,
            ],
        }
    }

    /// Why a sound test may fail here, for the user.
    pub fn limitation(&self) -> Option<&'static str> {
        match self {
            #[cfg(target_os = "linux")]
            Self::Landlock(_) => Some(
                "this machine allows no user namespaces, so a test that needs /tmp, shared memory, \
                 a terminal or (without `--allow-network`) a port fails on both sides",
            ),
            #[cfg(target_os = "macos")]
            Self::Seatbelt => Some(
                "on macOS, a test that needs /tmp, shared memory, a terminal or (without \
                 `--allow-network`) a port fails on both sides",
            ),
            _ => None,
        }
    }

    /// Runs a command, and returns its two streams as one. An error says nothing about the command.
    pub async fn launch(
        &self,
        launch: &Launch<'_>,
        host: &Host,
        network: bool,
        quota: Quota,
    ) -> io::Result<(Ending, Vec<u8>)> {
        // With the streams joined in there, standard error is left to the back end's own failures.
        let script = format!("{}{}", launch.first, r#"exec "$0" -c "$1" sh 2>&1"#);
        let shell = ["-c", &script, SHELL, launch.command];
        let process = self.shell(launch, network)?.args(shell);
        let process = process.envs(host.variables(self.root_for(launch.folder)));
        let limits = ProcessLimits { time: launch.time, output_bytes: quota::OUTPUT_BYTES };
        let watch = |leader| quota.exceeded_by(leader, self.inner_reapers());
        let output = tokio::select! {
            output = process.supervise_with(limits, watch) => output?,
            error = quota::disk_fills(launch.folder) => return Err(error),
        };
        if matches!(output.ending, Ending::Exited(1..)) && !output.stderr.is_empty() {
            return Err(io::Error::other(String::from_utf8_lossy(&output.stderr).trim()));
        }
        Ok((output.ending, output.stdout))
    }

    /// A confined shell that waits for its arguments.
    fn shell(&self, launch: &Launch<'_>, network: bool) -> io::Result<Process> {
        let start = |program: &Path| limited(Process::new(program, &launch.folder.join("tree")));
        Ok(match self {
            #[cfg(target_os = "linux")]
            Self::Bubblewrap(bubblewrap) => {
                bubblewrap.confine(start(&bubblewrap.program), launch, network)?.arg(SHELL)
            }
            #[cfg(target_os = "linux")]
            Self::Namespaces => {
                builtin::namespaces::confine(start(SHELL.as_ref()), launch, network)?
            }
            #[cfg(target_os = "linux")]
            Self::Landlock(landlock) => landlock.confine(start(SHELL.as_ref()), launch, network)?,
            #[cfg(target_os = "macos")]
            Self::Seatbelt => start(seatbelt::PROGRAM.as_ref())
                .envs([seatbelt::xcrun_cache(launch.folder)])
                .args(seatbelt::arguments(launch.view, launch.folder, network))
                .arg(SHELL),
            Self::Unconfined => start(SHELL.as_ref()),
        })
    }

    fn inner_reapers(&self) -> usize {
        match self {
            #[cfg(target_os = "linux")]
            Self::Namespaces => builtin::namespaces::INNER_REAPERS,
            _ => 0,
        }
    }
}

/// Gives a process the limits that the kernel can enforce, and on Linux a reaper.
#[expect(unsafe_code, reason = "limits are set between fork and exec")]
fn limited(mut process: Process) -> Process {
    use std::os::unix::process::CommandExt;

    // This stops a flood of processes between two looks at the quota. It counts all of the user's
    // threads, so it is set well above what the whole machine has now.
    let load = fs::read_to_string("/proc/loadavg").unwrap_or_default();
    let running = load.split(['/', ' ']).nth(4).and_then(|count| count.parse::<u64>().ok());
    let flood = running.map_or(u64::MAX, |running| running + 2 * quota::THREADS);
    let lower = move || {
        let limits =
            [(Resource::Fsize, quota::FILE_BYTES), (Resource::Core, 0), (Resource::Nproc, flood)];
        for (resource, limit) in limits.into_iter().filter(|&(_, limit)| limit < u64::MAX) {
            let limit = Some(getrlimit(resource).maximum.map_or(limit, |most| most.min(limit)));
            setrlimit(resource, Rlimit { current: limit, maximum: limit })?;
        }
        Ok(())
    };
    // SAFETY: the closure makes system calls only. It neither allocates nor takes a lock.
    unsafe { process.command_mut().pre_exec(lower) };
    #[cfg(target_os = "linux")]
    let process = reaper::attach(process);
    process
}
