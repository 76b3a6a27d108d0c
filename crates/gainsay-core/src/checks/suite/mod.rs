//! Chooses the suites that a change concerns, and runs them.

mod compare;
mod confirm;
pub mod edited;
mod locate;

use itertools::Itertools;

use super::test_code::{self, Declaration};
use super::{CheckSettings, Checked, new_tests, old_tests};
use crate::domain::change::{Change, Side};
use crate::domain::proof::{Conclusion, Proof, Reproduction};
use crate::domain::report::{ChangeType, CheckStatus};
use crate::engine::{Conditions, Engine, Flow, together};
use crate::error::Result;
use crate::process::Ending;
use crate::proof::{Files, observe};
use crate::repo::Snapshot;
use crate::runner::{self, Failure, Obstacle, Results, Suite};
use crate::sandbox::{Execution, Job};
use crate::settings::globs;

const NAME: &str = "tests";

/// What the checks that run code have in common.
pub struct Runs<'a> {
    pub snapshot: &'a Snapshot,
    pub change: &'a Change,
    pub added_tests: Vec<Declaration>,
    engine: &'a Engine,
    /// If there are any, the base is the engine's head, and the head is that with these files.
    edits: Option<&'a Files>,
    settings: &'a CheckSettings,
    suites: Vec<Suite>,
    conditions: Conditions,
}

/// A run that came to its end.
pub struct Run {
    pub execution: Execution,
    pub results: Results,
}

impl Run {
    pub fn is_green(&self) -> bool {
        self.execution.ending.is_success()
    }
}

impl<'a> Runs<'a> {
    /// If no code is to run or none can, the result is what the report says instead.
    pub async fn prepare(
        engine: &'a Engine,
        change: &'a Change,
        settings: &'a CheckSettings,
    ) -> Flow<Result<Self, Checked>> {
        Self::prepare_for(engine, &engine.snapshot, None, change, settings).await
    }

    async fn prepare_for(
        engine: &'a Engine,
        snapshot: &'a Snapshot,
        edits: Option<&'a Files>,
        change: &'a Change,
        settings: &'a CheckSettings,
    ) -> Flow<Result<Self, Checked>> {
        if !settings.run_suite {
            let why = "`--depth quick` does not run them".to_owned();
            return Ok(Err(Checked::of(NAME, CheckStatus::Skipped, None, why)));
        }
        let sides =
            change.files.iter().flat_map(|it| [it.path_on(Side::Base), it.path_on(Side::Head)]);
        let suites = choose(snapshot, &sides.flatten().collect_vec(), settings)?;
        // Making a copy of the commit is the cost that a project without checks must not pay.
        if suites.is_empty() && super::types::checkers(snapshot, change)?.is_empty() {
            return Ok(Err(no_suite(settings)));
        }
        let conditions = match engine.conditions().await? {
            Ok(conditions) => conditions,
            Err(why) => {
                let mut checked = Checked::of(NAME, CheckStatus::Skipped, None, why.clone());
                checked.fall_short(settings, format!("no code was run: {why}"));
                return Ok(Err(checked));
            }
        };
        let added_tests = Declaration::added_by(snapshot, change)?;
        Ok(Ok(Self { snapshot, change, added_tests, engine, edits, settings, suites, conditions }))
    }

    pub async fn check_suites(&self, change_type: ChangeType) -> Flow<Checked> {
        if self.suites.is_empty() {
            return Ok(no_suite(self.settings));
        }
        let lanes = self.suites.iter().map(|suite| self.check_suite(suite, change_type));
        let mut checked = Checked::from_iter(together(lanes).await?);
        checked.limitations.extend(self.conditions.limitations.iter().cloned());
        Ok(checked)
    }

    async fn check_suite(&self, suite: &Suite, change_type: ChangeType) -> Flow<Checked> {
        let head = match self.run(Side::Head, suite, 0).await? {
            Ok(head) => head,
            Err(why) => return Ok(not_run(self.settings, Some(suite), &why)),
        };
        let mut parts = vec![compare::check(self, suite, &head).await?];
        let works = head.results.ran.map_or(head.is_green(), |ran| ran > 0);
        let has_base = self.snapshot.paths(Side::Base).next().is_some();
        if works && has_base && test_code::changes_code(self.change) {
            if change_type == ChangeType::Bugfix {
                parts.push(new_tests::check(self, suite, &head).await?);
            }
            parts.push(old_tests::check(self, suite, &head).await?);
        }
        Ok(Checked::from_iter(parts))
    }

    /// A suite's run, or why it did not come to its end.
    pub async fn run(&self, side: Side, suite: &Suite, repeat: u32) -> Flow<Result<Run, String>> {
        let activity = format!("running the tests on the {side}");
        let execution = self.execute(side, suite.script(), Files::new(), repeat, &activity);
        Ok(execution.await?.map(Run::from))
    }

    /// Like [`Self::run`], with some files written over the tree.
    pub async fn with_files(
        &self,
        side: Side,
        suite: &Suite,
        files: Files,
        activity: &str,
    ) -> Flow<Result<Run, String>> {
        Ok(self.execute(side, suite.script(), files, 0, activity).await?.map(Run::from))
    }

    pub async fn execute(
        &self,
        side: Side,
        command: String,
        mut files: Files,
        repeat: u32,
        activity: &str,
    ) -> Flow<Result<Execution, String>> {
        files.extend(self.edits.filter(|_| side == Side::Head).cloned().unwrap_or_default());
        let side = if self.edits.is_some() { Side::Head } else { side };
        let time = self.settings.test_time;
        let job = Job { command, files, collect: Vec::new(), time };
        Ok(self.engine.run(side, &job, repeat, activity).await?.and_then(|it| match it.ending {
            Ending::Exited(_) | Ending::Signalled(_) => {
                Ok(Execution { output: runner::plain(&it.output), ..it })
            }
            Ending::TimedOut => Err(format!(
                "it ran out of time after {} s; `--test-timeout` gives it longer",
                time.as_secs()
            )),
            limit => Err(format!("it {limit}")),
        }))
    }

    /// The record of a command that fails on the head in a way that it does not on the base.
    pub fn proof(
        &self,
        reproduction: &Reproduction,
        reason: &str,
        head: &Execution,
        base: &Execution,
    ) -> Proof {
        Proof {
            conclusion: Conclusion::Proven,
            reason: reason.to_owned(),
            command: reproduction.command.clone(),
            expect: reproduction.expect.clone(),
            head: Some(observe(reproduction, head)),
            base: Some(observe(reproduction, base)),
            fixed: None,
            sandbox: self.conditions.sandbox.clone(),
            borrowed: self.conditions.borrowed.clone(),
            introduced_by: None,
        }
    }

    /// What kept a test from running, unless the code is to blame.
    pub fn obstacle(&self, failure: &Failure) -> Option<Obstacle> {
        Obstacle::in_message(&failure.message).filter(|obstacle| match obstacle {
            Obstacle::Missing(name) => !self.is_own_module(name),
            _ => true,
        })
    }

    /// Whether a name is one that the change took away, or lies within a package of the project.
    fn is_own_module(&self, name: &str) -> bool {
        let names = |path: &str, name: &str| path.split(['/', '.']).any(|part| part == name);
        match name.split_once('.') {
            Some((package, _)) => {
                let folder = format!("/{package}/");
                let mut paths = self.snapshot.paths(Side::Head);
                paths.any(|path| path.starts_with(&folder[1..]) || path.contains(&folder))
            }
            None => (self.change.files.iter().filter_map(|file| file.path_on(Side::Base)))
                .any(|path| names(path, name) && !self.snapshot.has(Side::Head, path)),
        }
    }
}

impl From<Execution> for Run {
    fn from(execution: Execution) -> Self {
        let mut results = runner::read(&execution.output);
        if !execution.ending.is_success() {
            results.blame_the_command(&execution.output);
        }
        Self { execution, results }
    }
}

/// The flag's command, or those of the settings for the changed paths, or the detected ones.
pub fn choose(
    snapshot: &Snapshot,
    changed: &[&str],
    settings: &CheckSettings,
) -> Result<Vec<Suite>> {
    if let Some(command) = &settings.test_command {
        return Ok(vec![Suite::new(command)]);
    }
    let mut commands = Vec::new();
    for rule in &settings.tests {
        let paths = globs(&rule.paths)?;
        if paths.is_empty() || changed.iter().any(|path| paths.is_match(path)) {
            commands.push(&rule.command);
        }
    }
    if !commands.is_empty() {
        return Ok(commands.into_iter().unique().map(Suite::new).collect());
    }
    let read = |path: &str| snapshot.unmasked(Side::Head, path).ok().flatten();
    let mut suites = runner::detect(&snapshot.paths(Side::Head).collect_vec(), &read);
    suites.retain(|suite| changed.iter().any(|path| path.starts_with(&suite.folder)));
    Ok(suites)
}

fn no_suite(settings: &CheckSettings) -> Checked {
    not_run(settings, None, "no test command was found; `--test-command` names one")
}

fn not_run(settings: &CheckSettings, suite: Option<&Suite>, why: &str) -> Checked {
    let command = suite.map(|suite| suite.command.as_str());
    let mut checked = Checked::of(NAME, CheckStatus::Skipped, command, why.to_owned());
    checked.fall_short(settings, format!("the tests gave no result: {why}"));
    checked
}

impl Checked {
    /// Notes that tests have no result, which `--require-tests` does not let pass.
    fn fall_short(&mut self, settings: &CheckSettings, note: String) {
        self.gaps.extend(settings.require_tests.then(|| note.clone()));
        self.limitations.push(note);
    }
}
