//! The flags of `gainsay reply`.

use clap::Args;

use super::{LimitArgs, OutputArgs, SandboxArgs};

#[derive(Args)]
pub struct ReplyArgs {
    /// A finding's id, such as F1
    pub finding: String,
    /// Why the finding is wrong, or your question about it
    #[arg(allow_hyphen_values = true)]
    pub text: String,
    /// The run that has the finding [default: the latest]
    #[arg(long)]
    pub run: Option<String>,
    /// The model that answers, named as for a review [default: the review's]
    #[arg(long, value_name = "SPEC", conflicts_with = "agent")]
    pub model: Option<String>,
    /// Any program as the model: it reads a prompt and prints its answer
    #[arg(long, value_name = "CMD")]
    pub agent: Option<String>,
    /// The address of that model's server
    #[arg(long, value_name = "URL", requires = "model")]
    pub base_url: Option<String>,
    #[command(flatten)]
    pub limits: LimitArgs,
    #[command(flatten)]
    pub sandbox: SandboxArgs,
    #[command(flatten)]
    pub output: OutputArgs,
}
