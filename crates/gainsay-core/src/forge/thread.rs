//! Finds gainsay's own comments among all the others, and the dismissals in the replies to them.
//!
//! A hidden marker counts only as the first line of a comment by the posting account. Anyone can
//! write one elsewhere, and so can the code that such a comment quotes.

use std::collections::HashMap;
use std::fmt;

use itertools::Itertools;

use super::api::Reply;
use super::{Comment, Forge};
use crate::domain::dismissal::Dismissal;
use crate::domain::finding::Severity;
use crate::domain::secrets;
use crate::domain::text::{clip, squeeze};

const SUMMARY_MARKER: &str = "<!-- gainsay summary -->";
const MAX_REASON_BYTES: usize = 500;

pub struct Threads {
    pub account: String,
    pub summary: Option<Comment>,
    pub notes: Vec<Note>,
    pub dismissals: Vec<Dismissal>,
    /// The replies that could be neither taken nor ruled out.
    pub doubts: Vec<String>,
}

/// A finding's comment.
pub struct Note {
    pub comment: Comment,
    pub marker: Marker,
    /// The id of the latest comment in its thread.
    pub latest: u64,
}

/// What a finding's comment remembers.
#[derive(Clone, Debug, PartialEq)]
pub struct Marker {
    pub fingerprint: String,
    /// The worst that it was rated.
    pub severity: Severity,
    pub status: Status,
    /// Replies up to this id were to a lower severity, and dismiss nothing now.
    pub rated_after: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum Status {
    Open,
    Fixed,
    SetAside,
    /// A later review did not raise it, and did not look for it either.
    Absent,
}

impl Threads {
    pub(super) async fn read(forge: &dyn Forge, account: String) -> Reply<Self> {
        let mut comments = forge.comments().await?;
        comments.sort_by_key(|comment| comment.id);
        let own = comments.iter().filter(|it| it.author.login.eq_ignore_ascii_case(&account));
        let summary =
            own.clone().find(|it| it.body.lines().next() == Some(SUMMARY_MARKER)).cloned();
        let by_thread = comments.iter().into_group_map_by(|comment| comment.thread.as_deref());
        let note = |comment: &Comment| {
            let latest = by_thread[&Some(comment.thread.as_deref()?)].last()?.id;
            Some(Note { marker: Marker::of(&comment.body)?, comment: comment.clone(), latest })
        };
        let notes = own.filter_map(note).collect();
        let mut threads =
            Self { account, summary, notes, dismissals: Vec::new(), doubts: Vec::new() };
        threads.hear_replies(forge, &comments).await;
        Ok(threads)
    }

    /// A body that [`Self::summary`] will find.
    pub fn marked_as_summary(body: &str) -> String {
        format!("{SUMMARY_MARKER}\n{body}")
    }

    async fn hear_replies(&mut self, forge: &dyn Forge, comments: &[Comment]) {
        let mut maintainers = HashMap::new();
        for reply in comments {
            let Some(reason) = dismissal_in(&reply.body) else { continue };
            let above = self.notes.iter().filter(|Note { comment, .. }| {
                comment.thread == reply.thread && comment.id < reply.id
            });
            let (above, login) = (above.collect_vec(), &reply.author.login);
            if above.is_empty() || login.is_empty() {
                continue;
            }
            if !maintainers.contains_key(login) {
                let answer = forge.is_maintainer(&reply.author).await;
                self.doubts.extend(answer.as_ref().err().map(|refusal| {
                    let hint = refusal.error.hint().map_or(String::new(), |it| format!("; {it}"));
                    format!("a dismissal by {login} was not taken: {}{hint}", refusal.error)
                }));
                maintainers.insert(login, answer.unwrap_or(false));
            }
            // Gitea has one thread for all the findings on a line.
            let named = above.iter().find(|note| reason.contains(&note.marker.fingerprint));
            match named.or(above.iter().exactly_one().ok()) {
                _ if !maintainers[login] => {}
                Some(note) if reply.id <= note.marker.rated_after => {}
                Some(Note { marker, .. }) => self.dismissals.push(Dismissal {
                    fingerprint: marker.fingerprint.clone(),
                    severity: marker.severity,
                    reason: format!("{login} replied: {reason}"),
                    file: String::new(),
                    title: String::new(),
                }),
                None => self.doubts.push(format!(
                    "a dismissal by {login} was not taken: its thread has several findings, \
                     so the reason must hold the fingerprint of one"
                )),
            }
        }
    }
}

impl Marker {
    fn of(body: &str) -> Option<Self> {
        let line = body.lines().next()?;
        let words = line.strip_prefix("<!-- gainsay finding ")?.strip_suffix(" -->")?;
        let [fingerprint, severity, status, rated_after] = words.split(' ').collect_array()?;
        Some(Self {
            fingerprint: fingerprint.to_owned(),
            severity: severity.parse().ok()?,
            status: status.parse().ok()?,
            rated_after: rated_after.parse().ok()?,
        })
    }
}

impl fmt::Display for Marker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { fingerprint, severity, status, rated_after } = self;
        write!(f, "<!-- gainsay finding {fingerprint} {severity} {status} {rated_after} -->")
    }
}

/// The reason in a reply whose first line of its own is `gainsay dismiss REASON`.
fn dismissal_in(reply: &str) -> Option<String> {
    let own = reply.lines().map(str::trim).skip_while(|it| it.is_empty() || it.starts_with('>'));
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

    #[test]
    fn marker_counts_only_on_the_first_line() {
        let (severity, status) = (Severity::P1, Status::SetAside);
        let marker = Marker { fingerprint: "ab12".into(), severity, status, rated_after: 7 };
        assert_eq!(Marker::of(&format!("{marker}\r\nText")), Some(marker.clone()));
        assert_eq!(Marker::of(&format!("Text\n{marker}")), None);
    }
}
