//! The flags of `gainsay fix`.

use std::num::NonZeroU32;
use std::path::PathBuf;

use clap::Args;

use super::{OutputArgs, SettingArgs};

#[derive(Args)]
pub struct FixArgs {
    /// A run's id or its start [default: the latest]
    pub run: Option<String>,
    /// The findings to fix, such as F1. RUN may be left out [default: all that count against the change]
    pub findings: Vec<String>,
    /// Fix only these: proven, cross-validated, undisputed, or ids such as F1,F3
    #[arg(long, value_name = "WHICH", conflicts_with = "findings")]
    pub only: Option<String>,
    /// Fix what a council decided, from its council-fix-manifest.json
    #[arg(long, value_name = "FILE")]
    pub manifest: Option<PathBuf>,
    /// Also fix what no test can show
    #[arg(long)]
    pub allow_untested: bool,
    /// Race a minimal, a refactoring and a rewriting attempt; the smallest that passes wins
    #[arg(long)]
    pub parallel: bool,
    /// Have this program make the edits: it reads a prompt, and edits its working folder
    #[arg(long, value_name = "CMD")]
    pub builder: Option<String>,
    /// Write the patch to this file, and apply nothing
    #[arg(long, value_name = "FILE", conflicts_with_all = ["push", "until_clean"])]
    pub patch_out: Option<PathBuf>,
    /// Push the commit to your branch's remote
    #[arg(long)]
    pub push: bool,
    /// Review the fixed code afresh, fix what that finds, and repeat
    #[arg(long)]
    pub until_clean: bool,
    /// How often --until-clean fixes and reviews at most
    #[arg(long, value_name = "N", default_value = "3", requires = "until_clean")]
    pub max_cycles: NonZeroU32,
    /// Show the plan, and do nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Start a new run, and reuse no stored answer
    #[arg(long)]
    pub fresh: bool,
    /// Do not ask before starting
    #[arg(long, short)]
    pub yes: bool,
    #[command(flatten)]
    pub settings: SettingArgs,
    #[command(flatten)]
    pub output: OutputArgs,
}
