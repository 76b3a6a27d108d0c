//! The command line. Each flag is described here, once.

mod council;
mod fix;
mod post;
mod protocol;
mod settings;
mod verify;

use std::fmt::Debug;
use std::path::PathBuf;
use std::str::FromStr;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Arg, Args, CommandFactory, FromArgMatches, Parser, Subcommand};
use gainsay_core::Format;
use strum::VariantNames;

pub use council::CouncilArgs;
pub use fix::FixArgs;
pub use post::PostArgs;
pub use settings::{LimitArgs, SandboxArgs, SettingArgs};
pub use verify::VerifyArgs;

/// A code reviewer that has to prove what it says.
#[derive(Parser)]
#[command(name = "gainsay", version, max_term_width = 100)]
pub struct Cli {
    /// Work as if started in this folder
    #[arg(short = 'C', global = true, value_name = "FOLDER")]
    pub folder: Option<PathBuf>,
    #[command(subcommand)]
    pub command: Command,
}

impl Cli {
    /// Reads the flags and variables, or exits with the usage.
    pub fn from_process() -> Self {
        let command = Self::command().mut_subcommand("council", council::without_review_flags);
        let matches = without_empty_variables(command).get_matches();
        Self::from_arg_matches(&matches).unwrap_or_else(|error| error.exit())
    }
}

/// CI systems give a variable that nobody has set as an empty one.
fn without_empty_variables(command: clap::Command) -> clap::Command {
    let is_empty =
        |arg: &Arg| arg.get_env().and_then(std::env::var_os).is_some_and(|it| it.is_empty());
    command
        .mut_args(|arg| if is_empty(&arg) { arg.env(None) } else { arg })
        .mut_subcommands(without_empty_variables)
}

#[derive(Subcommand)]
pub enum Command {
    /// Review a change
    Review(Box<ReviewArgs>),
    /// Have advocates and critics debate a motion, and get a recommendation
    Council(Box<CouncilArgs>),
    /// Check that delivered work does what its ticket and its builder say
    Verify(Box<VerifyArgs>),
    /// Fix a run's findings, test first
    Fix(Box<FixArgs>),
    /// List the runs in the journal, the latest first
    Runs(FormatArgs),
    /// Show a run's report, or one finding in full
    Show(ShowArgs),
    /// Continue a run that was interrupted, hit a cap, lost a voice or waited for its host
    Resume(ResumeArgs),
    /// Answer a request of host mode, from standard input
    Answer { run: String, request: String },
    /// Run a run's reproductions on the current code, with no model
    Recheck(RecheckArgs),
    /// Publish a review on its pull request
    Post(PostArgs),
    /// Do not raise a finding again, unless its severity rises
    Dismiss(DismissArgs),
    /// Take a dismissal back or, with no finding, list them
    Undismiss(UndismissArgs),
    /// List the roles that can read a change
    Personas(FormatArgs),
    /// Merge the round files of the npm tool `adverse` into its report, with no model
    Synthesize(SynthesizeArgs),
    /// Review a small example with recorded answers; the checks and proofs run for real
    Demo(DemoArgs),
    /// Show the models, sandbox, tests and tokens that were found, and how to mend them
    Doctor(Box<DoctorArgs>),
}

#[derive(Args)]
pub struct ReviewArgs {
    /// A path, a commit, a range A..B, a pull request (12, or its address), a patch file, or -
    ///
    /// With none, all that is not yet on the default branch: commits, edits and untracked files.
    /// A path alone is reviewed whole; with --base, --uncommitted or --staged it narrows the change.
    pub target: Option<String>,
    /// Review the commits since the merge base with this revision
    #[arg(long, value_name = "REV", group = "change")]
    pub base: Option<String>,
    /// Review only the work that is not committed, untracked files included
    #[arg(long, group = "change")]
    pub uncommitted: bool,
    /// Review only what is staged
    #[arg(long, group = "change")]
    pub staged: bool,
    /// The same as --base or, with no revision, as --uncommitted
    #[arg(long, value_name = "REV", group = "change", num_args = 0..=1, default_missing_value = "")]
    pub diff: Option<String>,
    /// Show the calls, tokens and cost that the review would take, and make no call
    #[arg(long)]
    pub dry_run: bool,
    /// Read only what changed since this run, and settle its findings; `last` finds it
    #[arg(long, value_name = "RUN")]
    pub since: Option<String>,
    /// Start a new run, and reuse nothing from the journal
    #[arg(long)]
    pub fresh: bool,
    /// Answer yes to questions
    #[arg(long, short)]
    pub yes: bool,
    #[command(flatten)]
    pub settings: SettingArgs,
    #[command(flatten)]
    pub output: OutputArgs,
    #[command(flatten)]
    pub transcripts: TranscriptArgs,
}

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub struct TranscriptArgs {
    /// Write each prompt and each answer to this folder
    #[arg(long, value_name = "FOLDER")]
    pub save_artifacts: Option<PathBuf>,
    /// Also say on standard error what each answer is to, and its size
    #[arg(long, short)]
    pub verbose: bool,
}

#[derive(Args)]
pub struct SynthesizeArgs {
    /// Each reviewer's review, under its name
    #[arg(long, value_name = "FILE")]
    pub round1: PathBuf,
    /// Each reviewer's cross-review, under its name
    #[arg(long, value_name = "FILE")]
    pub round2: Option<PathBuf>,
    #[command(flatten)]
    pub output: OutputArgs,
}

#[derive(Args)]
pub struct DoctorArgs {
    #[command(flatten)]
    pub settings: SettingArgs,
    #[command(flatten)]
    pub output: FormatArgs,
}

#[derive(Args)]
pub struct ShowArgs {
    /// A run's id or its start [default: the latest]
    pub run: Option<String>,
    /// A finding's id, such as F1. It may also stand alone
    pub finding: Option<String>,
    /// Print the finding's reproduction as a shell script, to run by hand
    #[arg(long)]
    pub script: bool,
    #[command(flatten)]
    pub output: OutputArgs,
}

#[derive(Args)]
pub struct ResumeArgs {
    /// A run's id or its start [default: the latest]
    pub run: Option<String>,
    /// Answer yes at a council's gate
    #[arg(long, short)]
    pub yes: bool,
    #[command(flatten)]
    pub limits: LimitArgs,
    #[command(flatten)]
    pub output: OutputArgs,
}

#[derive(Args)]
pub struct RecheckArgs {
    /// A run's id or its start [default: the latest]
    pub run: Option<String>,
    #[command(flatten)]
    pub sandbox: SandboxArgs,
    #[command(flatten)]
    pub output: FormatArgs,
}

#[derive(Args)]
pub struct DemoArgs {
    #[command(flatten)]
    pub sandbox: SandboxArgs,
    #[command(flatten)]
    pub output: FormatArgs,
}

#[derive(Args)]
pub struct DismissArgs {
    /// A finding's id, such as F1
    pub finding: String,
    /// Why it is not wanted
    #[arg(long, value_name = "TEXT")]
    pub reason: String,
    /// Also write it to .gainsay/dismissed.toml, which counts for everyone once it is on the base
    #[arg(long)]
    pub share: bool,
    /// The run that has the finding [default: the latest]
    #[arg(long)]
    pub run: Option<String>,
}

#[derive(Args)]
pub struct UndismissArgs {
    /// A finding's id, or a dismissal's fingerprint
    pub finding: Option<String>,
    /// The run that has the finding [default: the latest]
    #[arg(long)]
    pub run: Option<String>,
}

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub struct FormatArgs {
    /// The form of standard output [default: terminal]
    #[arg(long, env = "GAINSAY_FORMAT", value_parser = one_of::<Format>())]
    pub format: Option<Format>,
}

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub struct OutputArgs {
    #[command(flatten)]
    pub standard: FormatArgs,
    /// Also write the report to this file, as Markdown
    #[arg(long, short, value_name = "FILE")]
    pub out: Option<PathBuf>,
    /// Also write the report to this file, as JSON
    #[arg(long, value_name = "FILE")]
    pub json_out: Option<PathBuf>,
    /// Also write the report to this file, as one HTML page
    #[arg(long, value_name = "FILE")]
    pub html_out: Option<PathBuf>,
}

fn one_of<T>() -> impl TypedValueParser<Value = T>
where
    T: VariantNames + FromStr<Err: Debug> + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(T::VARIANTS)
        .map(|name| name.parse().expect("it is one of the variants"))
}
