//! One role holds the change against its ticket, so that those who hunt defects need not see it.

use serde_json::json;

use super::answers::Review;
use super::ask::{Task, ask};
use super::candidate::Submission;
use super::cite::{cite, clean_text};
use super::context::ReviewContext;
use super::notes::Need;
use super::roles::TICKET_READER;
use crate::base::digest;
use crate::base::text::{clip, squeeze};
use crate::domain::change::Side;
use crate::domain::citation::DESCRIPTION;
use crate::domain::finding::Finding;
use crate::engine::Flow;
use crate::model::answer::Answer;
use crate::snapshot::Source;

const MAX_WORDS_BYTES: usize = 300;

/// What the ticket asks for, and the change does not do.
pub async fn read_ticket(cx: &ReviewContext<'_>) -> Flow<Vec<Submission>> {
    let Some(ticket) = &cx.steering.ticket else { return Ok(Vec::new()) };
    let Some(task) = ticket_task(cx) else {
        cx.notes().gaps.insert("the change has nothing to hold against the ticket".to_owned());
        return Ok(Vec::new());
    };
    let Ok(review) = ask::<Review>(cx, task, Need::Required).await? else { return Ok(Vec::new()) };
    let mut notes = cx.notes();
    let summary = clean_text(&review.summary);
    if review.is_void() {
        notes.gaps.insert(format!("the change was not held against the ticket. {summary}"));
    }
    notes.roles.entry(TICKET_READER.to_owned()).or_default().summary = summary;
    notes.questions.extend(review.questions.iter().map(|question| clean_text(question)));

    let ticket = Source::new(DESCRIPTION, ticket);
    let mut submissions = Vec::new();
    for claim in review.findings {
        let words = claim.caused_by.as_ref().and_then(|words| ticket.locate(Side::Head, words));
        let mut finding = cite(&cx.engine.snapshot, claim, TICKET_READER)?;
        if let Some(words) = words {
            finding.put_down_to_the_ticket(&clip(&squeeze(&words.quote), MAX_WORDS_BYTES));
        }
        submissions.push(Submission::by_cause(finding, &cx.packets));
    }
    Ok(submissions)
}

/// There is one call however large the change, since what is missing belongs to no packet.
pub fn ticket_task(cx: &ReviewContext) -> Option<Task<'static>> {
    let ticket = cx.steering.ticket.as_ref().filter(|_| !cx.packets.is_empty())?;
    let context = json!({"ticket": ticket, "is_partial": cx.packets.len() > 1});
    let task = Task::new(TICKET_READER, 0, "holds the change against the ticket");
    Some(Task { template: "ticket", context, ..task })
}

impl Finding {
    /// Makes it a finding that these words of the ticket are not met.
    pub(super) fn put_down_to_the_ticket(&mut self, words: &str) {
        let lead = format!("The ticket asks: \"{words}\"");
        if !self.detail.starts_with(&lead) {
            self.detail = format!("{lead} {}", self.detail);
        }
        // Several things can be missing from one place.
        self.fingerprint = digest([&self.fingerprint, words])[..16].to_owned();
        (self.asked_for, self.caused_by) = (Some(words.to_owned()), None);
    }
}
