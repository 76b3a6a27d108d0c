//! One file for each command, or for a few small ones that belong together.

mod completions;
mod council;
mod demo;
mod dismiss;
mod doctor;
mod dry_run;
mod eval;
mod fix;
mod init;
mod personas;
mod post;
mod prove;
mod recheck;
mod reply;
mod review;
mod runs;
mod schema;
mod skill;
mod synthesize;
pub mod target;
mod tries;
mod verify;

use std::path::Path;

use gainsay_core::{Result, program};

use crate::args::{Cli, Command, SkillCommand};
use crate::context::Context;
use crate::exit::Exit;

pub async fn run(cli: Cli) -> Result<Exit> {
    let context = Context::gather(cli.folder.as_deref())?;
    // A shell empties the file that it sends our output to, so all that the file will hold
    // is ours, and no review should take it for a part of the change.
    let streams = ["/dev/stdout", "/dev/stderr"].map(Path::new).into_iter();
    let is_emptied = |file: &&Path| {
        file.metadata().is_ok_and(|metadata| metadata.is_file() && metadata.len() == 0)
    };
    let (redirected, outputs) =
        (Vec::from_iter(streams.filter(is_emptied)), program::outputs(&context.folders));
    let record = || redirected.iter().for_each(|file| outputs.record(file));
    record();
    let exit = Box::pin(dispatch(cli.command, context)).await;
    record();
    exit
}

async fn dispatch(command: Command, context: Context) -> Result<Exit> {
    match command {
        Command::Review(args) => review::review(*args, &context).await,
        Command::Check(args) => review::check(*args, &context).await,
        Command::Prove(args) => prove::prove(*args, &context).await,
        Command::Council(args) => council::council(*args, &context).await,
        Command::Verify(args) => verify::verify(*args, &context).await,
        Command::Fix(args) => fix::fix(*args, &context).await,
        Command::Resume(args) => review::resume(args, &context).await,
        Command::Runs(args) => runs::list(&args, &context),
        Command::Show(args) => runs::show(args, &context),
        Command::Answer { run, request } => runs::answer(&run, &request, &context),
        Command::Try { run, request } => tries::try_script(&run, &request, &context).await,
        Command::Relay { socket, mcp: false } => tries::relay(&socket).await,
        Command::Relay { socket, mcp: true } => crate::mcp::serve_relay(socket).await,
        Command::Recheck(args) => recheck::recheck(args, &context).await,
        Command::Demo(args) => demo::demo(args, &context).await,
        Command::Doctor(args) => doctor::doctor(*args, &context).await,
        Command::Init(args) => init::init(*args, &context).await,
        Command::Eval(args) => eval::eval(*args, &context).await,
        Command::Personas(args) => personas::list(&args, &context),
        Command::Synthesize(args) => synthesize::synthesize(&args, &context),
        Command::Schema { of } => schema::schema(of),
        Command::Post(args) => post::post(&args, &context).await,
        Command::Reply(args) => reply::reply(*args, &context).await,
        Command::Dismiss(args) => dismiss::dismiss(&args, &context),
        Command::Undismiss(args) => dismiss::undismiss(&args, &context),
        Command::Skill(SkillCommand::Install(args)) => skill::install(&args, &context),
        Command::Mcp(args) => crate::mcp::serve(*args, context).await,
        Command::Completions { shell } => completions::completions(shell),
    }
}
