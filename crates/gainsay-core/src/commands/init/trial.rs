//! Runs a project's suites once in the sandbox, and says whether they give an answer.

use std::sync::Arc;
use std::time::{Duration, Instant};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::base::error::Result;
use crate::base::paths;
use crate::base::process::Ending;
use crate::base::text::{abridge, clip};
use crate::domain::change::Side;
use crate::domain::suite::TestId;
use crate::ecosystem::{self, Obstacle, Suite};
use crate::engine::planned_run::scratch_engine;
use crate::engine::project::Project;
use crate::engine::{Engine, Flow, Halt, NotRun, Observer};
use crate::evidence::{Overlay, Run};
use crate::model::ChosenModels;
use crate::sandbox::{Job, Purpose};
use crate::settings::{Commands, ModelSettings, Settings, TestRule};
use crate::snapshot::Snapshot;

const KEPT_OUTPUT_BYTES: usize = 6000;
const ERROR_BYTES: usize = 200;
const MOST_NAMED: usize = 5;
const MOST_SPOILED: usize = 50;

/// Some settings, and what came of them.
#[derive(Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Trial {
    pub commands: Commands,
    pub suites: Vec<SuiteTrial>,
    /// Whether no code can run here at all, so that no settings would help.
    pub no_sandbox: bool,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SuiteTrial {
    pub command: String,
    pub passed: usize,
    pub skipped: usize,
    pub failed: usize,
    /// The first tests that failed, each with its error.
    pub failures: Vec<String>,
    /// Whether its results were read test by test.
    pub is_read: bool,
    pub seconds: u64,
    /// Why a review would get no answer from it, and what to do.
    pub problem: Option<String>,
    /// What it printed, unless it passed.
    pub output: String,
}

impl Trial {
    pub fn works(&self) -> bool {
        !self.suites.is_empty() && self.suites.iter().all(|suite| suite.problem.is_none())
    }

    pub(super) fn passed(&self) -> usize {
        self.suites.iter().map(|suite| suite.passed).sum()
    }

    pub(super) fn outputs(&self) -> impl Iterator<Item = &str> {
        let texts =
            self.suites.iter().flat_map(|suite| suite.failures.iter().chain([&suite.output]));
        texts.map(String::as_str)
    }
}

/// The suites that settings name, and those that are detected beside them.
pub fn suites(snapshot: &Snapshot, commands: &Commands) -> Vec<Suite> {
    if let Some(command) = &commands.test_command {
        return vec![Suite::new(command)];
    }
    let named = commands
        .tests
        .iter()
        .map(|rule| Suite { junit: rule.junit.clone(), ..Suite::new(&rule.command) });
    let mut suites = named.collect_vec();
    if commands.tests.iter().all(|rule| !rule.paths.is_empty()) {
        let read = |path: &str| snapshot.unmasked(Side::Head, path).ok().flatten();
        suites.extend(ecosystem::detect(&snapshot.paths(Side::Head).collect_vec(), &read));
    }
    suites.into_iter().unique_by(|suite| suite.command.clone()).collect()
}

/// Settings that name a project's one suite. Several are better left to detection, which knows
/// which of them a change can reach.
pub(super) fn with_detected(snapshot: &Snapshot, mut commands: Commands) -> Commands {
    let is_open = commands.test_command.is_none() && commands.tests.is_empty();
    if let Ok(suite) = suites(snapshot, &commands).into_iter().exactly_one()
        && is_open
        && suite.folder.is_empty()
    {
        commands.build_command = commands.build_command.or(suite.build);
        match suite.junit {
            None => commands.test_command = Some(suite.command),
            junit => {
                commands.tests.push(TestRule { paths: Vec::new(), command: suite.command, junit })
            }
        }
    }
    commands
}

pub async fn run(
    project: &Project,
    snapshot: &Arc<Snapshot>,
    settings: &Settings,
    observer: Observer,
) -> Result<Trial> {
    let no_model = ModelSettings { model: Some("none".to_owned()), ..ModelSettings::default() };
    let models = ChosenModels::choose(&no_model, &project.folder, &project.environment)?;
    let engine = scratch_engine(project, Arc::clone(snapshot), models, settings, observer)?;
    let commands = settings.commands();
    let mut tried = Vec::new();
    for suite in suites(snapshot, &commands) {
        let trial = try_suite(&engine, &suite, settings.test_time()).await;
        tried.push(SuiteTrial { command: suite.command, ..trial.map_err(Halt::into_failure)? });
    }
    Ok(Trial { commands, suites: tried, no_sandbox: !engine.has_sandbox().await })
}

async fn try_suite(engine: &Engine, suite: &Suite, time: Duration) -> Flow<SuiteTrial> {
    let run = async |job: Job, activity: &str| -> Flow<Result<Run, NotRun>> {
        Ok(engine.run(Side::Head, &job, 0, activity).await?.map(Run::from))
    };
    // The build and the services come first, so that their failures and their time are told apart.
    let purpose = Purpose::Suite { build: suite.build.clone() };
    let failed =
        |problem, output| SuiteTrial { problem: Some(problem), output, ..SuiteTrial::default() };
    match run(Job { purpose, ..Job::new("true", time) }, "building the project").await? {
        Err(why) => return Ok(failed(why.to_string(), String::new())),
        Ok(build) if !build.execution.ending.is_success() => {
            let error = ecosystem::headline(&build.execution.output);
            let problem =
                format!("the build fails ({}){}", build.execution.ending, explained(error));
            return Ok(failed(problem, kept(&build)));
        }
        Ok(_) => {}
    }

    let started = Instant::now();
    let activity = format!("running `{}`", clip(&suite.command, 80));
    let tests = match run(Overlay::default().suite_job(suite, time), &activity).await? {
        Ok(tests) => tests,
        Err(why) => return Ok(failed(why.to_string(), String::new())),
    };
    let failures = tests.results.failures().filter(|(test, _)| **test != TestId::COMMAND);
    let named = failures.clone().take(MOST_NAMED);
    let mut trial = SuiteTrial {
        passed: tests.passed(),
        skipped: tests.results.skipped,
        failed: failures.count(),
        failures: named
            .map(|(test, it)| format!("{test}: {}", clip(it.summary(), ERROR_BYTES)))
            .collect(),
        is_read: !tests.is_unread(),
        seconds: started.elapsed().as_secs(),
        problem: problem(&tests, time),
        output: if tests.passes() { String::new() } else { kept(&tests) },
        ..SuiteTrial::default()
    };
    if tests.is_unread() && tests.passes() {
        let code = engine.snapshot.paths(Side::Head).filter(|path| paths::is_source(path));
        let spoiled = code.sorted_by_key(|path| !ecosystem::is_test(path)).take(MOST_SPOILED);
        let control = run(Overlay::spoiling(spoiled).suite_job(suite, time), &activity).await?;
        if control.is_ok_and(|control| control.execution.ending.is_success()) {
            trial.problem =
                Some("it succeeds even when the tests are garbage, so it tests nothing".to_owned());
        }
    }
    Ok(trial)
}

/// A test that fails for a reason of its own is no problem: a review compares the others.
fn problem(run: &Run, time: Duration) -> Option<String> {
    let failures = || run.results.failures().map(|(_, failure)| failure);
    let lacking = failures().filter(|it| Obstacle::in_message(&it.message).is_some()).collect_vec();
    if run.passes() {
        None
    } else if run.execution.ending == Ending::TimedOut {
        Some(format!(
            "it was still running after {} s; `--test-timeout` gives it longer",
            time.as_secs()
        ))
    } else if let Some(failure) = lacking.first().filter(|_| lacking.len() >= run.passed()) {
        Some(format!("its tests lack something{}", explained(&failure.message)))
    } else if run.passed() > 0 {
        run.was_cut_short().then(|| "it stops at a failure, so later tests do not run".to_owned())
    } else {
        Some(match failures().next() {
            Some(failure) => format!("no test passes{}", explained(&failure.message)),
            None if run.results.skipped > 0 => "every test is skipped".to_owned(),
            None => "it finds no test to run".to_owned(),
        })
    }
}

fn explained(error: &str) -> String {
    let advice = Obstacle::in_message(error).map(|obstacle| format!("; {}", obstacle.advice()));
    match error.trim().lines().next() {
        Some(line) => format!(": {}{}", clip(line, ERROR_BYTES), advice.unwrap_or_default()),
        None => String::new(),
    }
}

fn kept(run: &Run) -> String {
    abridge(run.execution.output.trim(), KEPT_OUTPUT_BYTES).into_owned()
}
