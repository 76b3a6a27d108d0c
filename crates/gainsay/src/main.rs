//! The `gainsay` command. It reads flags, variables and the user's settings, and prints.

mod args;
mod browser;
mod commands;
mod context;
mod exit;
mod mcp;
mod output;
mod present;
mod progress;
mod transcripts;

use std::process::ExitCode;

use gainsay_core::ErrorKind;
use tokio::signal::unix::{SignalKind, signal};

use crate::args::Cli;
use crate::exit::Exit;

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let cli = Cli::from_process();
    match commands::run(cli).await {
        Ok(exit) => exit.into(),
        Err(error) => {
            output::error(&error);
            match error.kind() {
                ErrorKind::Incomplete => Exit::Incomplete.into(),
                _ => Exit::Unusable.into(),
            }
        }
    }
}

/// Runs work that starts processes, and drops it on a signal, which ends them all.
///
/// Until this is called, signals have their usual effect, so that a question can be interrupted.
fn interruptible<T>(work: impl Future<Output = T>) -> impl Future<Output = Option<T>> {
    // Unboxed, it would be copied into the frame of every caller.
    until_signal(Box::pin(work))
}

async fn until_signal<T>(work: impl Future<Output = T>) -> Option<T> {
    let listen = |kind| signal(kind).expect("the runtime has a signal driver");
    let [mut interrupt, mut terminate, mut hangup] =
        [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::hangup()].map(listen);
    tokio::select! {
        biased;
        _ = interrupt.recv() => None,
        _ = terminate.recv() => None,
        _ = hangup.recv() => None,
        result = work => Some(result),
    }
}
