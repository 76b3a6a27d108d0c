//! Brings the comment of an earlier finding up to date.
//!
//! Only a line at its top ever changes. The rest, a suggestion above all, is about the lines that
//! it was posted on.

use super::comments;
use crate::domain::finding::Standing;
use crate::domain::report::Report;
use crate::forge::{Comment, FindingComment, FindingMarker, FindingStatus};

pub struct CommentUpdate {
    pub comment: Comment,
    pub body: String,
    pub is_open: bool,
}

impl CommentUpdate {
    /// The update that a comment needs. It is absent if the comment is still right.
    pub fn of(note: &FindingComment, report: &Report) -> Option<Self> {
        let old = &note.marker;
        let same = report.findings.iter().filter(|finding| finding.fingerprint == old.fingerprint);
        let finding = same.min_by_key(|finding| {
            (!finding.standing.is_open(), finding.standing != Standing::Fixed)
        });
        let status = match finding.map(|finding| finding.standing) {
            Some(standing) if standing.is_open() => FindingStatus::Open,
            Some(Standing::Fixed) => FindingStatus::Fixed,
            Some(_) => FindingStatus::SetAside,
            None if old.status == FindingStatus::Open
                && report.coverage.complete
                && report.gaps.is_empty() =>
            {
                FindingStatus::Absent
            }
            None => old.status,
        };
        let mut marker = FindingMarker { status, ..old.clone() };
        if let Some(worse) = finding
            .filter(|finding| status == FindingStatus::Open && finding.severity < old.severity)
        {
            (marker.severity, marker.rated_after) = (worse.severity, note.latest);
        }
        if marker == *old {
            return None;
        }
        let (_, text) = note.comment.body.split_once('\n')?;
        let body = format!("{marker}\n{}", comments::revised(text, finding, report));
        Some(Self { comment: note.comment.clone(), body, is_open: status == FindingStatus::Open })
    }
}
