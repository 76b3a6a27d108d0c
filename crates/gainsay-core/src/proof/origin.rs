//! Whether a failure on both sides is really an old defect, and where that came from.

use std::collections::BTreeSet;

use crate::domain::change::{Change, Side};
use crate::domain::citation::Place;
use crate::domain::finding::Finding;
use crate::domain::proof::Reproduction;
use crate::domain::text::Text;
use crate::error::Result;
use crate::repo::Snapshot;

/// Each costs a search of the base.
const MAX_NAMES_TRIED: usize = 5;

/// A name that a script uses, and that the change brought into the cited file.
///
/// A new option that does nothing fails just as it did before it existed. That is no old defect.
pub fn new_name_in(
    snapshot: &Snapshot,
    change: &Change,
    finding: &Finding,
    reproduction: &Reproduction,
) -> Result<Option<String>> {
    let Some(file) = change.file(Side::Head, &finding.place.file) else { return Ok(None) };
    let (base, head) = (snapshot.side_of(file, Side::Base)?, snapshot.side_of(file, Side::Head)?);
    let script = Text::new(
        reproduction
            .files
            .iter()
            .map(|it| &*it.content)
            .chain([&*reproduction.command])
            .collect::<Vec<_>>()
            .join("\n"),
    );
    let (used, old) = (names(&script), names(&base.text));
    let brought_in =
        names(&head.text).into_iter().filter(|name| used.contains(name) && !old.contains(name));
    for name in brought_in.take(MAX_NAMES_TRIED) {
        if snapshot.files_with_words(Side::Base, &[name])?.is_empty() {
            return Ok(Some(name.to_owned()));
        }
    }
    Ok(None)
}

/// The commit that brought in a line or, if the change rewrote it, the line that it replaced.
pub fn introducing_commit(snapshot: &Snapshot, change: &Change, place: &Place) -> Option<String> {
    let file = change.file(Side::Head, &place.file).filter(|_| place.side == Side::Head);
    let rewrite =
        file.and_then(|file| Some((file, file.hunks_changing(Side::Head, place.span()).next()?)));
    let (side, path, line) = match rewrite {
        Some((file, hunk)) => (Side::Base, file.path_on(Side::Base)?, hunk.place(Side::Base).first),
        None => (place.side, place.file.as_str(), place.line),
    };
    snapshot.repository.blame(snapshot.pinned.commit(side), path, line)
}

/// The compound names in a text, such as `max_depth` and `maxDepth`. Plain words match by chance.
fn names(text: &Text) -> BTreeSet<&str> {
    let words = text.as_str().split(|c: char| !c.is_alphanumeric() && c != '_');
    let is_compound =
        |word: &&str| word.trim_matches('_').chars().skip(1).any(|c| c == '_' || c.is_uppercase());
    words.filter(is_compound).collect()
}
