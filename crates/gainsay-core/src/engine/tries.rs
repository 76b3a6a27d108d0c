//! What a model's tries need of a run: an engine that holds no secret, a cap, and a record.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::sync::mpsc::UnboundedReceiver;

use super::journal::Journal;
use super::plan::Plan;
use super::planned_run::new_engine;
use super::project::Project;
use super::{Engine, NotRun};
use crate::base::environment::Environment;
use crate::base::error::{Error, Result};
use crate::domain::change::Side;
use crate::model::tries::{MOST_TRIES, MOST_TRY_TIME, PendingTry, TryTool};
use crate::model::{ChosenModels, RunFolder};
use crate::sandbox::blocking;
use crate::settings::{SandboxKind, Settings};

const MASKED_PATHS: &str = "masked-paths";
/// The variables that choose the toolchains. A host's shell may have others than the run had.
const TOOL_VARIABLES: [&str; 3] = ["PATH", "VIRTUAL_ENV", "CONDA_PREFIX"];

/// One of a request's tries, which has been counted.
pub struct TrySlot {
    key: String,
    pub tries_left: u32,
    pub time_left: Duration,
}

#[derive(Serialize, Deserialize)]
struct TryRecord {
    took: Duration,
    result: Value,
}

impl Engine {
    /// An engine for the tries of a host, which works beside others and takes no lock on the run.
    pub fn for_host(project: &Project, run: &str, plan: &Plan, request: &str) -> Result<Self> {
        if !project.journal.pending(run)?.iter().any(|pending| pending.id == request) {
            return Err(Error::input(format!("run {run} has no pending request `{request}`"))
                .with_hint("it may be answered already"));
        }
        let offer = project.journal.effect::<BTreeMap<String, String>>(run, &offer_key(request))?;
        let tools = offer.ok_or_else(|| {
            Error::input(format!("request `{request}` may run no code"))
                .with_hint("answer it by reading")
        })?;
        let (snapshot, journal) = (plan.snapshot(project)?.into(), Arc::clone(&project.journal));
        let (models, settings) = (ChosenModels::default(), &plan.settings);
        let mut engine = new_engine(
            project,
            run.to_owned(),
            journal,
            snapshot,
            models,
            settings,
            Arc::new(drop),
        );
        engine.executor.branch = plan.branch(project)?;
        engine.executor.environment = with_tools(&project.environment, &tools);
        Ok(engine)
    }

    /// Whether code can be kept from the unmasked files. With no sandbox, it could go and read them.
    pub fn can_hide_secrets(&self) -> bool {
        self.executor.options.as_ref().is_some_and(|options| options.kind != SandboxKind::None)
    }

    pub fn try_tool(&self) -> (TryTool, UnboundedReceiver<PendingTry>) {
        TryTool::new(self.run.clone(), self.launcher.clone())
    }

    /// Lets a host run `gainsay try` for a request.
    pub(super) fn offer_tries(&self, request: &str) -> Result<()> {
        let set = |name| Some((name, self.executor.environment.get(name)?));
        let tools: BTreeMap<_, _> = TOOL_VARIABLES.into_iter().filter_map(set).collect();
        self.remember(&offer_key(request), &tools).map(drop)
    }

    /// An engine for masked copies of both sides. Nothing that it runs can pass for a proof, since
    /// its results never reach this run's journal.
    pub async fn masked(&self) -> Result<Self> {
        let (snapshot, known) = (Arc::clone(&self.snapshot), self.recall(MASKED_PATHS)?);
        let (paths, snapshot) = blocking(move || -> Result<(BTreeSet<String>, _)> {
            let paths: BTreeSet<_> = known.map_or_else(|| snapshot.paths_to_mask(), Ok)?;
            Ok((paths.clone(), snapshot.masked_copy(paths)?))
        })
        .await?;
        self.remember(MASKED_PATHS, &paths)?;

        let journal = Arc::new(Journal::in_memory()?);
        let mut engine = Self::new(
            journal.enter("scratch", "", &(), true)?,
            journal,
            RunFolder::new(snapshot.into(), PathBuf::new(), None),
            ChosenModels::default(),
            self.executor.without_variables(),
            &Settings::default().limits(),
            Arc::new(drop),
        );
        engine.secrets.learn_all(&self.secrets);
        Ok(engine)
    }

    /// Sets up and builds both sides, unless that has been done.
    pub async fn prepare_sides(&self) -> Result<(), NotRun> {
        let (base, head) = tokio::join!(self.workspace(Side::Base), self.workspace(Side::Head));
        base.and(head).map(drop)
    }

    /// Counts a try and stores what it asks, unless the request has none left.
    pub fn begin_try(&self, request: &str, input: &str) -> Result<TrySlot> {
        let (input, mut time_left) = (self.secrets.hide(input), MOST_TRY_TIME);
        for number in 1..=MOST_TRIES {
            let key = format!("try-{request}-{number}");
            // Of several processes, only one can store under a key.
            if !time_left.is_zero() && self.remember(&key, &input)? {
                return Ok(TrySlot { key, tries_left: MOST_TRIES - number, time_left });
            }
            let earlier = self.recall::<TryRecord>(&result_key(&key))?;
            time_left = time_left.saturating_sub(earlier.map_or(Duration::ZERO, |it| it.took));
        }
        let minutes = MOST_TRY_TIME.as_secs() / 60;
        Err(Error::input(format!(
            "the {MOST_TRIES} tries or the {minutes} minutes of this request are used up; answer now"
        )))
    }

    pub fn end_try(&self, slot: &TrySlot, took: Duration, result: Value) -> Result<()> {
        self.remember(&result_key(&slot.key), &TryRecord { took, result }).map(drop)
    }
}

fn offer_key(request: &str) -> String {
    format!("offer-of-tries-{request}")
}

fn result_key(key: &str) -> String {
    format!("{key}-result")
}

fn with_tools(environment: &Environment, tools: &BTreeMap<String, String>) -> Environment {
    let others = environment.iter().filter(|(name, _)| TOOL_VARIABLES.iter().all(|it| it != name));
    others.chain(tools.iter().map(|(name, value)| (name.as_ref(), value.as_ref()))).collect()
}
