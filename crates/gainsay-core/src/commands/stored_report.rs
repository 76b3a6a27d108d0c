//! Finds the report that a command such as `dismiss` or `recheck` works on.

use serde_json::Value;

use crate::base::error::{Error, Result};
use crate::commands::council::CouncilSetup;
use crate::commands::fix::FixRequest;
use crate::commands::fix::source::plan_behind;
use crate::commands::verify::start::judged;
use crate::domain::report::Report;
use crate::engine::project::Project;
use crate::engine::stored_runs::{self, from_stored};

/// The report of a finished run or, for a fix, of the review behind it, with today's dismissals.
pub fn stored_report(project: &Project, run: Option<&str>) -> Result<Report> {
    let (run, plan) = plan_behind(project, run)?;
    let result: Value = stored_runs::result(project, &run)?;
    if plan.is::<CouncilSetup>() || plan.is::<FixRequest>() {
        return Err(Error::input(format!("run {run} is a {}, and not a review", plan.command()))
            .with_hint("`gainsay runs` lists the others"));
    }
    judged(project, from_stored(result)?, &plan)
}
