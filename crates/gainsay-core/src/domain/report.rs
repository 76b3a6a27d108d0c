//! The result of a run. Its JSON form is the report that scripts read and the journal stores.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::claim::Vote;
use super::convergence::{Confidence, Convergence};
use super::criterion::{Criterion, VERIFY};
use super::finding::Finding;
use super::judge::{Gate, Outcome};
use super::since::Since;
use super::tally::Tally;
use crate::error::{Error, Result};

/// The version of the JSON form. Fields may be added without raising it.
pub const FORMAT: u32 = 1;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Report {
    pub format: u32,
    pub run: String,
    pub protocol: String,
    pub outcome: Outcome,
    /// The protocol's own word for the verdict.
    pub label: String,
    pub gate: Gate,
    pub target: Subject,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub since: Option<Since>,
    pub coverage: Coverage,
    pub voices: Vec<Voice>,
    /// The readers that failed to read some part of the change.
    #[serde(default)]
    pub degraded: Vec<String>,
    /// The votes behind the label, where the readers vote.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tally: Option<Tally>,
    /// How the readers' conflicts went, where an arbiter hears them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub convergence: Option<Convergence>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub confidence: Option<Confidence>,
    /// Every finding, fallen ones too: those that block first.
    pub findings: Vec<Finding>,
    pub checks: Vec<Check>,
    /// What a verification found of each criterion.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub criteria: Vec<Criterion>,
    /// Concerns without a citation. They never count in the verdict.
    pub questions: Vec<String>,
    /// Risks that a reader says it checked and ruled out.
    pub verified_correct: Vec<String>,
    pub limitations: Vec<String>,
    /// Why the review is not whole. Any entry makes it `incomplete` at best.
    pub gaps: Vec<String>,
    pub usage: Usage,
}

impl Report {
    /// A report in which nothing has been read, found or judged.
    pub(crate) fn blank(run: &str, gate: Gate, target: Subject) -> Self {
        Self {
            format: FORMAT,
            run: run.to_owned(),
            protocol: String::new(),
            outcome: Outcome::Incomplete,
            label: String::new(),
            gate,
            target,
            since: None,
            coverage: Coverage::of(Vec::new()),
            voices: Vec::new(),
            degraded: Vec::new(),
            tally: None,
            convergence: None,
            confidence: None,
            findings: Vec::new(),
            checks: Vec::new(),
            criteria: Vec::new(),
            questions: Vec::new(),
            verified_correct: Vec::new(),
            limitations: Vec::new(),
            gaps: Vec::new(),
            usage: Usage::default(),
        }
    }

    /// Whether it is the report of `gainsay verify`, which has criteria.
    pub fn is_verification(&self) -> bool {
        self.protocol == VERIFY
    }

    /// The finding with this id (`F1`, `f1` or `1`) or fingerprint.
    pub fn finding(&self, name: &str) -> Result<&Finding> {
        let number = name.trim_start_matches(['F', 'f']).parse().ok();
        let found =
            self.findings.iter().find(|it| it.fingerprint == name || Some(it.number()) == number);
        found.ok_or_else(|| {
            Error::input(format!("run {} has no finding `{name}`", self.run))
                .with_hint(format!("`gainsay show {}` lists its findings", self.run))
        })
    }

    /// Whether everything was read, and every voice that is needed was heard.
    pub(crate) fn is_whole(&self) -> bool {
        self.coverage.complete && self.gaps.is_empty()
    }

    pub(crate) fn voters(&self) -> impl Iterator<Item = &Voice> {
        self.voices.iter().filter(|voice| voice.has_read)
    }
}

/// What was reviewed.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Subject {
    pub base: String,
    pub head: String,
    #[serde(rename = "type")]
    pub change_type: ChangeType,
    pub design_heavy: bool,
    /// In words, such as "the staged changes".
    pub description: String,
    pub changed_lines: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[derive(strum::Display, strum::EnumString, strum::VariantNames)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum ChangeType {
    Feature,
    Bugfix,
    Refactor,
    Performance,
    Chore,
    Docs,
    Test,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Coverage {
    /// Whether every file was read, or skipped for a reason.
    pub complete: bool,
    pub files: Vec<FileCoverage>,
}

impl Coverage {
    pub(crate) fn of(files: Vec<FileCoverage>) -> Self {
        Self { complete: files.iter().all(|file| file.status != Reading::Unread), files }
    }

    pub(crate) fn with_status(&self, status: Reading) -> impl Iterator<Item = &FileCoverage> {
        self.files.iter().filter(move |file| file.status == status)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct FileCoverage {
    pub path: String,
    pub status: Reading,
    pub reason: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Reading {
    Read,
    Skipped,
    Unread,
}

/// One role's part in a run.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Voice {
    pub role: String,
    pub model: String,
    /// Whether it gave a review of its own, and so has a vote.
    #[serde(default)]
    pub has_read: bool,
    /// The role's own vote. The outcome follows the findings, not the votes.
    pub verdict: Option<Vote>,
    pub status: VoiceStatus,
    pub summary: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum VoiceStatus {
    Answered,
    Failed,
}

/// A check that needs no model.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Check {
    pub name: String,
    pub status: CheckStatus,
    pub command: Option<String>,
    /// What it found, or why it was skipped. The first line sums it up.
    pub output: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum CheckStatus {
    Passed,
    Failed,
    Skipped,
}

/// What one invocation spent. A figure that the back end does not give is absent, not zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Usage {
    pub calls: u32,
    /// Answers that came from the journal.
    pub reused: u32,
    /// With the cached ones.
    pub input_tokens: Option<u64>,
    pub cached_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
    /// Absent unless the cost of every call is known.
    pub cost_usd: Option<f64>,
    /// What is known of the cost, when that is only a part of it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub partial_cost_usd: Option<f64>,
}

impl Usage {
    /// What two runs spent together.
    pub(crate) fn plus(self, other: Self) -> Self {
        let sum = |of: fn(Self) -> Option<u64>| {
            [self, other].into_iter().filter_map(of).reduce(u64::saturating_add)
        };
        let known = [self, other].into_iter().filter_map(|it| it.cost_usd.or(it.partial_cost_usd));
        let cost = known.reduce(|a, b| a + b);
        let is_whole = [self, other].iter().all(|it| it.calls == 0 || it.cost_usd.is_some());
        Self {
            calls: self.calls + other.calls,
            reused: self.reused + other.reused,
            input_tokens: sum(|it| it.input_tokens),
            cached_tokens: sum(|it| it.cached_tokens),
            output_tokens: sum(|it| it.output_tokens),
            cost_usd: cost.filter(|_| is_whole),
            partial_cost_usd: cost.filter(|_| !is_whole),
        }
    }
}
