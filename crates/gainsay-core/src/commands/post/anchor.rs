//! Finds the line of the diff that a finding's comment goes on, and its fix as a suggestion.

use super::comments::Suggestion;
use crate::base::error::Result;
use crate::base::secrets;
use crate::base::text::{Span, Text};
use crate::domain::change::{Change, FileChange, Hunk, Side};
use crate::domain::citation::Place;
use crate::domain::finding::Finding;
use crate::domain::proof::Behaviour;
use crate::evidence::reproduction::edited_files;
use crate::forge::{Anchor, SuggestionStyle};
use crate::snapshot::Snapshot;

/// How many unchanged lines forges show around a change. They take no comment beyond those.
const CONTEXT_LINES: u32 = 3;
const MAX_SUGGESTED_LINES: u32 = 30;

/// The finding's own line if the diff shows it, or else the changed line that it blames.
pub fn find(
    snapshot: &Snapshot,
    change: &Change,
    finding: &Finding,
    style: SuggestionStyle,
) -> Result<Option<(Anchor, Option<Suggestion>)>> {
    for place in [&finding.place].into_iter().chain(&finding.caused_by) {
        let Some(file) = change.file(place.side, &place.file) else { continue };
        let length = snapshot.side_of(file, place.side)?.text.line_count();
        let Some(line) = shown_line(file, place).filter(|&line| line <= length) else { continue };
        let anchor = anchor_at(file, place.side, line);
        let replacement = match anchor.new_line {
            Some(line) => replacement(snapshot, file, finding, line)?,
            None => None,
        };
        let suggested = replacement.and_then(|(span, text)| {
            let lines_above = span.len() - 1;
            let anchor = Anchor { lines_above, ..anchor_at(file, Side::Head, span.last) };
            Some((anchor, Some(Suggestion::new(style, lines_above, text)?)))
        });
        return Ok(suggested.or(Some((anchor, None))));
    }
    Ok(None)
}

/// The first of a place's lines that changed, or else the first that the diff shows.
fn shown_line(file: &FileChange, place: &Place) -> Option<u32> {
    let (side, span) = (place.side, place.span());
    let changed = file.hunks_changing(side, span).next().map(|hunk| hunk.on(side).start);
    let shown =
        || file.hunks.iter().map(|hunk| window(hunk, side)).find(|lines| lines.overlaps(span));
    Some(changed.or_else(|| Some(shown()?.first))?.max(span.first))
}

/// The lines that a forge shows for a hunk.
fn window(hunk: &Hunk, side: Side) -> Span {
    let lines = hunk.on(side);
    let first = lines.start.saturating_sub(CONTEXT_LINES).max(1);
    Span { first, last: lines.end - 1 + CONTEXT_LINES }
}

fn anchor_at(file: &FileChange, side: Side, line: u32) -> Anchor {
    let other = if side == Side::Head { Side::Base } else { Side::Head };
    let above = file.hunks.iter().take_while(|hunk| hunk.on(side).end <= line).last();
    let same_line = above.map_or(line, |hunk| hunk.on(other).end + (line - hunk.on(side).end));
    let same_line = (!file.changes(side, Span::line(line))).then_some(same_line);
    let (old_line, new_line) =
        if side == Side::Head { (same_line, Some(line)) } else { (Some(line), same_line) };
    Anchor {
        old_path: file.path_on(Side::Base).unwrap_or(&file.path).to_owned(),
        new_path: file.path.clone(),
        old_line,
        new_line,
        lines_above: 0,
    }
}

/// The lines that the finding's edits replace, and their new text, if all that is around `line`.
fn replacement(
    snapshot: &Snapshot,
    file: &FileChange,
    finding: &Finding,
    line: u32,
) -> Result<Option<(Span, Vec<String>)>> {
    let tried = finding.proof.as_ref().and_then(|proof| proof.fixed.as_ref());
    let edits = finding.reproduction.as_ref().map_or(&[][..], |it| &it.edits);
    if tried.is_some_and(|run| run.behaviour != Behaviour::Passes) {
        return Ok(None);
    }
    let mut edited = edited_files(snapshot, edits)?.unwrap_or_default();
    let sides = snapshot.bytes(Side::Head, &file.path)?.zip(edited.remove(&file.path));
    let Some((old, new)) = sides.filter(|_| edited.is_empty()) else { return Ok(None) };
    let (Ok(old), Ok(new)) = (String::from_utf8(old), String::from_utf8(new)) else {
        return Ok(None);
    };
    let is_shown = |line| file.hunks.iter().any(|hunk| window(hunk, Side::Head).contains(line));
    let fits = |(span, lines): &(Span, Vec<String>)| {
        let text = lines.join("\n");
        span.len() <= MAX_SUGGESTED_LINES
            && span.lines().map(Span::line).all(is_shown)
            && secrets::mask_file(&file.path, &text) == text
            && snapshot.known_secrets().find(&text).next().is_none()
    };
    Ok(difference(&old, &new, line).filter(fits))
}

/// The least run of old lines that holds `line` and every change, and what stands there now.
fn difference(old: &str, new: &str, line: u32) -> Option<(Span, Vec<String>)> {
    let hunks = Hunk::between(old, new);
    let (first, last) = (hunks.first()?, hunks.last()?);
    let (start, end) = (first.removed.start.min(line), last.removed.end.max(line + 1));
    let new = Text::new(new);
    let lines = start..last.added.end + (end - last.removed.end);
    let lines = lines.map(|number| new.line(number).to_owned()).collect();
    Some((Span { first: start, last: end - 1 }, lines))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::domain::change::{Action, Treatment};
    use crate::domain::samples::seeded;

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn applying_a_suggestion_gives_the_edited_file(
            old in "([a-c]\n){1,12}",
            new in "([a-c]\n){0,12}",
            line in 0..12usize,
        ) {
            let mut lines: Vec<_> = old.lines().map(str::to_owned).collect();
            let line = (line % lines.len()) as u32 + 1;
            if let Some((span, replacement)) = difference(&old, &new, line) {
                prop_assert!(span.contains(Span::line(line)));
                lines.splice(span.first as usize - 1..span.last as usize, replacement);
            }
            prop_assert_eq!(lines, new.lines().collect::<Vec<_>>());
        }

        #[test]
        fn unchanged_line_has_its_number_on_both_sides(
            old in "([a-c]\n){1,12}",
            new in "([a-c]\n){1,12}",
        ) {
            let (action, treatment) = (Action::Modified, Treatment::Read);
            let hunks = Hunk::between(&old, &new);
            let file = FileChange { path: "a".into(), action, modes: None, treatment, hunks };
            let (old, new) = (Text::new(old), Text::new(new));
            for (number, line) in new.lines() {
                let anchor = anchor_at(&file, Side::Head, number);
                if let Some(before) = anchor.old_line {
                    prop_assert_eq!(old.line(before), line);
                    prop_assert_eq!(anchor_at(&file, Side::Base, before), anchor);
                }
            }
        }
    }
}
