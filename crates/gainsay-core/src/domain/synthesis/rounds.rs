//! Reads the round files of `adverse`, as leniently as that tool does, and merges them.

use std::collections::HashMap;

use serde_json::{Map, Value};

use super::{Ballot, Item, Opinion, Synthesis};
use crate::domain::finding::Support;
use crate::domain::text::decode;
use crate::error::{Error, Result};

/// What each reviewer said in one round.
#[derive(Debug, Default)]
pub struct Round {
    name: String,
    payloads: Map<String, Value>,
}

impl Round {
    /// `name` is for error messages.
    pub fn parse(bytes: &[u8], name: &str) -> Result<Self> {
        let value = serde_json::from_str(&decode(bytes))
            .map_err(|error| Error::input(format!("{name} is not JSON: {error}")))?;
        match value {
            Value::Object(payloads) => Ok(Self { name: name.to_owned(), payloads }),
            _ => Err(Error::input(format!("{name} is not a JSON object"))
                .with_hint("it should hold each reviewer's answer under that reviewer's name")),
        }
    }

    /// The items of every reviewer's list of this name, each with its reviewer.
    fn items(&self, list: &str) -> Result<Vec<(&str, &Value)>> {
        let mut all = Vec::new();
        for (reviewer, payload) in &self.payloads {
            match &payload[list] {
                Value::Array(items) => all.extend(items.iter().map(|it| (reviewer.as_str(), it))),
                Value::Null | Value::String(_) => {}
                _ => {
                    let name = &self.name;
                    return Err(Error::input(format!("{name}: `{reviewer}.{list}` is not a list")));
                }
            }
        }
        Ok(all)
    }
}

impl Synthesis {
    /// Merges a round of reviews with a round of cross-review, which may be empty.
    pub fn of_rounds(first: &Round, second: &Round) -> Result<Self> {
        let mut findings: Vec<Item> = Vec::new();
        let mut by_key = HashMap::new();
        let reported = [first.items("findings")?, second.items("added")?].concat();
        for item in reported.into_iter().filter_map(|(reviewer, it)| Item::read(reviewer, it)) {
            let at = *by_key.entry(key(&item.title)).or_insert(findings.len());
            match findings.get_mut(at) {
                Some(earlier) => earlier.absorb(item),
                None => findings.push(item),
            }
        }

        for (list, agrees) in [("validate", true), ("challenge", false)] {
            for (reviewer, edge) in second.items(list)? {
                let target = edge["title"].as_str().and_then(|title| by_key.get(&key(title)));
                let target = target.map(|&at| &mut findings[at]);
                if let Some(item) =
                    target.filter(|it| !it.reporters.iter().any(|it| it == reviewer))
                {
                    let side = if agrees { &mut item.validators } else { &mut item.challengers };
                    let reason = trimmed(&edge["reason"]);
                    side.push(Opinion { persona: reviewer.to_owned(), reason });
                }
            }
        }
        for item in &mut findings {
            let (challenged, validated) =
                (!item.challengers.is_empty(), !item.validators.is_empty());
            item.confidence = Support::of(challenged, item.reporters.len(), validated);
        }

        let ballots = first.payloads.iter().map(|(reviewer, payload)| Ballot {
            reviewer,
            verdict: Some(payload["verdict"].clone()).filter(|verdict| !verdict.is_null()),
            summary: match &payload["summary"] {
                Value::Null => String::new(),
                Value::String(text) => text.clone(),
                other => other.to_string(),
            },
        });
        Ok(Self::new(ballots.collect(), findings))
    }
}

impl Item {
    /// Nothing, unless it has a title and a known severity.
    fn read(reviewer: &str, value: &Value) -> Option<Self> {
        let unless_blank = |value: &Value| {
            value.as_str().filter(|text| !text.chars().all(is_space)).map(str::to_owned)
        };
        Some(Self {
            severity: value["severity"].as_str()?.parse().ok()?,
            title: Some(trimmed(&value["title"])).filter(|title| !title.is_empty())?,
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
            let round = json!({"a": review(words.join(" ")), "b": review(other)}).to_string();
            let round = Round::parse(round.as_bytes(), "round").unwrap();
            let findings = Synthesis::of_rounds(&round, &Round::default()).unwrap().findings;
            prop_assert_eq!(findings.len(), 1);
            prop_assert_eq!(findings[0].confidence, Support::CrossValidated);
        }
    }
}
