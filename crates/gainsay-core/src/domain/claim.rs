//! What models propose, before anything has been checked.
//!
//! Doc comments on these types become descriptions in the schema that models are given.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::citation::Citation;
use super::finding::{Kind, Severity};
use super::lenient;
use super::proof::Reproduction;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Finding")]
pub struct Claim {
    #[serde(flatten)]
    pub citation: Citation,
    /// What goes wrong, in one line.
    pub title: String,
    /// The input or state, what happens, and what should.
    #[serde(default, deserialize_with = "lenient::or_default")]
    #[schemars(!default)]
    pub detail: String,
    #[serde(deserialize_with = "lenient::word")]
    pub severity: Severity,
    #[serde(default, deserialize_with = "lenient::word_or_default")]
    #[schemars(!default)]
    pub kind: Kind,
    #[serde(default)]
    pub fix: Option<String>,
    /// From 1 to 10.
    #[serde(default, deserialize_with = "lenient::optional_number")]
    pub confidence: Option<u32>,
    /// The changed line to blame, when the damage shows outside the change.
    #[serde(default)]
    pub caused_by: Option<Citation>,
    #[serde(default)]
    pub reproduction: Option<Reproduction>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[derive(Serialize, Deserialize, JsonSchema, strum::Display, strum::EnumString)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
#[non_exhaustive]
pub enum Vote {
    Approve,
    Conditional,
    Reject,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[derive(Serialize, Deserialize, JsonSchema, strum::Display, strum::EnumString)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
#[non_exhaustive]
pub enum Stance {
    Agree,
    DisagreeEvidence,
    DisagreeConcern,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[derive(Serialize, Deserialize, JsonSchema, strum::Display, strum::EnumString)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
#[non_exhaustive]
pub enum Ground {
    #[default]
    Fact,
    Intent,
    Reproduction,
    PreExisting,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[derive(Serialize, Deserialize, JsonSchema, strum::Display, strum::EnumString)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
#[non_exhaustive]
pub enum Reaction {
    Keep,
    Correct,
    Withdraw,
}
