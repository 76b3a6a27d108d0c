//! Merges two rounds by the rules of `adverse`, and lists what those rules leave out.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::Value;

use super::rounds::{CROSS_REVIEW_LISTS, FINDINGS, Review, Round};
use crate::base::error::{Error, Result};
use crate::base::text::{clip, count};
use crate::commands::review::formats::adverse::{Ballot, Item, Level, Opinion, Synthesis};
use crate::domain::finding::{Severity, Support};

/// The findings so far, and what could not be used.
#[derive(Default)]
struct Merger {
    findings: Vec<Item>,
    by_key: HashMap<String, usize>,
    unused: Vec<String>,
}

/// Why an item in a list of findings cannot be used.
#[derive(Debug, thiserror::Error)]
enum ItemError {
    #[error("{0} has no title")]
    NoTitle(String),
    #[error("the severity of {title} is {severity}; write critical, warning or info")]
    UnknownSeverity { title: String, severity: String },
}

impl Synthesis {
    /// Merges a round of reviews with a round of cross-review, which may be empty.
    pub fn of_rounds(first: &Round, second: &Round) -> Result<Self> {
        let mut merger = Merger::default();
        for (round, list) in [(first, FINDINGS), (second, "added")] {
            for review in round.reviews() {
                let reviewer = first.spelling_of(&review.reviewer);
                for (place, value) in review.items(list)? {
                    merger.add_finding(reviewer, &place, value);
                }
            }
        }
        let given = first.reviews().filter(|review| review.is_given()).count();
        if given < 2 {
            let has = count(given, "review");
            return Err(Error::input(format!(
                "a verdict takes two reviews, and --round1 has {has}"
            ))
            .with_hint(
                "name each reviewer's file, or one with each review under its reviewer's \
                     name; a review has a `verdict` and `findings`",
            ));
        }

        for review in second.reviews() {
            let reviewer = first.spelling_of(&review.reviewer);
            for (list, agrees) in [("validate", true), ("challenge", false)] {
                for (place, opinion) in review.items(list)? {
                    merger.add_opinion(reviewer, agrees, &place, opinion);
                }
            }
            merger.unused.extend(review.unread_fields(&CROSS_REVIEW_LISTS));
            if first.review_by(reviewer).is_none() {
                merger
                    .unused
                    .push(format!("{} has no review in round 1, and so no vote", review.place("")));
            }
        }
        let Merger { mut findings, mut unused, .. } = merger;
        for item in &mut findings {
            let (challenged, validated) =
                (!item.challengers.is_empty(), !item.validators.is_empty());
            item.confidence = Support::of(challenged, item.reporters.len(), validated);
        }

        let mut ballots = Vec::new();
        for review in first.reviews() {
            let ballot = Ballot::read(review);
            if ballot.vote().is_none() {
                let (place, verdict) = (review.place("verdict"), shown(&review.answer["verdict"]));
                unused.push(format!(
                    "{place} is {verdict}, and counts as no vote: write approve, conditional or reject"
                ));
            }
            unused.extend(review.unread_fields(&[FINDINGS]));
            ballots.push(ballot);
        }
        Ok(Self { unused, ..Self::new(ballots, findings) })
    }
}

impl Merger {
    fn add_finding(&mut self, reviewer: &str, place: &str, value: &Value) {
        let item = match Item::read(reviewer, value) {
            Ok(item) => item,
            Err(why) => return self.unused.push(format!("{place} is left out: {why}")),
        };
        let at = *self.by_key.entry(key(&item.title)).or_insert(self.findings.len());
        match self.findings.get_mut(at) {
            Some(earlier) => earlier.absorb(item),
            None => self.findings.push(item),
        }
    }

    /// Adds a reviewer's opinion to the finding whose title it names.
    fn add_opinion(&mut self, reviewer: &str, agrees: bool, place: &str, opinion: &Value) {
        let title = &opinion["title"];
        let target = title.as_str().and_then(|title| self.by_key.get(&key(title)));
        let why = match target.map(|&at| &mut self.findings[at]) {
            None => "no finding has the title",
            Some(item) if item.reporters.iter().any(|name| name == reviewer) => {
                "its author reported"
            }
            Some(item) => {
                let side = if agrees { &mut item.validators } else { &mut item.challengers };
                let reason = trimmed(&opinion["reason"]);
                return side.push(Opinion { persona: reviewer.to_owned(), reason });
            }
        };
        self.unused.push(format!("{place} is left out: {why} {}", shown(title)));
    }
}

impl<'a> Ballot<'a> {
    fn read(Review { reviewer, answer, .. }: &'a Review) -> Self {
        Self {
            reviewer,
            verdict: Some(answer["verdict"].clone()).filter(|verdict| !verdict.is_null()),
            summary: match &answer["summary"] {
                Value::Null => String::new(),
                Value::String(text) => text.clone(),
                other => other.to_string(),
            },
        }
    }
}

impl Item {
    fn read(reviewer: &str, value: &Value) -> Result<Self, ItemError> {
        let unless_blank = |value: &Value| {
            value.as_str().filter(|text| !text.chars().all(is_space)).map(str::to_owned)
        };
        let (title, severity) = (trimmed(&value["title"]), &value["severity"]);
        if title.is_empty() {
            return Err(ItemError::NoTitle(shown(value)));
        }
        let level = severity.as_str().and_then(|word| word.parse::<Level>().ok());
        let Some(severity) = level.or_else(|| Severity::deserialize(severity).ok().map(Into::into))
        else {
            let (title, severity) = (shown(&value["title"]), shown(severity));
            return Err(ItemError::UnknownSeverity { title, severity });
        };
        Ok(Self {
            severity,
            title,
            detail: trimmed(&value["detail"]),
            file: unless_blank(&value["file"]),
            line: line(&value["line"]),
            fix: unless_blank(&value["fix"]),
            reporters: vec![reviewer.to_owned()],
            validators: Vec::new(),
            challengers: Vec::new(),
            confidence: Support::Solo,
        })
    }

    fn absorb(&mut self, mut later: Self) {
        later.reporters.retain(|reporter| !self.reporters.contains(reporter));
        self.reporters.append(&mut later.reporters);
        self.severity = self.severity.min(later.severity);
        if later.detail.chars().count() > self.detail.chars().count() {
            self.detail = later.detail;
        }
        self.file = self.file.take().or(later.file);
        self.line = self.line.or(later.line);
        self.fix = self.fix.take().or(later.fix);
    }
}

/// What the titles of one finding have in common. Spaces at its ends are part of it.
fn key(title: &str) -> String {
    let title = title.to_lowercase();
    let mut characters: Vec<_> = title.chars().map(|c| if is_space(c) { ' ' } else { c }).collect();
    characters.dedup_by(|a, b| *a == ' ' && *b == ' ');
    String::from_iter(characters).trim_end_matches(['.', ':', ',', ';', '!', '?']).to_owned()
}

/// A whole number, or the one that a text starts with.
fn line(value: &Value) -> Option<i64> {
    let Some(text) = value.as_str() else {
        return value.as_f64().filter(|number| number.fract() == 0.0).map(|number| number as i64);
    };
    let text = text.trim_start_matches(is_space);
    let digits = text.strip_prefix(['+', '-']).unwrap_or(text);
    let rest = digits.trim_start_matches(|c: char| c.is_ascii_digit());
    text[..text.len() - rest.len()].parse().ok()
}

/// A value as a message quotes it.
fn shown(value: &Value) -> String {
    clip(&value.to_string(), 100).into_owned()
}

fn trimmed(value: &Value) -> String {
    value.as_str().unwrap_or_default().trim_matches(is_space).to_owned()
}

/// White space as JavaScript has it.
fn is_space(c: char) -> bool {
    c == '\u{feff}' || c.is_whitespace() && c != '\u{85}'
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;
    use crate::domain::samples::seeded;

    fn round(files: &[(&str, Value)]) -> Round {
        let mut round = Round::default();
        for (name, value) in files {
            round.add(value.to_string().as_bytes(), name.as_ref()).unwrap();
        }
        round
    }

    fn review(verdict: &str, severity: &str) -> Value {
        json!({"verdict": verdict, "findings": [{"severity": severity, "title": "Leak"}]})
    }

    fn signed(persona: &str, mut review: Value) -> Value {
        review["persona"] = persona.into();
        review
    }

    #[test]
    fn reviews_give_the_same_result_however_they_are_filed() {
        let (a, b) = (review("reject", "critical"), review("approve", "P2"));
        let merged = |files: &[(&str, Value)]| {
            let synthesis = Synthesis::of_rounds(&round(files), &Round::default()).unwrap();
            assert_eq!(synthesis.unused, [""; 0]);
            json!(synthesis)
        };
        let expected = merged(&[("all.json", json!({"a": a, "b": b}))]);
        assert_eq!(expected["findings"][0]["reporters"], json!(["a", "b"]));
        for files in [
            &[("1.json", signed("a", a.clone())), ("2.json", signed("b", b.clone()))][..],
            &[("out/round1_a.json", a.clone()), ("b.json", b.clone())],
            &[("1.json", json!({"a": a})), ("2.json", signed("b", b.clone()))],
            &[("all.json", json!([signed("a", a.clone()), signed("b", b.clone())]))],
        ] {
            assert_eq!(merged(files), expected, "{files:?}");
        }
    }

    #[test]
    fn fewer_than_two_voices_give_no_verdict() {
        let one = review("approve", "critical");
        for file in [
            json!({}),
            signed("a", one.clone()),
            json!({"a": one}),
            json!({"a": one, "b": null, "c": {"persona": "c"}, "d": "timed out"}),
            json!({"round1": {"a": one, "b": one}}),
            json!({"a": {"validate": []}, "b": {"challenge": []}}),
        ] {
            let error = Synthesis::of_rounds(&round(&[("1.json", file)]), &Round::default());
            assert!(error.unwrap_err().to_string().contains("takes two reviews"));
        }
    }

    #[test]
    fn all_that_is_not_used_is_named() {
        let first = json!({
            "a": review("Reject", "High"),
            "b": {"verdict": "approve", "Findings": [{"title": "Lost"}], "findings": "See above"},
            "c": review("approve", "info"),
        });
        let edges = json!([{"title": "Leek"}, {"title": "Leak"}]);
        let second =
            json!({"C": {"validate": edges, "added": ["Prose"]}, "d": review("reject", "info")});
        let [first, second] = [("1.json", first), ("2.json", second)].map(|file| round(&[file]));
        let unused = Synthesis::of_rounds(&first, &second).unwrap().unused;
        let expected = [
            r#"1.json: `a.findings[0]` is left out: the severity of "Leak" is "High""#,
            r#"1.json: `b.findings` is left out: "See above" has no title"#,
            r#"2.json: `C.added[0]` is left out: "Prose" has no title"#,
            r#"2.json: `C.validate[0]` is left out: no finding has the title "Leek""#,
            r#"2.json: `C.validate[1]` is left out: its author reported "Leak""#,
            "2.json: `d.findings` is left out",
            "2.json: `d` has no review in round 1",
            r#"1.json: `a.verdict` is "Reject", and counts as no vote"#,
            "1.json: `b.Findings` is left out",
        ];
        assert_eq!(unused.len(), expected.len(), "{unused:#?}");
        for (note, start) in unused.iter().zip(expected) {
            assert!(note.starts_with(start), "{note}");
        }
    }

    #[test]
    fn line_is_a_whole_number_or_the_start_of_a_text() {
        let lines =
            [json!(7.0), json!(" -7 to 9"), json!(7.5), json!("L7"), json!("+"), json!([7])];
        assert_eq!(lines.map(|it| line(&it)), [Some(7), Some(-7), None, None, None, None]);
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn case_spacing_and_closing_marks_do_not_split_a_finding(
            words in prop::collection::vec("[a-zé]{1,5}", 1..4),
            gap in "[ \t\n\u{a0}]{1,3}",
            marks in "[.:,;!?]{0,3}",
        ) {
            let review = |title: String| json!({"findings": [{"severity": "info", "title": title}]});
            let other = words.join(&gap).to_uppercase() + &marks;
            let round = round(&[("1.json", json!({"a": review(words.join(" ")), "b": review(other)}))]);
            let findings = Synthesis::of_rounds(&round, &Round::default()).unwrap().findings;
            prop_assert_eq!(findings.len(), 1);
            prop_assert_eq!(findings[0].confidence, Support::CrossValidated);
        }
    }
}
