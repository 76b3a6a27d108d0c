//! Puts the findings of an earlier review to the test on the code as it is now.

use std::time::Duration;

use serde::Serialize;

use super::reproduction::RUN_TIME;
use super::test_code::{Fate, TestEdits, harness_of_base, tests_of};
use super::{Outcome, Overlay, Run, observe};
use crate::base::error::Result;
use crate::base::paths;
use crate::domain::change::{Change, Side};
use crate::domain::finding::{Finding, Severity};
use crate::domain::proof::{Behaviour, Observation, Reproduction};
use crate::domain::suite::{FailingTests, FailureCause};
use crate::ecosystem::Suite;
use crate::engine::{Engine, Flow, NotRun, together};
use crate::git::Pinned;
use crate::sandbox::{Job, Purpose};
use crate::snapshot::Snapshot;

#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Recheck {
    pub run: String,
    /// The commit that the reproductions were run on.
    pub head: String,
    pub findings: Vec<Rechecked>,
}

#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Rechecked {
    pub id: String,
    pub title: String,
    pub severity: Severity,
    pub state: RecheckState,
    pub command: String,
    /// What the run showed, unless it could not be started.
    pub observation: Option<Observation>,
    pub reason: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum RecheckState {
    Fixed,
    /// It still fails as it did, or its test no longer runs.
    Open,
    /// It fails in some other way. That shows no fix.
    Broken,
    NotRun,
    /// Nothing was run to prove it, so no run can show it fixed.
    Unproven,
}

/// Runs reproductions and suites on the engine's head, with the tests of an earlier commit.
struct Rechecker<'a> {
    engine: &'a Engine,
    /// The head that was reviewed.
    reviewed: &'a str,
    suite_time: Duration,
}

/// Rechecks each finding that has a proof. `reviewed` is the head on which they were proven.
pub async fn recheck<'a>(
    engine: &Engine,
    findings: impl IntoIterator<Item = &'a Finding>,
    reviewed: &str,
    suite_time: Duration,
) -> Flow<Vec<Rechecked>> {
    let rechecker = Rechecker { engine, reviewed, suite_time };
    together(findings.into_iter().map(|finding| rechecker.recheck(finding))).await
}

impl Rechecker<'_> {
    async fn recheck(&self, finding: &Finding) -> Flow<Rechecked> {
        let Finding { id, title, severity, .. } = finding.clone();
        let (state, command, observation) = (RecheckState::Unproven, String::new(), None);
        let unproven = Rechecked { id, title, severity, state, command, observation, reason: None };
        let Some(proof) = finding.proof.as_ref().filter(|_| finding.is_proven()) else {
            return Ok(unproven);
        };
        let (command, expect) = (proof.command.clone(), proof.expect.clone());
        let bare = Reproduction { command, expect, ..Default::default() };
        let reproduction = finding.reproduction.as_ref().unwrap_or(&bare);
        let (command, result) = match (&finding.failing, &finding.reproduction) {
            (Some(failing), _) => (&failing.command, self.run_tests(failing).await?),
            (None, Some(script)) => (&script.command, self.run_script(script, finding).await?),
            (None, None) => return Ok(unproven),
        };
        let rechecked = Rechecked { command: command.clone(), ..unproven };
        Ok(match result {
            Ok((state, run)) => {
                let observation = Some(observe(reproduction, &run.execution));
                Rechecked { state, observation, ..rechecked }
            }
            Err(why) => Rechecked {
                state: RecheckState::NotRun,
                reason: Some(why.to_string()),
                ..rechecked
            },
        })
    }

    async fn run_script(
        &self,
        script: &Reproduction,
        finding: &Finding,
    ) -> Flow<Result<(RecheckState, Run), NotRun>> {
        let suite = Suite::new(&script.command);
        // A command with no files of its own runs the project's tests, which may have been silenced.
        let mut overlay = if script.files.is_empty() {
            self.tests_at(self.reviewed, &suite)?
        } else {
            Overlay::default()
        };
        // The script may have been written out and committed since. The recorded one is what counts.
        let files = script.files.iter().filter_map(|file| {
            Some((paths::confined(&file.path)?, file.content.clone().into_bytes()))
        });
        overlay.files.extend(files);
        let red = finding
            .proof
            .as_ref()
            .and_then(|proof| proof.head.as_ref())
            .map_or("", |head| &head.output);
        let activity = format!("running the reproduction of {}", finding.id);
        let job = Job { purpose: Purpose::Script, ..overlay.job(suite.script(), RUN_TIME) };
        Ok(self.run(&job, &activity).await?.map(|run| {
            let state = match observe(script, &run.execution).behaviour {
                Behaviour::Passes if run.mends(red) => RecheckState::Fixed,
                Behaviour::Passes | Behaviour::FailsAsClaimed => RecheckState::Open,
                Behaviour::Inconclusive if run.execution.ending.is_success() => RecheckState::Open,
                Behaviour::FailsOtherwise | Behaviour::Inconclusive => RecheckState::Broken,
            };
            (state, run)
        }))
    }

    /// Runs failing tests again, which must pass as they were. One that the change wrote may also
    /// have been corrected since.
    async fn run_tests(&self, failing: &FailingTests) -> Flow<Result<(RecheckState, Run), NotRun>> {
        let (folder, junit) = (failing.folder.clone(), failing.junit.clone());
        let suite = Suite { folder, junit, ..Suite::new(&failing.command) };
        let tests_as_they_were = self.tests_at(&failing.commit, &suite)?;
        let may_be_corrected = failing.cause == FailureCause::New && !tests_as_they_were.is_empty();
        if may_be_corrected && self.still_checks(failing)? {
            let result = self.run_failing(failing, &suite, &Overlay::default()).await?;
            // Where passes have no names, a skipped test could be the one in question.
            let is_in_doubt = |run: &Run| run.hides_its_passes() && run.results.skipped > 0;
            if matches!(&result, Ok((RecheckState::Fixed, run)) if !is_in_doubt(run)) {
                return Ok(result);
            }
        }
        self.run_failing(failing, &suite, &tests_as_they_were).await
    }

    async fn run_failing(
        &self,
        failing: &FailingTests,
        suite: &Suite,
        overlay: &Overlay,
    ) -> Flow<Result<(RecheckState, Run), NotRun>> {
        Ok(self.run(&overlay.suite_job(suite, self.suite_time), "running the tests").await?.map(
            |mut run| {
                run.hold_to(failing.demand.as_ref());
                let all_pass =
                    failing.tests.iter().all(|test| run.outcome(test) == Outcome::Passed);
                (if all_pass { RecheckState::Fixed } else { RecheckState::Open }, run)
            },
        ))
    }

    /// Whether none of the tests has been deleted since, or left with nothing that can fail.
    fn still_checks(&self, failing: &FailingTests) -> Result<bool> {
        let (snapshot, change) = self.since(&failing.commit)?;
        let edits = TestEdits::of(&snapshot, &change)?;
        Ok(failing.tests.iter().all(|test| match edits.fate(test) {
            Fate::Deleted => false,
            Fate::Edited(now) => !now.cannot_fail,
            Fate::Kept(_) | Fate::Unknown => true,
        }))
    }

    async fn run(&self, job: &Job, activity: &str) -> Flow<Result<Run, NotRun>> {
        Ok(self.engine.run(Side::Head, job, 0, activity).await?.map(Run::from))
    }

    /// What gives the present code the tests of a commit, and its way of running them.
    fn tests_at(&self, commit: &str, suite: &Suite) -> Result<Overlay> {
        let (snapshot, change) = self.since(commit)?;
        let mut overlay = tests_of(&snapshot, &change, Side::Base)?;
        overlay.extend(harness_of_base(&snapshot, &change, suite)?);
        Ok(overlay)
    }

    /// What has changed between a commit and the present code.
    fn since(&self, commit: &str) -> Result<(Snapshot, Change)> {
        let now = &self.engine.snapshot;
        let pinned =
            Pinned { base: commit.to_owned(), trusted: None, scope: None, ..now.pinned.clone() };
        let snapshot = Snapshot::open(now.repository.clone(), pinned)?;
        let change = snapshot.change_of(&Default::default())?;
        Ok((snapshot, change))
    }
}
