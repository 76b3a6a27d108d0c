//! What came of each review of an evaluation. Its JSON form is what `eval compare` reads.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::case::{Case, CaseKind, Defect};
use super::corpus::read_text;
use super::matching::{Pair, Rulings};
use crate::domain::finding::{Finding, Severity, Standing};
use crate::domain::judge::{Gate, Outcome};
use crate::domain::report::Report;
use crate::error::{Error, Result};
use crate::journal::PendingRequest;

/// The reviews of a corpus with one choice of settings, as far as they have got.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Evaluation {
    pub name: String,
    /// The protocol, the depth, the models and the gate, in words.
    pub setup: String,
    pub(crate) trials: Vec<Trial>,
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
    /// Absent if it only waits for its host.
    pub problem: Option<String>,
}

/// A request that the host has yet to answer. Nothing in it tells its case.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct EvalRequest {
    pub run: String,
    #[serde(flatten)]
    pub request: PendingRequest,
    /// Equal for requests about one repository, of which one may show the answer to another.
    pub group: String,
}

/// One review of one case.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Trial {
    pub case: String,
    /// From 1.
    pub repeat: u32,
    pub kind: CaseKind,
    pub language: Option<String>,
    pub tags: Vec<String>,
    pub variant_of: Option<String>,
    pub confirmed: bool,
    pub run: String,
    pub outcome: Outcome,
    pub changed_lines: usize,
    pub defects: Vec<Sought>,
    pub findings: Vec<Raised>,
    #[serde(flatten)]
    pub cost: Cost,
    /// Why the review was not whole.
    pub gaps: Vec<String>,
    pub limitations: Vec<String>,
}

/// A known defect, with the matcher's ruling on each finding near it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sought {
    #[serde(flatten)]
    pub defect: Defect,
    pub found: bool,
    pub blocked: bool,
    pub proven: bool,
    pub rulings: Vec<Ruled>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Ruled {
    pub finding: String,
    pub same: bool,
    pub reason: String,
}

/// A finding in short.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Raised {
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
    /// Known for every back end, but without what a model went on to read.
    pub prompt_bytes: u64,
    pub input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
    pub cost_usd: Option<f64>,
    /// Without the time that a host took.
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
        self.unfinished.is_empty() && self.trials.iter().all(|trial| trial.gaps.is_empty())
    }
}

impl Trial {
    pub fn new(
        case: &Case,
        repeat: u32,
        report: &Report,
        defects: Vec<Sought>,
        cost: Cost,
    ) -> Self {
        let raised = |finding: &Finding| Raised {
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
            findings: report.findings.iter().map(raised).collect(),
            cost,
            gaps: report.gaps.clone(),
            limitations: report.limitations.clone(),
        }
    }

    pub fn is_blocked(&self) -> bool {
        self.outcome == Outcome::NotReady
    }

    pub fn open_findings(&self) -> impl Iterator<Item = &Raised> {
        self.findings.iter().filter(|finding| finding.standing.is_open())
    }
}

impl Sought {
    /// A defect is found only if the review ends by telling the author of it.
    pub fn all(defects: &[Defect], pairs: &[Pair], rulings: &Rulings, gate: Gate) -> Vec<Self> {
        let unfound = |defect: &Defect| Self {
            defect: defect.clone(),
            found: false,
            blocked: false,
            proven: false,
            rulings: Vec::new(),
        };
        let mut all: Vec<_> = defects.iter().map(unfound).collect();
        for (position, Pair { defect, finding }) in pairs.iter().enumerate() {
            let (sought, (same, reason)) = (&mut all[*defect], rulings.on(position));
            sought.found |= same && finding.standing.is_open();
            sought.blocked |= same && gate.blocks(finding);
            sought.proven |= same && finding.standing == Standing::Proven;
            sought.rulings.push(Ruled { finding: finding.id.clone(), same, reason: reason.into() });
        }
        all
    }
}
