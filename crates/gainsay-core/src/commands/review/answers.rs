//! The answer that each step expects. Doc comments here are read by models, in the schema.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::claim::Claim;
use crate::base::lenient;
use crate::domain::citation::Citation;
use crate::domain::claim::{Ground, Reaction, Stance, Vote};
use crate::domain::finding::Severity;
use crate::domain::proof::{NewFile, Reproduction};
use crate::model::Step;
use crate::model::answer::{Answer, UnusablePart};

#[derive(Deserialize, JsonSchema)]
pub struct Review {
    /// Each way in which the head behaves differently, if your role is to list them.
    #[serde(default)]
    pub differences: Option<Vec<ListedDifference>>,
    /// The numbers of the hunks that alter no behaviour for any input.
    #[serde(default, deserialize_with = "lenient::numbers")]
    pub same_behaviour: Vec<u32>,
    /// What the change does, and not whether it is right, in under 160 characters.
    #[serde(default, deserialize_with = "lenient::or_default")]
    pub overview: String,
    /// One or two sentences.
    #[serde(default, deserialize_with = "lenient::or_default")]
    pub summary: String,
    #[serde(default, deserialize_with = "lenient::optional_word")]
    pub verdict: Option<Vote>,
    pub findings: Vec<Claim>,
    #[serde(default, deserialize_with = "lenient::or_default")]
    pub questions: Vec<String>,
    /// Risks that you checked and ruled out.
    #[serde(default, deserialize_with = "lenient::or_default")]
    pub verified_correct: Vec<String>,
    #[serde(skip)]
    pub unusable: Vec<UnusablePart>,
}

#[derive(Deserialize, JsonSchema)]
#[schemars(rename = "Difference")]
pub struct ListedDifference {
    /// The numbers of the hunks that cause it.
    #[serde(default, deserialize_with = "lenient::numbers")]
    #[schemars(!default)]
    pub hunks: Vec<u32>,
    /// The input or state for which the sides differ, in a few words.
    pub case: String,
    /// What happened on the base, in a few words.
    pub before: String,
    /// What happens on the head, in a few words.
    pub after: String,
    /// The other code that reads the changed value or state, and what it does with it.
    #[serde(default, deserialize_with = "lenient::or_default")]
    pub reaches: String,
}

#[derive(Deserialize, JsonSchema)]
pub struct AskedFor {
    /// The difference's id, such as D1.
    #[serde(deserialize_with = "lenient::number")]
    #[schemars(with = "String")]
    pub difference: u32,
    /// The statement of intent that asks for it.
    pub citation: Citation,
}

#[derive(Deserialize, JsonSchema)]
pub struct Examination {
    #[serde(default, deserialize_with = "lenient::or_default")]
    pub responses: Vec<Response>,
    #[serde(default, deserialize_with = "lenient::or_default")]
    pub added: Vec<Claim>,
    /// The listed differences that a statement of intent asks for, if you are shown a list.
    #[serde(default)]
    pub asked_for: Option<Vec<AskedFor>>,
    #[serde(skip)]
    pub unusable: Vec<UnusablePart>,
}

#[derive(Deserialize, JsonSchema)]
pub struct Response {
    /// The finding's id, such as F1.
    #[serde(deserialize_with = "lenient::number")]
    #[schemars(with = "String")]
    pub finding: u32,
    #[serde(deserialize_with = "lenient::word")]
    pub stance: Stance,
    #[serde(default, deserialize_with = "lenient::word_or_default")]
    pub ground: Ground,
    #[serde(default, deserialize_with = "lenient::or_default")]
    pub reason: String,
    #[serde(default, deserialize_with = "lenient::or_default")]
    pub citations: Vec<Citation>,
    /// Only if you would rate it differently.
    #[serde(default, deserialize_with = "lenient::optional_word")]
    pub severity: Option<Severity>,
    /// The id of another finding about the same defect.
    #[serde(default, deserialize_with = "lenient::optional_number")]
    #[schemars(with = "Option<String>")]
    pub duplicate_of: Option<u32>,
}

#[derive(Deserialize, JsonSchema)]
pub struct Replies {
    #[serde(default, deserialize_with = "lenient::or_default")]
    pub responses: Vec<Reply>,
    #[serde(skip)]
    pub unusable: Vec<UnusablePart>,
}

#[derive(Deserialize, JsonSchema)]
pub struct Reply {
    /// The finding's id, such as F1.
    #[serde(deserialize_with = "lenient::number")]
    #[schemars(with = "String")]
    pub finding: u32,
    #[serde(deserialize_with = "lenient::word")]
    pub action: Reaction,
    #[serde(default, deserialize_with = "lenient::or_default")]
    pub reason: String,
    #[serde(default, deserialize_with = "lenient::or_default")]
    pub citations: Vec<Citation>,
    /// Only to accept a severity that was proposed.
    #[serde(default, deserialize_with = "lenient::optional_word")]
    pub severity: Option<Severity>,
    /// The whole finding again, when the action is `correct`.
    #[serde(default)]
    pub corrected: Option<Claim>,
}

#[derive(Deserialize, JsonSchema)]
pub struct Attempt {
    #[serde(default)]
    pub reproduction: Option<Reproduction>,
    #[serde(default, deserialize_with = "lenient::or_default")]
    pub reason: String,
    /// Only if the defect is real and the finding's example is not: what it should say instead.
    #[serde(default)]
    pub corrected: Option<Correction>,
}

#[derive(Deserialize, JsonSchema)]
pub struct Correction {
    #[serde(default, deserialize_with = "lenient::or_default")]
    pub title: String,
    #[serde(default, deserialize_with = "lenient::or_default")]
    pub detail: String,
}

#[derive(Deserialize, JsonSchema)]
pub struct Probes {
    #[serde(deserialize_with = "lenient::or_default")]
    pub probes: Vec<Probe>,
    #[serde(skip)]
    pub unusable: Vec<UnusablePart>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Probe {
    #[serde(default, deserialize_with = "lenient::or_default")]
    pub purpose: String,
    #[serde(default, deserialize_with = "lenient::or_default")]
    pub files: Vec<NewFile>,
    pub command: String,
}

impl Answer for Review {
    const STEP: Step = Step::Review;
    const KEYS: &[&str] = &["findings"];

    fn unusable(&mut self) -> Option<&mut Vec<UnusablePart>> {
        Some(&mut self.unusable)
    }

    /// A reader who rejects a change and quotes no line of it has most likely not read it.
    fn is_void(&self) -> bool {
        self.verdict == Some(Vote::Reject)
            && self.findings.iter().all(|claim| claim.citation.quote.trim().is_empty())
    }
}

impl Answer for Examination {
    const STEP: Step = Step::Examine;
    const KEYS: &[&str] = &["responses", "added"];

    fn unusable(&mut self) -> Option<&mut Vec<UnusablePart>> {
        Some(&mut self.unusable)
    }
}

impl Answer for Replies {
    const STEP: Step = Step::Reply;
    const KEYS: &[&str] = &["responses"];

    fn unusable(&mut self) -> Option<&mut Vec<UnusablePart>> {
        Some(&mut self.unusable)
    }
}

impl Answer for Attempt {
    const STEP: Step = Step::Prove;
    const KEYS: &[&str] = &["reproduction"];
}

impl Answer for Probes {
    const STEP: Step = Step::Probe;
    const KEYS: &[&str] = &["probes"];

    fn unusable(&mut self) -> Option<&mut Vec<UnusablePart>> {
        Some(&mut self.unusable)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::domain::change::Side;
    use crate::domain::finding::Kind;
    use crate::model::answer::{AnswerError, parse, salvage};

    fn claim(fields: serde_json::Value) -> Result<Claim, AnswerError> {
        let mut claim = json!({"title": "t", "severity": "P1", "unknown": 1});
        claim.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        Ok(parse::<Review>(&json!({"findings": [claim], "questions": null}).to_string())?
            .findings
            .remove(0))
    }

    #[test]
    fn lines_and_words_are_read_as_meant() {
        for line in [json!(12), json!("12"), json!("L12-14"), json!([12, 14]), json!(12.0)] {
            assert_eq!(claim(json!({"line": line})).unwrap().citation.line, 12);
        }
        for (word, severity) in
            [("p0", Severity::P0), (" Critical", Severity::P1), ("INFO", Severity::P3)]
        {
            assert_eq!(claim(json!({"severity": word})).unwrap().severity, severity);
        }
        let claim = claim(json!({"kind": "Root_Cause", "side": null})).unwrap();
        assert_eq!((claim.kind, claim.citation.side), (Kind::RootCause, Side::Head));
    }

    #[test]
    fn fuzzed_answer_is_read_the_same_after_a_draft() {
        let review = r#"<think>{"findings": []}</think> For `{x}`:
```json
{"summary": "é \u00e9", "verdict": "approve", "responses": [{"finding": "F1", "stance": "agree"}],
 "findings": [{"title": "t", "severity": "p1", "file": "a.py", "line": [1, 2], "quote": "x",
   "reproduction": {"files": [{"path": "r", "content": ""}], "command": "sh r", "expect": "x"}}]}
```"#;
        crate::base::fuzz::text(&[review], |text| {
            let _ = (parse::<Examination>(text), parse::<Replies>(text), parse::<Attempt>(text));
            let count = |text: &str| parse::<Review>(text).ok().map(|it| it.findings.len());
            assert_eq!(count(text), count(&format!("<think>{{\"findings\": []}}</think>{text}")));
        });
    }

    #[test]
    fn unknown_severity_is_sent_back_with_its_place() {
        assert!(
            claim(json!({"severity": "huge"}))
                .unwrap_err()
                .to_string()
                .contains("findings[0].severity")
        );
    }

    #[test]
    fn bad_parts_of_an_answer_are_listed_and_the_rest_is_kept() {
        let (good, bad) = (json!({"title": "a", "severity": "P1"}), json!({"title": "b"}));
        let text = json!({"verdict": "no", "findings": [bad, good, 7], "questions": ["?", {}]});
        let review: Review = salvage(&text.to_string()).unwrap();
        assert_eq!(
            (review.findings.len(), review.questions.len(), review.unusable.len()),
            (1, 1, 4)
        );

        let text = json!({"responses": [{"finding": "F1"}], "added": [good, bad]});
        let examination: Examination = salvage(&text.to_string()).unwrap();
        assert_eq!((examination.added.len(), examination.unusable.len()), (1, 2));

        for findings in [json!([bad]), json!([]), json!(null), good] {
            let text = json!({"verdict": "no", "findings": findings}).to_string();
            assert!(salvage::<Review>(&text).is_none(), "{text}");
        }
    }

    #[test]
    fn review_without_a_list_of_findings_is_a_bad_answer() {
        for text in [r#"{"summary": "fine"}"#, r#"{"findings": null}"#, r#"{"findings": "none"}"#] {
            assert!(parse::<Review>(text).is_err(), "{text}");
        }
    }
}
