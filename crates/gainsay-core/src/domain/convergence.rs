//! How far readers agree on a finding, and how well founded it is.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::finding::{Finding, Standing};
use super::report::Report;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Consensus {
    /// One reader reports it.
    Independent,
    /// Several do, within one level of severity.
    Intersection,
    ArbiterRuled,
    Unresolved,
}

/// How well founded something is. The best sorts first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[derive(Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Confidence {
    High,
    Medium,
    Low,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Convergence {
    /// The rounds of arbitration.
    pub rounds: u32,
    pub conflicts_resolved: usize,
    pub unresolved: usize,
}

impl Consensus {
    pub(crate) fn among(reporters: usize) -> Self {
        if reporters > 1 { Self::Intersection } else { Self::Independent }
    }
}

impl Confidence {
    /// The confidence that a finding is true. Its reporter's own opinion does not count.
    pub(crate) fn in_finding(finding: &Finding) -> Self {
        match (finding.standing, finding.consensus) {
            (Standing::Proven, _) => Self::High,
            (standing, _) if !standing.stands() => Self::Low,
            (_, Some(Consensus::Intersection | Consensus::ArbiterRuled)) => Self::High,
            _ => Self::Medium,
        }
    }

    /// A verdict is as sure as the least sure finding that is open, unless something is missing.
    pub(crate) fn in_report(report: &Report) -> Self {
        let open = report.findings.iter().filter(|finding| finding.standing.is_open());
        let least = open.map(Self::in_finding).max().unwrap_or(Self::High);
        if report.is_whole() { least } else { Self::Low }
    }
}
