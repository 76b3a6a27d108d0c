//! A finding as a model proposes it, before anything has been checked.
//!
//! Doc comments on its fields become descriptions in the schema that models are given.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::lenient;
use crate::domain::citation::Citation;
use crate::domain::finding::{Kind, Severity};
use crate::domain::proof::Reproduction;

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
    /// One whole sentence that says who would meet this, and while doing what.
    #[serde(default, deserialize_with = "lenient::or_default")]
    pub who: String,
    /// True if it takes an input that no real user, program or attacker has a reason to give.
    #[serde(default, deserialize_with = "lenient::or_default")]
    pub contrived: bool,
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

impl Claim {
    /// A contrived input makes it P3, whatever it was rated. An attacker contrives inputs for real.
    pub fn fair_severity(&self) -> Severity {
        if self.contrived && self.kind != Kind::Security { Severity::P3 } else { self.severity }
    }
}
