//! The flags of the commands that work on a stored run.

use clap::Args;

use super::{FormatArgs, LimitArgs, OutputArgs, SandboxArgs};

#[derive(Args)]
pub struct ShowArgs {
    /// A run's id or its start [default: the latest]
    pub run: Option<String>,
    /// A finding's id, such as F1; with no RUN, of the latest run
    pub finding: Option<String>,
    /// Print the finding's reproduction as a shell script, to run by hand
    #[arg(long)]
    pub script: bool,
    /// Open it as a page in the browser, and print nothing
    #[arg(long, conflicts_with = "script")]
    pub open: bool,
    #[command(flatten)]
    pub output: OutputArgs,
}

#[derive(Args)]
pub struct ResumeArgs {
    /// A run's id or its start [default: the latest]
    pub run: Option<String>,
    /// Accept a council's recommendation without being asked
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
pub struct DismissArgs {
    /// A finding's id, such as F1
    pub finding: String,
    /// Why it is not wanted
    #[arg(long, value_name = "TEXT")]
    pub reason: String,
    /// Also write it to .gainsay/dismissed.toml, which counts for everyone once it is merged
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
