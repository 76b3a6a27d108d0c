//! One file's change, as the rows that a reader sees.
//!
//! Every row of code starts with a sign and a line number, so no content can pose as a heading.

use std::fmt::Write;

use super::lock_file;
use crate::base::encoding::SPELLED;
use crate::base::text::{Span, Text, clip, one_line};
use crate::domain::change::{Action, FileChange, Hunk, Side};
use crate::ecosystem;
use crate::snapshot::Source;
use crate::syntax::Outline;

const CONTEXT_LINES: u32 = 8;
/// A changed function up to this long is shown whole.
const WHOLE_FUNCTION_LINES: u32 = 120;
/// A longer line goes on in further rows if it changed, and is cut if it did not.
const ROW_BYTES: usize = 1000;

pub fn heading(file: &FileChange, base: &Source, head: &Source) -> String {
    let mut notes = vec![match &file.action {
        Action::Added => "new".to_owned(),
        Action::Deleted => "deleted".to_owned(),
        Action::Modified => "modified".to_owned(),
        Action::Renamed { from } => format!("renamed from {}", one_line(from)),
    }];
    notes.extend(file.modes.map(|(old, new)| format!("mode {old:o} became {new:o}")));
    let [old, new] = [base, head].map(|source| source.text.as_str());
    if !old.is_empty() && !new.is_empty() && old.contains("\r\n") != new.contains("\r\n") {
        notes.push("line endings changed".to_owned());
    }
    if base.script.is_some() || head.script.is_some() {
        notes.push("a notebook without its outputs; quote and edit its cells as code".to_owned());
    }
    if ecosystem::is_lock_file(&file.path) {
        notes.push("a lock file, shown as what moved".to_owned());
    }
    if SPELLED.is_match(old) || SPELLED.is_match(new) {
        let note =
            "not UTF-8: ⟦…⟧ holds bytes in hexadecimal, and is copied as it is in quotes and edits";
        notes.push(note.to_owned());
    }
    format!("## {} ({})", one_line(&file.path), notes.join("; "))
}

/// One side of a file, as the lines that are compared.
struct Lines<'a> {
    text: &'a Text,
    /// The number that each has in the file, if that is not its own.
    numbers: Option<&'a [u32]>,
}

pub fn rows(file: &FileChange, base: &Source, head: &Source) -> String {
    let (old, new) = (Lines::of(base), Lines::of(head));
    if ecosystem::is_lock_file(&file.path) {
        lock_file::rows(&file.hunks, &base.text, &head.text)
    } else if base.script.is_some() || head.script.is_some() {
        let hunks = Hunk::between(old.text.as_str(), new.text.as_str());
        code_rows(&hunks, &old, &new, &ecosystem::outline(ecosystem::NOTEBOOK_CELL, new.text))
    } else {
        code_rows(&file.hunks, &old, &new, head.outline())
    }
}

fn code_rows(hunks: &[Hunk], base: &Lines, head: &Lines, outline: &Outline) -> String {
    let mut rows = String::new();
    for (window, hunks) in windows(hunks, outline) {
        let mut next = window.first;
        let mut inside = None;
        for hunk in hunks {
            let definition = outline.around(Span::line(hunk.added.start)).next();
            let name = definition.map(|definition| &definition.full_name);
            if next == window.first && inside.is_none() || inside != Some(name) && name.is_some() {
                let _ = writeln!(rows, "@@ {}", name.map_or(String::new(), |name| one_line(name)));
            }
            inside = Some(name);
            (next..hunk.added.start).for_each(|line| head.push(&mut rows, ' ', line));
            hunk.removed.clone().for_each(|line| base.push(&mut rows, '-', line));
            hunk.added.clone().for_each(|line| head.push(&mut rows, '+', line));
            next = hunk.added.end;
        }
        let last = window.last.min(head.text.line_count());
        (next..=last).for_each(|line| head.push(&mut rows, ' ', line));
    }
    rows
}

/// The stretches of the head that are shown, each with its hunks.
fn windows<'a>(hunks: &'a [Hunk], outline: &Outline) -> Vec<(Span, Vec<&'a Hunk>)> {
    let mut windows: Vec<(Span, Vec<&Hunk>)> = Vec::new();
    for hunk in hunks {
        let place = hunk.place(Side::Head);
        let (mut window, mut inside) = (place.widened(CONTEXT_LINES), vec![hunk]);
        for end in [place.first, place.last] {
            let short_functions = outline.around(Span::line(end)).filter(|definition| {
                definition.is_function && definition.span.len() <= WHOLE_FUNCTION_LINES
            });
            if let Some(outermost) = short_functions.last() {
                window = window.joined(outermost.span);
            }
        }
        while let Some((earlier, mut hunks)) =
            windows.pop_if(|(span, _)| span.last + 1 >= window.first)
        {
            hunks.append(&mut inside);
            (window, inside) = (earlier.joined(window), hunks);
        }
        windows.push((window, inside));
    }
    windows
}

impl<'a> Lines<'a> {
    fn of(source: &'a Source) -> Self {
        match &source.script {
            Some(script) => Self { text: &script.text, numbers: Some(&script.file_lines) },
            None => Self { text: &source.text, numbers: None },
        }
    }

    fn push(&self, rows: &mut String, sign: char, line: u32) {
        let number = self.numbers.and_then(|numbers| numbers.get(line as usize - 1));
        push_row(rows, sign, *number.unwrap_or(&line), self.text.line(line));
    }
}

pub fn push_row(rows: &mut String, sign: char, number: u32, line: &str) {
    let line = one_line(&if sign == ' ' { clip(line, ROW_BYTES) } else { line.into() });
    let (mut rest, mut bar) = (line.as_str(), '|');
    loop {
        let (row, after) = rest.split_at(rest.floor_char_boundary(ROW_BYTES + '…'.len_utf8()));
        let _ = writeln!(rows, "{sign}{number:>5} {bar} {row}");
        if after.is_empty() {
            return;
        }
        (rest, bar) = (after, '…');
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::domain::change::Treatment;
    use crate::domain::samples::seeded;

    fn listing(base: &str, head: &str) -> (FileChange, String) {
        let (action, treatment, hunks) =
            (Action::Modified, Treatment::Read, Hunk::between(base, head));
        let file = FileChange { path: "a.py".into(), action, modes: None, treatment, hunks };
        let rows = rows(&file, &Source::new("a.py", base), &Source::new("a.py", head));
        (file, rows)
    }

    #[test]
    fn changed_function_is_shown_whole_under_its_name() {
        let filler = "    pass\n".repeat(20);
        let code =
            |value| format!("{}def f():\n{filler}    return {value}\n", "x = 1\n".repeat(30));
        let (_, rows) = listing(&code(1), &code(2));
        assert!(rows.starts_with("@@ f\n    31 | def f():\n"), "{rows}");
        assert!(rows.ends_with("-   52 |     return 1\n+   52 |     return 2\n"), "{rows}");
    }

    #[test]
    fn very_long_line_is_shown_in_full() {
        let (_, rows) = listing("", &"é".repeat(5000));
        assert_eq!(rows.matches('é').count(), 5000);
        assert!(rows.lines().all(|row| row.len() < ROW_BYTES + 20));
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn every_changed_line_is_shown_once_with_its_number(
            base in r"((def f\(\):|  a|  b|c|## x|\+1)\n){0,60}",
            head in r"((def f\(\):|  a|  b|c|## x|\+1)\n){0,60}",
        ) {
            let (file, rows) = listing(&base, &head);
            for (sign, side, text) in [('-', Side::Base, &base), ('+', Side::Head, &head)] {
                let lines: Vec<_> = text.lines().collect();
                let numbers = file.hunks.iter().flat_map(|hunk| hunk.on(side));
                let expected: Vec<_> = numbers.map(|n| format!("{sign}{n:>5} | {}", lines[n as usize - 1])).collect();
                prop_assert_eq!(rows.lines().filter(|row| row.starts_with(sign)).collect::<Vec<_>>(), expected);
            }
        }
    }
}
