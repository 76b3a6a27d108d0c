//! Follows a place from an earlier head to this one.

use crate::base::error::Result;
use crate::base::text::Span;
use crate::domain::change::{Change, FileChange, Side};
use crate::domain::citation::{Citation, Place};
use crate::snapshot::Snapshot;

/// A shorter quote may be new code that happens to read the same.
const TELLING_QUOTE_BYTES: usize = 12;

/// Where code that has left its file stands now: its quote, or else its definition.
pub fn to_other_file(
    snapshot: &Snapshot,
    place: &Place,
    definition: Option<&str>,
    delta: &Change,
) -> Result<Option<Place>> {
    let Some(left) = delta.file(Side::Base, &place.file).filter(|_| place.side == Side::Head)
    else {
        return Ok(None);
    };
    let name = definition.and_then(|name| name.rsplit('.').next());
    let stayed = snapshot.side_of(left, Side::Head)?;
    let definition_stays =
        stayed.outline().definitions.iter().any(|definition| Some(&*definition.name) == name);
    let mut by_definition = None;
    for file in delta.files.iter().filter(|file| file.path != left.path) {
        let source = snapshot.side_of(file, Side::Head)?;
        let mut definitions = source.outline().definitions.iter();
        let moved = definitions.find(|definition| {
            Some(&*definition.name) == name && file.changes(Side::Head, definition.header)
        });
        let line = moved.map_or(1, |definition| definition.header.first);
        let citation = Citation {
            file: file.path.clone(),
            line,
            quote: place.quote.clone(),
            side: Side::Head,
        };
        let quoted = source
            .locate(Side::Head, &citation)
            .filter(|found| file.changes(Side::Head, found.span()));
        if quoted.is_some() && (moved.is_some() || place.quote.len() >= TELLING_QUOTE_BYTES) {
            return Ok(quoted);
        }
        by_definition =
            by_definition.or(moved.filter(|_| !definition_stays).map(|_| (&file.path, line)));
    }
    by_definition.map(|(path, line)| snapshot.place(Side::Head, path, line)).transpose()
}

/// The same quote, or else the line that took its place. It is `None` if the file is gone.
///
/// `delta` is the change from the earlier head to this one, if it is known.
pub fn within_file(
    snapshot: &Snapshot,
    place: &Place,
    delta: Option<&Change>,
) -> Result<Option<Place>> {
    let Place { side, quote, .. } = place.clone();
    let edited =
        delta.filter(|_| side == Side::Head).and_then(|delta| delta.file(Side::Base, &place.file));
    let file = edited.map_or(&place.file, |file| &file.path).clone();
    let Some(source) = snapshot.source(side, &file)? else { return Ok(None) };
    let line = edited.map_or(place.line, |file| moved(file, place.span()));

    // Once its lines are edited, the same words further off are other code.
    let is_rewritten = edited.is_some_and(|file| file.changes(Side::Base, place.span()));
    let is_written =
        |found: &Place| edited.is_some_and(|file| file.changes(Side::Head, found.span()));
    let found = source.locate(side, &Citation { file: file.clone(), line, quote, side });
    if let Some(found) = found.filter(|found| !is_rewritten || is_written(found)) {
        return Ok(Some(found));
    }
    let lines = source.text.lines().filter(|(_, text)| !text.trim().is_empty());
    let nearest = lines.map(|(number, _)| number).min_by_key(|number| number.abs_diff(line));
    nearest.map(|line| snapshot.place(side, &file, line)).transpose()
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
