//! Whether a line that a change left alone can be affected by it.
//!
//! Code is followed by its names, with no types. Where two things share a name, both count.

use std::collections::BTreeSet;

use itertools::Itertools;

use crate::base::error::Result;
use crate::base::paths;
use crate::base::text::{Span, Text, has_word};
use crate::domain::change::{Action, Change, FileChange, Side};
use crate::domain::citation::Place;
use crate::ecosystem::code::is_control_word;
use crate::ecosystem::{self, Language};
use crate::snapshot::{Snapshot, Source};
use crate::syntax::Names;

/// The most functions through which a call is followed. Each costs a search of the tree.
const MAX_CALLS_BETWEEN: usize = 4;
const MAX_FILES_PER_SEARCH: usize = 200;

/// Whether the change added or removed lines at a span of a place's file, or moved the file.
pub fn is_changed(change: &Change, place: &Place, span: Span) -> bool {
    change.file(place.side, &place.file).is_some_and(|file| {
        file.hunks.is_empty() || file.hunks_touching(place.side, span).next().is_some()
    })
}

/// Whether a line of a failure's output names the place, as a stack trace does.
pub fn is_in_trace(place: &Place, output: &str) -> bool {
    let name = paths::file_name(&place.file);
    let positions = output.lines().filter_map(|line| Some(line.rsplit_once(name)?.1));
    positions
        .filter_map(|rest| {
            rest.split(|c: char| !c.is_ascii_digit()).find(|digits| !digits.is_empty())
        })
        .filter_map(|number| number.parse().ok())
        .any(|line| place.span().contains(Span::line(line)))
}

/// Whether the place, or what comes before it in its function, is changed or uses what is.
pub fn depends_on_change(snapshot: &Snapshot, change: &Change, place: &Place) -> Result<bool> {
    let Some(source) = snapshot.source(place.side, &place.file)? else { return Ok(false) };
    let definition = enclosing(&source, place.line).into_iter().next();
    let first = definition.map_or(place.line, |definition| definition.line);
    let lead_up = Span { first, last: place.end_line };
    if is_changed(change, place, lead_up) {
        return Ok(true);
    }

    let code = source.text.slice(lead_up);
    let mut known = BTreeSet::new();
    for file in change.files.iter().filter(|file| runs_in_the_product(&file.path)) {
        known.extend(changed_names(snapshot, file)?);
    }
    let mut newest = known.clone();
    for _ in 0..MAX_CALLS_BETWEEN {
        if newest.iter().any(|name| has_word(&code, name)) {
            return Ok(true);
        }
        newest = &users(snapshot, place.side, &newest)? - &known;
        known.extend(newest.clone());
    }
    Ok(newest.iter().any(|name| has_word(&code, name)))
}

fn runs_in_the_product(path: &str) -> bool {
    !ecosystem::is_test(path) && !paths::is_document(path)
}

/// The names by which other code reaches what the change did to a file.
fn changed_names(snapshot: &Snapshot, file: &FileChange) -> Result<BTreeSet<String>> {
    let mut names = BTreeSet::new();
    for side in [Side::Base, Side::Head] {
        let source = snapshot.side_of(file, side)?;
        let lines = file.hunks.iter().flat_map(|hunk| hunk.on(side));
        names.extend(lines.flat_map(|line| names_at(&source, line)));
        if file.action != Action::Modified || file.hunks.is_empty() || !paths::is_source(&file.path)
        {
            let name = file.path_on(side).map(paths::file_name);
            names.extend(name.and_then(|name| identifiers(name).next()).map(str::to_owned));
        }
    }
    Ok(names)
}

/// The names of the definitions that use one of `names`.
fn users(snapshot: &Snapshot, side: Side, names: &BTreeSet<String>) -> Result<BTreeSet<String>> {
    let names = names.iter().map(String::as_str).collect_vec();
    let (files, search) = (snapshot.files_with_words(side, &names)?, Names::new(&names));
    let code = files.iter().filter(|path| paths::is_source(path) && runs_in_the_product(path));
    let mut users = BTreeSet::new();
    for path in code.take(MAX_FILES_PER_SEARCH) {
        let Some(source) = snapshot.source(side, path)? else { continue };
        let lines = source.text.lines().filter(|(_, line)| search.are_in(line.as_bytes()));
        users.extend(lines.flat_map(|(number, _)| names_at(&source, number)));
    }
    Ok(users)
}

/// The names that a line affects: those of the definitions around it, and one that it sets.
fn names_at(source: &Source, number: u32) -> Vec<String> {
    let line = source.text.line(number).trim();
    let comment = Language::of(&source.path).map(|language| language.grammar.line_comment);
    if line.is_empty() || comment.is_some_and(|comment| line.starts_with(comment)) {
        return Vec::new();
    }
    let around = enclosing(source, number);
    let is_local = around.first().is_some_and(|definition| definition.is_function);
    let sets_a_field = line
        .split_once('=')
        .is_some_and(|(target, _)| target.contains('.') && !target.trim().contains([' ', '(']));
    let set = declared_name(line).filter(|_| !is_local || sets_a_field);
    around.into_iter().map(|definition| definition.name).chain(set.map(str::to_owned)).collect()
}

/// A definition around a line.
struct Enclosing {
    name: String,
    line: u32,
    is_function: bool,
}

/// The definitions around a line, from the innermost outwards: by syntax, or else by indentation.
fn enclosing(source: &Source, line: u32) -> Vec<Enclosing> {
    let parsed = source.outline().around(Span::line(line)).map(|definition| Enclosing {
        name: definition.name.clone(),
        line: definition.span.first,
        is_function: definition.is_function,
    });
    let parsed = parsed.collect_vec();
    if !parsed.is_empty() {
        return parsed;
    }
    let by_indentation = block_starts(&source.text, line).filter_map(|(line, text)| {
        let name = declared_name(text)?.to_owned();
        Some(Enclosing { name, line, is_function: paths::is_source(&source.path) })
    });
    by_indentation.collect()
}

/// The lines above one that are each indented less than the last.
fn block_starts(text: &Text, line: u32) -> impl Iterator<Item = (u32, &str)> {
    let indentation = |number| text.line(number).chars().take_while(|c| c.is_whitespace()).count();
    let start_above = move |&line: &u32| {
        let mut above = (1..line).rev().take_while(|_| indentation(line) > 0);
        above.find(|&number| {
            indentation(number) < indentation(line)
                && identifiers(text.line(number)).next().is_some()
        })
    };
    std::iter::successors(start_above(&line), start_above).map(|number| (number, text.line(number)))
}

/// The name that a line gives to something: the last before its parameters, its type or its value.
fn declared_name(line: &str) -> Option<&str> {
    let first = identifiers(line).next()?;
    if is_control_word(first) {
        return None;
    }
    let before = line.split(['(', '=', '[']).next()?;
    identifiers(before.split(": ").next()?).last()
}

fn identifiers(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| !c.is_alphanumeric() && c != '_');
    words.filter(|word| word.starts_with(|c: char| !c.is_numeric()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::samples::place;

    #[test]
    fn line_has_a_part_in_what_holds_it_and_in_what_it_sets_for_others() {
        for (path, code, expected) in [
            ("a.py", "def fee(n):\n  x = 1\n  total = n\n", &["fee"][..]),
            ("a.py", "class A:\n  def f(self):\n    self.limit = 1\n", &["f", "A", "limit"]),
            ("a.py", "def f(): pass\n\nLIMIT: int = 50\n", &["LIMIT"]),
            ("a.py", "def f(): pass\n\n# LIMIT = 50\n", &[]),
            ("a.js", "const FEES = [\n  4,\n  5,\n];\n", &["FEES"]),
            ("a.c", "int fee(int n)\n{\n  return 5;\n}\n", &["fee"]),
            ("a.rb", "def fee\n  if free?\n    0\n  end\nend\n", &["fee"]),
            ("a.json", "{\n  \"fees\": {\n    \"limit\": 50\n", &["fees", "limit"]),
        ] {
            assert_eq!(names_at(&Source::new(path, code), 3), expected, "{code}");
        }
    }

    #[test]
    fn trace_names_the_file_and_the_line() {
        let is_in = |output| is_in_trace(&place("src/a.py", 12), output);
        assert!(is_in("  File \"/t/src/a.py\", line 12, in f") && is_in("at f (src/a.py:12:7)"));
        assert!(!is_in("at f (src/a.py:120:12)") && !is_in("b.py:12") && !is_in("12 in a.py"));
    }
}
