//! The ways to confine a command, and the choice among them.

#[cfg(target_os = "linux")]
mod bubblewrap;
#[cfg(target_os = "linux")]
mod builtin;
#[cfg(any(target_os = "macos", test))]
mod seatbelt;

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;
use std::{fs, io};

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use super::host::Host;
use super::layer::Layer;
use super::quota::{self, Quota};
use super::scratch::Scratch;
use super::view::View;
use super::{SandboxKind, SandboxOptions, Unavailable, files};
#[cfg(target_os = "linux")]
use crate::process::keeper;
use crate::process::{Ending, Limits, Process};

const SHELL: &str = "/bin/sh";
const SELF_TEST_TIME: Duration = Duration::from_secs(60);
const CANARY: &str = "canary outside the sandbox";

pub enum Backend {
    #[cfg(target_os = "linux")]
    Bubblewrap(bubblewrap::Bubblewrap),
    #[cfg(target_os = "linux")]
    Builtin(builtin::Builtin),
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
    pub overlays: Vec<&'a Layer>,
    pub time: Duration,
}

impl Backend {
    /// The first back end of the kind asked for that passes its self-test.
    pub async fn choose(
        options: &SandboxOptions,
        host: &Host,
        scratch: &Arc<Scratch>,
    ) -> Result<Self, Unavailable> {
        let kinds = match &options.kind {
            SandboxKind::None => return Ok(Self::Unconfined),
            SandboxKind::Auto => &[SandboxKind::Bwrap, SandboxKind::Builtin],
            kind => std::slice::from_ref(kind),
        };
        let mut reasons = Vec::new();
        for &kind in kinds {
            let mut reason = String::new();
            match Self::candidates(kind, host) {
                Err(error) => reason = error.to_string(),
                Ok(candidates) => {
                    for backend in candidates {
                        match backend.test_itself(host, scratch, options.allow_network).await {
                            Ok(()) => return Ok(backend),
                            Err(error) => reason = format!("its self-test failed: {error}"),
                        }
                    }
                }
            }
            reasons.push(format!("{kind}: {reason}"));
        }
        Err(Unavailable::Backends { reasons })
    }

    #[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
    fn candidates(kind: SandboxKind, host: &Host) -> io::Result<Vec<Self>> {
        match kind {
            #[cfg(target_os = "linux")]
            _ if !keeper::is_supported() => {
                Err(io::Error::other("/proc does not list the children of a process"))
            }
            #[cfg(target_os = "linux")]
            SandboxKind::Bwrap => Ok(bubblewrap::find(host)?.map(Self::Bubblewrap).collect()),
            #[cfg(target_os = "linux")]
            SandboxKind::Builtin => Ok(vec![Self::Builtin(builtin::Builtin::new()?)]),
            #[cfg(target_os = "macos")]
            SandboxKind::Builtin => Ok(vec![Self::Seatbelt]),
            _ => Err(io::Error::other("it does not exist on this system")),
        }
    }

    pub fn name(&self) -> &'static str {
        match self {
            #[cfg(target_os = "linux")]
            Self::Bubblewrap(_) => "bwrap",
            #[cfg(target_os = "linux")]
            Self::Builtin(_) => "builtin",
            #[cfg(target_os = "macos")]
            Self::Seatbelt => "seatbelt",
            Self::Unconfined => "none",
        }
    }

    /// The path at which a run sees its folder.
    pub fn root_for<'a>(&self, folder: &'a Path) -> &'a Path {
        match self {
            #[cfg(target_os = "linux")]
            Self::Bubblewrap(_) => Path::new(bubblewrap::ROOT),
            _ => folder,
        }
    }

    pub fn has_overlays(&self) -> bool {
        match self {
            #[cfg(target_os = "linux")]
            Self::Bubblewrap(bubblewrap) => bubblewrap.has_overlays,
            _ => false,
        }
    }

    /// What a command can count on, for a model.
    pub fn describe(&self, network: bool) -> [&'static str; 2] {
        const OPEN: &str = "Servers on the loopback address work, and so does the network.";
        const NO_TMP: &str = "/tmp is not writable: use $TMPDIR or the working folder.";
        match self {
            #[cfg(target_os = "linux")]
            Self::Bubblewrap(_) => [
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

    /// Runs a command, and returns its two streams as one. An error means that it never started.
    pub async fn launch(
        &self,
        launch: &Launch<'_>,
        host: &Host,
        network: bool,
        quota: Quota,
    ) -> io::Result<(Ending, Vec<u8>)> {
        // With the streams joined in there, standard error is left to the back end's own failures.
        let shell = ["-c", r#"exec "$0" -c "$1" sh 2>&1"#, SHELL, launch.command];
        let process = self.shell(launch, network)?.args(shell);
        let process = process.envs(host.variables(self.root_for(launch.folder)));
        let limits = Limits { time: launch.time, output_bytes: quota::OUTPUT_BYTES };
        let output = process.supervise_with(limits, |leader| quota.exceeded_by(leader)).await?;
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
                start(&bubblewrap.program).args(bubblewrap.arguments(launch, network)).arg(SHELL)
            }
            #[cfg(target_os = "linux")]
            Self::Builtin(builtin) => builtin.confine(start(SHELL.as_ref()), launch, network)?,
            #[cfg(target_os = "macos")]
            Self::Seatbelt => start(seatbelt::PROGRAM.as_ref())
                .args(seatbelt::arguments(launch.view, launch.folder, network))
                .arg(SHELL),
            Self::Unconfined => start(SHELL.as_ref()),
        })
    }

    /// Checks that a command can work inside its folder, and neither read nor write outside.
    async fn test_itself(
        &self,
        host: &Host,
        scratch: &Arc<Scratch>,
        network: bool,
    ) -> io::Result<()> {
        let (inside, outside) = (scratch.folder()?, scratch.folder()?);
        let folder = inside.path();
        ["tree", "tmp"].iter().try_for_each(|part| fs::create_dir(folder.join(part)))?;
        let canary = outside.path().join("canary");
        fs::write(&canary, CANARY)?;
        let command = format!(
            "canary={}; cat \"$canary\"; echo >>\"$canary\"; echo >\"$canary.new\"
             echo works >inside && cat inside",
            shell_words::quote(&canary.to_string_lossy())
        );
        let (view, time) = (&host.view, SELF_TEST_TIME);
        let launch = Launch { command: &command, folder, view, overlays: Vec::new(), time };
        let (ending, output) =
            self.launch(&launch, host, network, Quota::for_this_machine()).await?;
        let output = String::from_utf8_lossy(&output);
        if output.contains(CANARY) {
            Err(io::Error::other("a command could read a file outside"))
        } else if fs::read_to_string(&canary)? != CANARY || files::list(outside.path()).len() > 1 {
            Err(io::Error::other("a command could write a file outside"))
        } else if !ending.is_success() || !output.ends_with("works\n") {
            Err(io::Error::other(format!("a command could not work inside ({ending})")))
        } else {
            Ok(())
        }
    }
}

/// Gives a process the limits that the kernel can enforce, and on Linux a keeper.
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
    let process = keeper::keep(process);
    process
}
