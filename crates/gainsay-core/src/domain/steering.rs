//! What people tell a review beside the change. All of it is data: it sets nothing.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Steering {
    /// What to look at hardest.
    pub focus: Option<String>,
    /// What the change is meant to do.
    pub ticket: Option<String>,
    /// The lessons about the changed code. They are looked up when the run begins.
    #[serde(skip)]
    pub lessons: Vec<Lesson>,
}

/// Why a person set a finding aside, by a dismissal or by an objection that was conceded.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lesson {
    pub fingerprint: String,
    /// Empty if it was learned in a pull request's thread.
    pub file: String,
    pub definition: Option<String>,
    pub title: String,
    pub reason: String,
    pub was_conceded: bool,
}
