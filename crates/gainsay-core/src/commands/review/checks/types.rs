//! The project's type checker on both sides. Only errors that are new count.
//!
//! It runs wherever it is configured, so also where the build is set to ignore its errors.

use std::collections::{BTreeMap, HashSet};
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::{Checked, finding, listing};
use crate::base::error::Result;
use crate::base::paths;
use crate::base::process::Ending;
use crate::base::text::{Span, clip, count, pattern};
use crate::domain::change::{Change, Side};
use crate::domain::finding::{Finding, Kind, Severity, Standing};
use crate::domain::proof::Reproduction;
use crate::domain::report::CheckStatus;
use crate::ecosystem::code::{FolderFiles, TypeChecking};
use crate::ecosystem::{Obstacle, Suite, headline};
use crate::engine::{Flow, NotRun, together};
use crate::evidence::Sides;
use crate::sandbox::{Execution, Job};
use crate::snapshot::Snapshot;

const SUMMARY_BYTES: usize = 160;

/// An error as `file:1: error: …`, as `file:1:2 - error: …` or as `file(1,2): error …`.
static ERROR: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?m)^ *(?<file>\S.*?)[:(](?<line>\d+)[\d:,)]*(:| -) error:? (?<message>.*)$")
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

pub async fn check(sides: &Sides<'_>, checkers: &[Checker]) -> Flow<Checked> {
    Ok(Checked::from_iter(together(checkers.iter().map(|checker| checker.compare(sides))).await?))
}

/// The checkers whose settings are nearest to the changed files of their language.
pub fn checkers(snapshot: &Snapshot, change: &Change) -> Result<Vec<Checker>> {
    let (mut checkers, mut seen) = (Vec::new(), HashSet::new());
    for file in &change.files {
        let Some((index, checking)) =
            TypeChecking::all().find_position(|checking| checking.checks(&file.path))
        else {
            continue;
        };
        let folder = paths::folder(&file.path);
        let outwards = folder.rmatch_indices('/').map(|(at, _)| &folder[..=at]).chain([""]);
        // The folders above one that was seen have been searched already.
        for folder in outwards.take_while(|&folder| seen.insert((folder, index))) {
            if let Some(checker) = Checker::in_folder(snapshot, folder, checking)? {
                checkers.push(checker);
                break;
            }
        }
    }
    Ok(checkers)
}

impl Checker {
    pub fn new(command: &str) -> Self {
        Self { suite: Suite::new(command), settings: String::new() }
    }

    fn in_folder(
        snapshot: &Snapshot,
        folder: &str,
        checking: &TypeChecking,
    ) -> Result<Option<Self>> {
        let read = |name: &str| snapshot.unmasked(Side::Head, &format!("{folder}{name}"));
        let has_folder = |name: &str| {
            let inner = format!("{folder}{name}/");
            snapshot.paths(Side::Head).any(|path| path.starts_with(&inner))
        };
        let found = (checking.find)(&FolderFiles { read: &read, has_folder: &has_folder })?;
        Ok(found.map(|found| Self {
            suite: Suite::in_folder(folder, &found.command),
            settings: format!("{folder}{}", found.settings),
        }))
    }

    async fn compare(&self, sides: &Sides<'_>) -> Flow<Checked> {
        let result =
            |status, output| Checked::of("types", status, Some(&self.suite.command), output);
        let no_result = |why: String| Checked {
            limitations: vec![format!("the type checker gave no result: {why}")],
            ..result(CheckStatus::Skipped, why)
        };
        let head = match self.run(sides, Side::Head).await? {
            Ok(head) if head.ending.is_success() => {
                return Ok(result(CheckStatus::Passed, "no type error".into()));
            }
            Ok(head) => head,
            Err(why) => return Ok(no_result(why.to_string())),
        };
        let base = match self.run(sides, Side::Base).await? {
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
            self.errors(&base).map(|error| error.identity(sides.change, Side::Base)).counts();
        let (mut new, mut kept) = (Vec::new(), 0);
        // Of several errors that read alike, those on changed lines are the new ones.
        for error in
            self.errors(&head).sorted_by_key(|error| error.is_on_changed_line(sides.change))
        {
            let unmatched = old.entry(error.identity(sides.change, Side::Head)).or_default();
            if *unmatched > 0 {
                *unmatched -= 1;
                kept += 1;
            } else if sides.snapshot.has(Side::Head, &error.path) {
                new.push(error);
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
        let by_file = new.chunk_by(|a, b| a.path == b.path);
        let findings = by_file.map(|errors| self.finding(sides, errors, &head, &base));
        Ok(Checked {
            findings: findings.collect::<Result<_>>()?,
            ..result(CheckStatus::Failed, output)
        })
    }

    /// A run that passed or listed errors, or why there is none.
    async fn run(&self, sides: &Sides<'_>, side: Side) -> Flow<Result<Execution, NotRun>> {
        // A change that brings in the checker has not brought in what it finds.
        let lacking = sides.snapshot.unmasked(side, &self.settings)?.is_none();
        let settings = sides.snapshot.bytes(Side::Head, &self.settings)?.filter(|_| lacking);
        let files = BTreeMap::from_iter(settings.map(|bytes| (self.settings.clone(), bytes)));
        let activity = format!("checking types on the {side}");
        let run = sides
            .execute(side, Job { files, ..Job::new(&self.suite.command, sides.time) }, 0, &activity)
            .await?;
        Ok(run.and_then(|run| match Obstacle::in_message(&run.output) {
            _ if !matches!(run.ending, Ending::Exited(_)) => {
                Err(NotRun::because(format!("it {}", run.ending)))
            }
            _ if run.ending.is_success() || ERROR.is_match(&run.output) => Ok(run),
            Some(obstacle) => {
                Err(NotRun::because(format!("it failed: {}; {}", cause(&run), obstacle.advice())))
            }
            None => Err(NotRun::because(format!("it failed: {}", cause(&run)))),
        }))
    }

    fn errors<'a>(&self, run: &'a Execution) -> impl Iterator<Item = TypeError<'a>> {
        ERROR.captures_iter(&run.output).filter_map(|error| {
            let (file, message) = (error.name("file")?.as_str(), error.name("message")?.as_str());
            let within = file.strip_prefix(&self.suite.folder).unwrap_or(file);
            let (path, line) =
                (format!("{}{within}", self.suite.folder), error["line"].parse().ok()?);
            (!is_about_missing_package(message)).then_some(TypeError { path, line, message })
        })
    }

    fn finding(
        &self,
        sides: &Sides,
        errors: &[TypeError],
        head: &Execution,
        base: &Execution,
    ) -> Result<Finding> {
        let first = &errors[0];
        let place = sides.snapshot.place(Side::Head, &first.path, first.line)?;
        let detail = format!(
            "The type checker did not report on the base:{}",
            listing(errors.iter().map(TypeError::describe))
        );
        let title = format!("A new type error: {}", first.message);
        let mut finding = finding(&title, detail, Severity::P2, Kind::Correctness, place);
        let (command, expect) = (self.suite.command.clone(), first.message.to_owned());
        let reproduction = Reproduction { command, expect, ..Default::default() };
        let reason = "the type checker reports it on the head, and not on the base";
        finding.rule(Standing::Proven, reason);
        finding.proof = Some(sides.proof(&reproduction, reason, head, base));
        // An error that reads like an old one would seem never to be mended.
        finding.reproduction = Some(reproduction).filter(|_| !base.output.contains(first.message));
        Ok(finding)
    }
}

impl TypeError<'_> {
    /// Its path and message, in a form that stays the same when lines move or the file is renamed.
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
    TypeChecking::all().any(|checking| (checking.gave_up)(&run.output))
}

/// Such an error is the fault of the surroundings, and not of the change.
fn is_about_missing_package(message: &str) -> bool {
    TypeChecking::all().any(|checking| (checking.is_about_missing_package)(message))
}

fn cause(run: &Execution) -> String {
    clip(headline(&run.output), SUMMARY_BYTES).into_owned()
}
