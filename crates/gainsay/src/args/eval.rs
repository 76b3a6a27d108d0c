//! The flags of `gainsay eval`.

use std::num::{NonZeroU32, NonZeroUsize};
use std::path::PathBuf;

use clap::{Args, Subcommand};
use gainsay_core::program::CaseKind;

use super::{FormatArgs, SettingArgs, one_of};

#[derive(Args)]
#[command(args_conflicts_with_subcommands = true, subcommand_negates_reqs = true)]
pub struct EvalArgs {
    #[command(subcommand)]
    pub command: Option<EvalCommand>,
    #[command(flatten)]
    pub run: EvalRunArgs,
}

#[derive(Subcommand)]
pub enum EvalCommand {
    /// Answer a request of an evaluation in host mode, from standard input
    Answer {
        /// The id of the run that waits, or its start
        run: String,
        /// The request's id, as the evaluation lists it
        request: String,
    },
    /// Run a script before and after the change, while answering such a request
    Try {
        /// The id of the run that waits, or its start
        run: String,
        /// The request's id, as the evaluation lists it
        request: String,
    },
    /// Show one review of an evaluation, or one of its findings, in full
    Show {
        /// A run's id or its start, from the evaluation's report
        run: String,
        /// A finding's id, such as F1
        finding: Option<String>,
        #[command(flatten)]
        output: FormatArgs,
    },
    /// Show evaluations side by side, on the cases that all of them have; or one in full
    Compare {
        /// What --json-out wrote
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
        #[command(flatten)]
        output: EvalOutputArgs,
    },
    /// Print a corpus of this repository's commits that later fixes point back to
    Mine(MineArgs),
}

#[derive(Args)]
pub struct EvalRunArgs {
    /// Files with a case on each line, or the folder of AACR-Bench
    #[arg(required = true)]
    pub corpus: Vec<PathBuf>,
    /// The folder that holds the cases' repositories
    #[arg(long, value_name = "FOLDER", default_value = ".")]
    pub clones: PathBuf,
    /// Only the cases whose ids match one of these patterns
    #[arg(long, value_name = "GLOBS", value_delimiter = ',')]
    pub case: Vec<String>,
    /// Only the cases of these kinds
    #[arg(long, value_name = "KINDS", value_delimiter = ',', value_parser = one_of::<CaseKind>())]
    pub kind: Vec<CaseKind>,
    /// Only the cases with one of these tags
    #[arg(long, value_name = "TAGS", value_delimiter = ',')]
    pub tag: Vec<String>,
    /// How often each case is reviewed
    #[arg(long, value_name = "N", default_value = "1")]
    pub repeat: NonZeroU32,
    /// How many reviews are carried out at once; --jobs and the caps hold for each
    #[arg(long, value_name = "N", default_value = "2")]
    pub parallel: NonZeroUsize,
    /// Names it in comparisons. Under a new name, nothing is reused
    #[arg(long)]
    pub name: Option<String>,
    /// The model that matches findings with known defects [default: the reviewers']
    #[arg(long, value_name = "SPEC", conflicts_with = "judge_agent")]
    pub judge_model: Option<String>,
    /// Any program as that model
    #[arg(long, value_name = "CMD")]
    pub judge_agent: Option<String>,
    #[command(flatten)]
    pub settings: SettingArgs,
    #[command(flatten)]
    pub output: EvalOutputArgs,
}

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub struct EvalOutputArgs {
    #[command(flatten)]
    pub standard: FormatArgs,
    /// Also write the report to this file, as Markdown
    #[arg(long, short, value_name = "FILE")]
    pub out: Option<PathBuf>,
    /// Also write the report to this file, as JSON
    #[arg(long, value_name = "FILE")]
    pub json_out: Option<PathBuf>,
}

#[derive(Args)]
pub struct MineArgs {
    /// Where the history ends
    #[arg(default_value = "HEAD", value_name = "REV")]
    pub revision: String,
    /// How many of the latest commits to look at
    #[arg(long, value_name = "N", default_value_t = 1000)]
    pub commits: u16,
    /// The most regressions to take
    #[arg(long, value_name = "N", default_value_t = 20)]
    pub regressions: usize,
    /// The most controls to take: commits that no fix points back to
    #[arg(long, value_name = "N", default_value_t = 10)]
    pub controls: usize,
    /// Pass over commits that change more lines than this
    #[arg(long, value_name = "N", default_value_t = 1000)]
    pub max_lines: usize,
}
