//! The flags of `gainsay verify`.

use std::path::PathBuf;

use clap::{ArgGroup, Args};

use super::{OutputArgs, SettingArgs};

#[derive(Args)]
#[command(group = ArgGroup::new("brief").required(true).multiple(true))]
#[command(group = ArgGroup::new("prose").multiple(true))]
pub struct VerifyArgs {
    /// The delivered work: a branch, a commit, a range A..B or a pull request [default: HEAD]
    pub target: Option<String>,
    /// Where the work began [default: the default branch]
    #[arg(long, value_name = "REV")]
    pub base: Option<String>,
    /// What was asked for, as a file or an issue's address; a model turns it into claims
    #[arg(long, value_name = "FILE", groups = ["brief", "prose"])]
    pub ticket: Option<PathBuf>,
    /// What the author says was done; a model turns it into claims
    #[arg(long, value_name = "FILE", groups = ["brief", "prose"])]
    pub report: Option<PathBuf>,
    /// The claims to check, as TOML; they need no model
    #[arg(long, value_name = "FILE", group = "brief", conflicts_with = "prose")]
    pub claims: Option<PathBuf>,
    /// The commit that the author named; unless it is the latest, the work is not approved
    #[arg(long, value_name = "COMMIT", group = "brief")]
    pub sha: Option<String>,
    /// Write the model's claims to this file for a person to edit, and stop
    #[arg(long, value_name = "FILE", requires = "prose")]
    pub emit_claims: Option<PathBuf>,
    /// Say that you have checked this criterion, which only a person can
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    pub attest: Vec<String>,
    /// Let `http` claims reach this HOST or HOST:PORT
    #[arg(long, value_name = "HOST", value_delimiter = ',', value_parser = host)]
    pub allow_host: Vec<String>,
    /// The model that did the work; one of the same vendor cannot approve it
    #[arg(long, value_name = "MODEL")]
    pub built_by: Option<String>,
    /// Let a model of the builder's vendor approve
    #[arg(long, requires = "built_by")]
    pub allow_same_vendor: bool,
    /// Also have a reviewer and a critic hunt for bugs
    #[arg(long)]
    pub duel: bool,
    /// Word the verdict as APPROVE or NEEDS_CHANGES: <top issue>
    #[arg(long)]
    pub orchestrated: bool,
    /// Start a new run, and reuse no stored answer
    #[arg(long)]
    pub fresh: bool,
    #[command(flatten)]
    pub settings: SettingArgs,
    #[command(flatten)]
    pub output: OutputArgs,
}

fn host(text: &str) -> Result<String, &'static str> {
    if text.is_empty() || text.contains(['/', '*', '@', ' ']) {
        Err("write HOST or HOST:PORT, with no scheme, path or wildcard")
    } else {
        Ok(text.to_owned())
    }
}
