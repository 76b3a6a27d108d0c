//! The flags of `gainsay synthesize`.

use std::path::PathBuf;

use clap::Args;

use super::OutputArgs;

#[derive(Args)]
pub struct SynthesizeArgs {
    /// The reviews: each reviewer's JSON file, or one with each review under its reviewer's name
    #[arg(long, value_name = "FILE", required = true, num_args = 1..)]
    pub round1: Vec<PathBuf>,
    /// The same for the reviewers' examinations of each other
    #[arg(long, value_name = "FILE", num_args = 1..)]
    pub round2: Vec<PathBuf>,
    #[command(flatten)]
    pub output: OutputArgs,
}
