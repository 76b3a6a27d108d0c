//! Names that stand in strings: routes, environment variables, flags and scheduled jobs.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, LazyLock};

use itertools::Itertools;
use regex::{Captures, Match, Regex};

use super::Leftover;
use crate::base::error::Result;
use crate::base::paths;
use crate::base::text::{Span, has_word, name_pattern, pattern};
use crate::domain::change::{Change, Side};
use crate::ecosystem::code::Interfaces;
use crate::ecosystem::{self, Language};
use crate::snapshot::{Snapshot, Source};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum InterfaceKind {
    Route,
    /// A variable that code reads, and that deployments set.
    ReadVariable,
    /// A variable that a deployment sets, and that code cannot do without.
    SetVariable,
    Flag,
    Job,
}

/// The pattern that declares each kind. The group that matches is the name.
static DECLARATIONS: LazyLock<[(InterfaceKind, Regex); 5]> = LazyLock::new(|| {
    let set = r#"(?m)^\s*(?:ENV |export |- name: |- )?["']?([A-Z][A-Z0-9]*_[A-Z0-9_]+)["']?\s*(?:[=:]|$)"#;
    [
        (InterfaceKind::Route, Interfaces::pattern(|it| it.routes)),
        (InterfaceKind::ReadVariable, Interfaces::pattern(|it| it.variable_reads)),
        (InterfaceKind::SetVariable, name_pattern(set)),
        (InterfaceKind::Flag, Interfaces::pattern(|it| it.flags)),
        (InterfaceKind::Job, Interfaces::pattern(|it| it.jobs)),
    ]
});

static ROUTE_FILE: LazyLock<Regex> = LazyLock::new(|| Interfaces::pattern(|it| it.route_files));

static DEPLOYMENT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)(^|/)(\.env[^/]*|[^/]*dockerfile[^/]*|[^/]*compose[^/]*\.ya?ml|(k8s|deploy[a-z0-9_]*|helm|charts)/.*\.ya?ml)$",
    )
});

/// Variables that other programs read too.
static TOOL_VARIABLE: LazyLock<Regex> =
    LazyLock::new(|| Interfaces::pattern(|it| it.tool_variables));

/// Flags of several words that many programs have.
const COMMON_FLAGS: &str =
    "--dry-run --no-cache --no-color --log-level --output-dir --out-dir --no-verify";

/// A file that tells what used to be.
static HISTORY: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)change(s|log)|history|\bnews|releas|upgrad|migrat|deprecat"));

static OPTIONAL_READ: LazyLock<Regex> =
    LazyLock::new(|| Interfaces::pattern(|it| it.optional_reads));

/// A name that a file declares.
pub struct Interface {
    kind: InterfaceKind,
    name: String,
    path: String,
    line: u32,
}

pub fn removed(snapshot: &Snapshot, change: &Change) -> Result<Vec<Interface>> {
    let (mut before, mut after) = (Vec::new(), HashSet::new());
    for file in &change.files {
        before.extend(declared_in(&*snapshot.side_of(file, Side::Base)?));
        after.extend(declared_in(&*snapshot.side_of(file, Side::Head)?).iter().map(Interface::key));
    }
    before.retain(|old| !after.contains(&old.key()) && !TOOL_VARIABLE.is_match(&old.name));
    Ok(before.into_iter().unique_by(Interface::key).collect())
}

fn declared_in(source: &Source) -> Vec<Interface> {
    let (path, text) = (&source.path, &source.text);
    if ecosystem::is_test(path) || paths::is_document(path) || text.as_str().is_empty() {
        return Vec::new();
    }
    let interface = |kind, name: &str, line| {
        let name = match kind {
            InterfaceKind::Route => format!("/{}", name.trim_matches('/')),
            InterfaceKind::Flag => format!("--{name}"),
            _ => name.to_owned(),
        };
        Interface { kind, name, path: path.clone(), line }
    };
    let applies = |kind| match kind {
        InterfaceKind::SetVariable => DEPLOYMENT.is_match(path),
        InterfaceKind::Job => true,
        _ => paths::is_source(path),
    };
    let mut declared = Vec::new();
    for (kind, regex) in DECLARATIONS.iter().filter(|(kind, _)| applies(*kind)) {
        for name in regex.captures_iter(text.as_str()).filter_map(captured_name) {
            declared.push(interface(*kind, name.as_str(), text.line_at(name.start())));
        }
    }
    if let Some(route) = ROUTE_FILE.captures(path).and_then(captured_name) {
        declared.push(interface(InterfaceKind::Route, route.as_str(), 1));
    }
    declared
}

fn captured_name(captures: Captures) -> Option<Match> {
    captures.iter().skip(1).flatten().next()
}

pub fn leftovers(removed: &[Interface], sources: &[Arc<Source>]) -> Vec<Leftover> {
    if removed.is_empty() {
        return Vec::new();
    }
    let mut by_word: HashMap<_, _> = removed.iter().map(|old| (old.word(), Vec::new())).collect();
    let mut declared = HashSet::new();
    for source in sources.iter().filter(|source| !HISTORY.is_match(&source.path)) {
        declared.extend(declared_in(source).iter().map(Interface::key));
        for (number, line) in source.text.lines() {
            for word in line.split(|c: char| !c.is_alphanumeric() && c != '_').unique() {
                if let Some(lines) = by_word.get_mut(word) {
                    lines.push((&**source, number));
                }
            }
        }
    }
    let gone = removed.iter().filter(|old| !declared.contains(&old.key()));
    gone.map(|old| old.leftover(&by_word[old.word()])).collect()
}

impl Interface {
    /// The longest word of its name, which every line that uses it has.
    pub fn word(&self) -> &str {
        let words = self.name.split(|c: char| !c.is_alphanumeric() && c != '_');
        words.max_by_key(|word| word.len()).unwrap_or_default()
    }

    fn key(&self) -> (InterfaceKind, String) {
        (self.kind, self.name.clone())
    }

    fn leftover(&self, lines: &[(&Source, u32)]) -> Leftover {
        let mut lines =
            lines.iter().filter(|(source, line)| self.is_used(source, *line)).collect_vec();
        // Code that still spells a variable or a flag may well read it in some other way.
        let is_code = |path: &str| Language::of(path).is_some() && !ecosystem::is_test(path);
        if matches!(self.kind, InterfaceKind::ReadVariable | InterfaceKind::Flag)
            && lines.iter().any(|(source, _)| {
                is_code(&source.path)
                    && (self.kind != InterfaceKind::Flag || source.path == self.path)
            })
        {
            lines.clear();
        }
        let noun = match self.kind {
            InterfaceKind::Route => "route",
            InterfaceKind::ReadVariable | InterfaceKind::SetVariable => "environment variable",
            InterfaceKind::Flag => "flag",
            InterfaceKind::Job => "job",
        };
        let uses = lines.into_iter().map(|(source, line)| (source.path.clone(), *line)).collect();
        Leftover { noun, name: self.name.clone(), removal: (self.path.clone(), self.line), uses }
    }

    fn is_used(&self, source: &Source, number: u32) -> bool {
        let line = source.text.line(number);
        let is_comment =
            line.trim_start().starts_with(['#', '*']) || line.trim_start().starts_with("//");
        let continues = |c: char| c.is_alphanumeric() || "_-".contains(c);
        let mut places = line
            .match_indices(&self.name)
            .map(|(at, _)| (&line[..at], &line[at + self.name.len()..]));
        let is_named = places.any(|(before, after)| match self.kind {
            _ if after.starts_with(continues) => false,
            // It has to be an address, and not a path on disk or a longer route.
            InterfaceKind::Route => {
                let origin = before.rsplit_once("://").is_some_and(|(_, host)| is_local(host));
                (origin
                    || before.ends_with(['"', '\'', '`', '}'])
                    || before.ends_with(": ")
                    || before.ends_with("T "))
                    && !after.starts_with('.')
            }
            _ if before.ends_with(continues) => false,
            InterfaceKind::Job => {
                before.ends_with(['"', '\'', '.', '/', ' '])
                    && (Language::of(&source.path).is_none() || after.starts_with(['"', '\'']))
            }
            InterfaceKind::SetVariable => {
                declares(InterfaceKind::ReadVariable, line)
                    && !OPTIONAL_READ.is_match(line)
                    && !ecosystem::is_test(&source.path)
            }
            InterfaceKind::Flag => self.is_about_its_program(source, number),
            InterfaceKind::ReadVariable => true,
        });
        is_named && (!is_comment || paths::is_document(&source.path))
    }

    /// Every program has a `--verbose`, so the line or one just above must name this one.
    fn is_about_its_program(&self, source: &Source, number: u32) -> bool {
        let context = source
            .text
            .slice(Span { first: number.saturating_sub(2).max(1), last: number })
            .replace('-', "_");
        let parts = self.path.rsplit_once('.').map_or(&*self.path, |(stem, _)| stem).split('/');
        let mut names = parts.filter(|part| !matches!(*part, "src" | "lib" | "bin" | "cmd"));
        source.path == self.path
            || self.name[2..].contains('-') && !COMMON_FLAGS.split(' ').contains(&&*self.name)
            || names.any(|name| has_word(&context, &name.replace('-', "_")))
    }
}

fn declares(kind: InterfaceKind, line: &str) -> bool {
    DECLARATIONS.iter().any(|(other, regex)| *other == kind && regex.is_match(line))
}

/// Whether an address's host may be the project's own: it is no name on the internet.
fn is_local(host: &str) -> bool {
    !host.contains(['/', ' '])
        && (!host.contains('.') || host.starts_with(|c: char| c.is_ascii_digit()))
}
