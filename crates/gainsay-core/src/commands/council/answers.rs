//! The answer that each step expects. Doc comments here are read by models, in the schema.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::recommendation::{Advice, Category, MessageKind, Verification};
use crate::base::lenient;
use crate::domain::citation::Citation;
use crate::domain::finding::Severity;
use crate::model::Step;
use crate::model::answer::Answer;

#[derive(Deserialize, JsonSchema)]
pub struct Framing {
    #[serde(default, deserialize_with = "lenient::optional_word")]
    #[schemars(with = "About", !default)]
    pub about: Option<About>,
    /// The branch or commit that has the change.
    pub head: Option<String>,
    /// What it is compared with.
    pub base: Option<String>,
    #[serde(default, deserialize_with = "lenient::or_default")]
    pub files: Vec<String>,
    /// Only if the motion is unclear.
    pub question: Option<String>,
}

#[derive(Clone, Copy, PartialEq)]
#[derive(Serialize, Deserialize, JsonSchema, strum::Display, strum::EnumString)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum About {
    Change,
    Code,
    General,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Speech {
    pub text: String,
    #[serde(default, deserialize_with = "lenient::or_default")]
    pub gist: String,
    #[serde(default, deserialize_with = "lenient::word_or_default")]
    pub kind: MessageKind,
    #[serde(default, deserialize_with = "lenient::or_default")]
    pub replies_to: Vec<Id>,
    #[serde(default, deserialize_with = "lenient::or_default")]
    pub citations: Vec<Citation>,
    #[serde(default, deserialize_with = "lenient::or_default")]
    pub concedes: Vec<String>,
}

/// A label from the prompt, such as M3.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Id(
    #[serde(deserialize_with = "lenient::number")]
    #[schemars(with = "String")]
    pub u32,
);

#[derive(Deserialize, JsonSchema)]
pub struct Questioning {
    #[serde(default, deserialize_with = "lenient::or_default")]
    pub closed: Vec<Closure>,
    #[serde(default, deserialize_with = "lenient::or_default")]
    pub probes: Vec<Query>,
}

#[derive(Deserialize, JsonSchema)]
pub struct Closure {
    pub probe: Id,
    #[serde(deserialize_with = "lenient::word")]
    pub outcome: Outcome,
    #[serde(default, deserialize_with = "lenient::or_default")]
    pub reason: String,
}

#[derive(Deserialize, JsonSchema, strum::EnumString)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
pub enum Outcome {
    Satisfied,
    Unsubstantiated,
    OutOfScope,
}

#[derive(Deserialize, JsonSchema)]
pub struct Query {
    /// The debater's message that you ask about.
    pub message: Id,
    pub claim: String,
    pub question: String,
}

#[derive(Deserialize, JsonSchema)]
pub struct Moderation {
    #[serde(default, deserialize_with = "lenient::or_default")]
    pub reason: String,
    pub converged: bool,
    #[serde(default, deserialize_with = "lenient::or_default")]
    pub clarifications: Vec<Query>,
}

#[derive(Deserialize, JsonSchema)]
pub struct Ruling {
    pub reasoning: String,
    #[serde(deserialize_with = "lenient::word")]
    pub recommendation: Advice,
    pub summary: String,
    #[serde(default, deserialize_with = "lenient::or_default")]
    pub advocates: String,
    #[serde(default, deserialize_with = "lenient::or_default")]
    pub critics: String,
    #[serde(default, deserialize_with = "lenient::or_default")]
    pub conflicts: Vec<String>,
    #[serde(default, deserialize_with = "lenient::or_default")]
    pub unsupported: Vec<String>,
    #[serde(default, deserialize_with = "lenient::or_default")]
    pub conditions: Vec<Point>,
    #[serde(default, deserialize_with = "lenient::or_default")]
    pub actions: Vec<Point>,
    #[serde(default, deserialize_with = "lenient::or_default")]
    pub amendments: Vec<Point>,
    #[serde(default, deserialize_with = "lenient::or_default")]
    pub findings: Vec<Problem>,
}

#[derive(Deserialize, JsonSchema)]
pub struct Point {
    pub text: String,
    /// Only for an action.
    #[serde(default, deserialize_with = "lenient::or_default")]
    pub owner: String,
    pub argued_in: Vec<Id>,
}

#[derive(Clone, Deserialize, JsonSchema)]
pub struct Problem {
    pub title: String,
    #[serde(default, deserialize_with = "lenient::or_default")]
    pub detail: String,
    #[serde(default, deserialize_with = "lenient::or_default")]
    pub fix: String,
    #[serde(default, deserialize_with = "lenient::word_or_default")]
    pub category: Category,
    #[serde(default, deserialize_with = "lenient::optional_word")]
    pub severity: Option<Severity>,
    #[serde(deserialize_with = "lenient::word")]
    pub scope: Scope,
    /// Only outside the motion's scope.
    #[serde(default, deserialize_with = "lenient::optional_word")]
    pub critical: Option<Danger>,
    #[serde(default, deserialize_with = "lenient::or_default")]
    pub citations: Vec<Citation>,
    /// Open regressions, such as R1.
    #[serde(default, deserialize_with = "lenient::or_default")]
    pub resolves: Vec<Id>,
    pub argued_in: Vec<Id>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema, strum::Display, strum::EnumString)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
pub enum Scope {
    Motion,
    PreExisting,
    OffMotion,
}

#[derive(Clone, Copy, Deserialize, JsonSchema, strum::Display, strum::EnumString)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
pub enum Danger {
    Security,
    DataLoss,
    Compliance,
}

#[derive(Deserialize, JsonSchema)]
pub struct Confirmations {
    pub results: Vec<Confirmation>,
}

#[derive(Deserialize, JsonSchema)]
pub struct Confirmation {
    /// Such as C1.
    pub citation: Id,
    #[serde(default, deserialize_with = "lenient::or_default")]
    pub reason: String,
    #[serde(deserialize_with = "lenient::word")]
    pub status: Verification,
}

// A program that goes by the step alone gives the questioner's answer, which frames nothing.
impl Answer for Framing {
    const STEP: Step = Step::Question;
    const KEYS: &[&str] = &["about", "probes", "closed"];
}

impl Answer for Speech {
    const STEP: Step = Step::Speak;
    const KEYS: &[&str] = &["text"];
}

impl Answer for Questioning {
    const STEP: Step = Step::Question;
    const KEYS: &[&str] = &["probes", "closed"];
}

impl Answer for Moderation {
    const STEP: Step = Step::Moderate;
    const KEYS: &[&str] = &["converged"];
}

impl Answer for Ruling {
    const STEP: Step = Step::Recommend;
    const KEYS: &[&str] = &["recommendation"];
}

impl Answer for Confirmations {
    const STEP: Step = Step::Confirm;
    const KEYS: &[&str] = &["results"];
}
