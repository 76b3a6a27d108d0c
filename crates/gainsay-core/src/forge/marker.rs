//! The hidden first lines by which gainsay knows its own comments.
//!
//! A marker counts only as the first line of a comment by the posting account. Anyone can write one
//! elsewhere, and so can the code that such a comment quotes.

use std::fmt;

use itertools::Itertools;

use crate::domain::finding::Severity;
use crate::domain::reply::ReplyOutcome;

pub const SUMMARY_MARKER: &str = "<!-- gainsay summary -->";

/// What a finding's comment remembers.
#[derive(Clone, Debug, PartialEq)]
pub struct FindingMarker {
    pub fingerprint: String,
    /// The worst that it was rated.
    pub severity: Severity,
    pub status: FindingStatus,
    /// Replies up to this id were to a lower severity, and dismiss nothing now.
    pub rated_after: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum FindingStatus {
    Open,
    Fixed,
    SetAside,
    /// A later review did not raise it, and did not look for it either.
    Absent,
}

/// What the answer to a maintainer's reply remembers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct AnswerMarker {
    /// The id of the reply.
    pub reply: u64,
    pub outcome: ReplyOutcome,
}

impl FindingMarker {
    pub(super) fn of(body: &str) -> Option<Self> {
        let ["finding", fingerprint, severity, status, rated_after] =
            words(body)?.collect_array()?
        else {
            return None;
        };
        Some(Self {
            fingerprint: fingerprint.to_owned(),
            severity: severity.parse().ok()?,
            status: status.parse().ok()?,
            rated_after: rated_after.parse().ok()?,
        })
    }
}

impl AnswerMarker {
    pub(super) fn of(body: &str) -> Option<Self> {
        let ["answer", reply, outcome] = words(body)?.collect_array()? else { return None };
        Some(Self { reply: reply.parse().ok()?, outcome: outcome.parse().ok()? })
    }
}

impl fmt::Display for FindingMarker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { fingerprint, severity, status, rated_after } = self;
        write!(f, "<!-- gainsay finding {fingerprint} {severity} {status} {rated_after} -->")
    }
}

impl fmt::Display for AnswerMarker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "<!-- gainsay answer {} {} -->", self.reply, self.outcome)
    }
}

/// Whether a comment begins with a marker of any kind.
pub fn is_marked(body: &str) -> bool {
    words(body).is_some()
}

fn words(body: &str) -> Option<impl Iterator<Item = &str>> {
    Some(body.lines().next()?.strip_prefix("<!-- gainsay ")?.strip_suffix(" -->")?.split(' '))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn marker_counts_only_on_the_first_line() {
        let (severity, status) = (Severity::P1, FindingStatus::SetAside);
        let marker = FindingMarker { fingerprint: "ab12".into(), severity, status, rated_after: 7 };
        assert_eq!(FindingMarker::of(&format!("{marker}\r\nText")), Some(marker.clone()));
        assert_eq!(FindingMarker::of(&format!("Text\n{marker}")), None);

        let answer = AnswerMarker { reply: 9, outcome: ReplyOutcome::Conceded };
        assert_eq!(AnswerMarker::of(&format!("{answer}\nText")), Some(answer));
        assert_eq!(AnswerMarker::of(&format!("> {answer}")), None);
    }
}
