//! The JSON report of the npm tool `adverse`.

use serde::{Deserialize, Serialize, Serializer};
use serde_json::{Map, Value};

use super::wording;
use crate::domain::claim::{Stance, Vote};
use crate::domain::finding::{Finding, Severity, Support, Turn};
use crate::domain::judge::Outcome;
use crate::domain::report::Report;
use crate::domain::tally::Tally;
use crate::render::json;

const SUMMARY_CHARACTERS: usize = 300;

/// Reviews, merged by title and summed up by vote. Its JSON form is that of `adverse`.
#[derive(Debug, Serialize)]
pub struct Synthesis {
    pub(crate) consensus_label: String,
    #[serde(serialize_with = "plain_number")]
    pub(crate) consensus_score: f64,
    pub(crate) verdicts: Map<String, Value>,
    pub(crate) summaries: Map<String, Value>,
    pub(crate) degraded: Vec<String>,
    pub(crate) findings: Vec<Item>,
    /// What the round files hold that could not be used. That tool's JSON has no place for it.
    #[serde(skip)]
    pub unused: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct Item {
    pub severity: Level,
    pub title: String,
    pub detail: String,
    pub file: Option<String>,
    pub line: Option<i64>,
    pub fix: Option<String>,
    pub reporters: Vec<String>,
    pub validators: Vec<Opinion>,
    pub challengers: Vec<Opinion>,
    pub confidence: Support,
}

#[derive(Debug, Serialize)]
pub struct Opinion {
    pub persona: String,
    pub reason: String,
}

// The worst sorts first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[derive(Serialize, strum::Display, strum::EnumString)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Level {
    Critical,
    Warning,
    Info,
}

/// One reviewer's first round.
pub struct Ballot<'a> {
    pub reviewer: &'a str,
    pub verdict: Option<Value>,
    pub summary: String,
}

impl Ballot<'_> {
    pub fn vote(&self) -> Option<Vote> {
        Vote::deserialize(self.verdict.as_ref()?).ok()
    }
}

/// The label follows the votes alone, so a project with tests also gets gainsay's own verdict.
pub fn report(report: &Report) -> String {
    let mut synthesis = serde_json::json!(Synthesis::of_report(report));
    if report.tests.as_ref().is_some_and(|tested| *tested != Default::default()) {
        let verdict = format!("{}: {}", report.outcome.label(), wording::verdict(report));
        synthesis["gainsay_verdict"] = verdict.into();
    }
    json(&synthesis)
}

impl Synthesis {
    /// Whether the votes come out against the change.
    pub fn blocks(&self) -> bool {
        self.consensus_score < 0.0
    }

    /// This form has no place for a standing, so only the open findings are in it.
    fn of_report(report: &Report) -> Self {
        let ballots = report.voters().map(|voice| Ballot {
            reviewer: &voice.role,
            verdict: voice.verdict.map(|vote| vote.to_string().into()),
            summary: voice.summary.clone(),
        });
        let open = report.findings.iter().filter(|finding| finding.standing.is_open());
        let mut synthesis = Self::new(ballots.collect(), open.map(Item::from).collect());
        synthesis.degraded.clone_from(&report.degraded);
        // A script that reads the label must not find SHIP for a review with a hole in it.
        if !report.is_whole() {
            synthesis.consensus_label = Outcome::Incomplete.label();
        } else if synthesis.verdicts.is_empty() {
            synthesis.consensus_label = report.outcome.label();
        }
        synthesis
    }

    pub(crate) fn new(ballots: Vec<Ballot>, mut findings: Vec<Item>) -> Self {
        let tally = Tally::of(ballots.iter().map(Ballot::vote));
        let (mut verdicts, mut summaries) = (Map::new(), Map::new());
        for Ballot { reviewer, verdict, summary } in ballots {
            verdicts.insert(reviewer.to_owned(), verdict.unwrap_or_else(|| "unknown".into()));
            let summary: String = summary.chars().take(SUMMARY_CHARACTERS).collect();
            summaries.insert(reviewer.to_owned(), summary.into());
        }
        findings.sort_by_cached_key(|item| {
            (
                item.severity,
                item.confidence != Support::Disputed,
                item.confidence,
                collated(&item.title),
            )
        });
        let (consensus_label, consensus_score) = (tally.label(), tally.score());
        Self {
            consensus_label,
            consensus_score,
            verdicts,
            summaries,
            degraded: Vec::new(),
            findings,
            unused: Vec::new(),
        }
    }
}

impl From<Severity> for Level {
    fn from(severity: Severity) -> Self {
        match severity {
            Severity::P0 | Severity::P1 => Self::Critical,
            Severity::P2 => Self::Warning,
            Severity::P3 => Self::Info,
        }
    }
}

impl From<&Finding> for Item {
    fn from(finding: &Finding) -> Self {
        let opinions = |holds: fn(Turn) -> bool| {
            let exchanges = finding.exchanges.iter().filter(|exchange| holds(exchange.turn));
            exchanges
                .map(|exchange| Opinion {
                    persona: exchange.role.clone(),
                    reason: exchange.reason.clone(),
                })
                .collect()
        };
        Self {
            severity: finding.severity.into(),
            title: finding.title.clone(),
            detail: finding.detail.clone(),
            file: Some(finding.place.file.clone()),
            line: Some(finding.place.line.into()),
            fix: finding.fix.clone(),
            reporters: finding.reporters.clone(),
            validators: opinions(|turn| {
                matches!(turn, Turn::Examine { stance: Stance::Agree, .. })
            }),
            challengers: opinions(Turn::is_objection),
            confidence: finding.support,
        }
    }
}

/// Sorts as a dictionary does: spaces and signs, then digits, then letters in any case.
fn collated(title: &str) -> Vec<(usize, char)> {
    const SIGNS: &str = "\t\n _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$";
    title.to_lowercase().chars().map(|c| (SIGNS.find(c).unwrap_or(SIGNS.len()), c)).collect()
}

/// Writes `1` for `1.0`.
fn plain_number<S: Serializer>(number: &f64, output: S) -> Result<S::Ok, S::Error> {
    if number.fract() == 0.0 {
        output.serialize_i64(*number as i64)
    } else {
        output.serialize_f64(*number)
    }
}
