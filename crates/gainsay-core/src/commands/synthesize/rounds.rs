//! Reads round files: one reviewer's own answer, a list of those, or answers under reviewers' names.

use std::collections::HashMap;
use std::fmt;
use std::path::Path;

use serde::Deserializer;
use serde::de::{MapAccess, Visitor};
use serde_json::Value;

use crate::base::encoding::decode_strictly;
use crate::base::error::{Error, Result};

pub const FINDINGS: &str = "findings";
pub const CROSS_REVIEW_LISTS: [&str; 3] = ["validate", "challenge", "added"];

/// What each reviewer said in one round.
#[derive(Debug, Default)]
pub struct Round {
    reviews: Vec<Review>,
    /// Each review's position, by its reviewer's name in lower case.
    positions: HashMap<String, usize>,
}

#[derive(Debug)]
pub(super) struct Review {
    pub reviewer: String,
    pub answer: Value,
    file: String,
}

impl Round {
    /// Adds the reviews in a file.
    pub fn add(&mut self, bytes: &[u8], path: &Path) -> Result<()> {
        let (text, file) = (decode_strictly(bytes, path.display())?, path.display().to_string());
        let not_json = |error| Error::input(format!("{file} is not JSON: {error}"));
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        // Saved answers are named `round1_auditor.json`.
        let stem = stem.trim_start_matches("round1_").trim_start_matches("round2_");
        let answers = match serde_json::from_str(&text).map_err(not_json)? {
            answer if is_an_answer(&answer) => vec![with_author(answer, stem.to_owned())],
            Value::Array(answers) => answers
                .into_iter()
                .zip(1..)
                .map(|(answer, n)| with_author(answer, format!("{stem}-{n}")))
                .collect(),
            Value::Object(_) => serde_json::Deserializer::from_str(&text)
                .deserialize_map(Entries)
                .map_err(not_json)?,
            _ => {
                return Err(Error::input(format!("{file} is not a JSON object")).with_hint(
                    "it should hold one reviewer's answer, or each one's under that reviewer's name",
                ));
            }
        };
        for (reviewer, answer) in answers {
            if let Some(Review { file: other, .. }) = self.review_by(&reviewer) {
                let message =
                    format!("`{reviewer}` answers twice in a round: in {other} and in {file}");
                return Err(Error::input(message).with_hint("give each reviewer a name of its own"));
            }
            self.positions.insert(reviewer.to_lowercase(), self.reviews.len());
            self.reviews.push(Review { reviewer, answer, file: file.clone() });
        }
        Ok(())
    }

    pub(super) fn reviews(&self) -> impl Iterator<Item = &Review> {
        self.reviews.iter()
    }

    pub(super) fn review_by(&self, reviewer: &str) -> Option<&Review> {
        self.positions.get(&reviewer.to_lowercase()).map(|&at| &self.reviews[at])
    }

    /// A reviewer's name as this round writes it.
    pub(super) fn spelling_of<'a>(&'a self, reviewer: &'a str) -> &'a str {
        self.review_by(reviewer).map_or(reviewer, |review| &review.reviewer)
    }
}

impl Review {
    /// Whether the reviewer gave a review at all.
    pub fn is_given(&self) -> bool {
        !self.answer["verdict"].is_null() || self.answer[FINDINGS].is_array()
    }

    /// Such as "r.json: `auditor.verdict`". With no field, it is the whole answer.
    pub fn place(&self, field: &str) -> String {
        let dot = if field.is_empty() { "" } else { "." };
        format!("{}: `{}{dot}{field}`", self.file, self.reviewer)
    }

    /// The items of a list, each with its place. Prose in place of the list is its one item.
    pub fn items(&self, list: &str) -> Result<Vec<(String, &Value)>> {
        match &self.answer[list] {
            Value::Null => Ok(Vec::new()),
            Value::Array(items) => {
                let placed = |(item, index)| (self.place(&format!("{list}[{index}]")), item);
                Ok(items.iter().zip(0..).map(placed).collect())
            }
            prose @ Value::String(_) => Ok(vec![(self.place(list), prose)]),
            _ => Err(Error::input(format!("{} is not a list", self.place(list)))),
        }
    }

    /// A note on each field that may hold findings or opinions, but is not a list that is `read`.
    pub fn unread_fields(&self, read: &[&str]) -> Vec<String> {
        let left_out = |field: &str| {
            let lists = read.join("`, `");
            format!(
                "{} is left out: an answer in this round is an object with `{lists}`",
                self.place(field)
            )
        };
        let holds_objects = |value: &Value| {
            value.is_object()
                || value.as_array().is_some_and(|items| items.iter().any(Value::is_object))
        };
        match &self.answer {
            Value::Null => Vec::new(),
            Value::Object(fields) => fields
                .iter()
                .filter(|(field, value)| !read.contains(&field.as_str()) && holds_objects(value))
                .map(|(field, _)| left_out(field))
                .collect(),
            _ => vec![left_out("")],
        }
    }
}

/// Whether a value is one reviewer's own answer, and not a table of several.
fn is_an_answer(value: &Value) -> bool {
    let has_its_fields = |value: &Value| {
        ["persona", "verdict"].iter().any(|field| value[field].is_string())
            || CROSS_REVIEW_LISTS.iter().chain([&FINDINGS]).any(|list| value[list].is_array())
    };
    has_its_fields(value)
        && value.as_object().is_some_and(|fields| !fields.values().any(has_its_fields))
}

/// An answer with the name that it gives its author, or else with the fallback.
fn with_author(answer: Value, fallback: String) -> (String, Value) {
    let persona = answer["persona"].as_str().map(str::trim).filter(|name| !name.is_empty());
    (persona.map_or(fallback, str::to_owned), answer)
}

/// Reads every entry of an object. A map would keep only the last of two with one name.
struct Entries;

impl<'de> Visitor<'de> for Entries {
    type Value = Vec<(String, Value)>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| map.next_entry().transpose()).collect()
    }
}
