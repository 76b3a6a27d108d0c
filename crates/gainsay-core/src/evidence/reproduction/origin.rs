//! Whether a failure on both sides is really an old defect, and where that came from.

use std::collections::BTreeSet;

use itertools::Itertools;

use crate::base::error::Result;
use crate::domain::change::{Change, Side};
use crate::domain::citation::Place;
use crate::domain::finding::Finding;
use crate::domain::proof::Reproduction;
use crate::snapshot::{Authorship, Snapshot};

/// Each name costs a search of the base.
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
    let contents = reproduction.files.iter().map(|file| &file.content);
    let script = contents.chain([&reproduction.command]).join("\n");
    let (used, old) = (names(&script), names(base.text.as_str()));
    let brought_in = names(head.text.as_str())
        .into_iter()
        .filter(|name| used.contains(name) && !old.contains(name));
    for name in brought_in.take(MAX_NAMES_TRIED) {
        if snapshot.files_with_words(Side::Base, &[name])?.is_empty() {
            return Ok(Some(name.to_owned()));
        }
    }
    Ok(None)
}

/// The commit that brought in a line, wherever the change has moved it.
pub fn introducing_commit(
    snapshot: &Snapshot,
    change: &Change,
    place: &Place,
) -> Result<Option<String>> {
    let authorship = Authorship::of(snapshot, change)?;
    let origin = authorship.origins(&place.file, place.span()).next();
    let (side, (path, line)) = match origin.filter(|_| place.side == Side::Head) {
        Some(origin) => (Side::Base, origin),
        None => (place.side, (place.file.as_str(), place.line)),
    };
    Ok(snapshot.repository.blame(snapshot.pinned.commit(side), path, line))
}

/// The compound names in a text, such as `max_depth` and `maxDepth`. Plain words match by chance.
fn names(text: &str) -> BTreeSet<&str> {
    let words = text.split(|c: char| !c.is_alphanumeric() && c != '_');
    let is_compound =
        |word: &&str| word.trim_matches('_').chars().skip(1).any(|c| c == '_' || c.is_uppercase());
    words.filter(is_compound).collect()
}
