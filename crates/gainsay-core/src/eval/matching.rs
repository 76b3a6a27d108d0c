//! Decides which findings are a known defect: first by place, and then by a model's ruling.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::case::Defect;
use crate::domain::citation::Place;
use crate::domain::finding::Finding;
use crate::domain::lenient;
use crate::engine::Question;
use crate::model::Step;
use crate::model::answer::Answer;
use crate::prompts::{Prompts, prompts};

static PROMPTS: Prompts = prompts!["pairs", "match"];

/// A finding may quote any line of the function. It is the matcher that has to be strict.
const NEAR_LINES: u32 = 30;

/// A finding that lies where a known defect does.
pub struct Pair<'a> {
    /// Its position in the case's list.
    pub defect: usize,
    pub finding: &'a Finding,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct Rulings {
    /// One for each pair.
    rulings: Vec<Ruling>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Ruling {
    /// The pair's number.
    #[serde(deserialize_with = "lenient::number")]
    pair: u32,
    /// One sentence.
    reason: String,
    same: bool,
}

impl Answer for Rulings {
    const STEP: Step = Step::Match;
    const KEYS: &[&str] = &["rulings"];
}

impl Rulings {
    /// Whether the pair at this position is one defect, and why.
    pub fn on(&self, position: usize) -> (bool, &str) {
        let ruling = self.rulings.iter().find(|ruling| ruling.pair as usize == position + 1);
        ruling.map_or((false, "the matcher gave no ruling"), |it| (it.same, &it.reason))
    }
}

/// Fallen findings take part, since a defect that was seen and set aside is worth knowing of.
pub fn pairs<'a>(defects: &[Defect], findings: &'a [Finding]) -> Vec<Pair<'a>> {
    // The gate decides the report's order, and must not change the question.
    let findings = findings.iter().sorted_by_key(|finding| finding.number());
    let all = (0..defects.len()).cartesian_product(findings);
    let near = all.filter(|(defect, finding)| {
        finding.caused_by.iter().chain([&finding.place]).any(|it| is_near(it, &defects[*defect]))
    });
    near.map(|(defect, finding)| Pair { defect, finding }).collect()
}

/// The lines of different sides cannot be compared, so there the file decides.
fn is_near(place: &Place, defect: &Defect) -> bool {
    let lines = defect.span().filter(|_| place.side == defect.side && place.line > 0);
    place.file == defect.file
        && lines.is_none_or(|lines| place.span().widened(NEAR_LINES).overlaps(lines))
}

/// It shows neither severity nor standing: only what is said to be wrong is compared.
pub fn question(defects: &[Defect], pairs: &[Pair]) -> Question {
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
    use crate::domain::change::Side;
    use crate::domain::samples::{finding, place};

    #[test]
    fn finding_is_a_candidate_by_its_own_place_or_by_its_cause() {
        let (line_start, line_end) = (Some(100), Some(105));
        let defects = [Defect { file: "a.py".into(), line_start, line_end, ..Defect::default() }];
        let is_candidate = |place, caused_by| {
            !pairs(&defects, &[Finding { place, caused_by, ..finding() }]).is_empty()
        };
        for (line, expected) in [(69, false), (70, true), (135, true), (136, false)] {
            assert_eq!(is_candidate(place("a.py", line), None), expected, "{line}");
        }
        assert!(!is_candidate(place("b.py", 100), None));
        assert!(is_candidate(place("b.py", 1), Some(place("a.py", 100))));
        assert!(is_candidate(Place { side: Side::Base, ..place("a.py", 900) }, None));
        assert!(is_candidate(Place::whole("a.py"), None));
    }
}
