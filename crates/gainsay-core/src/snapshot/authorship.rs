//! Which lines a change wrote, as against those that it only moved, indented or wrapped anew.

use std::iter::zip;
use std::ops::Range;

use super::Snapshot;
use crate::base::error::Result;
use crate::base::text::{Span, Text};
use crate::domain::change::{Change, FileChange, Side};
use crate::domain::citation::Place;
use crate::ecosystem::Language;

/// Lines with fewer letters and digits than this recur by chance. Git's `--color-moved` agrees.
const DISTINCTIVE_CHARACTERS: usize = 20;

/// What a change removed and added, without white space and comments.
#[derive(Default)]
pub struct Authorship {
    replacements: Vec<Replacement>,
}

/// One hunk.
struct Replacement {
    removed: HunkSide,
    added: HunkSide,
}

struct HunkSide {
    path: String,
    /// The lines that hold anything, each with its number.
    lines: Vec<(u32, String)>,
}

impl Authorship {
    pub fn of(snapshot: &Snapshot, change: &Change) -> Result<Self> {
        let mut authorship = Self::default();
        for file in change.files.iter().filter(|file| !file.hunks.is_empty()) {
            let base = snapshot.side_of(file, Side::Base)?;
            let head = snapshot.side_of(file, Side::Head)?;
            authorship.add(file, &base.text, &head.text);
        }
        Ok(authorship)
    }

    /// Whether the change wrote one of the lines of a place.
    pub fn wrote(&self, place: &Place) -> bool {
        place.side == Side::Head && self.written(&place.file, place.span()).next().is_some()
    }

    /// Those of the head's lines that the change wrote.
    pub fn written(&self, path: &str, span: Span) -> impl Iterator<Item = u32> {
        self.added(path, span).filter_map(|(line, origin)| origin.is_none().then_some(line))
    }

    /// The base's files and lines from which the change moved some of the head's lines.
    pub fn origins(&self, path: &str, span: Span) -> impl Iterator<Item = (&str, u32)> {
        self.added(path, span).filter_map(|(_, origin)| origin)
    }

    fn add(&mut self, file: &FileChange, base: &Text, head: &Text) {
        let old_path = file.path_on(Side::Base).unwrap_or(&file.path);
        self.replacements.extend(file.hunks.iter().map(|hunk| Replacement {
            removed: HunkSide::new(old_path, base, hunk.on(Side::Base)),
            added: HunkSide::new(&file.path, head, hunk.on(Side::Head)),
        }));
    }

    fn added(&self, path: &str, span: Span) -> impl Iterator<Item = (u32, Option<(&str, u32)>)> {
        let in_file = self.replacements.iter().filter(move |hunk| hunk.added.path == path);
        in_file.flat_map(move |hunk| {
            let lines = hunk.added.lines.iter().enumerate();
            lines
                .filter(move |(_, (line, _))| span.contains(Span::line(*line)))
                .map(move |(index, (line, _))| (*line, self.origin(hunk, index)))
        })
    }

    /// Where the added line at `index` stood on the base, if anywhere.
    fn origin<'a>(&'a self, hunk: &'a Replacement, index: usize) -> Option<(&'a str, u32)> {
        let Replacement { removed, added } = hunk;
        let is_rewrapped = || removed.characters().eq(added.characters()).then_some(0);
        let in_place = removed.find(&added.lines[index].1).next().or_else(is_rewrapped);
        let (block, at) = in_place.map(|at| (removed, at)).or_else(|| {
            self.replacements.iter().find_map(|Replacement { removed, .. }| {
                let mut equals = removed.find(&added.lines[index].1);
                Some((removed, equals.find(|&at| is_move(removed, at, added, index))?))
            })
        })?;
        Some((&block.path, block.lines[at].0))
    }
}

impl HunkSide {
    fn new(path: &str, text: &Text, lines: Range<u32>) -> Self {
        let comment = Language::of(path).map(|language| language.grammar.line_comment);
        let code = |number| {
            let words = text.line(number).split_whitespace();
            let code: String = words
                .take_while(|word| comment.is_none_or(|marker| !word.starts_with(marker)))
                .collect();
            (!code.is_empty()).then_some((number, code))
        };
        Self { path: path.to_owned(), lines: lines.filter_map(code).collect() }
    }

    fn find(&self, code: &str) -> impl Iterator<Item = usize> {
        (0..self.lines.len()).filter(move |&index| self.lines[index].1 == code)
    }

    fn characters(&self) -> impl Iterator<Item = char> {
        self.lines.iter().flat_map(|(_, code)| code.chars())
    }
}

/// Whether two equal lines lie in a common run that is distinctive, or is the whole of a block.
fn is_move(removed: &HunkSide, from: usize, added: &HunkSide, to: usize) -> bool {
    let (old, new) = (removed.lines.split_at(from), added.lines.split_at(to));
    let are_equal = |(old, new): &(&(u32, String), &(u32, String))| old.1 == new.1;
    let before = zip(old.0.iter().rev(), new.0.iter().rev()).take_while(are_equal);
    let run = zip(old.1, new.1).take_while(are_equal).chain(before);
    let (mut lines, mut characters) = (0, 0);
    for ((_, code), _) in run {
        lines += 1;
        characters += code.chars().filter(|c| c.is_alphanumeric()).count();
        if characters >= DISTINCTIVE_CHARACTERS {
            return true;
        }
    }
    lines == removed.lines.len() || lines == added.lines.len()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::change::{Action, Hunk, Treatment};

    const ALL: Span = Span { first: 1, last: 100 };
    const FEE: &str =
        "def shipping_fee(total):\n    if total > 50:\n        return 0\n    return 5\n";

    fn authorship(files: &[(&str, &str, &str)]) -> Authorship {
        let mut authorship = Authorship::default();
        for &(path, base, head) in files {
            let file = FileChange {
                path: path.into(),
                action: Action::Modified,
                modes: None,
                treatment: Treatment::Read,
                hunks: Hunk::between(base, head),
            };
            authorship.add(&file, &Text::new(base), &Text::new(head));
        }
        authorship
    }

    fn written(base: &str, head: &str) -> Vec<u32> {
        authorship(&[("a.py", base, head)]).written("a.py", ALL).collect()
    }

    #[test]
    fn layout_and_comments_write_nothing() {
        for head in [
            FEE.replace("    ", "\t"),
            FEE.replace('\n', "\r\n"),
            FEE.replace("total > 50", "total>50"),
            FEE.replace("(total)", "(\n    total\n)"),
            FEE.replace("    return 5", "\n    # The usual fee.\n    return 5  # In euros."),
        ] {
            assert_eq!(written(FEE, &head), [0; 0], "{head}");
        }
    }

    #[test]
    fn only_the_new_line_is_written_where_old_ones_are_indented_under_it() {
        let indented = FEE.replace("\n    ", "\n        ");
        assert_eq!(written(FEE, &indented.replacen('\n', "\n    if total:\n", 1)), [2]);
        assert_eq!(written(FEE, &FEE.replace("> 50", ">= 50")), [2]);
    }

    #[test]
    fn lines_that_move_to_another_file_keep_their_origin() {
        let (base, moved) = (format!("x = 1\n{FEE}"), format!("{FEE}y = 2\n"));
        let authorship = authorship(&[("a.py", &base, "x = 1\n"), ("b.py", "", &moved)]);
        assert_eq!(Vec::from_iter(authorship.written("b.py", ALL)), [5]);
        assert_eq!(Vec::from_iter(authorship.origins("b.py", Span::line(4))), [("a.py", 5)]);
    }

    #[test]
    fn copy_or_a_short_line_that_recurs_by_chance_is_written() {
        let other = "def tax(net):\n    return 5\n";
        let unrelated = authorship(&[("a.py", FEE, ""), ("b.py", "", other)]);
        assert_eq!(Vec::from_iter(unrelated.written("b.py", ALL)), [1, 2]);
        assert_eq!(written(FEE, &FEE.repeat(2)).len(), 4);
    }
}
