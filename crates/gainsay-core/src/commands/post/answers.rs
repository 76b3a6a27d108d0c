//! Answers maintainers' replies in their threads, each once.
//!
//! The forge says which replies are due. A report can only supply the words for those.

use super::comments;
use crate::domain::finding::Standing;
use crate::domain::reply::{Incoming, ReplyOutcome};
use crate::domain::report::Report;
use crate::forge::{AnswerMarker, Comment, FindingComment};

pub struct Answer {
    /// The finding's comment.
    pub thread: Comment,
    pub body: String,
}

#[derive(Default)]
pub struct Answers {
    pub ready: Vec<Answer>,
    /// How many replies the report has no answer to.
    pub missing: usize,
}

impl Answers {
    pub fn to(notes: &[FindingComment], report: &Report, room: usize) -> Self {
        let mut answers = Self::default();
        for note in notes {
            for due in note.due() {
                match answer(&due, report, room) {
                    Some(body) => answers.ready.push(Answer { thread: note.comment.clone(), body }),
                    None => answers.missing += usize::from(!due.was_conceded),
                }
            }
        }
        answers
    }
}

fn answer(due: &Incoming, report: &Report, room: usize) -> Option<String> {
    let findings = || report.findings.iter().filter(|it| it.fingerprint == due.finding);
    let weighed = findings().find_map(|finding| {
        let reply = finding.replies.iter().find(|it| it.message.comment == due.message.comment)?;
        Some((finding, reply))
    });
    let is_gone = findings().all(|finding| finding.standing == Standing::Fixed)
        && report.is_whole()
        && !report.is_check();
    let (outcome, text) = match weighed {
        Some((_, reply)) if reply.outcome == ReplyOutcome::Unanswered => return None,
        // A concession is weighed again on later code. That is news only if it no longer holds.
        Some((_, reply)) if due.was_conceded && reply.outcome == ReplyOutcome::Conceded => {
            return None;
        }
        Some((finding, reply)) => {
            (reply.outcome, comments::answer(due, finding, reply, report, room))
        }
        None if is_gone && !due.was_conceded => {
            (ReplyOutcome::Answered, comments::nothing_to_weigh(findings().next(), report))
        }
        None => return None,
    };
    Some(format!("{}\n{text}", AnswerMarker { reply: due.message.comment?, outcome }))
}
