//! The flags of `gainsay skill`.

use std::path::PathBuf;

use clap::{Args, Subcommand, ValueEnum};

#[derive(Subcommand)]
pub enum SkillCommand {
    /// Write SKILL.md where coding agents find it, or bring it up to date
    Install(InstallArgs),
}

#[derive(Args)]
pub struct InstallArgs {
    /// The agents to install it for
    #[arg(long = "for", value_name = "LIST", value_delimiter = ',')]
    #[arg(default_value = "claude,codex,gemini")]
    pub agents: Vec<Agent>,
    /// Install it in your home, for all your projects, instead of in this one
    #[arg(long)]
    pub user: bool,
    /// Install it in this folder of skills instead, for another agent
    #[arg(long, value_name = "FOLDER", conflicts_with_all = ["agents", "user"])]
    pub into: Option<PathBuf>,
    /// Replace a skill that has been edited, without asking
    #[arg(long, short)]
    pub yes: bool,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Agent {
    Claude,
    Codex,
    Gemini,
}
