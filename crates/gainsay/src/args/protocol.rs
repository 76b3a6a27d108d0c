//! The settings that amend a protocol's roster and rules.

use std::num::NonZeroU8;

use clap::Args;
use clap::builder::BoolishValueParser;
use gainsay_core::Settings;
use gainsay_core::report::ChangeType;

use super::one_of;

#[derive(Args)]
#[command(next_help_heading = "Roles and rounds")]
pub struct ProtocolArgs {
    /// The roles that read, such as `security,perf`; `+security` adds one to the protocol's own
    #[arg(long, visible_alias = "personas", env = "GAINSAY_REVIEWERS")]
    #[arg(value_name = "LIST", value_delimiter = ',')]
    reviewers: Option<Vec<String>>,
    /// Add a reader who argues against the change as a whole
    #[arg(long, env = "GAINSAY_DEVILS_ADVOCATE", value_parser = BoolishValueParser::new())]
    devils_advocate: bool,
    /// The type of the change [default: told from its title]
    #[arg(long, env = "GAINSAY_PR_TYPE", value_name = "TYPE", value_parser = one_of::<ChangeType>())]
    pr_type: Option<ChangeType>,
    /// The most rounds of argument [default: 1; 2 for committee; 5 for duel and at deep]
    #[arg(long, env = "GAINSAY_MAX_ROUNDS", value_name = "N")]
    max_rounds: Option<NonZeroU8>,
    /// Only read and prove: no reviewer challenges another's findings
    #[arg(long, env = "GAINSAY_SINGLE_ROUND", value_parser = BoolishValueParser::new())]
    single_round: bool,
    /// The language in which models write their findings
    #[arg(long, env = "GAINSAY_LANGUAGE")]
    language: Option<String>,
}

impl ProtocolArgs {
    pub fn into_settings(self) -> Settings {
        let mut settings = Settings::default();
        settings.reviewers = self.reviewers;
        settings.devils_advocate = self.devils_advocate.then_some(true);
        settings.pr_type = self.pr_type;
        settings.max_rounds = self.max_rounds;
        settings.single_round = self.single_round.then_some(true);
        settings.language = self.language;
        settings
    }
}
