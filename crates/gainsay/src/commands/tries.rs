//! `gainsay try`, and the relay through which a program that gainsay started does the same.

use std::io;
use std::path::Path;

use gainsay_core::Result;
use gainsay_core::program::{self, MOST_TRY_MEGABYTES, read_at_most};
use serde_json::Value;

use crate::context::Context;
use crate::exit::Exit;
use crate::interruptible;
use crate::output::print_json;

pub async fn try_script(run: &str, request: &str, context: &Context) -> Result<Exit> {
    let project = context.project()?;
    carry_out(async |input| program::try_script(&project, run, request, input).await).await
}

pub async fn relay(socket: &Path) -> Result<Exit> {
    carry_out(async |input| program::relay(socket, input).await).await
}

/// Reads a try on standard input, and prints what `work` makes of it.
pub async fn carry_out(work: impl AsyncFnOnce(&[u8]) -> Result<Value>) -> Result<Exit> {
    let input = read_at_most(io::stdin(), MOST_TRY_MEGABYTES, "the try")?;
    match interruptible(work(&input)).await {
        Some(result) => print_json(&result?).map(|()| Exit::Success),
        None => Ok(Exit::Interrupted),
    }
}
