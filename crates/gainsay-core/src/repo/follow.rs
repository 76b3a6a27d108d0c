//! Follows a place from an earlier head to this one.

use super::snapshot::Snapshot;
use crate::domain::change::{Change, FileChange, Side};
use crate::domain::citation::{Citation, Place};
use crate::domain::text::Span;
use crate::error::Result;

impl Snapshot {
    /// The same quote, or else the line that took its place. Nothing, if its file is gone.
    ///
    /// `delta` is the change from the earlier head to this one, if it is known.
    pub fn follow(&self, place: &Place, delta: Option<&Change>) -> Result<Option<Place>> {
        let Place { side, quote, .. } = place.clone();
        let edited =
            delta.filter(|_| side == Side::Head).and_then(|it| it.file(Side::Base, &place.file));
        let file = edited.map_or(&place.file, |file| &file.path).clone();
        let Some(source) = self.source(side, &file)? else { return Ok(None) };
        let line = edited.map_or(place.line, |file| moved(file, place.span()));

        // Once its lines are edited, the same words further off are other code.
        let is_rewritten = edited.is_some_and(|file| file.changes(Side::Base, place.span()));
        let is_written =
            |it: &Place| edited.is_some_and(|file| file.changes(Side::Head, it.span()));
        let found = source.locate(side, &Citation { file: file.clone(), line, quote, side });
        if let Some(found) = found.filter(|it| !is_rewritten || is_written(it)) {
            return Ok(Some(found));
        }
        let lines = source.text.lines().filter(|(_, text)| !text.trim().is_empty());
        let nearest = lines.map(|(number, _)| number).min_by_key(|number| number.abs_diff(line));
        nearest.map(|line| self.place(side, &file, line)).transpose()
    }
}

/// Where lines of the old file start in the new one, or the first that was written in their place.
fn moved(file: &FileChange, span: Span) -> u32 {
    if let Some(hunk) = file.hunks_changing(Side::Base, span).next() {
        let within = span.first.saturating_sub(hunk.removed.start);
        return (hunk.added.start + within).min(hunk.added.end - 1).max(hunk.added.start);
    }
    let above = file.hunks.iter().take_while(|hunk| hunk.removed.end <= span.first).last();
    above.map_or(span.first, |hunk| hunk.added.end + (span.first - hunk.removed.end))
}
