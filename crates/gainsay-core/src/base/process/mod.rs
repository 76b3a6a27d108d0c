//! The only place that starts a process.
//!
//! A child gets the folder and the variables that its caller names, and nothing else.

#[cfg(target_os = "linux")]
pub mod reaper;

use std::ffi::OsStr;
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};
use std::{fmt, fs, io};

use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use serde::{Deserialize, Serialize};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};

use super::error::{Error, Result};

/// How long a pipe is still read after its process has gone. Only an escaped child keeps it open.
const DRAIN: Duration = Duration::from_millis(250);

/// A program that is ready to start.
pub struct Process {
    command: Command,
    input: Vec<u8>,
    /// Whether it ends all that it started when sent `SIGTERM`, and so must not be killed.
    ends_its_descendants: bool,
}

/// What a supervised process may use before it is ended.
#[derive(Clone, Copy, Debug)]
pub struct ProcessLimits {
    pub time: Duration,
    /// The limit for standard output, and again for standard error.
    pub output_bytes: usize,
}

#[derive(Debug)]
pub struct Output {
    pub ending: Ending,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

/// How a process came to its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Ending {
    Exited(i32),
    Signalled(i32),
    TimedOut,
    TooMuchOutput,
    TooMuchMemory,
    TooManyProcesses,
}

impl Process {
    /// A program that starts in `folder` with an empty environment.
    #[expect(clippy::disallowed_methods, reason = "this is the wrapper that the lint points to")]
    pub fn new(program: impl AsRef<OsStr>, folder: &Path) -> Self {
        let mut command = Command::new(program);
        command.current_dir(folder).env_clear();
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        Self { command, input: Vec::new(), ends_its_descendants: false }
    }

    pub fn arg(mut self, arg: impl AsRef<OsStr>) -> Self {
        self.command.arg(arg);
        self
    }

    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(args);
        self
    }

    pub fn env(mut self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    pub fn envs(
        mut self,
        variables: impl IntoIterator<Item = (impl AsRef<OsStr>, impl AsRef<OsStr>)>,
    ) -> Self {
        self.command.envs(variables);
        self
    }

    /// What the process finds on standard input.
    pub fn input(mut self, input: impl Into<Vec<u8>>) -> Self {
        self.input = input.into();
        self
    }

    /// The command itself, for a caller that has work to do between `fork` and `exec`.
    pub fn command_mut(&mut self) -> &mut Command {
        &mut self.command
    }

    /// Runs a program that is not trusted to end, in a process group of its own.
    ///
    /// Whatever it started is ended when it exits, passes a limit, or this future is dropped. On
    /// Linux, so it is when gainsay itself is killed.
    pub async fn supervise(self, limits: ProcessLimits) -> io::Result<Output> {
        self.supervise_until(limits, std::future::pending()).await
    }

    /// As [`Self::supervise`]. The process is also ended if `watch` returns.
    pub async fn supervise_until(
        self,
        limits: ProcessLimits,
        watch: impl Future<Output = Ending>,
    ) -> io::Result<Output> {
        #[cfg(target_os = "linux")]
        if reaper::is_supported() {
            return reaper::attach(self).supervise_with(limits, |_| watch).await;
        }
        self.supervise_with(limits, |_| watch).await
    }

    /// As [`Self::supervise_until`], but the caller adds the reaper.
    pub async fn supervise_with<Watch: Future<Output = Ending>>(
        self,
        limits: ProcessLimits,
        watch: impl FnOnce(Pid) -> Watch,
    ) -> io::Result<Output> {
        let mut command = tokio::process::Command::from(self.command);
        let mut child = command.process_group(0).spawn()?;
        let log = ProcessLog::started(command.as_std(), child.id());
        drop(command);
        let leader = child.id().and_then(|id| Pid::from_raw(id.try_into().ok()?));
        let leader = leader.expect("a child has an id until it is waited for");
        let mut tree =
            ProcessTree { leader, leader_reaped: false, ends_itself: self.ends_its_descendants };
        let watch = watch(leader);
        let (Some(mut stdin), Some(stdout_pipe), Some(stderr_pipe)) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            unreachable!("`new` pipes all three streams");
        };

        let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
        let exchange = async {
            let write = async move {
                // A program is free to ignore its input.
                let _ = stdin.write_all(&self.input).await;
                Ok(())
            };
            tokio::try_join!(
                write,
                read_up_to(stdout_pipe, &mut stdout, limits.output_bytes),
                read_up_to(stderr_pipe, &mut stderr, limits.output_bytes),
            )
        };
        let mut exchange = Box::pin(futures::future::maybe_done(exchange));
        let deadline = tokio::time::sleep(limits.time);
        tokio::pin!(deadline, watch);

        let mut exchanged = false;
        let mut ending = loop {
            tokio::select! {
                status = child.wait() => {
                    tree.leader_reaped = true;
                    break Ending::from(status?);
                }
                () = &mut deadline => break Ending::TimedOut,
                ending = &mut watch => break ending,
                () = &mut exchange, if !exchanged => {
                    exchanged = true;
                    if matches!(exchange.as_mut().output_mut(), Some(Err(Overflow))) {
                        break Ending::TooMuchOutput;
                    }
                }
            }
        };
        drop(tree);
        child.wait().await?;
        let _ = tokio::time::timeout(DRAIN, &mut exchange).await;
        if matches!(exchange.as_mut().output_mut(), Some(Err(Overflow))) {
            ending = Ending::TooMuchOutput;
        }
        drop(exchange);
        log.ended(ending);
        Ok(Output { ending, stdout, stderr })
    }

    /// Runs a trusted program, such as git, to its end on this thread.
    pub fn complete(mut self) -> io::Result<Output> {
        let mut child = self.command.spawn()?;
        let log = ProcessLog::started(&self.command, Some(child.id()));
        let mut stdin = child.stdin.take().expect("`new` pipes standard input");
        let output = std::thread::scope(|scope| {
            if self.input.is_empty() {
                drop(stdin);
            } else {
                // A failed write shows as the program's own failure.
                scope.spawn(move || io::Write::write_all(&mut stdin, &self.input));
            }
            child.wait_with_output()
        })?;
        let ending = Ending::from(output.status);
        log.ended(ending);
        Ok(Output { ending, stdout: output.stdout, stderr: output.stderr })
    }

    /// Starts a trusted program that answers on standard output until its input is closed.
    pub fn converse(mut self) -> io::Result<Child> {
        let child = self.command.stderr(Stdio::null()).spawn()?;
        ProcessLog::started(&self.command, Some(child.id()));
        Ok(child)
    }
}

impl Output {
    /// What a failed program said: its standard error, or its standard output if that is blank.
    pub fn error_text(&self) -> &[u8] {
        if self.stderr.trim_ascii().is_empty() { &self.stdout } else { &self.stderr }
    }
}

impl Ending {
    pub fn is_success(self) -> bool {
        self == Self::Exited(0)
    }
}

impl From<ExitStatus> for Ending {
    fn from(status: ExitStatus) -> Self {
        use std::os::unix::process::ExitStatusExt;
        status.code().map_or_else(|| Self::Signalled(status.signal().unwrap_or(0)), Self::Exited)
    }
}

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exited(code) => write!(f, "exit {code}"),
            Self::Signalled(signal) => write!(f, "ended by signal {signal}"),
            Self::TimedOut => f.write_str("ran out of time"),
            Self::TooMuchOutput => f.write_str("printed too much"),
            Self::TooMuchMemory => f.write_str("used too much memory"),
            Self::TooManyProcesses => f.write_str("started too many processes"),
        }
    }
}

/// Logs the start and the end of a process. Its arguments and variables may hold keys, so only the
/// program's name is logged.
struct ProcessLog {
    program: String,
    id: Option<u32>,
    start: Instant,
}

impl ProcessLog {
    fn started(command: &Command, id: Option<u32>) -> Self {
        let name = Path::new(command.get_program()).file_name().unwrap_or_default();
        let program = name.to_string_lossy().into_owned();
        tracing::debug!(program, id, "process started");
        Self { program, id, start: Instant::now() }
    }

    fn ended(self, ending: Ending) {
        let Self { program, id, start } = self;
        tracing::debug!(program, id, %ending, elapsed = ?start.elapsed(), "process ended");
    }
}

struct Overflow;

async fn read_up_to(
    pipe: impl AsyncRead + Unpin,
    bytes: &mut Vec<u8>,
    limit: usize,
) -> Result<(), Overflow> {
    let mut pipe = pipe.take(limit as u64 + 1);
    while matches!(pipe.read_buf(bytes).await, Ok(1..)) {}
    if bytes.len() > limit {
        bytes.truncate(limit);
        return Err(Overflow);
    }
    Ok(())
}

/// A process and all that it started. Dropping it ends them.
struct ProcessTree {
    leader: Pid,
    /// Once the leader is reaped, its id may go to an unrelated process.
    leader_reaped: bool,
    ends_itself: bool,
}

impl Drop for ProcessTree {
    fn drop(&mut self) {
        let leader = self.leader;
        if self.ends_itself {
            if !self.leader_reaped {
                let _ = kill_process(leader, Signal::TERM);
                let _ = kill_process(leader, Signal::CONT);
            }
            return;
        }
        // Agent programs give their tools new groups, so descendants are found by their parents.
        let mut members = if self.leader_reaped { Vec::new() } else { vec![leader] };
        let mut next = 0;
        while let Some(&member) = members.get(next) {
            let _ = kill_process(member, Signal::STOP);
            members.extend(children(member));
            next += 1;
        }
        let _ = kill_process_group(leader, Signal::KILL);
        for member in members {
            let _ = kill_process(member, Signal::KILL);
        }
    }
}

/// The children of a process, where `/proc` tells them.
pub fn children(parent: Pid) -> Vec<Pid> {
    let threads = fs::read_dir(format!("/proc/{}/task", parent.as_raw_nonzero()));
    let lists = threads.into_iter().flatten().flatten();
    let lists: Vec<_> = lists
        .filter_map(|thread| fs::read_to_string(thread.path().join("children")).ok())
        .collect();
    let ids = lists.iter().flat_map(|list| list.split_whitespace());
    ids.filter_map(|id| Pid::from_raw(id.parse().ok()?)).collect()
}

/// The program and the arguments in the value of a flag, split as a shell would.
pub fn split_command(command: &str, flag: &str) -> Result<(String, Vec<String>)> {
    let unusable = |why| Error::input(format!("the command of {flag} {why}"));
    let words = shell_words::split(command).map_err(|_| unusable("has an unclosed quote"))?;
    let (name, args) = words.split_first().ok_or_else(|| unusable("is empty"))?;
    Ok((name.clone(), args.to_vec()))
}

#[cfg(test)]
mod tests {
    use super::*;

    const LIMITS: ProcessLimits =
        ProcessLimits { time: Duration::from_secs(60), output_bytes: 1000 };

    fn shell(script: &str) -> Process {
        Process::new("/bin/sh", Path::new("/")).env("PATH", "/usr/bin:/bin").args(["-c", script])
    }

    async fn assert_ends(printed_id: &[u8]) {
        let id = String::from_utf8_lossy(printed_id);
        for _ in 0..500 {
            let status = fs::read_to_string(format!("/proc/{}/stat", id.trim()));
            if status.map_or(true, |status| status.contains(") Z")) {
                return;
            }
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
        panic!("process {id} is still alive");
    }

    #[tokio::test]
    async fn program_that_never_reads_a_huge_input_does_not_deadlock() {
        let output = shell("echo done").input(vec![b'x'; 8 << 20]).supervise(LIMITS).await.unwrap();
        assert_eq!((output.ending, &output.stdout[..]), (Ending::Exited(0), &b"done\n"[..]));
    }

    #[tokio::test]
    async fn child_that_holds_the_output_open_is_ended() {
        let output = shell("sleep 600 & echo $!").supervise(LIMITS).await.unwrap();
        assert_eq!(output.ending, Ending::Exited(0));
        assert_ends(&output.stdout).await;
    }

    #[tokio::test]
    #[ignore = "slow"]
    async fn time_limit_ends_a_child_in_a_group_of_its_own() {
        let limits = ProcessLimits { time: Duration::from_secs(1), ..LIMITS };
        let output = shell("setsid sleep 600 & echo $!; wait").supervise(limits).await.unwrap();
        assert_eq!(output.ending, Ending::TimedOut);
        assert_ends(&output.stdout).await;
    }

    #[tokio::test]
    async fn endless_output_is_cut_at_the_limit() {
        let output = shell("yes").supervise(LIMITS).await.unwrap();
        assert_eq!((output.ending, output.stdout.len()), (Ending::TooMuchOutput, 1000));
    }
}
