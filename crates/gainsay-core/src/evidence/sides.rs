//! The base and the head, as two places to run a command.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use super::{Run, observe};
use crate::base::digest;
use crate::domain::change::{Change, FileChange, Side};
use crate::domain::proof::{Conclusion, Proof, Reproduction};
use crate::domain::suite::Demand;
use crate::ecosystem::Suite;
use crate::engine::{Engine, Flow, NotRun, SandboxFacts};
use crate::sandbox::{Execution, Job, Purpose};
use crate::snapshot::Snapshot;

pub struct Sides<'a> {
    pub engine: &'a Engine,
    pub snapshot: &'a Snapshot,
    pub change: &'a Change,
    pub sandbox_facts: SandboxFacts,
    /// The time limit of one run.
    pub time: Duration,
    /// If there are any, the base is the engine's head, and the head is that with these files.
    pub edits: Option<&'a BTreeMap<String, Vec<u8>>>,
}

/// Files that one run finds in place of its side's own.
#[derive(Clone, Debug, Default)]
pub struct Overlay {
    pub files: BTreeMap<String, Vec<u8>>,
    pub removed: Vec<String>,
    pub executable: Vec<String>,
}

/// A suite on one side, which can be run any number of times.
#[derive(Clone)]
pub struct SuiteOnSide {
    pub side: Side,
    pub suite: Suite,
    pub overlay: Overlay,
    pub time: Duration,
    pub demand: Option<Demand>,
}

impl Overlay {
    pub fn is_empty(&self) -> bool {
        self.files.is_empty() && self.removed.is_empty()
    }

    pub fn extend(&mut self, other: Self) {
        self.files.extend(other.files);
        self.removed.extend(other.removed);
        self.executable.extend(other.executable);
    }

    /// Whether it makes a changed file of the head what it is on the base.
    pub fn undoes(&self, snapshot: &Snapshot, file: &FileChange) -> bool {
        let is_restored = |path: &str| {
            let own = snapshot.bytes(Side::Base, path).ok().flatten();
            self.files.get(path).is_some_and(|laid| Some(laid) == own.as_ref())
        };
        let is_removed = |path: &str| self.removed.iter().any(|removed| removed == path);
        let (old, new) = (file.path_on(Side::Base), file.path_on(Side::Head));
        old.is_none_or(is_restored) && (old == new || new.is_none_or(is_removed))
    }

    pub fn job(&self, command: String, time: Duration) -> Job {
        let Self { files, removed, executable } = self.clone();
        Job { files, remove: removed, executable, ..Job::new(command, time) }
    }

    /// The job that runs a suite over these files.
    pub fn suite_job(&self, suite: &Suite, time: Duration) -> Job {
        let purpose = Purpose::Suite { build: suite.build.clone() };
        Job { junit: suite.junit.clone(), purpose, ..self.job(suite.script(), time) }
    }

    /// Makes each of these files one that no compiler or interpreter accepts.
    pub fn spoiling<'p>(paths: impl IntoIterator<Item = &'p str>) -> Self {
        let garbage = |path: &str| (path.to_owned(), b")}] \"gainsay' garbage `\n".to_vec());
        Self { files: paths.into_iter().map(garbage).collect(), ..Self::default() }
    }
}

impl SuiteOnSide {
    pub fn with(&self, overlay: Overlay) -> Self {
        Self { overlay, ..self.clone() }
    }

    fn activity(&self) -> String {
        let which =
            if self.overlay.is_empty() { "the tests" } else { "other versions of the tests" };
        format!("running {which} on the {}", self.side)
    }
}

impl<'a> Sides<'a> {
    /// The engine's two commits, or why no code can run.
    pub async fn open(
        engine: &'a Engine,
        change: &'a Change,
        time: Duration,
    ) -> Flow<Result<Self, NotRun>> {
        let snapshot = &*engine.snapshot;
        let open =
            |sandbox_facts| Self { engine, snapshot, change, sandbox_facts, time, edits: None };
        Ok(engine
            .sandbox_facts()
            .await?
            .map(open)
            .map_err(|why| NotRun::because(format!("no code was run: {why}"))))
    }

    pub fn suite_on(&self, side: Side, suite: &Suite) -> SuiteOnSide {
        let (suite, overlay) = (suite.clone(), Overlay::default());
        SuiteOnSide { side, suite, overlay, time: self.time, demand: None }
    }

    /// One run of a suite, or why it could not be started. `repeat` tells its runs apart.
    pub async fn run(&self, on_side: &SuiteOnSide, repeat: u32) -> Flow<Result<Run, NotRun>> {
        let job = on_side.overlay.suite_job(&on_side.suite, on_side.time);
        let execution = self.execute(on_side.side, job, repeat, &on_side.activity()).await?;
        Ok(execution.map(|execution| {
            let mut run = Run::from(execution);
            run.hold_to(on_side.demand.as_ref());
            run
        }))
    }

    /// A suite's first run, and how long that took when it was not yet in the journal.
    pub async fn timed(&self, on_side: &SuiteOnSide) -> Flow<Result<(Run, Duration), NotRun>> {
        let started = Instant::now();
        let run = self.run(on_side, 0).await?;
        let what = [
            on_side.side.to_string(),
            on_side.suite.script(),
            on_side.overlay.is_empty().to_string(),
        ];
        let key = format!("duration-{}", &digest(what)[..24]);
        self.engine.remember(&key, &started.elapsed())?;
        let took = self.engine.recall(&key)?.unwrap_or_default();
        Ok(run.map(|run| (run, took)))
    }

    pub async fn execute(
        &self,
        side: Side,
        mut job: Job,
        repeat: u32,
        activity: &str,
    ) -> Flow<Result<Execution, NotRun>> {
        let Some(edits) = self.edits else {
            return self.engine.run(side, &job, repeat, activity).await;
        };
        for (path, content) in edits.iter().filter(|_| side == Side::Head) {
            if !job.remove.contains(path) {
                job.files.entry(path.clone()).or_insert_with(|| content.clone());
            }
        }
        self.engine.run(Side::Head, &job, repeat, activity).await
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
            command: reproduction.command.clone(),
            expect: reproduction.expect.clone(),
            head: Some(observe(reproduction, head)),
            base: Some(observe(reproduction, base)),
            sandbox: self.sandbox_facts.sandbox.clone(),
            borrowed: self.sandbox_facts.borrowed.clone(),
            ..Proof::untried(reason.to_owned())
        }
    }
}
