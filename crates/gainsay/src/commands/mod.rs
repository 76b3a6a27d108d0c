//! One file for each command, or for a few small ones that belong together.

mod council;
mod demo;
mod dismiss;
mod doctor;
mod dry_run;
mod fix;
mod personas;
mod post;
mod recheck;
mod review;
mod runs;
mod synthesize;
mod target;
mod verify;

use gainsay_core::Result;

use crate::args::{Cli, Command};
use crate::context::Context;
use crate::exit::Exit;

pub async fn run(cli: Cli) -> Result<Exit> {
    let context = Context::gather(cli.folder.as_deref())?;
    match cli.command {
        Command::Review(args) => review::review(*args, &context).await,
        Command::Council(args) => council::council(*args, &context).await,
        Command::Verify(args) => verify::verify(*args, &context).await,
        Command::Fix(args) => fix::fix(*args, &context).await,
        Command::Resume(args) => review::resume(args, &context).await,
        Command::Runs(args) => runs::list(&args, &context),
        Command::Show(args) => runs::show(args, &context),
        Command::Answer { run, request } => runs::answer(&run, &request, &context),
        Command::Recheck(args) => recheck::recheck(args, &context).await,
        Command::Demo(args) => demo::demo(args, &context).await,
        Command::Doctor(args) => doctor::doctor(*args, &context).await,
        Command::Personas(args) => personas::list(&args, &context),
        Command::Synthesize(args) => synthesize::synthesize(&args),
        Command::Post(args) => post::post(&args, &context).await,
        Command::Dismiss(args) => dismiss::dismiss(&args, &context),
        Command::Undismiss(args) => dismiss::undismiss(&args, &context),
    }
}
