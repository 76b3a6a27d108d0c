//! What came of each review of an evaluation. Its JSON form is what `eval compare` reads.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::case::{Case, CaseKind, KnownDefect};
use super::corpus::read_text;
use super::matching::{MatchAnswer, Pair};
use crate::base::error::{Error, Result};
use crate::domain::finding::{Finding, Severity, Standing};
use crate::domain::judge::{Gate, Outcome};
use crate::domain::report::Report;
use crate::engine::journal::PendingRequest;

/// The reviews of a corpus with one choice of settings, as far as they have got.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Evaluation {
    pub name: String,
    /// The protocol, the depth, the models and the gate, in words.
    pub setup: String,
    pub(crate) trials: Vec<CaseReview>,
    /// The reviews that are in no figure.
    pub unfinished: Vec<Unfinished>,
    #[serde(skip)]
    pub requests: Vec<EvalRequest>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Unfinished {
    pub case: String,
    pub repeat: u32,
    /// It is absent if the review only waits for its host.
    pub problem: Option<String>,
}

/// A request that the host has yet to answer. Nothing in it tells its case.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct EvalRequest {
    pub run: String,
    #[serde(flatten)]
    pub request: PendingRequest,
    /// Requests about one repository share a group, since one may give away the answer to another.
    pub group: String,
}

/// One review of one case.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CaseReview {
    pub case: String,
    /// Which review of the case this is, counted from 1.
    pub repeat: u32,
    pub kind: CaseKind,
    pub language: Option<String>,
    pub tags: Vec<String>,
    pub variant_of: Option<String>,
    pub confirmed: bool,
    pub run: String,
    pub outcome: Outcome,
    pub changed_lines: usize,
    pub defects: Vec<DefectResult>,
    pub findings: Vec<FindingSummary>,
    #[serde(flatten)]
    pub cost: Cost,
    /// Why the review was not whole.
    pub gaps: Vec<String>,
    pub limitations: Vec<String>,
}

/// A known defect, with the matcher's answers on the findings that come closest to it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DefectResult {
    #[serde(flatten)]
    pub defect: KnownDefect,
    pub found: bool,
    pub blocked: bool,
    pub proven: bool,
    pub rulings: Vec<FindingMatch>,
}

/// Whether a finding is a known defect, and why.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FindingMatch {
    pub finding: String,
    pub same: bool,
    pub reason: String,
}

/// A finding in short.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FindingSummary {
    pub id: String,
    pub title: String,
    pub severity: Severity,
    pub standing: Standing,
    pub blocks: bool,
}

/// What a review took, over all invocations. A figure that is not known in full is absent.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Cost {
    pub calls: u32,
    /// Every back end has this figure. It leaves out what a model went on to read.
    pub prompt_bytes: u64,
    pub input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
    pub cost_usd: Option<f64>,
    /// The time, without what a host took to answer.
    pub seconds: f64,
}

impl Evaluation {
    /// Reads a JSON report.
    pub fn read(path: &Path) -> Result<Self> {
        serde_json::from_str(&read_text(path)?).map_err(|error| {
            Error::input(format!("{} is not an evaluation: {error}", path.display()))
                .with_hint("`gainsay eval --json-out FILE` writes one")
        })
    }

    /// How many reviews are in the figures.
    pub fn finished(&self) -> usize {
        self.trials.len()
    }

    /// Whether some review goes on once its host has answered.
    pub fn is_waiting(&self) -> bool {
        self.unfinished.iter().any(|it| it.problem.is_none())
    }

    /// Whether every review was carried out to its end, with all of its voices.
    pub fn is_whole(&self) -> bool {
        self.unfinished.is_empty() && self.trials.iter().all(|review| review.gaps.is_empty())
    }
}

impl CaseReview {
    pub fn new(
        case: &Case,
        repeat: u32,
        report: &Report,
        defects: Vec<DefectResult>,
        cost: Cost,
    ) -> Self {
        let summary = |finding: &Finding| FindingSummary {
            id: finding.id.clone(),
            title: finding.title.clone(),
            severity: finding.severity,
            standing: finding.standing,
            blocks: report.gate.blocks(finding),
        };
        Self {
            case: case.id.clone(),
            repeat,
            kind: case.kind,
            language: case.language.as_deref().map(str::to_lowercase),
            tags: case.tags.clone(),
            variant_of: case.variant_of.clone(),
            confirmed: case.confirmed.unwrap_or(true),
            run: report.run.clone(),
            outcome: report.outcome,
            changed_lines: report.target.changed_lines,
            defects,
            findings: report.findings.iter().map(summary).collect(),
            cost,
            gaps: report.gaps.clone(),
            limitations: report.limitations.clone(),
        }
    }

    pub fn is_blocked(&self) -> bool {
        self.outcome == Outcome::NotReady
    }

    pub fn open_findings(&self) -> impl Iterator<Item = &FindingSummary> {
        self.findings.iter().filter(|finding| finding.standing.is_open())
    }
}

impl DefectResult {
    /// A defect is found only if the review ends by telling the author of it.
    pub fn all(
        defects: &[KnownDefect],
        pairs: &[Pair],
        answer: &MatchAnswer,
        gate: Gate,
    ) -> Vec<Self> {
        let unfound = |defect: &KnownDefect| Self {
            defect: defect.clone(),
            found: false,
            blocked: false,
            proven: false,
            rulings: Vec::new(),
        };
        let mut all: Vec<_> = defects.iter().map(unfound).collect();
        for (position, Pair { defect, finding }) in pairs.iter().enumerate() {
            let Some((same, reason)) = answer.on(position) else { continue };
            let result = &mut all[*defect];
            result.found |= same && finding.standing.is_open();
            result.blocked |= same && gate.blocks(finding);
            result.proven |= same && finding.standing == Standing::Proven;
            result.rulings.push(FindingMatch {
                finding: finding.id.clone(),
                same,
                reason: reason.into(),
            });
        }
        all
    }
}
