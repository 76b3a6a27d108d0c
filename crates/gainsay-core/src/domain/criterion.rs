//! What was found of each thing that a ticket asks or a builder says.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The name of the protocol in a report that has criteria.
pub const VERIFY: &str = "verify";

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Criterion {
    pub id: String,
    pub text: String,
    /// What was asserted, in the words of its `source`. It is evidence of nothing.
    pub asserted: String,
    pub source: Source,
    /// The kind of check.
    pub check: String,
    /// What was run or, for a check that starts no program, what was read.
    pub command: String,
    pub commit: String,
    pub result: Showing,
    pub basis: Basis,
    /// What the check found, in a line.
    pub output: String,
    pub evidence: String,
    /// The id of the finding that reports its failure.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub finding: Option<String>,
}

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Source {
    Ticket,
    Report,
    #[default]
    Claims,
}

/// What a check showed. The worst sorts first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[derive(Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Showing {
    NotMet,
    /// The check cannot tell good work from bad.
    Void,
    Unchecked,
    /// There was no access to what the check needs.
    Blocked,
    NeedsPerson,
    /// A remark of the builder's that no ticket asks for and nothing can check.
    Asserted,
    Met,
}

/// What a result rests on.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Basis {
    Reproduced,
    /// A model's reading, with checked citations.
    Judged,
    Attested,
    Asserted,
}

impl Showing {
    pub(crate) fn requests_changes(self) -> bool {
        self <= Self::Unchecked
    }
}
