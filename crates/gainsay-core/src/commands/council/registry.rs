//! The table of fixes that caused regressions. People edit it, so only single cells are rewritten.

use std::ops::Range;

use itertools::Itertools;

use crate::base::error::{Error, Result};
use crate::base::text::{clip, squeeze};

pub const FILE: &str = "council-fix-registry.md";

// These bound what a table costs: each row holds a copy of the headings, and may gain a bar for
// each column.
const MAX_HEADING_BYTES: usize = 100;
const MAX_COLUMNS: usize = 100;

const HEADINGS: [&str; 7] = [
    "Council File",
    "Motion",
    "Fix Description",
    "Fix Location",
    "Regression Symptom",
    "Regression Location",
    "Resolved By",
];

const DESCRIPTION: &str = "fixdescription";
const RESOLVED_BY: &str = "resolvedby";
/// What people write under "Resolved By" while a row is open, without its punctuation.
const STILL_OPEN: [&str; 9] =
    ["", "na", "no", "none", "notyet", "open", "pending", "tbd", "unresolved"];

/// The filled cells of a row, each with the heading of its column, in the order of the headings.
pub type Row = Vec<(String, String)>;

/// A council's fix that broke a test. Each field is a cell, escaped.
pub struct Regression {
    pub council_file: String,
    pub motion: String,
    pub description: String,
    pub location: String,
    pub symptom: String,
    pub place: String,
}

pub fn open_rows(text: &str) -> Result<Vec<Row>> {
    Ok(find_open_rows(text)?.into_iter().map(|open| open.row).collect())
}

/// The text with these rows marked, if they are still there and open. No other byte changes.
pub fn resolve(text: &str, rows: &[&Row], by: &str) -> Result<String> {
    let mut text = text.to_owned();
    for open in find_open_rows(&text)?.into_iter().rev().filter(|open| rows.contains(&&open.row)) {
        text.replace_range(open.mark, &format!("{} {by} ", "|".repeat(open.missing_bars)));
    }
    Ok(text)
}

/// The text with the open rows of these very fixes marked.
pub fn resolve_fixed(text: &str, fixes: &[Regression], by: &str) -> Result<String> {
    let rows = open_rows(text)?;
    let rows = rows.iter().filter(|row| fixes.iter().any(|fix| fix.is_in(row))).collect_vec();
    resolve(text, &rows, by)
}

/// The text with an open row for each of these, at its end. They go in a new table if need be.
pub fn add(text: &str, regressions: &[Regression]) -> Result<String> {
    let open = open_rows(text)?;
    let row = |cells: [&str; 7]| format!("| {} |\n", cells.join(" | "));
    let mut added = String::new();
    for regression in regressions {
        if !open.iter().any(|row| regression.is_in(row)) {
            let Regression { council_file, motion, description, location, symptom, place } =
                regression;
            added += &row([council_file, motion, description, location, symptom, place, ""]);
        }
    }
    if added.is_empty() {
        return Ok(text.to_owned());
    }
    let last_table = text.trim_end().lines().rev().take_while(|line| line.contains('|')).last();
    if last_table.is_none_or(|headings| key(headings) != key(&HEADINGS.concat())) {
        let title = if text.trim().is_empty() { "# Fixes that caused regressions\n" } else { "" };
        added = format!("{title}\n{}{}{added}", row(HEADINGS), row(["---"; 7]));
    }
    let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let kept = text.trim_end();
    Ok([kept, if kept.is_empty() { "" } else { line_end }, &added.replace('\n', line_end)].concat())
}

impl Regression {
    fn is_in(&self, row: &Row) -> bool {
        let has = |wanted: &String| row.iter().any(|(_, cell)| key(cell) == key(wanted));
        has(&self.council_file) && has(&self.description)
    }
}

/// An open row, and where its mark belongs.
struct OpenRow {
    row: Row,
    mark: Range<usize>,
    /// How many cells have to be opened first, in a row that ends early.
    missing_bars: usize,
}

fn find_open_rows(text: &str) -> Result<Vec<OpenRow>> {
    let lines = lines(text).collect_vec();
    let is_rule = |cells: &[Range<usize>]| {
        let mut cells = cells.iter().map(|cell| text[cell.clone()].trim().trim_matches(':'));
        cells.all(|cell| !cell.is_empty() && cell.bytes().all(|byte| byte == b'-'))
    };
    let (mut found, mut headings, mut has_table) = (Vec::new(), None, false);
    for (index, cells) in lines.iter().enumerate().filter(|(_, cells)| !is_rule(cells)) {
        let texts = cells.iter().map(|cell| squeeze(&text[cell.clone()]).replace("\\|", "|"));
        let texts = texts.collect_vec();
        let column = |name| texts.iter().take(MAX_COLUMNS).position(|text| key(text) == name);
        if let (Some(_), Some(resolved)) = (column(DESCRIPTION), column(RESOLVED_BY)) {
            let texts = texts.iter().map(|text| clip(text, MAX_HEADING_BYTES).into_owned());
            (headings, has_table) = (Some((texts.collect_vec(), resolved)), true);
        } else if lines.get(index + 1).is_some_and(|next| is_rule(next)) {
            // Another table begins.
            headings = None;
        } else if let Some((headings, resolved)) = &headings
            && texts.len() > 1
            && texts.get(*resolved).is_none_or(|cell| STILL_OPEN.contains(&&*key(cell)))
        {
            let filled = headings.iter().cloned().zip(texts).enumerate();
            let filled = filled.filter(|(at, (_, cell))| at != resolved && !cell.is_empty());
            let row: Row = filled.map(|(_, pair)| pair).sorted().collect();
            let end = cells[cells.len() - 1].end;
            let mark = cells.get(*resolved).cloned().unwrap_or(end..end);
            let missing_bars = (resolved + 1).saturating_sub(cells.len());
            if !row.is_empty() {
                found.push(OpenRow { row, mark, missing_bars });
            }
        }
    }
    if !has_table && text.lines().any(|line| !line.trim().is_empty() && !line.contains('#')) {
        return Err(Error::input(format!(
            "{FILE} has no Markdown table with the columns Fix Description and Resolved By"
        ))
        .with_hint("restore its row of headings, or move the file away"));
    }
    Ok(found)
}

/// The cells of each line that has a bar. The bars at its two ends are optional.
fn lines(text: &str) -> impl Iterator<Item = Vec<Range<usize>>> {
    let mut next = 0;
    text.split(['\n', '\r']).filter_map(move |line| {
        let start = next;
        next += line.len() + 1;
        let bars = line.match_indices('|').filter(|(at, _)| !line[..*at].ends_with('\\'));
        let mut cells = Vec::new();
        let mut from = start;
        for end in bars.map(|(at, _)| start + at).chain([start + line.len()]) {
            cells.push(from..end);
            from = end + 1;
        }
        let is_blank =
            |cell: &Range<usize>| text[cell.clone()].trim_matches('\u{feff}').trim().is_empty();
        if cells.len() < 2 {
            return None;
        }
        cells.pop_if(|cell| is_blank(cell));
        if is_blank(&cells[0]) {
            cells.remove(0);
        }
        (!cells.is_empty()).then_some(cells)
    })
}

/// A heading or a word, whatever its case, spacing and emphasis. Symbols such as ✅ are words.
fn key(text: &str) -> String {
    text.chars()
        .filter(|c| c.is_alphanumeric() || *c >= '\u{2600}' && *c != '\u{feff}')
        .collect::<String>()
        .to_lowercase()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::domain::samples::seeded;

    #[test]
    fn regression_is_added_once_below_whatever_is_there_and_then_resolved() {
        let of = |description: &str| {
            let [council_file, motion, location, symptom, place] =
                ["a.md", "m", "l", "s", "p"].map(String::from);
            [Regression {
                council_file,
                motion,
                description: description.into(),
                location,
                symptom,
                place,
            }]
        };
        for start in ["", "Resolved By | Fix Description\r\n-|-\r\n | old\r\n\r\nNotes."] {
            let open =
                |text: &str| open_rows(text).unwrap().len() - open_rows(start).unwrap().len();
            let text = add(&add(start, &of("F1: a")).unwrap(), &of("F2: b")).unwrap();
            assert!(text.starts_with(start) && text.matches("Council File").count() == 1, "{text}");
            assert_eq!((open(&text), add(&text, &of("F1: a")).unwrap()), (2, text.clone()));
            assert_eq!(open(&resolve_fixed(&text, &of("F2: b"), "fix 1").unwrap()), 1);
        }
    }

    fn resolved(text: &str) -> String {
        resolve(text, &open_rows(text).unwrap().iter().collect_vec(), "new.md").unwrap()
    }

    #[test]
    fn row_that_ends_early_gets_its_cell_and_other_tables_are_left_alone() {
        let other = "\n| Who | When |\n|---|---|\n| a | |\n";
        let table = "Fix Description | Motion | Note | **Resolved by**\n-|-|-|-\n";
        assert_eq!(
            resolved(&format!("{table}a | b\nc | d | | ✅\n{other}")),
            format!("{table}a | b|| new.md \nc | d | | ✅\n{other}")
        );
    }

    #[test]
    fn table_without_its_headings_is_refused() {
        assert!(open_rows("| a.md | Cache | x | |\n").is_err());
        assert!(open_rows("# Registry\n\n").unwrap().is_empty());
    }

    #[test]
    fn fuzzed_table_has_no_open_row_once_all_are_marked() {
        let sample = "# Fixes\n\n| Fix Description | Note | Resolved By |\r\n|---|:-:|-|\n\
            | a \\| b | é | |\n| c | | old.md |\nd | e\n| f | | — |\n\nWho | When\n-|-\nx | y\n";
        crate::base::fuzz::text(&[sample], |text| {
            if open_rows(text).is_ok() {
                assert_eq!(open_rows(&resolved(text)).unwrap(), Vec::<Row>::new());
            }
        });
    }

    #[test]
    fn long_heading_is_not_copied_into_every_row() {
        let rows = open_rows(&format!("Fix Description|Resolved By|{}\na|-|b", "x".repeat(9999)));
        assert!(rows.unwrap()[0][1].0.len() < 200);
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn any_layout_gives_the_same_row_and_only_its_mark_changes(
            order in Just(vec![0, 1, 2]).prop_shuffle(),
            end in "\n|\r\n|\r|\n\n| \r\n\r\n",
            start in "|\u{feff}|# Notes\n\nSome prose\\.\n",
            open in " | - | — | N/A ",
        ) {
            let table = |mark: &str| {
                let rows = [
                    ["Fix Description", "Motion", "Resolved By"],
                    ["---", ":-:", "---"],
                    [" old ", " m ", " done.md "],
                    [" a \\| b ", " é ", mark],
                ];
                let line = |row: [&str; 3]| format!("|{}|{end}", order.iter().map(|&at| row[at]).join("|"));
                start.clone() + &rows.map(line).concat()
            };
            let row = [("Fix Description", "a | b"), ("Motion", "é")].map(|(a, b)| (a.into(), b.into()));
            prop_assert_eq!(open_rows(&table(&open)).unwrap(), [row]);
            prop_assert_eq!(resolved(&table(&open)), table(" new.md "));
        }
    }
}
