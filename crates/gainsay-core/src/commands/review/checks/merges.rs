//! Lines and deletions that a merge commit has and none of its parents had.
//!
//! Few tools show a merge's own edits, so they tend to go unread.

use std::collections::HashSet;

use itertools::Itertools;

use super::{Checked, finding, listing};
use crate::base::error::Result;
use crate::base::paths;
use crate::base::text::Text;
use crate::domain::change::{Change, Hunk, Side};
use crate::domain::finding::{Finding, Kind, Severity};
use crate::snapshot::{MergedFile, Snapshot};

/// The edits to one file that came from the merge itself.
#[derive(Debug, Default, PartialEq)]
struct OwnEdits<'a> {
    added: Vec<&'a str>,
    deleted: Vec<&'a str>,
    /// Whether some are where the parents agree, so that no conflict called for them.
    unprompted: bool,
}

pub fn check(snapshot: &Snapshot, change: &Change) -> Result<Checked> {
    let files = snapshot.merged_files()?;
    if files.is_empty() {
        return Ok(Checked::default());
    }
    let findings = files.iter().filter_map(|file| in_file(snapshot, change, file).transpose());
    let findings = findings.collect::<Result<_>>()?;
    Ok(Checked::finding_none_of("merges", "merge has edits of its own", findings))
}

fn in_file(snapshot: &Snapshot, change: &Change, file: &MergedFile) -> Result<Option<Finding>> {
    let changed = change.file(Side::Head, &file.path).or(change.file(Side::Base, &file.path));
    let Some(changed) = changed.filter(|file| !file.hunks.is_empty()) else { return Ok(None) };
    let (parents, merged) = snapshot.versions(file)?;
    let edits = OwnEdits::of(&parents.iter().map(|it| &it.text).collect_vec(), &merged.text);
    if paths::is_document(&file.path) && !edits.unprompted {
        return Ok(None);
    }

    // An edit that a later commit undid is no part of the change.
    let mut place = None;
    for (side, lines) in [(Side::Base, &edits.deleted), (Side::Head, &edits.added)] {
        let (source, lines) = (snapshot.side_of(changed, side)?, HashSet::<_>::from_iter(lines));
        let mut changed_lines = changed.hunks.iter().flat_map(|hunk| hunk.on(side));
        if let Some(line) =
            changed_lines.find(|&line| lines.contains(&source.text.line(line).trim()))
        {
            place = Some(snapshot.place(side, &source.path, line)?);
        }
    }
    let Some(place) = place else { return Ok(None) };

    let parts = [
        ("adds lines that no parent has", &edits.added),
        ("deletes lines that every parent has", &edits.deleted),
    ];
    let parts = parts.into_iter().filter(|(_, lines)| !lines.is_empty());
    let detail = parts.map(|(what, lines)| format!("It {what}:{}", listing(lines))).join("\n");
    let (title, severity) = if edits.unprompted {
        ("edits code on which its parents agree", Severity::P2)
    } else {
        ("settles a conflict with lines of its own", Severity::P3)
    };
    let severity = if paths::is_document(&file.path) { Severity::P3 } else { severity };
    let title = format!("Merge {} {title}", &file.commit[..7]);
    Ok(Some(finding(&title, detail, severity, Kind::Regression, place)))
}

impl<'a> OwnEdits<'a> {
    fn of(parents: &[&'a Text], merged: &'a Text) -> Self {
        let lines = |text: &'a Text| text.lines().map(|(_, line)| line.trim());
        let kept: HashSet<_> = lines(merged).collect();
        let had: Vec<HashSet<_>> = parents.iter().map(|parent| lines(parent).collect()).collect();
        let added = lines(merged).filter(|line| had.iter().all(|parent| !parent.contains(line)));
        let deleted = lines(parents[0])
            .filter(|line| !kept.contains(line) && had.iter().all(|parent| parent.contains(line)));

        // Where the parents agree, the merge differs from each of them in the same way.
        let differences = parents.iter().flat_map(|&parent| {
            Hunk::between(parent.as_str(), merged.as_str()).into_iter().map(move |hunk| {
                let trimmed = |text: &'a Text, side| {
                    hunk.on(side).map(|line| text.line(line).trim()).collect_vec()
                };
                (hunk.added.start, trimmed(parent, Side::Base), trimmed(merged, Side::Head))
            })
        });
        let shared =
            differences.sorted().dedup_with_count().filter(|(times, _)| *times == parents.len());
        let shared = shared.map(|(_, (_, old, new))| (old, new));
        let shared = shared.filter(|(old, new)| old.concat() != new.concat()).collect_vec();

        let with_words = |lines: &mut dyn Iterator<Item = &'a str>| {
            lines.filter(|line| line.contains(char::is_alphanumeric)).unique().collect_vec()
        };
        let (old, new): (Vec<_>, Vec<_>) = shared.into_iter().unzip();
        Self {
            unprompted: !with_words(&mut old.iter().chain(&new).flatten().copied()).is_empty(),
            added: with_words(&mut added.chain(new.concat())),
            deleted: with_words(&mut deleted.chain(old.concat())),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn own_edits(ours: &str, theirs: &str, merged: &str) -> (String, String, bool) {
        let [ours, theirs, merged] =
            [ours, theirs, merged].map(|it| Text::new(it.replace(' ', "\n") + "\n"));
        let edits = OwnEdits::of(&[&ours, &theirs], &merged);
        (edits.added.join(" "), edits.deleted.join(" "), edits.unprompted)
    }

    #[test]
    fn merge_that_only_combines_has_no_edits_of_its_own() {
        assert_eq!(own_edits("A b c d", "a b c", "A b c"), (String::new(), String::new(), false));
    }

    #[test]
    fn resolved_conflict_is_told_from_an_edit_where_the_parents_agree() {
        assert_eq!(own_edits("a x c", "a y c", "a xy c"), ("xy".into(), String::new(), false));
        assert_eq!(own_edits("x b c b", "y b c b", "x b c"), (String::new(), "b".into(), true));
    }
}
