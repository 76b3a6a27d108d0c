//! Functions, types, constants and methods that are gone from their file.
//!
//! Many things share a name, so a use counts only if the code ties it to that file.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, LazyLock};

use itertools::Itertools;
use regex::Regex;

use super::Leftover;
use crate::domain::change::{Action, Change, Hunk, Side};
use crate::domain::paths;
use crate::domain::text::{Span, has_word, name_pattern, pattern};
use crate::error::Result;
use crate::repo::syntax::{self, Language, Mention, Role};
use crate::repo::{Snapshot, Source};

/// A constant or a variable of the whole module, which outlines leave out.
static GLOBAL: LazyLock<Regex> = LazyLock::new(|| {
    name_pattern(
        r"(?m)^(?:export (?:const|let|var) |const |var )?([A-Za-z_]\w*) *(?::[^=\n]+)?=[^=]",
    )
});

/// The first line of a class whose methods may also be inherited.
static INHERITS: LazyLock<Regex> = LazyLock::new(|| {
    name_pattern(r"^\s*class \w+\((?:[^o)]|o[^b]|$)|\bextends\b|^\s*impl\b.* for ")
});

/// Code by which a module can offer names that it does not spell out as its own.
static FORWARDS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?m)^from \S+ import \*|^export \* from|^pub use .*::\*|\.\.\.require\(")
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
        let Some(language) = language else { continue };
        let (base, head) =
            (snapshot.side_of(file, Side::Base)?, snapshot.side_of(file, Side::Head)?);
        if !moved && !file.hunks.iter().any(|hunk| may_remove_a_name(hunk, &base, &head)) {
            continue;
        }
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

/// It cannot if its old lines lay deep in a function that is still there. That saves parsing the base.
fn may_remove_a_name(hunk: &Hunk, base: &Source, head: &Source) -> bool {
    let indent = |line: &str| line.find(|c: char| !c.is_whitespace());
    let Some(least) = hunk.removed.clone().filter_map(|it| indent(base.text.line(it))).min() else {
        return false;
    };
    let mut around = head.outline().around(Span::line(hunk.added.start - 1));
    !around.any(|it| it.is_function && indent(head.text.line(it.span.first)) < Some(least))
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
        if !origin.is_some_and(|origin| may_forward(origin.text.as_str(), &it.name)) {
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

/// Whether a module may still offer a name: with all of another's, or by looking it up as text.
fn may_forward(module: &str, name: &str) -> bool {
    FORWARDS.is_match(module) || module.contains("\ndef __getattr__") && has_word(module, name)
}

impl Removed {
    fn uses(&self, namings: &[Naming]) -> Vec<(String, u32)> {
        let rivals = namings.iter().filter(|it| it.binds()).map(|it| it.source.path.as_str());
        let rivals = rivals.collect_vec();
        let imports = |it: &Naming| it.has(|role| matches!(role, Role::Imported(_)));
        let is_still_there = rivals.iter().any(|rival| self.shares_scope_with(rival))
            || namings.iter().any(|it| it.source.path == self.path && imports(it));
        if is_still_there || self.owner.is_some() && !rivals.is_empty() {
            return Vec::new();
        }
        let rival_modules = rivals.into_iter().map(module).collect();
        let uses = namings.iter().flat_map(|naming| {
            let lines = match &self.owner {
                Some(owner) => self.uses_as_method(owner, naming),
                None => self.uses_as_global(naming, &rival_modules),
            };
            lines.into_iter().map(|line| (naming.source.path.clone(), line))
        });
        uses.collect()
    }

    /// In Go and Java, a folder is one scope.
    fn shares_scope_with(&self, path: &str) -> bool {
        match self.language {
            "go" | "java" => paths::folder(path) == paths::folder(&self.path),
            _ => path == self.path,
        }
    }

    /// `rivals` are the modules that bind the name on the head.
    fn uses_as_global(&self, naming: &Naming, rivals: &HashSet<&str>) -> Vec<u32> {
        let (origin, package) = (module(&self.path), folder_name(&self.path));
        let leads_here = |text: &str| {
            let mut words = text.split(|c: char| !c.is_alphanumeric() && !"_-".contains(c));
            has_word(text, origin) && !words.any(|word| rivals.contains(word))
                || rivals.is_empty() && !package.is_empty() && has_word(text, package)
        };
        let imports_it = naming.has(|role| matches!(role, Role::Imported(it) if leads_here(it)));
        let sees_it =
            (imports_it || self.shares_scope_with(&naming.source.path)) && !naming.binds();
        naming.lines(|role| match role {
            Role::Imported(statement) => leads_here(statement),
            Role::Member(owner) => {
                let last = owner.rsplit(['.', ':']).next().unwrap_or(owner);
                (last == origin || last == package) && leads_here(last)
            }
            Role::Bare => sees_it,
            Role::Bound => false,
        })
    }

    fn uses_as_method(&self, owner: &str, naming: &Naming) -> Vec<u32> {
        // The type of what stands before the dot is unknown, so the name itself must be telling.
        let is_telling =
            self.name.trim_start_matches('_').contains(|c: char| c == '_' || c.is_uppercase());
        let is_likely = is_telling
            && matches!(self.language, "python" | "javascript")
            && has_word(naming.source.text.as_str(), owner);
        naming.lines(|role| match *role {
            Role::Member("self" | "Self" | "this" | "cls") if naming.source.path == self.path => {
                true
            }
            Role::Member(written) => written == owner || is_likely,
            _ => false,
        })
    }
}

impl Naming<'_> {
    fn binds(&self) -> bool {
        self.has(|role| *role == Role::Bound)
    }

    fn lines(&self, test: impl Fn(&Role) -> bool) -> Vec<u32> {
        self.mentions.iter().filter(|it| test(&it.role)).map(|it| it.line).collect()
    }

    fn has(&self, test: impl Fn(&Role) -> bool) -> bool {
        self.mentions.iter().any(|mention| test(&mention.role))
    }
}

/// The name by which other code imports a file.
fn module(path: &str) -> &str {
    let stem = paths::file_name(path).split('.').next().unwrap_or_default();
    let folder = folder_name(path);
    if matches!(stem, "__init__" | "index" | "mod") && !folder.is_empty() { folder } else { stem }
}

fn folder_name(path: &str) -> &str {
    paths::file_name(paths::folder(path).trim_end_matches('/'))
}
