//! Finds the line to cite for a test that failed.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::Runs;
use crate::checks::test_code::Declaration;
use crate::domain::change::Side;
use crate::domain::citation::Place;
use crate::domain::paths;
use crate::domain::text::pattern;
use crate::error::Result;
use crate::runner::{Failure, Suite, TestId};

/// How many of the places that a failure's text names are looked up.
const MAX_MENTIONS: usize = 40;

static MENTION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"File "(?<quoted>[^"\n]+)", line (?<at>\d+)|(?<file>[\w@./+-]+\.[a-z]+)[:(](?<line>\d+)"#,
    )
});

impl Runs<'_> {
    /// The test's declaration, or else the first line that its failure names, or else the change.
    pub fn place_of(
        &self,
        side: Side,
        suite: &Suite,
        test: &TestId,
        failure: &Failure,
    ) -> Result<Place> {
        let mentions = MENTION.captures_iter(&failure.text).filter_map(|mention| {
            let file = mention.name("quoted").or(mention.name("file"))?.as_str();
            Some((file, mention.name("at").or(mention.name("line"))?.as_str().parse().ok()?))
        });
        let mentions =
            mentions.take(MAX_MENTIONS).chain(test.group.rsplit(' ').next().map(|it| (it, 1)));
        let mut first = None;
        for (name, line) in mentions.unique_by(|(name, _)| *name) {
            let Some(path) = self.tracked(side, suite, test, name) else { continue };
            let Some(source) = self.snapshot.source(side, &path)? else { continue };
            // Classes and groups may each have a test of this name. Its failure lies below it.
            let declared = Declaration::all_in(&source).filter(|it| it.is_of(test));
            if let Some(nearest) =
                declared.min_by_key(|it| (it.line > line, it.line.abs_diff(line)))
            {
                return self.snapshot.place(side, &path, nearest.line);
            }
            first =
                first.or((1..=source.text.line_count()).contains(&line).then_some((path, line)));
        }
        match first {
            Some((path, line)) => self.snapshot.place(side, &path, line),
            None => self.first_changed_line(side),
        }
    }

    /// The file that a runner means. Some name it from its package's folder.
    fn tracked(&self, side: Side, suite: &Suite, test: &TestId, name: &str) -> Option<String> {
        let name = paths::confined(name.trim_start_matches("file://"))?;
        let is_in_package =
            |path: &&str| test.group.ends_with(paths::folder(path).trim_end_matches('/'));
        let ending = format!("/{name}");
        let candidates =
            self.snapshot.paths(side).filter(|it| *it == name || it.ends_with(&ending));
        let rank = |path: &&str| {
            let is_go = paths::extension(path) == "go";
            (
                is_go && is_in_package(path),
                path.starts_with(&suite.folder),
                is_go.then_some(path.len()),
                std::cmp::Reverse(path.len()),
            )
        };
        candidates.max_by_key(rank).map(str::to_owned)
    }

    fn first_changed_line(&self, side: Side) -> Result<Place> {
        // The head's failures are the code's doing, and the base's versions differ in the tests.
        let file = self.change.files.iter().min_by_key(|file| {
            let is_test = paths::is_test(&file.path);
            (file.hunks.is_empty(), is_test == (side == Side::Head), !paths::is_source(&file.path))
        });
        let file = file.expect("an empty change is not checked");
        let hunk = file.hunks.first();
        let has_lines =
            |side| hunk.map_or(file.path_on(side).is_some(), |it| !it.on(side).is_empty());
        let side =
            [side, Side::Head, Side::Base].into_iter().find(|&it| has_lines(it)).unwrap_or(side);
        let line = hunk.map_or(1, |hunk| hunk.on(side).start);
        self.snapshot.place(side, file.path_on(side).unwrap_or(&file.path), line)
    }
}
