//! Finds gainsay's own comments among all the others, and what maintainers have replied to them.
//!
//! Nobody else's words leave this file, so they reach no model and cost no call.

use std::collections::HashMap;

use itertools::Itertools;

use super::api::ApiResult;
use super::marker::{AnswerMarker, FindingMarker, SUMMARY_MARKER, is_marked};
use super::{Comment, Forge};
use crate::base::secrets;
use crate::base::text::{clip, squeeze};
use crate::domain::dismissal::Dismissal;
use crate::domain::reply::{Incoming, Message, ReplyOutcome};
use crate::domain::steering::Lesson;

const MAX_REASON_BYTES: usize = 500;
/// How many of the comments before a reply go with it.
const MAX_EARLIER: usize = 4;

pub struct Threads {
    pub account: String,
    pub summary: Option<Comment>,
    pub notes: Vec<FindingComment>,
    pub dismissals: Vec<Dismissal>,
    /// The replies that could be neither taken nor ruled out.
    pub doubts: Vec<String>,
}

/// A finding's comment.
pub struct FindingComment {
    pub comment: Comment,
    pub marker: FindingMarker,
    /// The id of the latest comment in its thread.
    pub latest: u64,
    /// Maintainers' replies, other than dismissals, in order.
    replies: Vec<ThreadReply>,
}

struct ThreadReply {
    comment: Comment,
    /// gainsay's latest answer, and its text.
    answer: Option<(ReplyOutcome, String)>,
}

impl Threads {
    pub(super) async fn read(forge: &dyn Forge, account: String) -> ApiResult<Self> {
        let mut comments = forge.comments().await?;
        comments.sort_by_key(|comment| comment.id);
        // A person may post with their own token, and then reply from the same account.
        let (own, others): (Vec<_>, Vec<_>) = comments.iter().partition(|comment| {
            comment.author.login.eq_ignore_ascii_case(&account) && is_marked(&comment.body)
        });
        let summary = own.iter().copied().find(|it| it.body.starts_with(SUMMARY_MARKER)).cloned();
        let by_thread = comments.iter().into_group_map_by(|comment| comment.thread.as_deref());
        let note = |comment: &Comment| {
            Some(FindingComment {
                marker: FindingMarker::of(&comment.body)?,
                comment: comment.clone(),
                latest: by_thread[&Some(comment.thread.as_deref()?)].last()?.id,
                replies: Vec::new(),
            })
        };
        let notes = own.iter().copied().filter_map(note).collect();
        let answer = |comment: &Comment| {
            let AnswerMarker { reply, outcome } = AnswerMarker::of(&comment.body)?;
            Some((reply, (outcome, comment.body.split_once('\n')?.1.to_owned())))
        };
        let mut answers: HashMap<_, _> = own.into_iter().filter_map(answer).collect();

        let mut threads =
            Self { account, summary, notes, dismissals: Vec::new(), doubts: Vec::new() };
        for reply in threads.by_maintainers(forge, others).await {
            match dismissal_in(&reply.body) {
                Some(reason) => threads.add_dismissal(reply, &reason),
                None => threads.add_reply(reply, answers.remove(&reply.id)),
            }
        }
        Ok(threads)
    }

    /// A body that [`Self::summary`] will find.
    pub fn marked_as_summary(body: &str) -> String {
        format!("{SUMMARY_MARKER}\n{body}")
    }

    /// Why findings were set aside here.
    pub fn lessons(&self) -> impl Iterator<Item = Lesson> {
        self.notes.iter().filter_map(|note| {
            let fingerprint = &note.marker.fingerprint;
            let dismissal = self.dismissals.iter().rfind(|it| it.fingerprint == *fingerprint);
            let reason = dismissal.map(|it| &it.reason);
            let heading = note.comment.body.lines().find(|line| line.starts_with("**"));
            Some(Lesson {
                fingerprint: fingerprint.clone(),
                file: String::new(),
                definition: None,
                title: heading.unwrap_or_default().replace("**", ""),
                reason: reason.or(note.concession().map(|reply| &reply.body))?.clone(),
                was_conceded: dismissal.is_none(),
            })
        })
    }

    /// Those of the comments that are in a finding's thread, and by someone who may push.
    async fn by_maintainers<'a>(
        &mut self,
        forge: &dyn Forge,
        mut comments: Vec<&'a Comment>,
    ) -> Vec<&'a Comment> {
        comments.retain(|comment| {
            !comment.author.login.is_empty()
                && !comment.body.trim().is_empty()
                && self.notes.iter().any(|note| note.is_above(comment))
        });
        let mut maintainers = Vec::new();
        for author in comments.iter().map(|it| it.author.clone()).unique_by(|it| it.login.clone()) {
            match forge.is_maintainer(&author).await {
                Ok(may_push) => maintainers.extend(may_push.then_some(author.login)),
                Err(failure) => {
                    let why = failure.with_its_hint();
                    self.doubts.push(format!("a reply by {} was not taken: {why}", author.login));
                }
            }
        }
        comments.retain(|comment| maintainers.contains(&comment.author.login));
        comments
    }

    /// Gitea has one thread for all the findings on a line, and so a reason may have to name one.
    fn add_dismissal(&mut self, reply: &Comment, reason: &str) {
        let above = self.notes.iter().filter(|note| note.is_above(reply)).collect_vec();
        let named = above.iter().find(|note| reason.contains(&note.marker.fingerprint));
        let login = &reply.author.login;
        match named.or(above.iter().exactly_one().ok()) {
            Some(note) if reply.id <= note.marker.rated_after => {}
            Some(FindingComment { marker, .. }) => self.dismissals.push(Dismissal {
                fingerprint: marker.fingerprint.clone(),
                severity: marker.severity,
                reason: format!("{login} replied: {reason}"),
                file: String::new(),
                title: String::new(),
                definition: None,
            }),
            None => self.doubts.push(format!(
                "a dismissal by {login} was not taken: its thread has several findings, \
                 so the reason must hold the fingerprint of one"
            )),
        }
    }

    /// Of several findings in its thread, a reply is to the one that it names, or else to the last.
    fn add_reply(&mut self, reply: &Comment, answer: Option<(ReplyOutcome, String)>) {
        let above = self.notes.iter_mut().filter(|note| note.is_above(reply));
        if let Some(note) = above.max_by_key(|note| reply.body.contains(&note.marker.fingerprint)) {
            note.replies.push(ThreadReply { comment: reply.clone(), answer });
        }
    }
}

impl FindingComment {
    /// The replies that have no answer, and the one to which the finding stands conceded.
    pub fn due(&self) -> impl Iterator<Item = Incoming> {
        let conceded = self.concession().map(|reply| reply.id);
        self.replies.iter().enumerate().filter_map(move |(index, reply)| {
            let Comment { id, author, body, .. } = &reply.comment;
            let was_conceded = conceded == Some(*id);
            let earlier = self.replies[..index].iter().flat_map(ThreadReply::words);
            (reply.answer.is_none() || was_conceded).then(|| Incoming {
                finding: self.marker.fingerprint.clone(),
                message: Message {
                    text: body.clone(),
                    author: Some(author.login.clone()),
                    comment: Some(*id),
                },
                earlier: earlier.tail(MAX_EARLIER).collect(),
                was_conceded,
            })
        })
    }

    /// The reply that was conceded, unless a later one has had another ruling.
    fn concession(&self) -> Option<&Comment> {
        let outcomes =
            self.replies.iter().filter_map(|it| Some((&it.comment, it.answer.as_ref()?.0)));
        let (reply, outcome) = outcomes.rev().find(|(_, it)| *it != ReplyOutcome::Answered)?;
        (outcome == ReplyOutcome::Conceded).then_some(reply)
    }

    fn is_above(&self, other: &Comment) -> bool {
        self.comment.thread == other.thread && self.comment.id < other.id
    }
}

impl ThreadReply {
    fn words(&self) -> impl Iterator<Item = String> {
        let Comment { author, body, .. } = &self.comment;
        let answer = self.answer.iter().map(|(_, text)| format!("gainsay: {text}"));
        [format!("{}: {body}", author.login)].into_iter().chain(answer)
    }
}

/// The reason in a reply whose first line of its own is `gainsay dismiss REASON`.
fn dismissal_in(reply: &str) -> Option<String> {
    let own =
        reply.lines().map(str::trim).skip_while(|line| line.is_empty() || line.starts_with('>'));
    let own = squeeze(&own.take_while(|line| !line.is_empty()).join(" ").replace('`', ""));
    let [name, verb, reason] = own.splitn(3, ' ').collect_array()?;
    let is_command = name.trim_start_matches(['/', '@']).eq_ignore_ascii_case("gainsay")
        && verb.trim_end_matches(':').eq_ignore_ascii_case("dismiss");
    is_command.then(|| clip(&secrets::mask(reason), MAX_REASON_BYTES).into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn command_is_read_as_people_type_it() {
        for reply in [
            "gainsay dismiss on purpose",
            "> the finding\r\n\r\n Gainsay  dismiss: on\r\npurpose\r\n\r\nThanks",
            "`@gainsay dismiss` on purpose",
        ] {
            assert_eq!(dismissal_in(reply).as_deref(), Some("on purpose"), "{reply}");
        }
        for reply in ["gainsay dismiss", "> gainsay dismiss it", "Do not gainsay dismiss this", ""]
        {
            assert_eq!(dismissal_in(reply), None, "{reply}");
        }
    }
}
