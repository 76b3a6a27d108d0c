//! Decides which findings are a known defect, by asking a model.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::case::KnownDefect;
use crate::base::lenient;
use crate::base::prompts::{Prompts, prompts};
use crate::domain::finding::Finding;
use crate::engine::Question;
use crate::model::Step;
use crate::model::answer::Answer;

static PROMPTS: Prompts = prompts!["pairs", "match"];

/// A known defect, and a finding that may report it.
pub struct Pair<'a> {
    /// The defect's position in the case's list.
    pub defect: usize,
    pub finding: &'a Finding,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Rulings")]
pub struct MatchAnswer {
    /// A pair that is left out counts as two different faults.
    rulings: Vec<PairAnswer>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Ruling")]
#[serde(expecting = "struct Ruling")]
struct PairAnswer {
    /// The pair's number.
    #[serde(deserialize_with = "lenient::number")]
    pair: u32,
    /// One sentence.
    reason: String,
    same: bool,
}

impl Answer for MatchAnswer {
    const STEP: Step = Step::Match;
    const KEYS: &[&str] = &["rulings"];
}

impl MatchAnswer {
    /// Whether the pair at this position is one defect, and why, if the matcher ruled on it.
    pub fn on(&self, position: usize) -> Option<(bool, &str)> {
        let answer = self.rulings.iter().find(|answer| answer.pair as usize == position + 1)?;
        Some((answer.same, &answer.reason))
    }
}

/// Pairs each defect with every finding, since a defect can show far from where it was fixed.
///
/// Findings that were set aside count too, since it is worth knowing that a defect was seen.
pub fn pairs<'a>(defects: &[KnownDefect], findings: &'a [Finding]) -> Vec<Pair<'a>> {
    // The gate decides the report's order, and must not change the question.
    let findings = findings.iter().sorted_by_key(|finding| finding.number());
    let all = (0..defects.len()).cartesian_product(findings);
    all.map(|(defect, finding)| Pair { defect, finding }).collect()
}

/// The matcher's question. It shows no severity or standing, so only the descriptions are compared.
pub fn question(defects: &[KnownDefect], pairs: &[Pair]) -> Question {
    let known = pairs.iter().map(|pair| pair.defect).unique().map(|index| {
        let defect = &defects[index];
        json!({"number": index + 1, "place": defect.place(), "summary": defect.summary})
    });
    let findings = pairs.iter().map(|pair| pair.finding).unique_by(|finding| &finding.id);
    let context = json!({
        "defects": known.collect_vec(),
        "findings": findings.collect_vec(),
        "pairs": pairs.iter().map(|pair| (pair.defect + 1, &pair.finding.id)).collect_vec(),
    });
    Question {
        role: "matcher".to_owned(),
        round: 1,
        shared: PROMPTS.render("pairs", context),
        task: PROMPTS.render("match", json!({})),
        findings: Vec::new(),
        activity: "compares findings with known defects".to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::samples::{finding, place};

    #[test]
    fn matcher_is_offered_every_finding_wherever_it_lies() {
        let defects =
            [KnownDefect { file: "a.py".into(), line_start: Some(1), ..KnownDefect::default() }];
        let findings = [("F2", "b.py"), ("F1", "a.py")].map(|(id, file)| Finding {
            id: id.into(),
            place: place(file, 900),
            ..finding()
        });
        let question = question(&defects, &pairs(&defects, &findings));
        assert!(question.shared.ends_with("1. D1 and F1\n2. D1 and F2\n"), "{}", question.shared);
    }
}
