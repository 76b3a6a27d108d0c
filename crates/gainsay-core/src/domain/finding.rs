//! A finding: a claim, the place that was checked for it, and all that has happened to it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::citation::Place;
use super::claim::{Ground, Reaction, Stance};
use super::convergence::{Confidence, Consensus};
use super::diff::DiffLine;
use super::proof::{Conclusion, Proof, Reproduction};
use super::reply::{Opinion, Reply, ReplyOutcome};
use super::since::History;
use super::suite::{FailingTests, FailureCause};
use crate::base::digest;
use crate::base::text::squeeze;

/// The reporter of what the checks find. It is no model, so it cannot be asked.
pub const CHECKS: &str = "checks";
/// The reason of a finding that nothing has happened to.
pub const NOT_EXAMINED: &str = "no second reviewer examined it";

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Finding {
    /// `F1`, `F2` and so on, within one run.
    pub id: String,
    /// The same in every run that finds this defect, wherever its line moves.
    pub fingerprint: String,
    pub title: String,
    pub detail: String,
    pub severity: Severity,
    pub kind: Kind,
    #[serde(flatten)]
    pub place: Place,
    /// The function or type that holds the quote.
    pub definition: Option<String>,
    pub excerpt: Option<Excerpt>,
    /// The change around the quote, if it comes near.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub diff: Vec<DiffLine>,
    pub caused_by: Option<Place>,
    /// The change around `caused_by`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub cause_diff: Vec<DiffLine>,
    pub fix: Option<String>,
    /// From 1 to 10, in the reporter's own opinion. It decides nothing.
    pub reporter_confidence: Option<u32>,
    pub standing: Standing,
    /// Why it has that standing.
    pub reason: String,
    pub support: Support,
    pub disposition: Disposition,
    /// How the readers came to it, where an arbiter hears their conflicts.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub consensus: Option<Consensus>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub confidence: Option<Confidence>,
    /// The roles that reported it, in the roster's order.
    pub reporters: Vec<String>,
    pub reproduction: Option<Reproduction>,
    /// What happened when it was put to the test.
    pub proof: Option<Proof>,
    /// For a finding of the test suite, the tests that it is about.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failing: Option<FailingTests>,
    /// If the change leaves out what its ticket asks for, the ticket's words.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub asked_for: Option<String>,
    pub exchanges: Vec<Exchange>,
    /// What people have replied to it, with the answers.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub replies: Vec<Reply>,
    /// Only in a review that continues an earlier one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub history: Option<History>,
}

/// The lines around a quote, so that a report can be shown without the repository.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Excerpt {
    pub first_line: u32,
    pub text: String,
}

// The worst sorts first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[derive(Serialize, Deserialize, JsonSchema, strum::Display, strum::EnumString)]
#[strum(ascii_case_insensitive)]
pub enum Severity {
    P0,
    #[strum(to_string = "P1", serialize = "critical")]
    P1,
    #[strum(to_string = "P2", serialize = "warning")]
    P2,
    #[strum(to_string = "P3", serialize = "info")]
    P3,
}

impl Severity {
    /// Whether it is as bad as `other`, or worse.
    pub fn is_at_least(self, other: Self) -> bool {
        self <= other
    }

    pub(crate) fn worse(self, other: Self) -> Self {
        self.min(other)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[derive(Serialize, Deserialize, JsonSchema, strum::Display, strum::EnumString)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
#[non_exhaustive]
pub enum Kind {
    #[default]
    Correctness,
    Regression,
    Security,
    RootCause,
    Design,
    Performance,
    Tests,
}

/// Where a finding ended up. The best founded sorts first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[derive(Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Standing {
    Proven,
    Upheld,
    Unexamined,
    Disputed,
    /// It stood in the run that this one continues.
    Fixed,
    PreExisting,
    Intended,
    Dismissed,
    Refuted,
    Discarded,
}

impl Standing {
    /// Whether it counts against the change.
    pub fn stands(self) -> bool {
        matches!(self, Self::Proven | Self::Upheld | Self::Unexamined)
    }

    /// Whether it counts against the change, or may once a person has decided.
    pub fn is_open(self) -> bool {
        self.stands() || self == Self::Disputed
    }
}

// Reports list the groups in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[derive(Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Support {
    CrossValidated,
    Consensus,
    Disputed,
    Solo,
}

impl Support {
    pub(crate) fn of(challenged: bool, reporters: usize, validated: bool) -> Self {
        match (challenged, reporters, validated) {
            (true, ..) => Self::Disputed,
            (_, 2.., _) => Self::CrossValidated,
            (.., true) => Self::Consensus,
            _ => Self::Solo,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Disposition {
    FixInPr,
    Followup,
    Rejected,
}

/// One turn in the examination of a finding.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Exchange {
    pub role: String,
    pub round: u32,
    #[serde(flatten)]
    pub turn: Turn,
    pub reason: String,
    /// Only those that were found in the code.
    pub citations: Vec<Place>,
    /// The severity that the speaker would give it.
    pub severity: Option<Severity>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "step", rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Turn {
    Examine {
        stance: Stance,
        ground: Ground,
    },
    Reply {
        action: Reaction,
    },
    /// A reader's own report, where readers are in conflict.
    Report,
    /// A reader holds that the code is correct.
    Clear,
}

impl Turn {
    pub(crate) fn is_objection(self) -> bool {
        self == Self::Clear
            || matches!(self, Self::Examine { stance, .. } if stance != Stance::Agree)
    }

    /// What the speaker did, as in "the critic …".
    pub(crate) fn verb(self) -> &'static str {
        match self {
            Self::Examine { stance: Stance::Agree, .. } => "agrees",
            Self::Examine { ground: Ground::Fact, .. } => "objects",
            Self::Examine { ground: Ground::Intent, .. } => "calls it intended",
            Self::Examine { ground: Ground::PreExisting, .. } => "calls it pre-existing",
            Self::Examine { ground: Ground::Reproduction, .. } => {
                "says that the script is at fault"
            }
            Self::Reply { action: Reaction::Keep } => "keeps it",
            Self::Reply { action: Reaction::Correct } => "corrects it",
            Self::Reply { action: Reaction::Withdraw } => "withdraws it",
            Self::Report => "reports it",
            Self::Clear => "finds the code correct",
        }
    }
}

impl Finding {
    /// A finding that nobody has examined yet.
    pub(crate) fn new(title: &str, severity: Severity, kind: Kind, place: Place) -> Self {
        let mut finding = Self {
            id: String::new(),
            fingerprint: String::new(),
            title: squeeze(title),
            detail: String::new(),
            severity,
            kind,
            place,
            definition: None,
            excerpt: None,
            diff: Vec::new(),
            caused_by: None,
            cause_diff: Vec::new(),
            fix: None,
            reporter_confidence: None,
            standing: Standing::Unexamined,
            reason: NOT_EXAMINED.to_owned(),
            support: Support::Solo,
            disposition: Disposition::FixInPr,
            consensus: None,
            confidence: None,
            reporters: Vec::new(),
            reproduction: None,
            proof: None,
            failing: None,
            asked_for: None,
            exchanges: Vec::new(),
            replies: Vec::new(),
            history: None,
        };
        finding.take_fingerprint(&finding.place.quote.clone());
        finding
    }

    /// Sets the fingerprint. `code` is the whole of the quoted lines, so that it does not matter how
    /// much of a line was quoted.
    pub(crate) fn take_fingerprint(&mut self, code: &str) {
        let definition = self.definition.as_deref().unwrap_or_default();
        let parts = [&self.place.file, definition, &squeeze(code), &self.kind.to_string()];
        self.fingerprint = digest(parts)[..16].to_owned();
    }

    /// Puts the failing tests and their error into the fingerprint, since many can share a place.
    pub(crate) fn tell_failures_apart(&mut self) {
        let Some(failing) = &mut self.failing else { return };
        // Numbers in an error change from run to run.
        let error = self
            .detail
            .lines()
            .next()
            .unwrap_or_default()
            .replace(|c: char| !c.is_alphabetic(), "");
        let tests = failing.tests.iter().map(ToString::to_string);
        let parts = [self.fingerprint.clone(), error].into_iter().chain(tests);
        failing.place_fingerprint =
            std::mem::replace(&mut self.fingerprint, digest(parts)[..16].to_owned());
    }

    /// Sets the standing, and the reason for it.
    pub(crate) fn rule(&mut self, standing: Standing, reason: impl Into<String>) {
        self.standing = standing;
        self.reason = reason.into();
    }

    /// Whether it is about a test that the change rewrites, which only its intent can excuse.
    pub(crate) fn needs_a_ruling(&self) -> bool {
        self.failing.as_ref().is_some_and(|failing| failing.cause == FailureCause::Rewritten)
    }

    /// Makes a finding about a rewritten test proven, while a critic examines it.
    pub(crate) fn put_to_a_critic(&mut self) {
        let reason = self.proof.as_ref().map(|proof| proof.reason.clone());
        self.rule(Standing::Proven, reason.unwrap_or_default());
    }

    /// Makes a finding about a rewritten test disputed, because no critic examined it.
    pub(crate) fn leave_to_a_person(&mut self) {
        let reason = "the change rewrites the test that forbade this, and no critic has ruled on \
            whether that is intended";
        self.rule(Standing::Disputed, reason);
    }

    /// Whether a run showed that the change causes it, and that run has not been faulted.
    pub fn is_proven(&self) -> bool {
        let conclusion = self.proof.as_ref().map(|proof| proof.conclusion);
        matches!(conclusion, Some(Conclusion::Proven | Conclusion::ProvenInNewCode))
    }

    pub(crate) fn is_reported_by(&self, role: &str) -> bool {
        self.reporters.iter().any(|reporter| reporter == role)
    }

    pub(crate) fn is_by_the_checks(&self) -> bool {
        self.reporters.first().is_some_and(|reporter| reporter == CHECKS)
    }

    /// The number in its id, for sorting.
    pub(crate) fn number(&self) -> u32 {
        self.id.trim_start_matches('F').parse().unwrap_or(0)
    }

    /// The critic's opinion for the reply that the finding last gave way to.
    pub(crate) fn accepted_objection(&self) -> Option<&Opinion> {
        let latest_first = self.replies.iter().rev();
        latest_first
            .take_while(|reply| reply.outcome != ReplyOutcome::Reopened)
            .find_map(Reply::accepted_opinion)
    }

    /// Sets the fields that follow from the others.
    pub(crate) fn sum_up(&mut self) {
        // With `--prove-later`, a reply is weighed first and the reproduction runs afterwards.
        if self.standing == Standing::Proven {
            let latest_first = self.replies.iter_mut().rev();
            latest_first
                .take_while(|reply| {
                    reply.outcome != ReplyOutcome::Reopened
                        && reply.opinions.iter().all(|opinion| opinion.test.is_none())
                })
                .for_each(Reply::yield_to_a_proof);
        }
        let turns = || self.exchanges.iter().map(|exchange| exchange.turn);
        let examined = turns().any(|turn| matches!(turn, Turn::Examine { .. }));
        self.support = Support::of(turns().any(Turn::is_objection), self.reporters.len(), examined);
        self.disposition = match self.standing {
            standing if standing.is_open() && self.severity != Severity::P3 => Disposition::FixInPr,
            standing if standing.is_open() => Disposition::Followup,
            Standing::PreExisting => Disposition::Followup,
            _ => Disposition::Rejected,
        };
    }
}
