//! The answer that each step expects. Doc comments here are read by models, in the schema.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::domain::citation::Citation;
use crate::domain::claim::{Claim, Ground, Reaction, Stance, Vote};
use crate::domain::finding::Severity;
use crate::domain::lenient;
use crate::domain::proof::{NewFile, Reproduction};
use crate::model::Step;
use crate::model::answer::Answer;

#[derive(Deserialize, JsonSchema)]
pub struct Review {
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
}

#[derive(Deserialize, JsonSchema)]
pub struct Examination {
    #[serde(default, deserialize_with = "lenient::or_default")]
    pub responses: Vec<Response>,
    #[serde(default, deserialize_with = "lenient::or_default")]
    pub added: Vec<Claim>,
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
}

#[derive(Deserialize, JsonSchema)]
pub struct Probes {
    #[serde(deserialize_with = "lenient::or_default")]
    pub probes: Vec<Probe>,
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
}

impl Answer for Examination {
    const STEP: Step = Step::Examine;
    const KEYS: &[&str] = &["responses", "added"];
}

impl Answer for Replies {
    const STEP: Step = Step::Reply;
    const KEYS: &[&str] = &["responses"];
}

impl Answer for Attempt {
    const STEP: Step = Step::Prove;
    const KEYS: &[&str] = &["reproduction"];
}

impl Answer for Probes {
    const STEP: Step = Step::Probe;
    const KEYS: &[&str] = &["probes"];
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::domain::change::Side;
    use crate::domain::finding::Kind;
    use crate::model::answer::parse;

    fn claim(fields: serde_json::Value) -> Result<Claim, String> {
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
        crate::fuzz::text(&[review], |text| {
            let _ = (parse::<Examination>(text), parse::<Replies>(text), parse::<Attempt>(text));
            let count = |text: &str| parse::<Review>(text).ok().map(|it| it.findings.len());
            assert_eq!(count(text), count(&format!("<think>{{\"findings\": []}}</think>{text}")));
        });
    }

    #[test]
    fn unknown_severity_is_sent_back_with_its_place() {
        assert!(claim(json!({"severity": "huge"})).unwrap_err().contains("findings[0].severity"));
    }

    #[test]
    fn review_without_a_list_of_findings_is_a_bad_answer() {
        for text in [r#"{"summary": "fine"}"#, r#"{"findings": null}"#, r#"{"findings": "none"}"#] {
            assert!(parse::<Review>(text).is_err(), "{text}");
        }
    }
}
