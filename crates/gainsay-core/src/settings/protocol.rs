//! The names of the review protocols, and what each takes to block a change.

use serde::{Deserialize, Serialize};

use crate::domain::finding::Severity;

/// Who reviews, and by which rules.
#[derive(Clone, Copy, Debug, Default, PartialEq, schemars::JsonSchema)]
#[derive(Serialize, Deserialize, strum::Display, strum::EnumString, strum::VariantNames)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Protocol {
    #[default]
    Standard,
    Panel,
    Committee,
    Duel,
}

impl Protocol {
    /// The least severity that blocks, unless the user sets another.
    pub(super) fn fail_on(self) -> Severity {
        match self {
            Self::Committee => Severity::P0,
            Self::Standard | Self::Panel | Self::Duel => Severity::P1,
        }
    }

    /// Whether a dispute goes to a person even if its severity would not block.
    pub(super) fn escalates_any_severity(self) -> bool {
        self == Self::Duel
    }
}
