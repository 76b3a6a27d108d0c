//! The flags of `gainsay synthesize`.

use std::path::PathBuf;

use clap::Args;

use super::OutputArgs;

#[derive(Args)]
pub struct SynthesizeArgs {
    /// A JSON object with each reviewer's review, under the reviewer's name
    #[arg(long, value_name = "FILE")]
    pub round1: PathBuf,
    /// The same for the reviewers' examinations of each other
    #[arg(long, value_name = "FILE")]
    pub round2: Option<PathBuf>,
    #[command(flatten)]
    pub output: OutputArgs,
}
