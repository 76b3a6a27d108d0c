//! The result of a run. Its JSON form is the report that scripts read and the journal stores.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::claim::Vote;
use super::convergence::{Confidence, Convergence};
use super::criterion::{Criterion, VERIFY};
use super::difference::Difference;
use super::finding::Finding;
use super::judge::{Gate, Outcome};
use super::proof::LEFT_FOR_LATER;
use super::since::Since;
use super::suite::Tested;
use super::tally::Tally;
use crate::base::error::{Error, Result};

/// The version of the JSON form. Fields may be added without raising it.
pub const FORMAT: u32 = 1;

/// What stands for the protocol in a report of `gainsay check`.
pub const CHECK: &str = "check";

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
    /// The address of the pull request that was reviewed. `post --from` pays no heed to it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pull_request: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub since: Option<Since>,
    /// What the change does, in a sentence or two of a reader's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub overview: Option<String>,
    /// Each way in which behaviour differs between the base and the head.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub differences: Vec<Difference>,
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
    /// What the project's own tests did on the head.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tests: Option<Tested>,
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
    /// Whether it comes from `review --prove-later`, so that `gainsay prove` has yet to run its code.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub awaits_proofs: bool,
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
            pull_request: None,
            since: None,
            overview: None,
            differences: Vec::new(),
            coverage: Coverage::of(Vec::new()),
            voices: Vec::new(),
            degraded: Vec::new(),
            tally: None,
            convergence: None,
            confidence: None,
            findings: Vec::new(),
            checks: Vec::new(),
            tests: None,
            criteria: Vec::new(),
            questions: Vec::new(),
            verified_correct: Vec::new(),
            limitations: Vec::new(),
            gaps: Vec::new(),
            awaits_proofs: false,
            usage: Usage::default(),
        }
    }

    /// Whether it is the report of `gainsay verify`, which has criteria.
    pub fn is_verification(&self) -> bool {
        self.protocol == VERIFY
    }

    /// Whether it is the report of `gainsay check`, for which nobody read the change.
    pub fn is_check(&self) -> bool {
        self.protocol == CHECK
    }

    /// The finding with this id (`F1`, `f1` or `1`) or fingerprint.
    pub fn finding(&self, name: &str) -> Result<&Finding> {
        let number = name.trim_start_matches(['F', 'f']).parse().ok();
        let found = self
            .findings
            .iter()
            .find(|finding| finding.fingerprint == name || Some(finding.number()) == number);
        found.ok_or_else(|| {
            Error::input(format!("run {} has no finding `{name}`", self.run))
                .with_hint(format!("`gainsay show {}` lists its findings", self.run))
        })
    }

    /// Whether everything was read, and every voice that is needed was heard.
    pub(crate) fn is_whole(&self) -> bool {
        self.coverage.complete && self.gaps.is_empty()
    }

    /// Takes back the notes which say that no code was run.
    pub(crate) fn stop_awaiting_proofs(&mut self) {
        self.awaits_proofs = false;
        for notes in [&mut self.gaps, &mut self.limitations] {
            notes.retain(|note| !note.ends_with(LEFT_FOR_LATER));
        }
    }

    /// Adds the gaps and limitations that it does not have yet.
    pub(crate) fn add_notes(&mut self, gaps: Vec<String>, limitations: Vec<String>) {
        for (notes, more) in [(&mut self.gaps, gaps), (&mut self.limitations, limitations)] {
            *notes = notes.drain(..).chain(more).unique().collect();
        }
    }

    pub(crate) fn next_finding_id(&self) -> String {
        let last = self.findings.iter().map(Finding::number).max().unwrap_or(0);
        format!("F{}", u64::from(last) + 1)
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
    /// What the run's earlier invocations spent, if any figure of that is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub earlier: Option<Spending>,
}

/// Tokens and dollars, as far as they are known.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Spending {
    pub input_tokens: Option<u64>,
    pub cached_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
    pub known_usd: Option<f64>,
    /// Whether there were calls that `known_usd` does not cover.
    pub has_unknown_cost: bool,
}

impl Usage {
    /// What the run has spent over all its invocations.
    pub fn in_all(self) -> Spending {
        self.now().plus(self.before())
    }

    /// What two runs spent together.
    pub(crate) fn plus(self, other: Self) -> Self {
        let now = self.now().plus(other.now());
        Self {
            calls: self.calls + other.calls,
            reused: self.reused + other.reused,
            input_tokens: now.input_tokens,
            cached_tokens: now.cached_tokens,
            output_tokens: now.output_tokens,
            cost_usd: now.known_usd.filter(|_| !now.has_unknown_cost),
            partial_cost_usd: now.known_usd.filter(|_| now.has_unknown_cost),
            earlier: Some(self.before().plus(other.before())).filter(Spending::has_figures),
        }
    }

    fn now(self) -> Spending {
        Spending {
            input_tokens: self.input_tokens,
            cached_tokens: self.cached_tokens,
            output_tokens: self.output_tokens,
            known_usd: self.cost_usd.or(self.partial_cost_usd),
            has_unknown_cost: self.calls > 0 && self.cost_usd.is_none(),
        }
    }

    fn before(self) -> Spending {
        self.earlier
            .unwrap_or(Spending { has_unknown_cost: self.reused > 0, ..Spending::default() })
    }
}

impl Spending {
    pub(crate) fn has_figures(&self) -> bool {
        self.input_tokens.or(self.output_tokens).is_some() || self.known_usd.is_some()
    }

    fn plus(self, other: Self) -> Self {
        let sum = |of: fn(Self) -> Option<u64>| {
            [self, other].into_iter().filter_map(of).reduce(u64::saturating_add)
        };
        Self {
            input_tokens: sum(|it| it.input_tokens),
            cached_tokens: sum(|it| it.cached_tokens),
            output_tokens: sum(|it| it.output_tokens),
            known_usd: self.known_usd.into_iter().chain(other.known_usd).reduce(|a, b| a + b),
            has_unknown_cost: self.has_unknown_cost || other.has_unknown_cost,
        }
    }
}
