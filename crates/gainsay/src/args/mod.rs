//! The command line: its commands here, and their flags in the files beside this one.

mod council;
mod errors;
mod eval;
mod fix;
mod help;
mod output;
mod post;
mod protocol;
#[cfg(test)]
mod reference;
mod reply;
mod review;
mod runs;
mod settings;
mod setup;
mod skill;
mod synthesize;
mod verify;

use std::fmt::Debug;
use std::path::PathBuf;
use std::str::FromStr;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Arg, CommandFactory, FromArgMatches, Parser, Subcommand};
use gainsay_core::program::Schema;
use strum::VariantNames;

pub use council::{ADVOCATES, CouncilArgs, ROUNDS};
pub use eval::{EvalArgs, EvalCommand, EvalOutputArgs, EvalRunArgs, MineArgs};
pub use fix::FixArgs;
pub use output::{FormatArgs, OutputArgs};
pub use post::PostArgs;
pub use reply::ReplyArgs;
pub use review::{CheckArgs, ProveArgs, ReviewArgs, ScopeArgs, TranscriptArgs};
pub use runs::{DismissArgs, RecheckArgs, ResumeArgs, ShowArgs, UndismissArgs};
pub use settings::{GateArgs, LimitArgs, SandboxArgs, SettingArgs, TestArgs};
pub use setup::{DemoArgs, DoctorArgs, InitArgs};
pub use skill::{Agent, InstallArgs, SkillCommand};
pub use synthesize::SynthesizeArgs;
pub use verify::VerifyArgs;

/// A code reviewer that has to prove what it says.
#[derive(Parser)]
#[command(name = "gainsay", version, max_term_width = 100)]
pub struct Cli {
    /// Work as if started in this folder
    #[arg(short = 'C', global = true, value_name = "FOLDER", display_order = 900)]
    pub folder: Option<PathBuf>,
    #[command(subcommand)]
    pub command: Command,
}

impl Cli {
    /// Every command and flag, as users see them.
    pub fn definition() -> clap::Command {
        help::complete(Self::command().mut_subcommand("council", council::without_review_flags))
    }

    /// Reads the flags and variables, or exits with the usage.
    pub fn from_process() -> Self {
        let command = errors::with_plain_numbers(without_empty_variables(Self::definition()));
        let matches = command.try_get_matches().map_err(errors::naming_the_variable);
        let matches = matches.unwrap_or_else(|error| error.exit());
        Self::from_arg_matches(&matches).unwrap_or_else(|error| error.exit())
    }
}

/// CI systems give a variable that nobody has set as an empty one.
fn without_empty_variables(command: clap::Command) -> clap::Command {
    let is_empty =
        |arg: &Arg| arg.get_env().and_then(std::env::var_os).is_some_and(|value| value.is_empty());
    command
        .mut_args(|arg| if is_empty(&arg) { arg.env(None) } else { arg })
        .mut_subcommands(without_empty_variables)
}

#[derive(Subcommand)]
pub enum Command {
    /// Review a change, and try to prove each finding by running it
    Review(Box<ReviewArgs>),
    /// Run the tests before and after a change, and the other checks that need no model
    Check(Box<CheckArgs>),
    /// Run the reproductions and tests that `review --prove-later` left, with no model
    Prove(Box<ProveArgs>),
    /// Have models argue for and against a proposal, and get a recommendation
    Council(Box<CouncilArgs>),
    /// Check that delivered work does what its ticket asks and its author says
    Verify(Box<VerifyArgs>),
    /// Have a model fix a review's findings, test first
    Fix(Box<FixArgs>),
    /// List this repository's stored reviews and other runs, the latest first
    Runs(FormatArgs),
    /// Show a run's report, or one finding in full
    Show(ShowArgs),
    /// Continue a run that was interrupted, reached a limit, or lacks an answer
    Resume(ResumeArgs),
    /// Answer a request of `--model host`, with JSON on standard input
    Answer {
        /// The id of the run that waits, or its start
        run: String,
        /// The request's id; `gainsay show RUN` lists those that are pending
        request: String,
    },
    /// Run a script before and after the change, while answering a request of `--model host`
    Try {
        /// The id of the run that waits, or its start
        run: String,
        /// The request's id
        request: String,
    },
    /// Pass a model's tries on to the review that started it
    #[command(hide = true)]
    Relay {
        /// Where the review listens
        socket: PathBuf,
        /// Be an MCP server
        #[arg(long)]
        mcp: bool,
    },
    /// Run the proofs again on the current code, with no model, to see what is fixed
    Recheck(RecheckArgs),
    /// Publish a review on its pull request
    Post(PostArgs),
    /// Object to a finding or ask about it; an objection is tested by running code
    Reply(Box<ReplyArgs>),
    /// Do not raise a finding again, unless its severity rises
    Dismiss(DismissArgs),
    /// Take a dismissal back or, with no finding, list them
    Undismiss(UndismissArgs),
    /// Measure how well a model and its settings review changes whose defects are known
    Eval(Box<EvalArgs>),
    /// List the roles that --reviewers can name
    Personas(FormatArgs),
    /// Merge the round files of the npm tool `adverse` into its report, with no model
    Synthesize(SynthesizeArgs),
    /// Print the JSON Schema of the report, the settings or the claims file
    Schema {
        /// What the schema describes
        #[arg(value_parser = one_of::<Schema>())]
        of: Schema,
    },
    /// Review a small example with recorded answers; the checks and proofs run for real
    Demo(DemoArgs),
    /// Find out how to build and test this project, try it, and write gainsay.toml
    Init(Box<InitArgs>),
    /// Show the models, sandbox, tests and tokens that were found, and what to do about each
    Doctor(Box<DoctorArgs>),
    /// Teach Claude Code, Codex or Gemini to use gainsay, with itself as the model
    #[command(subcommand)]
    Skill(SkillCommand),
    /// Be a coding agent's MCP server, on standard input and output
    Mcp(Box<SettingArgs>),
    /// Print the script that completes gainsay's commands and flags in a shell
    Completions {
        /// The shell that is to load it
        shell: clap_complete::Shell,
    },
}

fn one_of<T>() -> impl TypedValueParser<Value = T>
where
    T: VariantNames + FromStr<Err: Debug> + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(T::VARIANTS)
        .map(|name| name.parse().expect("it is one of the variants"))
}
