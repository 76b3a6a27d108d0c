//! Functions, types, constants and methods that are gone from their file.
//!
//! Many things share a name, so a use counts only if the code ties it to that file.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, LazyLock};

use itertools::Itertools;
use regex::Regex;

use super::Leftover;
use crate::domain::change::{Action, Change, FileChange, Side};
use crate::domain::paths;
use crate::domain::text::{Span, has_word, pattern};
use crate::error::Result;
use crate::repo::syntax::{self, Language, Mention, Role};
use crate::repo::{Snapshot, Source};

/// A constant or a variable of the whole module, which outlines leave out.
static GLOBAL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?m)^(?:export (?:const|let|var) |const |var )?([A-Za-z_]\w*) *(?::[^=\n]+)?=[^=]")
});

/// The first line of a class whose methods may also be inherited.
static INHERITS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^\s*class \w+\((?:[^o)]|o[^b]|$)|\bextends\b|^\s*impl\b.* for "));

/// Code by which a module can offer names that it does not spell out as its own.
static FORWARDS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?m)^from \S+ import \*|^export \* from|^pub use .*::\*|^def __getattr__|\.\.\.require\(",
    )
});

pub struct Removed {
    pub name: String,
    /// For a method, its type.
    owner: Option<String>,
    language: &'static str,
    path: String,
    line: u32,
}

/// How one file names one name.
struct Naming<'a> {
    source: &'a Source,
    mentions: Vec<Mention<'a>>,
}

pub fn removed(snapshot: &Snapshot, change: &Change) -> Result<Vec<Removed>> {
    let mut removed = Vec::new();
    for file in &change.files {
        let moved =
            matches!(&file.action, Action::Renamed { from } if module(from) != module(&file.path));
        let language = file.path_on(Side::Base).and_then(Language::of);
        let Some(language) = language.filter(|_| moved || loses_lines(file)) else { continue };
        let (base, head) =
            (snapshot.side_of(file, Side::Base)?, snapshot.side_of(file, Side::Head)?);
        let kept: HashSet<_> =
            defined_in(&head, language).map(|it| it.name).filter(|_| !moved).collect();
        let gone = defined_in(&base, language)
            .filter(|it| !kept.contains(&it.name) && !it.name.starts_with("__"));
        // The methods of a type that is gone add nothing to that.
        let gone = gone.filter(|it| {
            it.owner.as_ref().is_none_or(|it| !moved && has_word(head.text.as_str(), it))
        });
        removed.extend(gone.unique_by(|it| it.name.clone()));
    }
    Ok(removed)
}

fn loses_lines(file: &FileChange) -> bool {
    file.hunks.iter().any(|hunk| !hunk.removed.is_empty())
}

/// What other files can name: a module's own definitions, and the methods of its types.
fn defined_in<'a>(
    source: &'a Source,
    language: &'static Language,
) -> impl Iterator<Item = Removed> + 'a {
    let removed = move |name: &str, owner: Option<&str>, line| Removed {
        name: name.to_owned(),
        owner: owner.map(str::to_owned),
        language: language.name,
        path: source.path.clone(),
        line,
    };
    let (outline, text) = (source.outline(), &source.text);
    let first_line_with = |name: &str, span: Span| {
        span.lines().find(|&it| has_word(text.line(it), name)).unwrap_or(span.first)
    };
    let definitions = outline.definitions.iter().filter_map(move |it| {
        let line = first_line_with(&it.name, it.span);
        let around =
            outline.around(it.span).filter(|outer| outer.full_name != it.full_name).collect_vec();
        match around[..] {
            // An `impl` only adds to a type that is defined elsewhere.
            [] if text.line(line).starts_with("impl") => None,
            [] => Some(removed(&it.name, None, line)),
            [owner] if !owner.is_function => {
                let may_inherit =
                    INHERITS.is_match(text.line(first_line_with(&owner.name, owner.span)));
                (!may_inherit).then(|| removed(&it.name, Some(&owner.name), line))
            }
            _ => None,
        }
    });
    let globals = GLOBAL.captures_iter(text.as_str()).filter_map(|it| it.get(1));
    definitions
        .chain(globals.map(move |name| removed(name.as_str(), None, text.line_at(name.start()))))
}

pub fn leftovers(
    snapshot: &Snapshot,
    removed: &[Removed],
    sources: &[Arc<Source>],
) -> Result<Vec<Leftover>> {
    let names: HashSet<_> = removed.iter().map(|it| it.name.as_str()).collect();
    let mut namings: HashMap<_, Vec<Naming>> = HashMap::new();
    for source in sources.iter().filter(|_| !names.is_empty()) {
        let Some(language) = Language::of(&source.path) else { continue };
        let mentions = syntax::mentions(&source.path, &source.text, &names);
        for (name, mentions) in mentions.into_iter().into_group_map_by(|it| it.name) {
            namings.entry((language.name, name)).or_default().push(Naming { source, mentions });
        }
    }
    let mut leftovers = Vec::new();
    for it in removed {
        let Some(namings) = namings.get(&(it.language, &it.name)) else { continue };
        let origin = snapshot.source(Side::Head, &it.path)?;
        if !origin.is_some_and(|origin| FORWARDS.is_match(origin.text.as_str())) {
            let noun = if it.owner.is_some() { "method" } else { "definition" };
            let removal = (it.path.clone(), it.line);
            leftovers.push(Leftover {
                noun,
                name: it.name.clone(),
                removal,
                uses: it.uses(namings),
            });
        }
    }
    Ok(leftovers)
}

impl Removed {
    fn uses(&self, namings: &[Naming]) -> Vec<(String, u32)> {
        let provides = |it: &Naming| it.has(|role| matches!(role, Role::Bound | Role::Imported(_)));
        if namings.iter().any(|it| it.source.path == self.path && provides(it)) {
            return Vec::new();
        }
        let binders = namings.iter().filter(|it| it.has(|role| *role == Role::Bound));
        let rivals = binders.map(|it| it.source.path.as_str()).collect_vec();
        let uses = namings.iter().flat_map(|naming| {
            let is_use = match &self.owner {
                Some(owner) => self.method_test(owner, naming, &rivals),
                None => self.global_test(naming, &rivals),
            };
            let uses = naming.mentions.iter().filter(move |mention| is_use(&mention.role));
            uses.map(|mention| (naming.source.path.clone(), mention.line))
        });
        uses.collect()
    }

    /// `rivals` are the files that bind the name on the head.
    fn global_test<'a>(
        &'a self,
        naming: &'a Naming,
        rivals: &'a [&str],
    ) -> Box<dyn Fn(&Role) -> bool + 'a> {
        let (path, origin) = (&naming.source.path, module(&self.path));
        let package = paths::file_name(paths::folder(&self.path).trim_end_matches('/'));
        let leads_here = move |text: &str| {
            has_word(text, origin) && !rivals.iter().any(|rival| has_word(text, module(rival)))
                || rivals.is_empty() && !package.is_empty() && has_word(text, package)
        };
        // In Go and Java, a folder is one scope.
        let shares_scope = |other: &str| match self.language {
            "go" | "java" => paths::folder(other) == paths::folder(&self.path),
            _ => other == self.path,
        };
        let has_moved_within_scope = rivals.iter().any(|rival| shares_scope(rival));
        let sees_it = shares_scope(path) && !has_moved_within_scope;
        let imports_it =
            naming.has(|role| matches!(role, Role::Imported(text) if leads_here(text)));
        let is_shadowed = rivals.contains(&path.as_str());
        Box::new(move |role| match role {
            Role::Imported(statement) => leads_here(statement),
            Role::Member(owner) => {
                let last = owner.rsplit(['.', ':']).next().unwrap_or(owner);
                !has_moved_within_scope && (last == origin || last == package) && leads_here(last)
            }
            Role::Bare => (sees_it || imports_it) && !is_shadowed,
            Role::Bound => false,
        })
    }

    fn method_test<'a>(
        &'a self,
        owner: &'a str,
        naming: &'a Naming,
        rivals: &[&str],
    ) -> Box<dyn Fn(&Role) -> bool + 'a> {
        let is_origin = naming.source.path == self.path;
        // The type of what stands before the dot is unknown, so the name itself must be telling.
        let is_telling =
            self.name.trim_start_matches('_').contains(|c: char| c == '_' || c.is_uppercase());
        let is_likely = is_telling
            && matches!(self.language, "python" | "javascript")
            && has_word(naming.source.text.as_str(), owner);
        let is_gone = rivals.is_empty();
        Box::new(move |role| match *role {
            Role::Member("self" | "Self" | "this" | "cls") => is_gone && (is_origin || is_likely),
            Role::Member(written) => is_gone && (written == owner || is_likely),
            _ => false,
        })
    }
}

impl Naming<'_> {
    fn has(&self, test: impl Fn(&Role) -> bool) -> bool {
        self.mentions.iter().any(|mention| test(&mention.role))
    }
}

/// The name by which other code imports a file.
fn module(path: &str) -> &str {
    let stem = paths::file_name(path).split('.').next().unwrap_or_default();
    let folder = paths::file_name(paths::folder(path).trim_end_matches('/'));
    if matches!(stem, "__init__" | "index" | "mod") && !folder.is_empty() { folder } else { stem }
}
