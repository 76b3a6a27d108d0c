//! One way in which the code behaves differently after a change, whether or not that is a defect.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::citation::Place;

/// One way in which the head behaves differently, in a reader's words. It decides nothing.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Difference {
    /// The input or state for which the two sides differ.
    pub case: String,
    pub before: String,
    pub after: String,
    /// The other code that reads what changed, and what it does with it.
    pub reaches: String,
    /// Where the first hunk that causes it starts.
    pub file: String,
    pub line: u32,
    /// Absent if no role compared it with what the author says.
    pub mention: Option<Mention>,
    /// The statement of intent that asks for it.
    pub asked_by: Option<Place>,
}

/// Whether the ticket, the description, a commit message or a changed document asks for something.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Mention {
    AskedFor,
    NotMentioned,
}
