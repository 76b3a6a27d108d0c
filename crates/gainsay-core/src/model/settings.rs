//! The settings that choose models, and the room that a model has.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Price, Profile};
use crate::error::{Error, Result};

/// A run stores these as [`super::Lineup::settled`] has them: without any key.
///
/// The last three tables go by a model's full name, such as `claude:sonnet`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ModelSettings {
    pub model: Option<String>,
    pub agent: Option<String>,
    /// The server of the back end that `model` names, and of no other.
    pub base_url: Option<String>,
    /// The model or the tier of a role, where it is not `model`.
    pub roles: BTreeMap<String, String>,
    /// By back end.
    pub tiers: BTreeMap<String, BTreeMap<Tier, String>>,
    /// The server that each API had when the run began. Only a settled run has any.
    pub servers: BTreeMap<String, String>,
    pub prices: BTreeMap<String, Price>,
    /// In tokens.
    pub context: BTreeMap<String, u64>,
    /// In tokens, for one request, with those of reasoning.
    pub output_limit: BTreeMap<String, u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, schemars::JsonSchema)]
#[derive(Serialize, Deserialize, strum::Display, strum::EnumString)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Tier {
    Small,
    Mid,
    Top,
}

impl Tier {
    /// The tier that a word means where no back end is named.
    pub fn alone(word: &str) -> Option<Self> {
        match word {
            "haiku" => Some(Self::Small),
            "sonnet" => Some(Self::Mid),
            "opus" => Some(Self::Top),
            word => word.parse().ok(),
        }
    }
}

/// How a model's context is shared out, in tokens.
#[derive(Clone, Copy, Debug)]
pub(super) struct Room {
    pub context: u64,
    pub output: u64,
}

impl Room {
    /// Dense code has about this many bytes in a token.
    pub const BYTES_PER_TOKEN: u64 = 3;
    const SMALLEST_CONTEXT: u64 = 8000;
    const USUAL_OUTPUT: u64 = 32_000;
    /// The rules, the schema and the task.
    const FIXED_BYTES: u64 = 16_000;
    const SMALLEST_PACKET: usize = 2000;

    pub fn new(name: &str, context: u64, output: Option<u64>) -> Result<Self> {
        let usual = Self::USUAL_OUTPUT.min(context / 4);
        let output = output.unwrap_or(usual);
        if context < Self::SMALLEST_CONTEXT {
            let message = format!(
                "{name} has a context of {context} tokens, and a review needs {} or more",
                Self::SMALLEST_CONTEXT
            );
            return Err(Error::input(message).with_hint(format!(
                "give its server a larger one, or correct \"{name}\" under [context]"
            )));
        }
        if !(1..=context / 2).contains(&output) {
            let message = format!("the output limit of {name} must be from 1 to {}", context / 2);
            return Err(Error::input(message).with_hint("that is half of its [context]"));
        }
        Ok(Self { context, output })
    }

    /// The packet gets three fifths of what is free. The rest is for findings and look-ups.
    pub fn packet_bytes(self) -> usize {
        let prompt = (self.context - self.output).saturating_mul(Self::BYTES_PER_TOKEN);
        let share = prompt.saturating_sub(Self::FIXED_BYTES) / 5 * 3;
        (share as usize).clamp(Self::SMALLEST_PACKET, Profile::FULL_PACKET)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn packet_grows_with_the_context_up_to_a_full_one() {
        let packet = |context| Room::new("m", context, None).map(Room::packet_bytes).ok();
        assert_eq!(
            [4096, 8192, 32_768, 200_000, u64::MAX].map(packet),
            [None, Some(2000), Some(34_635), Some(250_000), Some(250_000)]
        );
    }
}
