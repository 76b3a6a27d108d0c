//! What a review notes down beside its findings: who spoke, who did not, and what was left undone.

use std::collections::{BTreeMap, BTreeSet};

use super::answers::Review;
use super::docket::prose;
use crate::domain::claim::Vote;
use crate::domain::convergence::Convergence;
use crate::engine::Silence;

/// Lanes write here in any order. Everything is kept sorted, so the report does not show which.
#[derive(Default)]
pub struct Minutes {
    pub voices: BTreeMap<String, Part>,
    /// The readers who answered for a packet, if any did, in the roster's order.
    pub read: BTreeMap<usize, Vec<String>>,
    /// Why the others were not read.
    pub unread: BTreeMap<usize, String>,
    pub questions: Vec<String>,
    /// Each with the role that says so.
    pub verified_correct: Vec<(String, String)>,
    pub limitations: BTreeSet<String>,
    pub gaps: BTreeSet<String>,
    /// For how many findings the prover has been asked.
    pub prover_turns: usize,
    /// The readers that failed to read some packet.
    pub degraded: BTreeSet<String>,
    pub convergence: Option<Convergence>,
}

#[derive(Default)]
pub struct Part {
    pub failed: bool,
    pub has_read: bool,
    pub vote: Option<Vote>,
    pub summary: String,
}

/// Whether a review is whole without an answer.
#[derive(Clone, Copy, PartialEq)]
pub enum Need {
    Required,
    /// The table of standings says what its absence means.
    Optional,
}

impl Minutes {
    pub fn note_answer(&mut self, role: &str) {
        self.voices.entry(role.to_owned()).or_default();
    }

    pub fn note_silence(&mut self, role: &str, need: Need, silence: &Silence) {
        let note = format!("the {role} gave no answer: {silence}");
        match silence {
            Silence::NoModel | Silence::Budget(_) => self.gaps.insert(silence.to_string()),
            Silence::Failed(_) if need == Need::Required => self.gaps.insert(note),
            Silence::Failed(_) => self.limitations.insert(note),
        };
        if matches!(silence, Silence::Failed(_)) {
            self.voices.entry(role.to_owned()).or_default().failed = true;
        }
    }

    /// Over several packets, a role's vote is its harshest.
    pub fn note_review(&mut self, role: &str, packet: usize, review: &Review) {
        self.read.entry(packet).or_default().push(role.to_owned());
        let part = self.voices.entry(role.to_owned()).or_default();
        part.has_read = true;
        part.vote = part.vote.max(review.verdict);
        part.summary = format!("{} {}", part.summary, prose(&review.summary)).trim().to_owned();
        self.questions.extend(review.questions.iter().map(|question| prose(question)));
        let verified = review.verified_correct.iter().map(|text| (role.to_owned(), prose(text)));
        self.verified_correct.extend(verified);
    }

    pub fn note_unread(&mut self, role: &str, packet: usize, silence: &Silence) {
        self.unread.insert(packet, silence.to_string());
        if matches!(silence, Silence::Failed(_)) {
            self.degraded.insert(role.to_owned());
        }
    }

    /// Once all have read: a review goes on without some readers, but not without its quorum.
    pub fn note_attendance(&mut self, quorum: usize) {
        let attendance = |packet| self.read.get(packet).map_or(0, Vec::len);
        if !self.degraded.is_empty() && self.unread.keys().any(|it| attendance(it) < quorum) {
            self.gaps.insert(format!("fewer than {quorum} readers answered"));
        }
    }
}
