//! Carries out a host's try, while its run waits.

use serde_json::Value;

use crate::base::error::Result;
use crate::commands::eval::evaluator::Evaluator;
use crate::engine::project::Project;
use crate::engine::{Engine, stored_runs};
use crate::evidence::reproduction::Tries;

/// Runs a script on masked copies of both sides, for a request that is pending.
pub async fn try_script(
    project: &Project,
    run: &str,
    request: &str,
    input: &[u8],
) -> Result<Value> {
    let (run, plan) = stored_runs::plan(project, Some(run))?;
    let engine = Engine::for_host(project, &run, &plan, request)?;
    Box::pin(Tries::new(&engine, &plan.settings).run(request, input)).await
}

/// Like [`try_script`], for a run in the journal of evaluations.
pub async fn try_in_evaluation(
    evaluator: &Evaluator,
    run: &str,
    request: &str,
    input: &[u8],
) -> Result<Value> {
    let run = evaluator.run_awaiting(run, request)?;
    try_script(&evaluator.project_of(&run)?, &run, request, input).await
}
