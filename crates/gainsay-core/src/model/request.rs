//! One question to a model.

use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Clone, Debug)]
pub struct Request {
    /// The answer's key in the journal. It is derived from the other fields.
    pub id: String,
    pub role: String,
    pub step: Step,
    pub round: u32,
    /// The rules and the packet: the same for every role, so that a provider can cache it.
    pub shared: String,
    /// What this role is to do.
    pub task: String,
    pub schema: Value,
    /// The findings that it is about.
    pub findings: Vec<FindingRef>,
}

/// The kind of question, which decides the schema of its answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[derive(Serialize, Deserialize, strum::Display, strum::EnumString)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Step {
    Review,
    Probe,
    Prove,
    Examine,
    Reply,
    Weigh,
    Speak,
    Question,
    Moderate,
    Recommend,
    Confirm,
    Claims,
    Match,
    Judge,
    Fix,
    Simplify,
    Setup,
}

/// A finding that a request is about, as the request file lists it.
#[derive(Clone, Debug, Serialize)]
pub struct FindingRef {
    pub id: String,
    pub title: String,
    pub file: String,
    pub line: u32,
}

impl Request {
    /// The whole prompt, for a back end that takes one text.
    ///
    /// `access` tells the model how to read the two trees. It may hold a scratch path, which is
    /// why it is no part of the request itself.
    pub fn prompt(&self, access: &str) -> String {
        self.prefix(access) + &self.task
    }

    /// The part of the prompt that is the same for every role that takes this step on this packet.
    pub fn prefix(&self, access: &str) -> String {
        let Self { shared, schema, .. } = self;
        format!(
            "{shared}\n# Reading further\n\n{access}\n\n# The schema of your answer\n\n{schema}\n\n"
        )
    }
}
