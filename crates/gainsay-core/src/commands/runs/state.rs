//! Where a run stands, whichever command began it.

use serde_json::Value;

use crate::base::error::Result;
use crate::commands::council::recommendation::Recommendation;
use crate::commands::council::{CouncilSetup, gate};
use crate::commands::fix::FixRequest;
use crate::commands::fix::report::FixReport;
use crate::commands::init::Setup;
use crate::commands::init::start::Init;
use crate::commands::verify::start::{Verified, judged};
use crate::domain::report::Report;
use crate::engine::plan::Plan;
use crate::engine::planned_run::{RunResult, Waiting};
use crate::engine::project::Project;
use crate::engine::stored_runs::{self, from_stored};

/// Where a run stands.
#[derive(Debug)]
#[non_exhaustive]
pub enum RunState {
    /// It has a report, which may say that the review is incomplete.
    Finished(Box<Report>),
    #[doc(hidden)]
    Recommended(Box<Recommendation>),
    #[doc(hidden)]
    Fixed(Box<FixReport>),
    #[doc(hidden)]
    SetUp(Box<Setup>),
    /// The model is `host`: [answer](Project::answer) each request, then [resume](Project::resume).
    Waiting(Waiting),
    /// A verification has written its claims to this file, and stopped.
    #[doc(hidden)]
    Drafted(std::path::PathBuf),
}

/// Where a run, or the latest, stands.
pub fn state(project: &Project, run: Option<&str>) -> Result<RunState> {
    let (run, plan) = stored_runs::plan(project, run)?;
    match stored_runs::waiting(project, &run)? {
        Some(waiting) => Ok(RunState::Waiting(waiting)),
        None => finished(project, stored_runs::result(project, &run)?, &plan),
    }
}

/// A stored result, with the dismissals and decisions that people have made since.
pub(super) fn finished(project: &Project, result: Value, plan: &Plan) -> Result<RunState> {
    if plan.is::<CouncilSetup>() {
        let mut recommendation: Recommendation = from_stored(result)?;
        recommendation.decision = gate::stored_decision(project, &recommendation.run)?;
        Ok(RunState::Recommended(Box::new(recommendation)))
    } else if plan.is::<FixRequest>() {
        from_stored(result).map(RunState::Fixed)
    } else if plan.is::<Init>() {
        from_stored(result).map(RunState::SetUp)
    } else {
        Ok(RunState::Finished(Box::new(judged(project, from_stored(result)?, plan)?)))
    }
}

#[doc(hidden)]
impl From<RunResult<Report>> for RunState {
    fn from(result: RunResult<Report>) -> Self {
        match result {
            RunResult::Finished(report) => Self::Finished(Box::new(report)),
            RunResult::Waiting(waiting) => Self::Waiting(waiting),
        }
    }
}

#[doc(hidden)]
impl From<RunResult<Recommendation>> for RunState {
    fn from(result: RunResult<Recommendation>) -> Self {
        match result {
            RunResult::Finished(recommendation) => Self::Recommended(Box::new(recommendation)),
            RunResult::Waiting(waiting) => Self::Waiting(waiting),
        }
    }
}

#[doc(hidden)]
impl From<RunResult<FixReport>> for RunState {
    fn from(result: RunResult<FixReport>) -> Self {
        match result {
            RunResult::Finished(report) => Self::Fixed(Box::new(report)),
            RunResult::Waiting(waiting) => Self::Waiting(waiting),
        }
    }
}

#[doc(hidden)]
impl From<RunResult<Verified>> for RunState {
    fn from(result: RunResult<Verified>) -> Self {
        match result {
            RunResult::Finished(Verified::Report(report)) => Self::Finished(report),
            RunResult::Finished(Verified::ClaimsFile(path)) => Self::Drafted(path),
            RunResult::Waiting(waiting) => Self::Waiting(waiting),
        }
    }
}

#[doc(hidden)]
impl From<RunResult<Setup>> for RunState {
    fn from(result: RunResult<Setup>) -> Self {
        match result {
            RunResult::Finished(setup) => Self::SetUp(Box::new(setup)),
            RunResult::Waiting(waiting) => Self::Waiting(waiting),
        }
    }
}
