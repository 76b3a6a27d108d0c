//! What a council leaves behind: its transcript and its recommendation.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::domain::change::Side;
use crate::domain::citation::Place;
use crate::domain::finding::Severity;
use crate::domain::report::Usage;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "protocol", rename = "council")]
#[non_exhaustive]
pub struct Recommendation {
    pub format: u32,
    pub run: String,
    pub outcome: Advice,
    pub motion: String,
    #[serde(rename = "type")]
    pub motion_type: MotionType,
    pub summary: String,
    pub reasoning: String,
    pub conditions: Vec<String>,
    pub actions: Vec<Action>,
    pub fixes: Vec<Fix>,
    pub amendments: Vec<String>,
    pub discoveries: Vec<String>,
    pub advocates: String,
    pub critics: String,
    pub conflicts: Vec<String>,
    pub unsupported: Vec<String>,
    /// The earlier councils that this one follows, and their regressions that it would end.
    pub lineage: Vec<String>,
    /// What the arbiter listed and gainsay left out, each with the reason.
    pub dropped: Vec<String>,
    /// Those of `dropped` that cite only code that does not exist.
    #[serde(default)]
    pub purged: Vec<String>,
    pub limitations: Vec<String>,
    pub members: Vec<Member>,
    pub absences: Vec<Absence>,
    pub rounds: u32,
    pub converged: bool,
    pub transcript: Vec<Message>,
    /// The name that it was saved under, in the folder where the council was started.
    pub file: String,
    pub created: Timestamp,
    /// The answer at the gate, once there is one.
    pub decision: Option<Decision>,
    pub usage: Usage,
}

#[derive(Clone, Copy, Debug, PartialEq)]
#[derive(Serialize, Deserialize, JsonSchema, strum::Display, strum::EnumString)]
#[serde(rename_all = "UPPERCASE")]
#[strum(serialize_all = "UPPERCASE", ascii_case_insensitive)]
pub enum Advice {
    For,
    Against,
    Conditional,
}

#[derive(Clone, Copy, Debug, PartialEq)]
#[derive(Serialize, Deserialize, strum::Display, strum::EnumString)]
#[serde(rename_all = "UPPERCASE")]
#[strum(serialize_all = "UPPERCASE", ascii_case_insensitive)]
pub enum MotionType {
    Code,
    General,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Decision {
    Yes,
    No,
    Modify,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Member {
    pub role: String,
    pub model: String,
}

/// A member who failed, and took no further part.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Absence {
    pub role: String,
    /// The turn that it missed, such as "speaks in round 2".
    pub turn: String,
    pub reason: String,
    /// Whether a stand-in held its seat to the end.
    pub replaced: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Message {
    /// Counted from 1, and written as M1.
    pub id: u32,
    pub round: u32,
    pub speaker: String,
    pub kind: MessageKind,
    /// The debater who has to answer it.
    pub to: Option<String>,
    pub replies_to: Vec<u32>,
    pub gist: String,
    pub text: String,
    pub citations: Vec<Place>,
    /// Why each of its other quotes was not found.
    pub false_quotes: Vec<String>,
    pub concedes: Vec<String>,
}

// The schema offers debaters only their own kinds.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
#[derive(Serialize, Deserialize, JsonSchema, strum::Display, strum::EnumString)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
pub enum MessageKind {
    #[default]
    Position,
    Rebuttal,
    Concession,
    Objection,
    Answer,
    CriticalDiscovery,
    #[schemars(skip)]
    Summary,
    #[schemars(skip)]
    Probe,
    #[schemars(skip)]
    Satisfied,
    #[schemars(skip)]
    Unsubstantiated,
    #[schemars(skip)]
    OutOfScope,
    #[schemars(skip)]
    Clarification,
    #[schemars(skip)]
    Ruling,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Action {
    pub text: String,
    pub owner: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Fix {
    pub id: String,
    pub title: String,
    pub detail: String,
    pub fix: String,
    pub category: Category,
    pub severity: Severity,
    /// The status of its place. A true citation elsewhere says nothing of the line to be edited.
    pub status: Verification,
    pub citations: Vec<CheckedCitation>,
    /// The open rows of the registry that it would resolve, counted from 1.
    pub resolves: Vec<u32>,
}

#[derive(Clone, Copy, Debug, Default)]
#[derive(Serialize, Deserialize, JsonSchema, strum::Display, strum::EnumString)]
#[strum(ascii_case_insensitive)]
pub enum Category {
    #[default]
    Bug,
    Security,
    Improvement,
    Style,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CheckedCitation {
    pub file: String,
    pub line: u32,
    pub side: Side,
    pub quote: String,
    pub status: Verification,
    pub reason: String,
}

// The best sorts first. The last two are for code to say, and not for the verifier.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[derive(Serialize, Deserialize, JsonSchema, strum::Display, strum::EnumString)]
#[serde(rename_all = "UPPERCASE")]
#[strum(serialize_all = "UPPERCASE", ascii_case_insensitive)]
pub enum Verification {
    Verified,
    Runtime,
    Unverified,
    #[schemars(skip)]
    Phantom,
    #[schemars(skip)]
    Skipped,
}

impl Message {
    pub fn is_argument(&self) -> bool {
        self.kind <= MessageKind::Summary
    }

    /// The message that closed this probe.
    pub fn closure<'a>(&self, transcript: &'a [Self]) -> Option<&'a Self> {
        let outcomes = MessageKind::Satisfied..=MessageKind::OutOfScope;
        transcript
            .iter()
            .find(|message| outcomes.contains(&message.kind) && message.replies_to == [self.id])
    }

    /// Such as "M4 QUESTIONER to CRITIC-1, probe".
    pub fn heading(&self) -> String {
        let to = self.to.as_ref().map_or(String::new(), |to| format!(" to {to}"));
        format!("M{} {}{to}, {}", self.id, self.speaker, self.kind)
    }
}

impl Fix {
    /// Where the edit belongs: the first real place that it cites, on the head if there is one.
    pub fn place(&self) -> Option<&CheckedCitation> {
        let real = self.citations.iter().filter(|it| it.status != Verification::Phantom);
        real.min_by_key(|citation| citation.side == Side::Base)
    }

    pub fn take_status(&mut self) {
        self.status = match self.place() {
            Some(place) => place.status,
            None if self.citations.is_empty() => Verification::Skipped,
            None => Verification::Phantom,
        };
    }
}
