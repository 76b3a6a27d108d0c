//! The files and lines that differ between the base and the head.

use std::ops::Range;

use imara_diff::{Algorithm, Diff, InternedInput};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::text::Span;

/// How far from a changed line a finding outside any function still counts as part of the change.
pub const NEARBY_LINES: u32 = 3;

/// The code before the change, or after it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[derive(Serialize, Deserialize, JsonSchema, strum::Display, strum::EnumString)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Side {
    Base,
    #[default]
    Head,
}

#[derive(Clone, Debug, Default)]
pub struct Change {
    /// In the order of their paths.
    pub files: Vec<FileChange>,
}

#[derive(Clone, Debug)]
pub struct FileChange {
    /// The path on the head, or on the base for a deleted file.
    pub path: String,
    pub action: Action,
    /// The old and the new mode, if they differ.
    pub modes: Option<(u32, u32)>,
    pub treatment: Treatment,
    pub hunks: Vec<Hunk>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    Added,
    Deleted,
    Modified,
    Renamed { from: String },
}

/// Whether a file goes to a reader.
#[derive(Clone, Debug, PartialEq)]
pub enum Treatment {
    Read,
    /// It needs no reader, for this reason.
    Skip(String),
    /// It needs a reader and cannot have one, for this reason.
    Unreadable(String),
}

/// Lines of the base that were replaced by lines of the head. Either range may be empty.
#[derive(Clone, Debug, PartialEq)]
pub struct Hunk {
    pub removed: Range<u32>,
    pub added: Range<u32>,
}

impl Change {
    /// The change to the file that has this path on this side.
    pub fn file(&self, side: Side, path: &str) -> Option<&FileChange> {
        let by_path = self.files.binary_search_by(|file| file.path.as_str().cmp(path));
        let is_it = |file: &&FileChange| file.path_on(side) == Some(path);
        let found = by_path.ok().map(|index| &self.files[index]).filter(is_it);
        match side {
            Side::Head => found,
            // The list is not in the order of the names that renamed files had.
            Side::Base => found.or_else(|| self.files.iter().find(is_it)),
        }
    }

    /// The lines that readers must see.
    pub fn lines_to_read(&self) -> usize {
        let to_read = self.files.iter().filter(|file| file.treatment == Treatment::Read);
        to_read.map(FileChange::changed_lines).sum()
    }
}

impl FileChange {
    pub fn path_on(&self, side: Side) -> Option<&str> {
        match (&self.action, side) {
            (Action::Added, Side::Base) | (Action::Deleted, Side::Head) => None,
            (Action::Renamed { from }, Side::Base) => Some(from),
            _ => Some(&self.path),
        }
    }

    pub fn changed_lines(&self) -> usize {
        self.hunks.iter().map(|hunk| hunk.removed.len() + hunk.added.len()).sum()
    }

    /// Whether the change added (on the head) or removed (on the base) one of these lines.
    pub fn changes(&self, side: Side, span: Span) -> bool {
        self.hunks_changing(side, span).next().is_some()
    }

    pub fn hunks_changing(&self, side: Side, span: Span) -> impl Iterator<Item = &Hunk> {
        self.hunks_touching(side, span).filter(move |hunk| !hunk.on(side).is_empty())
    }

    /// Like [`Self::hunks_changing`], but also with the hunks that have lines only on the other side.
    pub fn hunks_touching(&self, side: Side, span: Span) -> impl Iterator<Item = &Hunk> {
        let first = self.hunks.partition_point(|hunk| hunk.place(side).last < span.first);
        self.hunks[first..].iter().take_while(move |hunk| hunk.place(side).first <= span.last)
    }
}

impl Hunk {
    pub fn between(base: impl AsRef<[u8]>, head: impl AsRef<[u8]>) -> Vec<Self> {
        let input = InternedInput::new(base.as_ref(), head.as_ref());
        // The histogram reads better, but takes a pass over the file for each hunk.
        let is_long = input.before.len().max(input.after.len()) > 5000;
        let algorithm = if is_long { Algorithm::Myers } else { Algorithm::Histogram };
        let mut diff = Diff::compute(algorithm, &input);
        diff.postprocess_lines(&input);
        let from_one = |lines: Range<u32>| lines.start + 1..lines.end + 1;
        let hunks = diff.hunks();
        hunks
            .map(|hunk| Self { removed: from_one(hunk.before), added: from_one(hunk.after) })
            .collect()
    }

    pub fn on(&self, side: Side) -> Range<u32> {
        match side {
            Side::Base => self.removed.clone(),
            Side::Head => self.added.clone(),
        }
    }

    /// The hunk's lines on one side or, if it has none there, the two around the gap.
    pub fn place(&self, side: Side) -> Span {
        let lines = self.on(side);
        if lines.is_empty() {
            Span { first: (lines.start - 1).max(1), last: lines.start }
        } else {
            Span { first: lines.start, last: lines.end - 1 }
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::domain::samples::seeded;

    fn assert_hunks_turn(base: &str, head: &str) {
        let [old, new] = [base, head].map(|text| Vec::from_iter(text.split_inclusive('\n')));
        let (mut turned, mut next) = (Vec::<&str>::new(), 0);
        for Hunk { removed, added } in Hunk::between(base, head) {
            turned.extend(&old[next..removed.start as usize - 1]);
            turned.extend(&new[added.start as usize - 1..added.end as usize - 1]);
            next = removed.end as usize - 1;
        }
        turned.extend(&old[next..]);
        assert!(turned == new);
    }

    #[test]
    #[ignore = "slow"]
    fn long_files_of_few_distinct_lines_are_compared_in_one_pass() {
        let repeated = "a\n".repeat(500_000);
        assert_hunks_turn(&format!("b\n{repeated}b\n"), &format!("c\n{repeated}c\n"));
    }

    #[test]
    fn fuzzed_halves_are_turned_into_each_other() {
        let sample = "if a {\n  b\n}\n\nc\r\nd\n~if a {\n  e\n}\n\nif a {\n  b\n}\nd";
        crate::base::fuzz::text(&[sample], |text| {
            let (base, head) = text.split_once('~').unwrap_or((sample, text));
            assert_hunks_turn(base, head);
        });
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn hunks_turn_the_base_into_the_head(
            base in r"(a|b|\+\+\+ c|@@|\r|\n){0,40}",
            head in r"(a|b|\+\+\+ c|@@|\r|\n){0,40}",
        ) {
            assert_hunks_turn(&base, &head);
        }
    }
}
