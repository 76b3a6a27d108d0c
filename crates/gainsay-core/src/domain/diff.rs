//! The part of a change that lies around a place, for a report to show.

use std::ops::Range;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::change::{FileChange, Side};
use super::citation::Place;
use crate::base::text::{Span, Text, clip};

const CONTEXT_LINES: u32 = 3;
const CITED_LINES: u32 = 24;
/// Each side of a longer hunk is cut to this many lines, unless the place needs more.
const HUNK_LINES: u32 = 12;
const LINE_BYTES: usize = 400;

/// A line with its number on each side that has it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct DiffLine {
    pub base: Option<u32>,
    pub head: Option<u32>,
    pub text: String,
}

/// The lines of the change around a place. There are none if the change does not come near it.
pub fn around(place: &Place, file: &FileChange, base: &Text, head: &Text) -> Vec<DiffLine> {
    let last = place.end_line.min(place.line.saturating_add(CITED_LINES));
    let window = Span { first: place.line, last }.widened(CONTEXT_LINES);
    let line = |old: Option<u32>, new: Option<u32>| {
        let text = new.map_or_else(|| base.line(old.unwrap_or(0)), |number| head.line(number));
        DiffLine { base: old, head: new, text: clip(text, LINE_BYTES).into_owned() }
    };
    let unchanged = |(old, new)| line(Some(old), Some(new));

    let mut lines = Vec::new();
    // The first lines of the base and of the head that follow the last hunk.
    let mut next = None;
    for hunk in file.hunks_touching(place.side, window) {
        let (removed, added, own) = (&hunk.removed, &hunk.added, hunk.on(place.side));
        let lead = own.start.saturating_sub(window.first);
        let (old, new) = next.unwrap_or_else(|| (removed.start - lead, added.start - lead));
        lines.extend((old..removed.start).zip(new..).map(unchanged));

        let skipped = window.first.saturating_sub(own.start);
        let room = HUNK_LINES.max(window.len() - lead.min(window.len()));
        lines.extend(part_of(removed, skipped, room).map(|old| line(Some(old), None)));
        lines.extend(part_of(added, skipped, room).map(|new| line(None, Some(new))));
        next = Some((removed.end, added.end));
    }
    let Some((old, new)) = next else { return lines };
    let rest = (old..=base.line_count()).zip(new..=head.line_count());
    let own = |&(old, new): &(u32, u32)| if place.side == Side::Base { old } else { new };
    lines.extend(rest.take_while(|numbers| own(numbers) <= window.last).map(unchanged));
    lines
}

/// All the lines if they fit the room, or else those after the skipped ones.
fn part_of(lines: &Range<u32>, skipped: u32, room: u32) -> Range<u32> {
    let start = (lines.start + skipped).min(lines.end.saturating_sub(room)).max(lines.start);
    start..lines.end.min(start + room)
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;
    use proptest::prelude::*;

    use super::*;
    use crate::domain::change::{Action, Hunk, Treatment};
    use crate::domain::samples::{place, seeded};

    fn diff(base: &str, head: &str, side: Side, line: u32) -> Vec<DiffLine> {
        let (action, treatment, hunks) =
            (Action::Modified, Treatment::Read, Hunk::between(base, head));
        let file = FileChange { path: "a".into(), action, modes: None, treatment, hunks };
        around(&Place { side, ..place("a", line) }, &file, &Text::new(base), &Text::new(head))
    }

    #[test]
    fn long_hunk_is_cut_to_what_is_near_the_place() {
        let [base, head] = ["a", "b"].map(|word| format!("{word}\n").repeat(10_000));
        let numbers = diff(&base, &head, Side::Head, 5000).into_iter().map(|it| (it.base, it.head));
        let near = 4997..5009;
        let expected =
            near.clone().map(|it| (Some(it), None)).chain(near.map(|it| (None, Some(it))));
        assert_eq!(numbers.collect_vec(), expected.collect_vec());
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn lines_are_true_to_both_sides_and_hold_the_cited_one(
            base in r"([abc]\n){1,40}",
            head in r"([abcd]\n|(e\n){20}){1,40}",
            side in prop::sample::select(vec![Side::Base, Side::Head]),
            cited: prop::sample::Index,
        ) {
            let texts = [Text::new(&*base), Text::new(&*head)];
            let cited = cited.index(texts[side as usize].line_count() as usize) as u32 + 1;
            let lines = diff(&base, &head, side, cited);
            for (index, text) in texts.iter().enumerate() {
                let own = lines.iter().filter_map(|it| Some(([it.base, it.head][index]?, &it.text)));
                prop_assert!(own.clone().all(|(number, line)| text.line(number) == line));
                prop_assert!(own.clone().tuple_windows().all(|(one, next)| one.0 < next.0));
                let has_cited = own.clone().any(|(number, _)| number == cited);
                prop_assert!(index != side as usize || lines.is_empty() || has_cited);
            }
        }
    }
}
