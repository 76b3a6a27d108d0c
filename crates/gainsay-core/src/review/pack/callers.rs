//! Finds where the definitions that a change alters are used, with one search for all of them.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fmt::Write;

use itertools::Itertools;

use crate::domain::change::{Action, Change, FileChange, Side, Treatment};
use crate::domain::paths;
use crate::domain::text::{Span, clip, one_line};
use crate::error::Result;
use crate::repo::Snapshot;
use crate::repo::syntax::{self, Language};

// The list is a head start for a reader who can search, so it is kept cheap rather than whole.
const MAX_NAMES: usize = 150;
const MAX_FILES_PARSED: usize = 150;
const MAX_USES_SHOWN: usize = 8;

/// Functions that are called by their type's name, or not by name at all.
const CONSTRUCTORS: [&str; 4] = ["new", "constructor", "default", "from"];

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
                && !paths::is_test(&file.path)
        };
        for file in change.files.iter().filter(alters_code) {
            callers.names.insert(file.path.clone(), altered_names(snapshot, file)?);
        }
        let names = callers.names.values().flatten().map(String::as_str);
        let names: Vec<_> = names.unique().take(MAX_NAMES).collect();

        let mut files = snapshot.files_with_words(Side::Head, &names)?;
        files.retain(|path| Language::of(path).is_some());
        files.sort_by_cached_key(|path| paths::is_test(path));
        let names: HashSet<_> = names.into_iter().collect();
        for path in files.iter().take(MAX_FILES_PARSED) {
            let (Some(source), Some(language)) =
                (snapshot.source(Side::Head, path)?, Language::of(path))
            else {
                continue;
            };
            for (name, line) in syntax::uses(path, &source.text, &names) {
                let code = clip(source.text.line(line).trim(), 140);
                let row = one_line(&format!("{path}:{line}: {code}"));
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
            uses.iter().take(MAX_USES_SHOWN).for_each(|row| rows.extend(["  ", row, "\n"]));
            if uses.len() > MAX_USES_SHOWN {
                let _ = writeln!(rows, "  and {} more", uses.len() - MAX_USES_SHOWN);
            }
        }
        rows
    }
}

/// The definitions of the base that have a changed line in them.
fn altered_names(snapshot: &Snapshot, file: &FileChange) -> Result<BTreeSet<String>> {
    let base = snapshot.side_of(file, Side::Base)?;
    let places = file.hunks.iter().flat_map(|hunk| match hunk.removed.is_empty() {
        true => vec![hunk.place(Side::Base)],
        false => hunk.removed.clone().map(Span::line).collect(),
    });
    let called_by_name =
        |name: &&String| !name.starts_with("__") && !CONSTRUCTORS.contains(&name.as_str());
    let name_at = |place| base.outline().around(place).map(|it| &it.name).find(called_by_name);
    Ok(places.filter_map(name_at).cloned().collect())
}
