//! The flags of `gainsay council`.

use std::num::NonZeroU32;
use std::path::PathBuf;

use clap::Args;
use gainsay_core::program::MotionType;

use super::{OutputArgs, SettingArgs};

pub const ADVOCATES: usize = 2;
pub const ROUNDS: NonZeroU32 = NonZeroU32::new(4).unwrap();

#[derive(Args)]
pub struct CouncilArgs {
    /// What is to be decided, with the facts that bear on it
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub motion: Option<String>,
    /// Read the motion from this file
    #[arg(long, value_name = "FILE", conflicts_with = "motion")]
    pub motion_file: Option<PathBuf>,
    /// `code` shows the members this repository, and `general` does not [default: told from the motion]
    #[arg(long = "type", value_name = "TYPE")]
    pub motion_type: Option<MotionType>,
    /// The motion is about the commits since the merge base with this revision
    #[arg(long, value_name = "REV", conflicts_with = "motion_type")]
    pub base: Option<String>,
    /// The number of advocates. They face one critic fewer
    #[arg(long, default_value_t = ADVOCATES)]
    pub n: usize,
    /// Give the critics the majority, by swapping the two numbers
    #[arg(long)]
    pub skeptic: bool,
    /// Name the advocates and, after a colon, the critics
    ///
    /// PERF, SEC, UX, A11Y, SCOPE, ARCH, COST, DARKMODE or LIGHTMODE in a name gives it that focus.
    #[arg(long, value_name = "A,B:C")]
    pub roles: Option<String>,
    /// End the debate after this many rounds at the latest
    #[arg(long, value_name = "N", default_value_t = ROUNDS)]
    pub rounds: NonZeroU32,
    /// The model or tier of the advocates
    #[arg(long, value_name = "SPEC")]
    pub model_advocate: Option<String>,
    /// The model or tier of the critics
    #[arg(long, value_name = "SPEC")]
    pub model_critic: Option<String>,
    /// The model or tier of the arbiter
    #[arg(long, value_name = "SPEC")]
    pub model_arbiter: Option<String>,
    /// The model or tier of the questioner
    #[arg(long, value_name = "SPEC")]
    pub model_questioner: Option<String>,
    /// Show regular progress, retry and replace members who fail, and write .council/council-result.json
    #[arg(long)]
    pub supervised: bool,
    /// Once the recommendation is accepted, go on to `gainsay fix --parallel`. It implies --supervised
    #[arg(long)]
    pub chain_fix: bool,
    /// Start a new run, and reuse no stored answer
    #[arg(long)]
    pub fresh: bool,
    /// Accept the recommendation without being asked; for code, that writes the list of fixes
    #[arg(long, short)]
    pub yes: bool,
    #[command(flatten)]
    pub settings: SettingArgs,
    #[command(flatten)]
    pub output: OutputArgs,
}

/// Keeps the settings that mean nothing to a council out of its help.
pub fn without_review_flags(command: clap::Command) -> clap::Command {
    let applies = ["model", "agent", "base_url", "exclude", "test_command"];
    let limits = ["timeout", "jobs", "max_calls", "max_cost"];
    command.mut_args(|arg| match (arg.get_help_heading(), arg.get_id().as_str()) {
        (None | Some("Output"), _) => arg,
        (_, id) if applies.contains(&id) || limits.contains(&id) => arg.help_heading("Settings"),
        _ => arg.hide(true),
    })
}
