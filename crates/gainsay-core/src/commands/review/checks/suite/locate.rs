//! Finds the line to cite for a test that failed.

use itertools::Itertools;

use crate::base::error::Result;
use crate::base::paths;
use crate::domain::change::Side;
use crate::domain::citation::Place;
use crate::domain::suite::TestId;
use crate::ecosystem::{self, Failure, Suite};
use crate::evidence::Sides;
use crate::evidence::test_code::TestFile;

/// How many of the places that a failure's text names are looked up.
const MAX_MENTIONS: usize = 40;

/// The test's declaration, or else the first line that its failure names, or else the change.
pub fn place_of(
    sides: &Sides,
    side: Side,
    suite: &Suite,
    test: &TestId,
    failure: &Failure,
) -> Result<Place> {
    let mentions = ecosystem::places_in(&failure.text);
    let mentions =
        mentions.take(MAX_MENTIONS).chain(test.group.rsplit(' ').next().map(|file| (file, 1)));
    let mut first = None;
    for (name, line) in mentions.unique_by(|(name, _)| *name) {
        let Some(path) = tracked(sides, side, suite, test, name) else { continue };
        let Some(source) = sides.snapshot.source(side, &path)? else { continue };
        // Classes and groups may each have a test of this name. Its failure lies below it.
        let declared = TestFile::read(&path, &source.text, false).declarations.into_iter();
        let declared = declared.filter(|declaration| declaration.is_of(test));
        if let Some(nearest) = declared
            .min_by_key(|declaration| (declaration.line > line, declaration.line.abs_diff(line)))
        {
            return sides.snapshot.place(side, &path, nearest.line);
        }
        first = first.or((1..=source.text.line_count()).contains(&line).then_some((path, line)));
    }
    match declared_anywhere(sides, side, test)?.or(first).or_else(|| namesake(sides, side, test)) {
        Some((path, line)) => sides.snapshot.place(side, &path, line),
        None => first_changed_line(sides, side),
    }
}

/// Searches for the declaration of a test whose runner names no file.
fn declared_anywhere(sides: &Sides, side: Side, test: &TestId) -> Result<Option<(String, u32)>> {
    let names = test.declared_names().into_iter().filter(|name| !name.is_empty()).collect_vec();
    let mut found = Vec::new();
    for path in sides.snapshot.files_with_words(side, &names)?.iter().take(MAX_MENTIONS) {
        let Some(source) = sides.snapshot.source(side, path)? else { continue };
        let declared = TestFile::read(path, &source.text, false).declarations;
        found.extend(
            declared
                .into_iter()
                .filter(|declaration| declaration.is_test && declaration.is_of(test)),
        );
    }
    Ok(found
        .into_iter()
        .max_by_key(|found| found.likeness(test))
        .map(|found| (found.path, found.line)))
}

/// The start of the one test file that is named as the test is, as a test that is a program may be.
fn namesake(sides: &Sides, side: Side, test: &TestId) -> Option<(String, u32)> {
    let is_named = |path: &&str| paths::file_name(path).split('.').next() == Some(&test.name);
    let files = sides.snapshot.paths(side).filter(is_named).filter(|path| ecosystem::is_test(path));
    files.exactly_one().ok().map(|path| (path.to_owned(), 1))
}

/// The file that a runner means. Some name it from its package's folder.
fn tracked(sides: &Sides, side: Side, suite: &Suite, test: &TestId, name: &str) -> Option<String> {
    let name = paths::confined(name.trim_start_matches("file://"))?;
    let is_in_package =
        |path: &&str| test.group.ends_with(paths::folder(path).trim_end_matches('/'));
    let ending = format!("/{name}");
    let candidates =
        sides.snapshot.paths(side).filter(|path| *path == name || path.ends_with(&ending));
    let rank = |path: &&str| {
        let is_from_package = ecosystem::is_named_from_package(path);
        (
            is_from_package && is_in_package(path),
            path.starts_with(&suite.folder),
            is_from_package.then_some(path.len()),
            std::cmp::Reverse(path.len()),
        )
    };
    candidates.max_by_key(rank).map(str::to_owned)
}

fn first_changed_line(sides: &Sides, side: Side) -> Result<Place> {
    // The head's failures are the code's doing, and the base's versions differ in the tests.
    let file = sides.change.files.iter().min_by_key(|file| {
        let is_test = ecosystem::is_test(&file.path);
        (file.hunks.is_empty(), is_test == (side == Side::Head), !paths::is_source(&file.path))
    });
    let file = file.expect("an empty change is not checked");
    let hunk = file.hunks.first();
    let has_lines =
        |side| hunk.map_or(file.path_on(side).is_some(), |hunk| !hunk.on(side).is_empty());
    let side =
        [side, Side::Head, Side::Base].into_iter().find(|&side| has_lines(side)).unwrap_or(side);
    let line = hunk.map_or(1, |hunk| hunk.on(side).start);
    sides.snapshot.place(side, file.path_on(side).unwrap_or(&file.path), line)
}
