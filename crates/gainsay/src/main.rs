//! The `gainsay` command. It reads flags, variables and the user's settings, and prints.

mod args;
mod browser;
mod commands;
mod context;
mod exit;
mod mcp;
mod output;
mod packaging;
mod present;
mod progress;
mod transcripts;

use std::process::ExitCode;

use gainsay_core::ErrorKind;
use tokio::signal::unix::{SignalKind, signal};
use tracing_subscriber::EnvFilter;
use tracing_subscriber::filter::filter_fn;
use tracing_subscriber::prelude::*;

use crate::args::Cli;
use crate::exit::Exit;

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    packaging::use_built_in_name_services();
    start_log();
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

/// Sends the library's log to standard error, if `GAINSAY_LOG` holds a filter such as `debug`.
fn start_log() {
    let Some(filter) = std::env::var("GAINSAY_LOG").ok().filter(|text| !text.is_empty()) else {
        return;
    };
    tracing_subscriber::registry()
        .with(EnvFilter::new(filter))
        // Other crates log whole addresses and messages, which may hold a key or a prompt.
        .with(filter_fn(|event| event.target().starts_with("gainsay")))
        .with(tracing_subscriber::fmt::layer().with_writer(std::io::stderr))
        .init();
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
