//! Finds where the definitions that a change alters are used, with one search for all of them.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::iter::zip;

use itertools::Itertools;
use rayon::prelude::*;

use crate::base::error::Result;
use crate::base::text::{Span, clip, one_line};
use crate::domain::change::{Action, Change, FileChange, Side, Treatment};
use crate::ecosystem::is_called_by_name;
use crate::ecosystem::{self, Language};
use crate::snapshot::Snapshot;
use crate::syntax::Names;

// The list is a head start for a reader who can search, so it is kept cheap rather than whole.
const MAX_NAMES: usize = 150;
const MAX_FILES_SEARCHED: usize = 10_000;
const MAX_FILES_PARSED: usize = 150;
const MAX_USES_SHOWN: usize = 8;
const FILES_PER_BATCH: usize = 32;

#[derive(Default)]
pub struct Callers {
    /// The altered names of each changed file.
    names: BTreeMap<String, BTreeSet<String>>,
    /// For each language and name, a row for each use.
    uses: BTreeMap<(&'static str, String), Vec<String>>,
}

impl Callers {
    pub fn find(snapshot: &Snapshot, change: &Change) -> Result<Self> {
        let mut callers = Self::default();
        let alters_code = |file: &&FileChange| {
            file.treatment == Treatment::Read
                && file.action != Action::Added
                && !ecosystem::is_test(&file.path)
        };
        let altered = change.files.iter().filter(alters_code).collect_vec();
        let all = snapshot.paths(Side::Head).collect_vec();
        let mut batches = altered.chunks(FILES_PER_BATCH);
        while !callers.has_enough(all.len())
            && let Some(batch) = batches.next()
        {
            callers.note_names(snapshot, batch)?;
        }
        let sought = callers.sought().map(str::to_owned).collect_vec();
        if sought.is_empty() {
            return Ok(callers);
        }
        let names = Names::new(&sought.iter().map(String::as_str).collect_vec());

        let places = surroundings(&callers.origins().collect_vec(), &all, MAX_FILES_SEARCHED);
        let code = places.iter().flat_map(|place| within(place, &all)).copied().unique();
        let code = code.filter(|path| Language::of(path).is_some());
        let mut files = snapshot.files_where(Side::Head, code, |text| names.are_in(text))?;
        files.sort_by_cached_key(|path| ecosystem::is_test(path));
        let sources =
            files.iter().take(MAX_FILES_PARSED).map(|path| snapshot.source(Side::Head, path));
        let sources: Vec<_> = sources.flatten_ok().try_collect()?;

        // The remaining files add no name to the search, but may alter a definition of the same name.
        let mut namesakes = Vec::new();
        for &file in batches.flatten() {
            let base = snapshot.side_of(file, Side::Base)?;
            if names.are_in(base.text.as_str().as_bytes()) {
                namesakes.push(file);
            }
        }
        callers.note_names(snapshot, &namesakes)?;

        let uses: Vec<_> = sources.par_iter().map(|source| source.uses(&names)).collect();
        for (source, uses) in zip(&sources, uses) {
            let Some(language) = Language::of(&source.path) else { continue };
            for (name, line) in uses {
                let code = clip(source.text.line(line).trim(), 140);
                let row = one_line(&format!("{}:{line}: {code}", source.path));
                callers.uses.entry((language.name, name.to_owned())).or_default().push(row);
            }
        }
        Ok(callers)
    }

    /// The rows for one changed file.
    pub fn rows(&self, path: &str) -> String {
        let mut rows = String::new();
        let Some(language) = Language::of(path) else { return rows };
        for name in self.names.get(path).into_iter().flatten() {
            let Some(uses) = self.uses.get(&(language.name, name.clone())) else { continue };
            let _ = writeln!(rows, "@@ uses of the name {} on the head", one_line(name));
            for row in uses.iter().take(MAX_USES_SHOWN) {
                let _ = writeln!(rows, "  {row}");
            }
            if uses.len() > MAX_USES_SHOWN {
                let _ = writeln!(rows, "  and {} more", uses.len() - MAX_USES_SHOWN);
            }
        }
        rows
    }

    fn note_names(&mut self, snapshot: &Snapshot, files: &[&FileChange]) -> Result<()> {
        let altered: Vec<_> = files.par_iter().map(|file| altered_names(snapshot, file)).collect();
        for (file, names) in zip(files, altered) {
            let names = names?;
            if !names.is_empty() {
                self.names.insert(file.path.clone(), names);
            }
        }
        Ok(())
    }

    fn sought(&self) -> impl Iterator<Item = &str> {
        self.names.values().flatten().map(String::as_str).unique().take(MAX_NAMES)
    }

    /// The files around which a large tree is searched.
    fn origins(&self) -> impl Iterator<Item = &str> {
        self.names.keys().map(String::as_str).take(MAX_NAMES)
    }

    /// Whether further files would leave the search as it is, and need not be parsed for it.
    fn has_enough(&self, files_in_tree: usize) -> bool {
        self.sought().count() == MAX_NAMES
            && (files_in_tree <= MAX_FILES_SEARCHED || self.origins().count() == MAX_NAMES)
    }
}

/// The widest folders around some files that hold at most `limit` of `all` the paths, which are
/// in order. The root is the empty path.
fn surroundings<'a>(files: &[&'a str], all: &[&str], limit: usize) -> Vec<&'a str> {
    if all.len() <= limit {
        return vec![""];
    }
    let size = |place: &&str| within(place, all).len();
    let at_depth = |depth| {
        let cut = |file: &&'a str| {
            file.match_indices('/').nth(depth).map_or(*file, |(at, _)| &file[..=at])
        };
        files.iter().map(cut).unique().collect_vec()
    };
    let fits = |places: &Vec<_>| places == files || places.iter().map(size).sum::<usize>() <= limit;
    (0..).map(at_depth).find(fits).expect("at some depth, only the files are left")
}

/// The paths that start with a folder's or a file's own.
fn within<'a, 'p>(place: &str, all: &'a [&'p str]) -> &'a [&'p str] {
    let from_there = &all[all.partition_point(|&path| path < place)..];
    &from_there[..from_there.partition_point(|path| path.starts_with(place))]
}

/// The definitions of the base that have a changed line in them.
fn altered_names(snapshot: &Snapshot, file: &FileChange) -> Result<BTreeSet<String>> {
    let base = snapshot.side_of(file, Side::Base)?;
    let mut places = Vec::new();
    for hunk in &file.hunks {
        if hunk.removed.is_empty() {
            places.push(hunk.place(Side::Base));
        } else {
            places.extend(hunk.removed.clone().map(Span::line));
        }
    }
    let called_by_name = |name: &&String| is_called_by_name(name);
    let name_at = |place| base.outline().around(place).map(|it| &it.name).find(called_by_name);
    Ok(places.into_iter().filter_map(name_at).cloned().collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn search_narrows_to_the_widest_folders_within_the_limit() {
        let all = ["a/b/1", "a/b/2", "a/c/3", "a/c/4", "ab/5", "top"];
        let within = |limit| surroundings(&["a/b/1", "a/b/gone", "top"], &all, limit).join(" ");
        assert_eq!([6, 5, 4, 1].map(within), ["", "a/ top", "a/b/ top", "a/b/1 a/b/gone top"]);
    }
}
