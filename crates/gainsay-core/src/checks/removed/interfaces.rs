//! Names that stand in strings: routes, environment variables, flags and scheduled jobs.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, LazyLock};

use itertools::Itertools;
use regex::Regex;

use super::Leftover;
use crate::domain::change::{Change, Side};
use crate::domain::paths;
use crate::domain::text::{Span, has_word, name_pattern, pattern};
use crate::error::Result;
use crate::repo::syntax::Language;
use crate::repo::{Snapshot, Source};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Sort {
    Route,
    /// A variable that code reads, and that deployments set.
    ReadVariable,
    /// A variable that a deployment sets, and that code cannot do without.
    SetVariable,
    Flag,
    Job,
}

/// How each sort is declared. The group that matches is the name.
static DECLARATIONS: LazyLock<[(Sort, Regex); 5]> = LazyLock::new(|| {
    let route = r#"(?x) (?: @\w+\.(?:route|get|post|put|patch|delete|websocket)
        | \b(?:app|\w*[rR]outer|server|fastify|mux|r|e)\.(?i:route|get|post|put|patch|delete|all)
        | \.Handle(?:Func)? | @\w*Mapping | \#\[(?:get|post|put|patch|delete) | \.route )
        \(\s*["'`](?:[A-Z]+\ )?(/[\w./-]{3,}) | \bpath\(\s*["']([\w./-]{3,}/)"#;
    let read = r#"(?x) (?: \benviron(?:\.get\(|\[) | (?i:\bgetenv)\( | \bLookupEnv\( | \benv::var(?:_os)?\(
        | \bENV(?:\.fetch\(|\[) | \bprocess\.env\[ ) \s*["']([A-Z]\w*_\w+)["']
        | \b(?:process|import\.meta)\.env\.([A-Z]\w*_\w+)"#;
    let set = r#"(?m)^\s*(?:ENV |export |- name: |- )?["']?([A-Z][A-Z0-9]*_[A-Z0-9_]+)["']?\s*(?:[=:]|$)"#;
    let flag = r#"(?x) \b(?:add_argument|add_option|[oO]ption)\(\s*(?:["']-\w["'],\s*)?["'](?:-\w,?\ )?--(\w[\w-]+)
        | \b(?:flag|Flags\(\))\.[A-Z]\w*\((?:&[\w.]+,\s*)?"(\w[\w-]+)" | \blong(?:\(|\s*=\s*)"(\w[\w-]+)""#;
    let job = r#"(?x) \b(?:shared_task|task|add_job|scheduled_job)\([^()]*?\b(?:name|id)\s*=\s*["']([\w.:-]{4,})["']
        | @(?:\w+\.)?(?:shared_|periodic_)?task\b.*\s+(?:async\ )?def\ (\w{4,})
        | \b(?:agenda\.define|cron\.schedule|new\ Worker)\(\s*["']([A-Za-z][\w:-]{3,})["']
        | \bkind:\ CronJob\s+metadata:\s+name:\ ([\w-]{4,})"#;
    [
        (Sort::Route, route),
        (Sort::ReadVariable, read),
        (Sort::SetVariable, set),
        (Sort::Flag, flag),
        (Sort::Job, job),
    ]
    .map(|(sort, source)| (sort, name_pattern(source)))
});

/// A file that is a route by its place, as in Next.js.
static ROUTE_FILE: LazyLock<Regex> = LazyLock::new(|| {
    name_pattern(r"(?:^|/)(?:app(/[\w/-]+)/route|pages(/api/[\w/-]+?)(?:/index)?)\.[jt]s$")
});

static DEPLOYMENT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)(^|/)(\.env[^/]*|[^/]*dockerfile[^/]*|[^/]*compose[^/]*\.ya?ml|(k8s|deploy[a-z0-9_]*|helm|charts)/.*\.ya?ml)$",
    )
});

/// Variables that other programs read too.
static COMMON_VARIABLE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^(AWS|CARGO|DJANGO|GIT|GITHUB|JAVA|LC|LD|NODE|NPM|PIP|PYTEST|RUST|SSL|TOX|UV|XDG)_|_(PROXY|COLOR)$|^VIRTUAL_ENV$",
    )
});

/// Flags of several words that many programs have.
const COMMON_FLAGS: &str =
    "--dry-run --no-cache --no-color --log-level --output-dir --out-dir --no-verify";

/// A file that tells what used to be.
static HISTORY: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)change(s|log)|history|\bnews|releas|upgrad|migrat|deprecat"));

static HAS_DEFAULT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\|\||\?|\bif\b|\bor\b|\.get\(|(?i:getenv)|unwrap_or|\.ok\(|Lookup"));

#[derive(Clone, Debug)]
pub struct Removed {
    sort: Sort,
    name: String,
    path: String,
    line: u32,
}

pub fn removed(snapshot: &Snapshot, change: &Change) -> Result<Vec<Removed>> {
    let (mut before, mut after) = (Vec::new(), HashSet::new());
    for file in &change.files {
        before.extend(declared_in(&*snapshot.side_of(file, Side::Base)?));
    }
    for file in
        change.files.iter().filter(|it| !before.is_empty() && it.path_on(Side::Head).is_some())
    {
        after.extend(
            declared_in(&*snapshot.side_of(file, Side::Head)?).into_iter().map(Removed::key),
        );
    }
    let gone = before.into_iter().filter(|it| after.insert(it.clone().key()));
    Ok(gone.filter(|it| !COMMON_VARIABLE.is_match(&it.name)).collect())
}

fn declared_in(source: &Source) -> Vec<Removed> {
    let (path, text) = (&source.path, &source.text);
    if paths::is_test(path) || paths::is_document(path) || text.as_str().is_empty() {
        return Vec::new();
    }
    let removed = |sort, name: &str, line| {
        let name = match sort {
            Sort::Route => format!("/{}", name.trim_matches('/')),
            Sort::Flag => format!("--{name}"),
            _ => name.to_owned(),
        };
        Removed { sort, name, path: path.clone(), line }
    };
    let applies = |sort| match sort {
        Sort::SetVariable => DEPLOYMENT.is_match(path),
        Sort::Job => true,
        _ => paths::is_source(path),
    };
    let patterns = DECLARATIONS.iter().filter(|(sort, _)| applies(*sort));
    let declared = patterns.flat_map(|(sort, regex)| {
        let names =
            regex.captures_iter(text.as_str()).filter_map(|it| it.iter().skip(1).flatten().next());
        names.map(|name| removed(*sort, name.as_str(), text.line_at(name.start())))
    });
    let by_place =
        ROUTE_FILE.captures(path).map(|it| removed(Sort::Route, it.extract::<1>().1[0], 1));
    declared.chain(by_place).collect()
}

pub fn leftovers(removed: &[Removed], sources: &[Arc<Source>]) -> Vec<Leftover> {
    let mut by_word = removed.iter().map(|it| (it.word(), Vec::new())).collect::<HashMap<_, _>>();
    let mut declared = HashSet::new();
    for source in sources.iter().filter(|it| !removed.is_empty() && !HISTORY.is_match(&it.path)) {
        declared.extend(declared_in(source).into_iter().map(Removed::key));
        for (number, line) in source.text.lines() {
            for word in line.split(|c: char| !c.is_alphanumeric() && c != '_').unique() {
                by_word.get_mut(word).into_iter().for_each(|lines| lines.push((&**source, number)));
            }
        }
    }
    let gone = removed.iter().filter(|it| !declared.contains(&(*it).clone().key()));
    gone.map(|it| it.leftover(&by_word[it.word()])).collect()
}

impl Removed {
    /// The longest word of its name, which every line that uses it has.
    pub fn word(&self) -> &str {
        let words = self.name.split(|c: char| !c.is_alphanumeric() && c != '_');
        words.max_by_key(|word| word.len()).unwrap_or_default()
    }

    fn key(self) -> (Sort, String) {
        (self.sort, self.name)
    }

    fn leftover(&self, lines: &[(&Source, u32)]) -> Leftover {
        let mut lines =
            lines.iter().filter(|(source, line)| self.is_used(source, *line)).collect_vec();
        // Code that still spells a variable or a flag may well read it in some other way.
        let is_code = |path: &str| Language::of(path).is_some() && !paths::is_test(path);
        if matches!(self.sort, Sort::ReadVariable | Sort::Flag)
            && lines.iter().any(|(it, _)| {
                is_code(&it.path) && (self.sort != Sort::Flag || it.path == self.path)
            })
        {
            lines.clear();
        }
        let noun = match self.sort {
            Sort::Route => "route",
            Sort::ReadVariable | Sort::SetVariable => "environment variable",
            Sort::Flag => "flag",
            Sort::Job => "job",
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
        let has = places.any(|(before, after)| match self.sort {
            _ if after.starts_with(continues) => false,
            // An address, and not a path on disk or a longer route.
            Sort::Route => {
                let origin = before.rsplit_once("://").is_some_and(|(_, host)| is_local(host));
                (origin
                    || before.ends_with(['"', '\'', '`', '}'])
                    || before.ends_with(": ")
                    || before.ends_with("T "))
                    && !after.starts_with('.')
            }
            _ if before.ends_with(continues) => false,
            Sort::Job => {
                before.ends_with(['"', '\'', '.', '/', ' '])
                    && (Language::of(&source.path).is_none() || after.starts_with(['"', '\'']))
            }
            Sort::SetVariable => {
                declares(Sort::ReadVariable, line)
                    && !HAS_DEFAULT.is_match(line)
                    && !paths::is_test(&source.path)
            }
            Sort::Flag => self.is_about_its_program(source, number),
            Sort::ReadVariable => true,
        });
        has && (!is_comment || paths::is_document(&source.path))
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

fn declares(sort: Sort, line: &str) -> bool {
    DECLARATIONS.iter().any(|(other, regex)| *other == sort && regex.is_match(line))
}

/// Whether an address's host may be the project's own: it is no name on the internet.
fn is_local(host: &str) -> bool {
    !host.contains(['/', ' '])
        && (!host.contains('.') || host.starts_with(|c: char| c.is_ascii_digit()))
}
