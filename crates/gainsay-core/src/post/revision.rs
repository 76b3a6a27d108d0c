//! Brings the comment of an earlier finding up to date.
//!
//! Only a line at its top ever changes. The rest, a suggestion above all, is about the lines that
//! it was posted on.

use crate::domain::finding::Standing;
use crate::domain::report::Report;
use crate::forge::{Comment, Marker, Note, Status};
use crate::render::posted;

pub struct Revision {
    pub comment: Comment,
    pub body: String,
    pub is_open: bool,
}

impl Revision {
    /// Nothing, if the comment is still right.
    pub fn of(note: &Note, report: &Report) -> Option<Self> {
        let old = &note.marker;
        let same = report.findings.iter().filter(|it| it.fingerprint == old.fingerprint);
        let finding =
            same.min_by_key(|it| (!it.standing.is_open(), it.standing != Standing::Fixed));
        let status = match finding.map(|finding| finding.standing) {
            Some(standing) if standing.is_open() => Status::Open,
            Some(Standing::Fixed) => Status::Fixed,
            Some(_) => Status::SetAside,
            None if old.status == Status::Open
                && report.coverage.complete
                && report.gaps.is_empty() =>
            {
                Status::Absent
            }
            None => old.status,
        };
        let mut marker = Marker { status, ..old.clone() };
        if let Some(worse) =
            finding.filter(|it| status == Status::Open && it.severity < old.severity)
        {
            (marker.severity, marker.rated_after) = (worse.severity, note.latest);
        }
        if marker == *old {
            return None;
        }
        let (_, text) = note.comment.body.split_once('\n')?;
        let body = format!("{marker}\n{}", posted::revised(text, finding, report));
        Some(Self { comment: note.comment.clone(), body, is_open: status == Status::Open })
    }
}
