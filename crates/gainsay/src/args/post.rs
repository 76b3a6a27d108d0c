//! The flags of `gainsay post`.

use std::path::PathBuf;

use clap::Args;

use super::FormatArgs;

#[derive(Args)]
pub struct PostArgs {
    /// A run's id or its start [default: the latest]
    pub run: Option<String>,
    /// Post this JSON report instead. It is not trusted, so --to must say where
    #[arg(long, value_name = "FILE", conflicts_with = "run")]
    pub from: Option<PathBuf>,
    /// Add the report of `gainsay prove` on that file. It can prove and add findings, and remove none
    #[arg(long, value_name = "FILE", requires = "from")]
    pub proofs: Option<PathBuf>,
    /// The pull request's number or address [default: the one that the run reviewed]
    #[arg(long, value_name = "PULL_REQUEST")]
    pub to: Option<String>,
    /// How many findings get a comment on their line; the rest are in the summary
    #[arg(long, env = "GAINSAY_MAX_COMMENTS", value_name = "N", default_value_t = 10)]
    pub max_comments: usize,
    /// Post without asking
    #[arg(long, short)]
    pub yes: bool,
    #[command(flatten)]
    pub output: FormatArgs,
}
