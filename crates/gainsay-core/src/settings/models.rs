//! The settings that choose models.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Price;

/// The settings that choose models. A run stores them with every choice made, and without any key.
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

/// The name of the back end in `NAME`, `NAME:MODEL` or `PROVIDER/MODEL`.
pub fn back_end_of(spec: &str) -> &str {
    // `gemini` alone is the agent program, and `gemini/MODEL` is Google's API.
    if spec.starts_with("gemini/") {
        "google"
    } else {
        spec.split([':', '/']).next().unwrap_or(spec)
    }
}
