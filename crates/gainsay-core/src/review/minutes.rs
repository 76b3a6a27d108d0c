//! What a review notes down beside its findings: who spoke, who did not, and what was left undone.

use std::collections::{BTreeMap, BTreeSet};

use super::answers::Review;
use super::docket::prose;
use crate::domain::claim::Vote;
use crate::engine::Silence;

/// Lanes write here in any order. Everything is kept sorted, so the report does not show which.
#[derive(Default)]
pub struct Minutes {
    pub voices: BTreeMap<String, Part>,
    /// The packets that a reader answered for.
    pub read: BTreeSet<usize>,
    /// Why the others were not read.
    pub unread: BTreeMap<usize, String>,
    pub questions: Vec<String>,
    pub verified_correct: Vec<String>,
    pub limitations: BTreeSet<String>,
    pub gaps: BTreeSet<String>,
    /// For how many findings the prover has been asked.
    pub prover_turns: usize,
}

#[derive(Default)]
pub struct Part {
    pub failed: bool,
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
    pub fn note_review(&mut self, role: &str, review: &Review) {
        let part = self.voices.entry(role.to_owned()).or_default();
        part.vote = part.vote.max(review.verdict);
        part.summary = format!("{} {}", part.summary, prose(&review.summary)).trim().to_owned();
        self.questions.extend(review.questions.iter().map(|question| prose(question)));
        self.verified_correct.extend(review.verified_correct.iter().map(|text| prose(text)));
    }
}
