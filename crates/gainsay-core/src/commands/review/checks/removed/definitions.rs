//! Functions, types, constants and methods that are gone from their file.
//!
//! Many things share a name, so a use counts only if the code ties it to that file.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use itertools::Itertools;

use super::Leftover;
use crate::base::error::Result;
use crate::base::paths;
use crate::base::text::{Span, has_word};
use crate::domain::change::{Action, Change, Side};
use crate::ecosystem::Language;
use crate::ecosystem::is_special_name;
use crate::snapshot::{Snapshot, Source};
use crate::syntax::{self, Mention, Usage};

/// A definition that other files can name.
pub struct Symbol {
    pub name: String,
    /// The type, if it is a method.
    owner: Option<String>,
    language: &'static Language,
    path: String,
    line: u32,
}

/// The mentions of one name in one file.
struct FileMentions<'a> {
    source: &'a Source,
    mentions: Vec<Mention<'a>>,
}

pub fn removed(snapshot: &Snapshot, change: &Change) -> Result<Vec<Symbol>> {
    let mut removed = Vec::new();
    for file in &change.files {
        let Some(language) = file.path_on(Side::Base).and_then(Language::of) else { continue };
        let moved =
            matches!(&file.action, Action::Renamed { from } if module(from) != module(&file.path));
        if !moved && file.hunks.iter().all(|hunk| hunk.removed.is_empty()) {
            continue;
        }
        let (base, head) =
            (snapshot.side_of(file, Side::Base)?, snapshot.side_of(file, Side::Head)?);
        let kept = if moved { Vec::new() } else { symbols(&head, language) };
        let kept: HashSet<_> = kept.into_iter().map(|symbol| symbol.name).collect();
        // The methods of a type that is gone add nothing to that.
        let is_still_defined = |owner: &str| !moved && has_word(head.text.as_str(), owner);
        let gone = symbols(&base, language)
            .into_iter()
            .filter(|symbol| !kept.contains(&symbol.name) && !is_special_name(&symbol.name))
            .filter(|symbol| symbol.owner.as_deref().is_none_or(is_still_defined));
        removed.extend(gone.unique_by(|symbol| symbol.name.clone()));
    }
    Ok(removed)
}

/// A module's own definitions, and the methods of its types.
fn symbols(source: &Source, language: &'static Language) -> Vec<Symbol> {
    let (outline, text, modules) = (source.outline(), &source.text, &language.modules);
    let mut symbols = Vec::new();
    let mut add = |name: &str, owner: Option<&str>, line| {
        let (name, owner) = (name.to_owned(), owner.map(str::to_owned));
        symbols.push(Symbol { name, owner, language, path: source.path.clone(), line });
    };
    let first_line_with = |name: &str, span: Span| {
        span.lines().find(|&line| has_word(text.line(line), name)).unwrap_or(span.first)
    };
    for definition in &outline.definitions {
        let line = first_line_with(&definition.name, definition.span);
        let around = outline.around(definition.span);
        match around.filter(|outer| outer.full_name != definition.full_name).collect_vec()[..] {
            [] if !(modules.only_extends)(text.line(line)) => add(&definition.name, None, line),
            [owner] if !owner.is_function => {
                let header = text.line(first_line_with(&owner.name, owner.span));
                if !(modules.may_inherit)(header) {
                    add(&definition.name, Some(&owner.name), line);
                }
            }
            _ => {}
        }
    }
    if let Some(globals) = modules.globals {
        for name in globals.captures_iter(text.as_str()).filter_map(|global| global.get(1)) {
            add(name.as_str(), None, text.line_at(name.start()));
        }
    }
    symbols
}

pub fn leftovers(
    snapshot: &Snapshot,
    removed: &[Symbol],
    sources: &[Arc<Source>],
) -> Result<Vec<Leftover>> {
    if removed.is_empty() {
        return Ok(Vec::new());
    }
    let names: HashSet<_> = removed.iter().map(|it| it.name.as_str()).collect();
    let mut by_name: HashMap<_, Vec<FileMentions>> = HashMap::new();
    for source in sources {
        let Some(language) = Language::of(&source.path) else { continue };
        let mentions = syntax::mentions(&language.grammar, source.text.as_str(), &names);
        for (name, mentions) in mentions.into_iter().into_group_map_by(|it| it.name) {
            by_name
                .entry((language.name, name))
                .or_default()
                .push(FileMentions { source, mentions });
        }
    }
    let mut leftovers = Vec::new();
    for symbol in removed {
        let Some(files) = by_name.get(&(symbol.language.name, &symbol.name)) else { continue };
        let origin = snapshot.source(Side::Head, &symbol.path)?;
        let may_forward = symbol.language.modules.may_forward;
        if !origin.is_some_and(|origin| may_forward(origin.text.as_str(), &symbol.name)) {
            leftovers.push(Leftover {
                noun: if symbol.owner.is_some() { "method" } else { "definition" },
                name: symbol.name.clone(),
                removal: (symbol.path.clone(), symbol.line),
                uses: symbol.uses(files),
            });
        }
    }
    Ok(leftovers)
}

impl Symbol {
    fn uses(&self, files: &[FileMentions]) -> Vec<(String, u32)> {
        // A rival is a file that binds the same name on the head.
        let rivals = files.iter().filter(|file| file.binds()).map(|file| file.source.path.as_str());
        let rivals = rivals.collect_vec();
        let is_still_there = rivals.iter().any(|rival| self.shares_scope_with(rival))
            || files.iter().any(|file| file.source.path == self.path && file.imports());
        if is_still_there || self.owner.is_some() && !rivals.is_empty() {
            return Vec::new();
        }
        let rival_modules = rivals.into_iter().map(module).collect();
        let uses = files.iter().flat_map(|file| {
            let lines = match &self.owner {
                Some(owner) => self.uses_as_method(owner, file),
                None => self.uses_as_global(file, &rival_modules),
            };
            lines.into_iter().map(|line| (file.source.path.clone(), line))
        });
        uses.collect()
    }

    fn shares_scope_with(&self, path: &str) -> bool {
        if self.language.modules.folder_is_one_scope {
            paths::folder(path) == paths::folder(&self.path)
        } else {
            path == self.path
        }
    }

    /// `rivals` are the modules that bind the name on the head.
    fn uses_as_global(&self, file: &FileMentions, rivals: &HashSet<&str>) -> Vec<u32> {
        let (origin, package) = (module(&self.path), folder_name(&self.path));
        let leads_here = |text: &str| {
            let mut words = text.split(|c: char| !c.is_alphanumeric() && !"_-".contains(c));
            has_word(text, origin) && !words.any(|word| rivals.contains(word))
                || rivals.is_empty() && !package.is_empty() && has_word(text, package)
        };
        let imports_it =
            file.has(|usage| matches!(usage, Usage::Imported(statement) if leads_here(statement)));
        let sees_it = (imports_it || self.shares_scope_with(&file.source.path)) && !file.binds();
        file.lines(|usage| match usage {
            Usage::Imported(statement) => leads_here(statement),
            Usage::Member(owner) => {
                let last = owner.rsplit(['.', ':']).next().unwrap_or(owner);
                (last == origin || last == package) && leads_here(last)
            }
            Usage::Bare => sees_it,
            Usage::Bound => false,
        })
    }

    fn uses_as_method(&self, owner: &str, file: &FileMentions) -> Vec<u32> {
        let modules = &self.language.modules;
        // The type of what stands before the dot is unknown, so the name itself must be unusual.
        let is_compound =
            self.name.trim_start_matches('_').contains(|c: char| c == '_' || c.is_uppercase());
        let is_likely =
            is_compound && modules.has_dynamic_calls && has_word(file.source.text.as_str(), owner);
        file.lines(|usage| {
            let Usage::Member(written) = *usage else { return false };
            let is_own_object =
                file.source.path == self.path && modules.receivers.contains(&written);
            is_own_object || written == owner || is_likely
        })
    }
}

impl FileMentions<'_> {
    fn binds(&self) -> bool {
        self.has(|usage| *usage == Usage::Bound)
    }

    fn imports(&self) -> bool {
        self.has(|usage| matches!(usage, Usage::Imported(_)))
    }

    fn lines(&self, test: impl Fn(&Usage) -> bool) -> Vec<u32> {
        self.mentions.iter().filter(|mention| test(&mention.usage)).map(|it| it.line).collect()
    }

    fn has(&self, test: impl Fn(&Usage) -> bool) -> bool {
        self.mentions.iter().any(|mention| test(&mention.usage))
    }
}

/// The name by which other code imports a file.
fn module(path: &str) -> &str {
    let stem = paths::file_name(path).split('.').next().unwrap_or_default();
    let folder = folder_name(path);
    let folder_module = Language::of(path).and_then(|language| language.modules.folder_module);
    if folder_module == Some(stem) && !folder.is_empty() { folder } else { stem }
}

fn folder_name(path: &str) -> &str {
    paths::file_name(paths::folder(path).trim_end_matches('/'))
}
