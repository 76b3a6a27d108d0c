//! What a review notes down beside its findings: who answered, who did not, and what was left undone.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::answers::Review;
use super::cite::clean_text;
use super::differences::DifferenceList;
use super::pack::Packet;
use crate::base::text::clip;
use crate::domain::claim::Vote;
use crate::domain::convergence::Convergence;
use crate::domain::finding::Severity;
use crate::engine::NoAnswer;
use crate::model::answer::{Answer, UnusablePart};
use crate::render::words;

const MAX_UNUSABLE_BYTES: usize = 300;

/// Concurrent steps write here in any order. Their notes are kept sorted, so the report is stable.
#[derive(Default)]
pub struct Notes {
    pub roles: BTreeMap<String, RoleNotes>,
    /// The readers who answered for a packet, if any did, in the roster's order.
    pub read: BTreeMap<usize, Vec<String>>,
    /// Why a reader did not read a packet.
    pub unread: BTreeMap<usize, String>,
    /// How behaviour differs in each packet, if its reader has said so.
    pub differences: BTreeMap<usize, DifferenceList>,
    /// Why a file counts as unread, although its packet was answered.
    pub passed_over: BTreeMap<String, String>,
    pub questions: Vec<String>,
    /// The risks that were ruled out, each after the role that says so.
    pub verified_correct: Vec<(String, String)>,
    pub limitations: BTreeSet<String>,
    pub gaps: BTreeSet<String>,
    /// For how many findings the prover has been asked.
    pub sent_to_prover: usize,
    /// The readers that failed to read some packet.
    pub degraded: BTreeSet<String>,
    pub convergence: Option<Convergence>,
}

#[derive(Default)]
pub struct RoleNotes {
    pub failed: bool,
    pub has_read: bool,
    pub vote: Option<Vote>,
    pub summary: String,
}

/// Whether a missing answer makes the review incomplete.
#[derive(Clone, Copy, PartialEq)]
pub enum Need {
    Required,
    /// A missing answer is only a limitation.
    Optional,
}

impl Notes {
    /// A finding that cannot be used leaves a gap, unless it says itself that it is minor.
    pub fn add_answer(&mut self, role: &str, unusable: &[UnusablePart]) {
        self.roles.entry(role.to_owned()).or_default();
        let role = words::role(role);
        for UnusablePart { field, value, problem } in unusable {
            let shown = value["title"].as_str().map_or_else(|| value.to_string(), str::to_owned);
            let short = |text: &str| clip(&clean_text(text), MAX_UNUSABLE_BYTES).into_owned();
            let (shown, problem) = (short(&shown), short(problem));
            let note =
                format!("an entry in the {role}'s `{field}` is unusable ({problem}): {shown}");
            let severity = value["severity"].as_str().and_then(|word| word.trim().parse().ok());
            let is_minor = matches!(severity, Some(Severity::P2 | Severity::P3));
            if matches!(field.as_str(), "findings" | "added") && !is_minor {
                self.gaps.insert(note);
            } else {
                self.limitations.insert(note);
            }
        }
    }

    pub fn add_no_answer(&mut self, role: &str, need: Need, no_answer: &NoAnswer) {
        if matches!(no_answer, NoAnswer::Failed(_)) {
            self.add_omission(
                need,
                format!("the {} gave no answer: {no_answer}", words::role(role)),
            );
            self.roles.entry(role.to_owned()).or_default().failed = true;
        } else {
            self.gaps.insert(no_answer.to_string());
        }
    }

    /// Notes something that was not done.
    pub fn add_omission(&mut self, need: Need, note: String) {
        match need {
            Need::Required => self.gaps.insert(note),
            Need::Optional => self.limitations.insert(note),
        };
    }

    /// Over several packets, a role's vote is its harshest.
    pub fn add_review(&mut self, role: &str, packet: usize, review: &Review, need: Need) {
        if review.is_void() {
            let (role, summary) = (words::role(role), clean_text(&review.summary));
            let note = format!("the {role} rejects the change, but cites no defect. {summary}");
            self.add_omission(need, note.trim_end().to_owned());
            self.unread.insert(packet, format!("the {role} did not show that it read this"));
        } else {
            self.read.entry(packet).or_default().push(role.to_owned());
        }
        let said = self.roles.entry(role.to_owned()).or_default();
        said.has_read = true;
        said.vote = said.vote.max(review.verdict);
        said.summary =
            format!("{} {}", said.summary, clean_text(&review.summary)).trim().to_owned();
        self.questions.extend(review.questions.iter().map(|question| clean_text(question)));
        let verified =
            review.verified_correct.iter().map(|text| (role.to_owned(), clean_text(text)));
        self.verified_correct.extend(verified);
    }

    /// Keeps a reader's list. A file is not read while the list says nothing of one of its hunks.
    pub fn add_differences(
        &mut self,
        role: &str,
        number: usize,
        packet: &Packet,
        list: DifferenceList,
        need: Need,
    ) {
        let starts = list.passed_over(packet).into_iter().map(|(_, start)| start);
        for (path, starts) in &starts.chunk_by(|start| start.path.clone()) {
            let lines = starts.map(|start| start.line).join(", ");
            let why = format!("the {role} twice passed over what changed at {path}:{lines}");
            match need {
                Need::Required => _ = self.passed_over.insert(path, why),
                Need::Optional => _ = self.limitations.insert(why),
            }
        }
        self.differences.insert(number, list);
    }

    pub fn add_unread(&mut self, role: &str, packet: usize, no_answer: &NoAnswer) {
        self.unread.insert(packet, no_answer.to_string());
        if matches!(no_answer, NoAnswer::Failed(_)) {
            self.degraded.insert(role.to_owned());
        }
    }

    /// Notes the findings that a role responded to without being asked about them.
    pub fn add_unasked(&mut self, role: &str, numbers: impl Iterator<Item = u32>) {
        let role = words::role(role);
        for number in numbers {
            self.limitations.insert(format!(
                "the {role}'s response to F{number} was ignored: it was not asked about such a finding"
            ));
        }
    }

    /// A review goes on without some readers, but not without its quorum.
    pub fn check_quorum(&mut self, quorum: usize) {
        let answered = |packet| self.read.get(packet).map_or(0, Vec::len);
        let was_asked = !self.roles.is_empty();
        if was_asked && self.unread.keys().any(|packet| answered(packet) < quorum) {
            self.gaps.insert(format!("fewer than {quorum} readers answered"));
        }
    }
}
