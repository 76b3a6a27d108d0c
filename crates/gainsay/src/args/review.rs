//! The flags of `gainsay review`, `gainsay check` and `gainsay prove`.

use std::path::PathBuf;

use clap::Args;

use super::{GateArgs, OutputArgs, SandboxArgs, SettingArgs, TestArgs};

#[derive(Args)]
pub struct ReviewArgs {
    #[command(flatten)]
    pub scope: ScopeArgs,
    /// What the reviewers should look at hardest; they still read everything
    #[arg(long, value_name = "TEXT")]
    pub focus: Option<String>,
    /// What the change is meant to do, as a file or an issue's address; what it asks for and the
    /// change does not do is a finding
    #[arg(long, value_name = "FILE|ADDRESS")]
    pub ticket: Option<PathBuf>,
    /// Show the calls, tokens and cost that the review would take, and make no call
    #[arg(long)]
    pub dry_run: bool,
    /// Read only what changed since this run, and check its findings again; `last` is the
    /// latest review of the same change
    #[arg(long, value_name = "RUN")]
    pub since: Option<String>,
    /// Ask for reproductions but run no code; `gainsay prove` runs them where there is no key
    #[arg(long)]
    pub prove_later: bool,
    /// Start a new run, and reuse no stored answer
    #[arg(long)]
    pub fresh: bool,
    /// If nothing is new, review every file without asking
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
pub struct CheckArgs {
    #[command(flatten)]
    pub scope: ScopeArgs,
    /// Run everything again, and reuse no stored result
    #[arg(long)]
    pub fresh: bool,
    /// If nothing is new, check every file without asking
    #[arg(long, short)]
    pub yes: bool,
    #[command(flatten)]
    pub tests: TestArgs,
    #[command(flatten)]
    pub gate: GateArgs,
    #[command(flatten)]
    pub sandbox: SandboxArgs,
    #[command(flatten)]
    pub output: OutputArgs,
}

#[derive(Args)]
pub struct ProveArgs {
    /// The JSON report of `gainsay review --prove-later`. It is not trusted
    #[arg(long, value_name = "FILE")]
    pub from: PathBuf,
    #[command(flatten)]
    pub scope: ScopeArgs,
    /// Run everything again, and reuse no stored result
    #[arg(long)]
    pub fresh: bool,
    #[command(flatten)]
    pub tests: TestArgs,
    #[command(flatten)]
    pub gate: GateArgs,
    #[command(flatten)]
    pub sandbox: SandboxArgs,
    #[command(flatten)]
    pub output: OutputArgs,
}

#[derive(Args)]
pub struct ScopeArgs {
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
