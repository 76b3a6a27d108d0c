//! The project's type checker on both sides. Only errors that are new count.
//!
//! It runs wherever it is configured, so also where the build is set to ignore its errors.

use std::collections::{BTreeMap, HashSet};
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::suite::Runs;
use super::{Checked, finding, listing};
use crate::domain::change::{Change, Side};
use crate::domain::finding::{Finding, Kind, Severity, Standing};
use crate::domain::paths;
use crate::domain::proof::Reproduction;
use crate::domain::report::CheckStatus;
use crate::domain::text::{Span, clip, count, pattern};
use crate::engine::{Flow, together};
use crate::error::Result;
use crate::repo::Snapshot;
use crate::runner::{Obstacle, Suite, headline};
use crate::sandbox::Execution;

/// One finding for each of the first files. A changed type can break any number of them.
const MAX_FILES: usize = 3;
const SUMMARY_BYTES: usize = 160;

/// A file of settings, and the text in it that shows that the checker is in use.
const MYPY: [(&str, &str); 4] =
    [("mypy.ini", ""), (".mypy.ini", ""), ("pyproject.toml", "[tool.mypy"), ("setup.cfg", "[mypy")];
const PYRIGHT: [(&str, &str); 2] =
    [("pyrightconfig.json", ""), ("pyproject.toml", "[tool.pyright")];
const TSC: [(&str, &str); 1] = [("tsconfig.json", "")];

/// `a.py:1: error: …` from mypy, `a.py:1:2 - error: …` from Pyright, `a.ts(1,2): error …` from tsc.
static ERROR: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?m)^ *(?<file>\S.*?)[:(](?<line>\d+)[\d:,)]*(:| -) error:? (?<message>.*)$")
});

/// Errors about packages that are not installed, which are the surroundings' fault.
static UNINSTALLED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\[import(-not-found|-untyped)?\]|reportMissingImports|^TS(2307: Cannot find module '[^.]|7016)",
    )
});

/// mypy's own section says what to check.
static NAMES_ITS_FILES: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?m)^\[(tool\.)?mypy\].*(\n([^\[\n].*)?)*\n(files|packages|modules) *=")
});

static LINE_NUMBER: LazyLock<Regex> = LazyLock::new(|| pattern(r"\bline \d+"));

pub struct Checker {
    suite: Suite,
    /// The path of its settings.
    settings: String,
}

struct TypeError<'a> {
    path: String,
    line: u32,
    message: &'a str,
}

pub async fn check(runs: &Runs<'_>) -> Flow<Checked> {
    let checkers = checkers(runs.snapshot, runs.change)?;
    Ok(Checked::from_iter(together(checkers.iter().map(|checker| checker.compare(runs))).await?))
}

pub async fn check_with(runs: &Runs<'_>, command: &str) -> Flow<Checked> {
    Checker { suite: Suite::new(command), settings: String::new() }.compare(runs).await
}

/// The checkers whose settings are nearest to the changed files of their language.
pub fn checkers(snapshot: &Snapshot, change: &Change) -> Result<Vec<Checker>> {
    let is_python = |path: &str| match paths::extension(path) {
        "py" | "pyi" => Some(true),
        "ts" | "tsx" | "mts" | "cts" | "js" | "jsx" => Some(false),
        _ => None,
    };
    let changed =
        change.files.iter().filter_map(|it| Some((paths::folder(&it.path), is_python(&it.path)?)));
    let (mut checkers, mut seen) = (Vec::new(), HashSet::new());
    for (folder, is_python) in changed {
        let outwards = folder.rmatch_indices('/').map(|(at, _)| &folder[..=at]).chain([""]);
        // From a folder that was seen, the way outwards has been gone already.
        for folder in outwards.take_while(|&folder| seen.insert((folder, is_python))) {
            if let Some(checker) = Checker::in_folder(snapshot, folder, is_python)? {
                checkers.push(checker);
                break;
            }
        }
    }
    Ok(checkers)
}

impl Checker {
    fn in_folder(snapshot: &Snapshot, folder: &str, is_python: bool) -> Result<Option<Self>> {
        let find = |candidates: &[(&str, &str)]| -> Result<_> {
            for (name, sign) in candidates {
                let path = format!("{folder}{name}");
                if let Some(text) =
                    snapshot.unmasked(Side::Head, &path)?.filter(|it| it.contains(sign))
                {
                    return Ok(Some((path, text)));
                }
            }
            Ok(None)
        };
        let checker =
            |settings, command: &str| Self { suite: Suite::in_folder(folder, command), settings };
        if !is_python {
            return Ok(find(&TSC)?.map(|(path, text)| {
                // Settings that only refer to others check nothing unless they are built.
                let mode = if text.contains("\"references\"") { "--build" } else { "--noEmit" };
                checker(path, &format!("npx --offline --no-install tsc {mode} --pretty false"))
            }));
        }
        let Some((path, text)) = find(&MYPY)? else {
            return Ok(find(&PYRIGHT)?.map(|(path, _)| checker(path, "pyright")));
        };
        let sources = format!("{folder}src/");
        let target = match NAMES_ITS_FILES.is_match(&text) {
            true => "",
            false if snapshot.paths(Side::Head).any(|it| it.starts_with(&sources)) => " src",
            false => " .",
        };
        Ok(Some(checker(path, &format!("python -m mypy --no-pretty{target}"))))
    }

    async fn compare(&self, runs: &Runs<'_>) -> Flow<Checked> {
        let result =
            |status, output| Checked::of("types", status, Some(&self.suite.command), output);
        let no_result = |why: String| Checked {
            limitations: vec![format!("the type checker gave no result: {why}")],
            ..result(CheckStatus::Skipped, why)
        };
        let head = match self.run(runs, Side::Head).await? {
            Ok(head) if head.ending.is_success() => {
                return Ok(result(CheckStatus::Passed, "no type error".into()));
            }
            Ok(head) => head,
            Err(why) => return Ok(no_result(why)),
        };
        let base = match self.run(runs, Side::Base).await? {
            Ok(base) => base,
            Err(why) => return Ok(no_result(format!("on the base, {why}"))),
        };
        if gave_up(&base) {
            return Ok(no_result(format!(
                "cannot compare, as it gives up on the base: {}",
                cause(&base)
            )));
        }

        let mut old =
            self.errors(&base).map(|error| error.identity(runs.change, Side::Base)).counts();
        let (mut new, mut kept) = (Vec::new(), 0);
        // Of several errors that read alike, those on changed lines are the new ones.
        for error in self.errors(&head).sorted_by_key(|error| error.is_on_changed_line(runs.change))
        {
            match old.get_mut(&error.identity(runs.change, Side::Head)).filter(|left| **left > 0) {
                Some(left) => (*left, kept) = (*left - 1, kept + 1),
                None if runs.snapshot.has(Side::Head, &error.path) => new.push(error),
                None => {}
            }
        }
        if new.is_empty() {
            return Ok(result(
                CheckStatus::Passed,
                format!("no new type error; {kept} on both sides"),
            ));
        }
        new.sort_by(|a, b| (&a.path, a.line).cmp(&(&b.path, b.line)));
        let output =
            count(new.len(), "new type error") + &listing(new.iter().map(TypeError::describe));
        let by_file = new.chunk_by(|a, b| a.path == b.path).take(MAX_FILES);
        let findings = by_file.map(|errors| self.finding(runs, errors, &head, &base));
        Ok(Checked {
            findings: findings.collect::<Result<_>>()?,
            ..result(CheckStatus::Failed, output)
        })
    }

    /// A run that passed or listed errors, or why there is none.
    async fn run(&self, runs: &Runs<'_>, side: Side) -> Flow<Result<Execution, String>> {
        // A change that brings in the checker has not brought in what it finds.
        let lacking = runs.snapshot.unmasked(side, &self.settings)?.is_none();
        let settings = runs.snapshot.bytes(Side::Head, &self.settings)?.filter(|_| lacking);
        let files = BTreeMap::from_iter(settings.map(|bytes| (self.settings.clone(), bytes)));
        let activity = format!("checking types on the {side}");
        let run = runs.execute(side, self.suite.command.clone(), files, 0, &activity).await?;
        Ok(run.and_then(|run| match Obstacle::in_message(&run.output) {
            _ if run.ending.is_success() || ERROR.is_match(&run.output) => Ok(run),
            Some(obstacle) => Err(format!("it needs {}", obstacle.explain())),
            None => Err(format!("it failed: {}", cause(&run))),
        }))
    }

    fn errors<'a>(&self, run: &'a Execution) -> impl Iterator<Item = TypeError<'a>> {
        ERROR.captures_iter(&run.output).filter_map(|error| {
            let (file, message) = (error.name("file")?.as_str(), error.name("message")?.as_str());
            let within = file.strip_prefix(&self.suite.folder).unwrap_or(file);
            let (path, line) =
                (format!("{}{within}", self.suite.folder), error["line"].parse().ok()?);
            (!UNINSTALLED.is_match(message)).then_some(TypeError { path, line, message })
        })
    }

    fn finding(
        &self,
        runs: &Runs,
        errors: &[TypeError],
        head: &Execution,
        base: &Execution,
    ) -> Result<Finding> {
        let first = &errors[0];
        let place = runs.snapshot.place(Side::Head, &first.path, first.line)?;
        let detail = format!(
            "The type checker did not report on the base:{}",
            listing(errors.iter().map(TypeError::describe))
        );
        let title = format!("A new type error: {}", first.message);
        let mut finding = finding(&title, detail, Severity::P2, Kind::Correctness, place);
        let (command, expect) = (self.suite.command.clone(), first.message.to_owned());
        let reproduction = Reproduction { files: Vec::new(), command, expect, edits: Vec::new() };
        let reason = "the type checker reports it on the head, and not on the base";
        finding.rule(Standing::Proven, reason);
        finding.proof = Some(runs.proof(&reproduction, reason, head, base));
        // An error that reads like an old one would seem never to be mended.
        finding.reproduction = Some(reproduction).filter(|_| !base.output.contains(first.message));
        Ok(finding)
    }
}

impl TypeError<'_> {
    /// What stays the same when lines move or the file is renamed.
    fn identity(&self, change: &Change, side: Side) -> (String, String) {
        let path = change.file(side, &self.path).map_or(&self.path, |file| &file.path);
        (path.clone(), LINE_NUMBER.replace_all(self.message, "").into_owned())
    }

    fn is_on_changed_line(&self, change: &Change) -> bool {
        let file = change.file(Side::Head, &self.path);
        file.is_some_and(|file| file.changes(Side::Head, Span::line(self.line)))
    }

    fn describe(&self) -> String {
        format!("{}:{}: {}", self.path, self.line, self.message)
    }
}

fn gave_up(run: &Execution) -> bool {
    run.output.contains("errors prevented further checking")
}

fn cause(run: &Execution) -> String {
    clip(headline(&run.output), SUMMARY_BYTES).into_owned()
}
