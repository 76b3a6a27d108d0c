//! Carries the tries of a program that gainsay has started, through a socket in a private folder.
//!
//! The program starts `gainsay relay`, which sends one try on each connection and reads its result.

use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::Value;
use tempfile::TempDir;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{UnixListener, UnixStream};
use tokio::time::{Instant, timeout};

use super::{MOST_TRY_MEGABYTES, TryTool};
use crate::base::environment::Environment;
use crate::base::error::{Error, IoContext, Result};
use crate::base::files;
use crate::base::process::{Ending, Output, Process, ProcessLimits};
use crate::model::{Call, MAX_OUTPUT_BYTES, Request};

const SOCKET: &str = "try";

pub struct TrySocket<'a> {
    tool: &'a TryTool,
    request: &'a Request,
    program: &'a Path,
    listener: UnixListener,
    folder: TempDir,
}

/// How an agent program starts the MCP server that has the tool.
pub struct McpServer {
    pub command: String,
    pub args: Vec<String>,
}

impl McpServer {
    /// It is not the name under which a user adds `gainsay mcp`.
    pub const NAME: &str = "gainsay-try";
    /// The most that tries, and the builds before them, add to the time of a call.
    pub const MOST_WAITING: Duration = Duration::from_hours(1);
}

impl<'a> TrySocket<'a> {
    /// Opens one if the call offers tries. If that fails, the model does without.
    pub fn open(call: Call<'a>, environment: &Environment) -> Option<Self> {
        let (tool, request) = (call.tries?, call.request);
        let program = &tool.launcher.as_ref()?.program;
        let listen = || {
            let mut folder = tempfile::Builder::new();
            folder.prefix("gainsay-").permissions(PermissionsExt::from_mode(0o700));
            let folder = folder.tempdir_in(environment.temporary_folder())?;
            let listener = UnixListener::bind(folder.path().join(SOCKET))?;
            io::Result::Ok(Self { tool, request, program, listener, folder })
        };
        let warn = |error: &io::Error| {
            (call.warn)(format!(
                "models could run no code, for want of a socket in TMPDIR: {error}"
            ));
        };
        listen().inspect_err(warn).ok()
    }

    pub fn mcp_server(&self) -> McpServer {
        let [command, relay, socket] = self.relay_command();
        McpServer { command, args: vec![relay, socket, "--mcp".to_owned()] }
    }

    /// Writes a program that takes a try on standard input, as `gainsay try` does.
    pub fn script(&self) -> Result<PathBuf> {
        let path = self.folder.path().join("gainsay-try");
        let script = format!("#!/bin/sh\nexec {}\n", shell_words::join(self.relay_command()));
        files::create(&path, script.as_bytes(), 0o700).doing("write", &path)?;
        Ok(path)
    }

    fn relay_command(&self) -> [String; 3] {
        [self.program, Path::new("relay"), &self.folder.path().join(SOCKET)]
            .map(|word| word.to_string_lossy().into_owned())
    }

    /// Serves tries one by one, until the program has spent `time` on its own.
    async fn serve(&self, mut time: Duration) -> Ending {
        loop {
            let started = Instant::now();
            let Ok(received) = timeout(time, self.receive()).await else { return Ending::TimedOut };
            time = time.saturating_sub(started.elapsed());
            if let Ok((mut stream, input)) = received {
                let result = self.tool.call(self.request, input).await;
                // The relay may have been ended meanwhile.
                let _ = stream.write_all(result.to_string().as_bytes()).await;
            }
        }
    }

    async fn receive(&self) -> io::Result<(UnixStream, Vec<u8>)> {
        let ((mut stream, _), mut input) = (self.listener.accept().await?, Vec::new());
        // One byte more shows that it is too long.
        (&mut stream).take((MOST_TRY_MEGABYTES << 20) + 1).read_to_end(&mut input).await?;
        Ok((stream, input))
    }
}

/// Runs a program as the model. While it waits for a try, its `time` stands still.
pub async fn supervise(
    process: Process,
    time: Duration,
    socket: Option<&TrySocket<'_>>,
) -> io::Result<Output> {
    let limits = |time| ProcessLimits { time, output_bytes: MAX_OUTPUT_BYTES };
    match socket {
        Some(socket) => {
            let limits = limits(time.saturating_add(McpServer::MOST_WAITING));
            process.supervise_until(limits, socket.serve(time)).await
        }
        None => process.supervise(limits(time)).await,
    }
}

/// Sends a try to the gainsay that listens at `socket`, and returns its result.
pub async fn relay(socket: &Path, input: &[u8]) -> Result<Value> {
    let exchange = async {
        let (mut stream, mut output) = (UnixStream::connect(socket).await?, Vec::new());
        stream.write_all(input).await?;
        stream.shutdown().await?;
        stream.read_to_end(&mut output).await?;
        io::Result::Ok(serde_json::from_slice::<Value>(&output)?)
    };
    let result = exchange.await.doing("reach the review at", socket)?;
    match result["error"].as_str() {
        Some(refusal) => Err(Error::input(refusal)),
        None => Ok(result),
    }
}
