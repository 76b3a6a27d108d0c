//! A person's reply to a finding, and gainsay's answer to it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::citation::Place;
use super::claim::Ground;
use super::proof::{Edit, Observation, Reproduction};

/// The most of a reply that is read.
pub const MAX_REPLY_BYTES: usize = 4000;

/// What a person wrote about a finding.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Message {
    pub text: String,
    /// On a pull request, the maintainer who wrote it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub author: Option<String>,
    /// On a pull request, the id of that comment.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub comment: Option<u64>,
}

/// A message that a run is to answer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Incoming {
    /// The finding's id or, from a pull request, its fingerprint.
    pub finding: String,
    pub message: Message,
    /// What was said before it in its thread.
    #[serde(default)]
    pub earlier: Vec<String>,
    /// Whether another run has conceded it. It is then due only if the finding is raised again.
    #[serde(default)]
    pub was_conceded: bool,
}

/// A person's reply to a finding, and what came of it.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Reply {
    #[serde(flatten)]
    pub message: Message,
    pub outcome: ReplyOutcome,
    /// Why that is the outcome. No model wrote this.
    pub reason: String,
    /// The critic's and then, before anything is conceded, the reporter's.
    pub opinions: Vec<Opinion>,
    /// A rule for `gainsay.toml`, if the same reason has set other findings aside.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub suggested_rule: Option<String>,
    /// Whether the user is waiting for this answer, and so need not see the whole report.
    #[serde(skip)]
    pub(crate) is_awaited: bool,
}

/// What came of a reply.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[derive(Serialize, Deserialize, JsonSchema, strum::Display, strum::EnumString)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum ReplyOutcome {
    /// The objection is right, and the finding no longer counts.
    Conceded,
    /// The finding still counts.
    Held,
    /// A person has to decide.
    Disputed,
    /// The finding had been set aside, and a new run proves it.
    Reopened,
    /// It was a question or a remark.
    Answered,
    /// A model that was needed gave no answer.
    Unanswered,
}

/// What one role made of a reply, after its quotes were looked up and its script was run.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Opinion {
    pub role: String,
    pub position: Position,
    pub ground: Ground,
    pub text: String,
    /// Only those that were found. Those that can bear the ground out come first.
    pub citations: Vec<Place>,
    /// Whether any of them can.
    pub is_supported: bool,
    /// How many of its quotes are not in the code.
    pub false_quotes: usize,
    pub test: Option<ReplyTest>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[derive(Serialize, Deserialize, JsonSchema, strum::EnumString)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
#[non_exhaustive]
pub enum Position {
    ObjectionHolds,
    FindingHolds,
    NoObjection,
}

/// A new script that was run to test a reply.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ReplyTest {
    pub result: ReplyTestResult,
    /// Why it shows less than it was meant to, if it does.
    pub problem: Option<String>,
    pub reproduction: Reproduction,
    /// The edits that take away what the objection relies on.
    pub counter_edits: Vec<Edit>,
    pub base: Option<Observation>,
    pub head: Option<Observation>,
    /// On the head, with the counter-edits.
    pub countered: Option<Observation>,
    /// With the counter-edits, and without the defect.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mended: Option<Observation>,
}

/// What a script shows about an objection.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum ReplyTestResult {
    /// It proves the finding, by the rules for any reproduction.
    Proves,
    /// It fails as the finding says, though not so as to prove it.
    Fails,
    /// It passes, and it runs into this very defect once the cited code is taken away.
    Prevented,
    /// It passes, and nothing shows that it could have met the defect.
    Passes,
    /// It did not get as far as the defect.
    Broken,
}

impl Incoming {
    /// A comment stays the same reply when it is edited, so that it is weighed only once.
    pub(crate) fn is_the_same_as(&self, other: &Self) -> bool {
        match self.message.comment {
            Some(comment) => other.message.comment == Some(comment),
            None => (&self.finding, &self.message) == (&other.finding, &other.message),
        }
    }

    /// All the words in it that people wrote.
    pub(crate) fn texts(&mut self) -> impl Iterator<Item = &mut String> {
        self.earlier.iter_mut().chain([&mut self.message.text])
    }
}

impl Reply {
    /// The critic's opinion, if the finding gave way to it, for good or until a person decides.
    pub(crate) fn accepted_opinion(&self) -> Option<&Opinion> {
        let is_accepted = matches!(self.outcome, ReplyOutcome::Conceded | ReplyOutcome::Disputed);
        self.opinions.first().filter(|_| is_accepted)
    }

    /// Takes a concession back, because a run that came later proves the finding.
    pub(crate) fn yield_to_a_proof(&mut self) {
        if self.accepted_opinion().is_some() {
            self.outcome = ReplyOutcome::Held;
            self.reason = "the objection was weighed before any code ran, and a test has since \
                proved the finding"
                .to_owned();
        }
    }
}

impl Opinion {
    pub(crate) fn test_result(&self) -> Option<ReplyTestResult> {
        self.test.as_ref().map(|test| test.result)
    }

    /// Whether its script ran into the defect.
    pub(crate) fn shows_the_defect(&self) -> bool {
        matches!(self.test_result(), Some(ReplyTestResult::Proves | ReplyTestResult::Fails))
    }
}
