//! The checks that need no model. Each has a file, and gives back a [`Checked`] of its own.

mod conflicts;
mod lock_hosts;
mod merges;
mod new_tests;
mod removed;
pub mod secrets;
pub mod suite;
mod types;

use std::sync::Arc;
use std::time::Duration;

use itertools::Itertools;

pub use self::suite::edited::after_edits;

use self::types::Checker;
use crate::base::error::Result;
use crate::base::text::{clip, count};
use crate::domain::change::{Change, FileChange, Side, Treatment};
use crate::domain::citation::Place;
use crate::domain::finding::{Finding, Kind, Severity};
use crate::domain::report::{
    CHECK, ChangeType, Check, CheckStatus, Coverage, FileCoverage, Reading, Report,
};
use crate::domain::suite::Tested;
use crate::engine::{Engine, Flow, both};
use crate::evidence::Sides;
use crate::evidence::suite::SuitePair;
use crate::settings::{Depth, Settings, SuiteSettings};
use crate::snapshot::Snapshot;

pub const REPORTER: &str = crate::domain::finding::CHECKS;

const MAX_LISTED: usize = 20;
const LISTED_BYTES: usize = 200;

pub struct CheckSettings {
    pub suites: SuiteSettings,
    pub test_time: Duration,
    /// Absent for the usual rule: a suite must answer for a change of code.
    pub require_tests: Option<bool>,
    /// The flag by which the user has asked that no check run code.
    pub declined_by: Option<&'static str>,
}

impl CheckSettings {
    pub fn new(settings: &Settings, has_model: bool) -> Self {
        let is_quick = settings.depth == Some(Depth::Quick)
            && settings.require_tests != Some(true)
            && has_model;
        let flags = [
            (settings.proves_later(), "--prove-later"),
            (settings.no_run == Some(true), "--no-run"),
            (is_quick, "--depth quick"),
        ];
        Self {
            suites: settings.suites(),
            test_time: settings.test_time(),
            require_tests: settings.require_tests,
            declined_by: flags.into_iter().find_map(|(is_given, flag)| is_given.then_some(flag)),
        }
    }
}

/// The results of one check, or of several.
#[derive(Default)]
pub struct Checked {
    pub checks: Vec<Check>,
    pub findings: Vec<Finding>,
    pub limitations: Vec<String>,
    /// Any entry makes the review incomplete.
    pub gaps: Vec<String>,
    pub tested: Option<Tested>,
}

/// Runs every check that applies to the change. The findings have no ids yet.
pub async fn run(
    engine: &Engine,
    change: &Change,
    change_type: ChangeType,
    settings: &CheckSettings,
) -> Flow<Checked> {
    if change.files.is_empty() {
        return Ok(Checked::default());
    }
    let snapshot = &*engine.snapshot;
    let by_running = async {
        let pairs = suite::choose(snapshot, change, settings)?;
        let mut checkers = types::checkers(snapshot, change)?;
        checkers.retain(|_| settings.declined_by.is_none());
        run_code(engine, change, pairs, Some(change_type), &checkers, settings).await
    };
    // These run on a thread of their own, so that no call waits while they search the whole tree.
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
        finding.tell_failures_apart();
    }
    Ok(checked)
}

/// The report of `gainsay check`, for which nobody reads the change.
pub async fn check(engine: &Engine, change: &Change, settings: &Settings) -> Flow<Report> {
    let account = |file: &FileChange| {
        let (status, reason) = match &file.treatment {
            Treatment::Skip(why) => (Reading::Skipped, why.clone()),
            // What the copy does not have has not been tested either.
            Treatment::Unreadable(why) if engine.snapshot.is_left_out(&file.path) => {
                (Reading::Unread, why.clone())
            }
            Treatment::Read | Treatment::Unreadable(_) => {
                (Reading::Skipped, "`gainsay check` asks no model".to_owned())
            }
        };
        FileCoverage { path: file.path.clone(), status, reason: Some(reason) }
    };
    let coverage = Coverage::of(change.files.iter().map(account).collect());
    Ok(Report { protocol: CHECK.to_owned(), coverage, ..report(engine, change, settings).await? })
}

/// A report of the checks alone. It has no protocol yet, and says nothing of what was read.
pub async fn report(engine: &Engine, change: &Change, settings: &Settings) -> Flow<Report> {
    let snapshot = &engine.snapshot;
    let change_type = snapshot.change_type(change);
    let Checked { checks, mut findings, limitations, gaps, tested } =
        run(engine, change, change_type, &CheckSettings::new(settings, false)).await?;
    for finding in &mut findings {
        finding.id = engine.finding_id(&[format!("{} {}", finding.fingerprint, finding.title)])?;
    }
    let limitations = limitations.into_iter().unique().collect();
    let gaps = gaps.into_iter().unique().collect();
    let blank = Report::blank(&engine.run, settings.gate(), snapshot.subject(change, change_type));
    Ok(Report {
        findings,
        checks,
        limitations,
        gaps,
        tests: tested,
        usage: engine.usage(),
        ..blank
    })
}

/// The comparison of the suites, alone.
pub async fn suites(engine: &Engine, change: &Change, settings: &CheckSettings) -> Flow<Checked> {
    let pairs = suite::choose(&engine.snapshot, change, settings)?;
    run_code(engine, change, pairs, None, &[], settings).await
}

/// The comparison of type errors, alone: those of `command`, or of the configured checkers.
pub async fn types(
    engine: &Engine,
    change: &Change,
    settings: &CheckSettings,
    command: Option<&str>,
) -> Flow<Checked> {
    let checkers = match command {
        Some(command) => vec![Checker::new(command)],
        None => types::checkers(&engine.snapshot, change)?,
    };
    run_code(engine, change, Err(Checked::default()), None, &checkers, settings).await
}

/// `pairs` has the suites, or what the report says in their place.
async fn run_code(
    engine: &Engine,
    change: &Change,
    pairs: Result<Vec<SuitePair>, Checked>,
    change_type: Option<ChangeType>,
    checkers: &[Checker],
    settings: &CheckSettings,
) -> Flow<Checked> {
    // A project with nothing to run is spared the cost of copying its commits.
    let pairs = match pairs {
        Err(checked) if checkers.is_empty() => return Ok(checked),
        pairs => pairs,
    };
    let sides = match Sides::open(engine, change, settings.test_time).await? {
        Ok(sides) => sides,
        Err(why) => {
            return Ok(pairs
                .err()
                .unwrap_or_else(|| suite::without_answer(&why.to_string(), change, settings)));
        }
    };
    let tests = async {
        match pairs {
            Ok(pairs) => suite::check(&sides, &pairs, change_type, settings).await,
            Err(checked) => Ok(checked),
        }
    };
    let (tests, types) = both(tests, types::check(&sides, checkers)).await?;
    Ok(Checked::from_iter([tests, types]))
}

impl Checked {
    fn absorb(&mut self, part: Self) {
        self.checks.extend(part.checks);
        self.findings.extend(part.findings);
        self.limitations.extend(part.limitations);
        self.gaps.extend(part.gaps);
        if let Some(tested) = part.tested {
            self.tested.get_or_insert_default().add(tested);
        }
    }

    fn of(name: &str, status: CheckStatus, command: Option<&str>, output: String) -> Self {
        let check =
            Check { name: name.to_owned(), status, command: command.map(Into::into), output };
        Self { checks: vec![check], ..Self::default() }
    }

    /// A check that passes if it finds nothing. `noun` is what each finding is about.
    ///
    /// Every finding is raised, since those before it may be dismissed.
    fn finding_none_of(name: &str, noun: &str, mut findings: Vec<Finding>) -> Self {
        if findings.is_empty() {
            return Self::of(name, CheckStatus::Passed, None, format!("no {noun}"));
        }
        findings.sort_by_key(|finding| finding.severity);
        let describe = |Finding { place, title, .. }: &Finding| {
            format!("{}:{}: {title}", place.file, place.line)
        };
        let output = count(findings.len(), "finding") + &listing(findings.iter().map(describe));
        Self { findings, ..Self::of(name, CheckStatus::Failed, None, output) }
    }
}

impl FromIterator<Self> for Checked {
    fn from_iter<I: IntoIterator<Item = Self>>(parts: I) -> Self {
        parts.into_iter().fold(Self::default(), |mut all, part| {
            all.absorb(part);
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
