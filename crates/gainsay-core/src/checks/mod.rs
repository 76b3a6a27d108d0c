//! The checks that need no model. Each has a file, and gives back a [`Checked`] of its own.

mod conflicts;
mod lock_hosts;
mod merges;
mod new_tests;
mod old_tests;
mod removed;
mod secrets;
mod suite;
mod test_code;
mod types;

use std::sync::Arc;
use std::time::Duration;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

pub use self::suite::choose as chosen_suites;
pub use self::suite::edited::after_edits;
pub use self::test_code::{Declaration, inline_tests};

use self::suite::Runs;
use crate::domain::change::{Change, FileChange, Side};
use crate::domain::citation::Place;
use crate::domain::finding::{Finding, Kind, Severity};
use crate::domain::report::{ChangeType, Check, CheckStatus};
use crate::domain::text::{clip, count};
use crate::engine::{Engine, Flow, both};
use crate::error::Result;
use crate::repo::Snapshot;

pub const REPORTER: &str = "checks";

/// The most that one check raises. Its output tells of the rest.
const MAX_FINDINGS: usize = 10;
const MAX_LISTED: usize = 20;
const LISTED_BYTES: usize = 200;

pub struct CheckSettings {
    pub test_command: Option<String>,
    pub tests: Vec<TestRule>,
    pub test_time: Duration,
    pub require_tests: bool,
    pub run_suite: bool,
}

/// The test command for changes to some paths.
#[derive(Clone, Debug, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TestRule {
    #[serde(default)]
    pub paths: Vec<String>,
    pub command: String,
}

#[derive(Default)]
pub struct Checked {
    pub checks: Vec<Check>,
    pub findings: Vec<Finding>,
    pub limitations: Vec<String>,
    /// Any entry makes the review incomplete.
    pub gaps: Vec<String>,
}

/// Runs every check that applies to the change. The findings have no ids yet.
pub async fn run(
    engine: &Engine,
    change: &Change,
    change_type: ChangeType,
    settings: &CheckSettings,
) -> Flow<Checked> {
    let snapshot = &*engine.snapshot;
    let by_running = async {
        let runs = match Runs::prepare(engine, change, settings).await? {
            Ok(runs) => runs,
            Err(unavailable) => return Ok(unavailable),
        };
        let (tests, types) = both(runs.check_suites(change_type), types::check(&runs)).await?;
        Ok(Checked::from_iter([tests, types]))
    };
    // On a thread of their own, so that no call waits while they search the whole tree.
    let by_reading = async {
        let (snapshot, change) = (Arc::clone(&engine.snapshot), change.clone());
        let checks =
            [secrets::check, conflicts::check, lock_hosts::check, removed::check, merges::check];
        let work =
            move || checks.iter().map(|check| check(&snapshot, &change)).collect::<Result<_>>();
        Ok(tokio::task::spawn_blocking(work).await.expect("the checks do not panic")?)
    };
    let (by_running, by_reading) = both(by_running, by_reading).await?;

    let mut checked = Checked::from_iter([by_running, by_reading]);
    for finding in &mut checked.findings {
        snapshot.anchor(finding)?;
    }
    Ok(checked)
}

/// The comparison of the suites, alone.
pub async fn suites(engine: &Engine, change: &Change, settings: &CheckSettings) -> Flow<Checked> {
    match Runs::prepare(engine, change, settings).await? {
        Ok(runs) => runs.check_suites(ChangeType::Feature).await,
        Err(unavailable) => Ok(unavailable),
    }
}

/// The comparison of type errors, alone: those of `command`, or of the configured checkers.
pub async fn types(
    engine: &Engine,
    change: &Change,
    mut settings: CheckSettings,
    command: Option<&str>,
) -> Flow<Checked> {
    // Runs are prepared only where there is something to run.
    settings.test_command = command.map(Into::into);
    match (Runs::prepare(engine, change, &settings).await?, command) {
        (Ok(runs), Some(command)) => types::check_with(&runs, command).await,
        (Ok(runs), None) => types::check(&runs).await,
        (Err(unavailable), _) => Ok(unavailable),
    }
}

impl Checked {
    fn of(name: &str, status: CheckStatus, command: Option<&str>, output: String) -> Self {
        let check =
            Check { name: name.to_owned(), status, command: command.map(Into::into), output };
        Self { checks: vec![check], ..Self::default() }
    }

    /// A check that passes if it finds nothing. `noun` is what each finding is about.
    fn finding_none_of(name: &str, noun: &str, mut findings: Vec<Finding>) -> Self {
        if findings.is_empty() {
            return Self::of(name, CheckStatus::Passed, None, format!("no {noun}"));
        }
        findings.sort_by_key(|finding| finding.severity);
        let describe = |it: &Finding| format!("{}:{}: {}", it.place.file, it.place.line, it.title);
        let output = count(findings.len(), "finding") + &listing(findings.iter().map(describe));
        findings.truncate(MAX_FINDINGS);
        Self { findings, ..Self::of(name, CheckStatus::Failed, None, output) }
    }
}

impl FromIterator<Self> for Checked {
    fn from_iter<I: IntoIterator<Item = Self>>(parts: I) -> Self {
        parts.into_iter().fold(Self::default(), |mut all, part| {
            all.checks.extend(part.checks);
            all.findings.extend(part.findings);
            all.limitations.extend(part.limitations);
            all.gaps.extend(part.gaps);
            all
        })
    }
}

/// A finding that nobody has examined. A check that is sure of it gives it another standing.
fn finding(title: &str, detail: String, severity: Severity, kind: Kind, place: Place) -> Finding {
    let finding = Finding::new(&clip(title, LISTED_BYTES), severity, kind, place);
    Finding { detail, reporters: vec![REPORTER.to_owned()], ..finding }
}

/// The first items, each on a line of its own, and a count of the rest.
fn listing(items: impl IntoIterator<Item = impl ToString>) -> String {
    let mut items = items.into_iter();
    let shown = items.by_ref().take(MAX_LISTED);
    let shown = shown.map(|item| format!("\n- {}", clip(&item.to_string(), LISTED_BYTES))).join("");
    match items.count() {
        0 => shown,
        rest => format!("{shown}\n- and {rest} more"),
    }
}

/// A changed file's text on one side, with its secrets. It is empty if the file has none there.
fn unmasked(snapshot: &Snapshot, file: &FileChange, side: Side) -> Result<String> {
    let text = file.path_on(side).map(|path| snapshot.unmasked(side, path)).transpose()?;
    Ok(text.flatten().unwrap_or_default())
}
