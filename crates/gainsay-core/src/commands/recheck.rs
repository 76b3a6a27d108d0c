//! Rechecks a run against the working folder.

use std::sync::Arc;

use crate::base::error::Result;
use crate::commands::fix::source::plan_behind;
use crate::commands::stored_report::stored_report;
use crate::engine::planned_run::scratch_engine;
use crate::engine::project::Project;
use crate::engine::{Halt, Observer};
use crate::evidence::{self, Recheck};
use crate::git::Target;
use crate::model::ChosenModels;
use crate::settings::{ModelSettings, Settings};
use crate::snapshot::Snapshot;

/// Runs the reproductions of a run, or of the latest, on the files as they are now.
///
/// They are confined as they were in that run, except where `chosen` says otherwise.
pub async fn recheck(
    project: &Project,
    run: Option<&str>,
    chosen: Settings,
    observer: Observer,
) -> Result<Recheck> {
    let (run, plan) = plan_behind(project, run)?;
    let report = stored_report(project, Some(&run))?;
    // Plain folders share a journal, so there the run names the folder. In a repository, the
    // files are those of the worktree that gainsay was started in.
    let repository = if project.is_plain_folder() {
        project.repository_at(&plan.root)?
    } else {
        project.repository.clone()
    };
    let pinned = repository.pin(&Target::Everything, None)?;
    let head = pinned.head.clone();
    let snapshot = Arc::new(Snapshot::open(repository, pinned)?);

    let no_model = ModelSettings { model: Some("none".to_owned()), ..ModelSettings::default() };
    let chosen_models = ChosenModels::choose(&no_model, &project.folder, &project.environment)?;
    // The point is to see what happens now, so nothing is reused.
    let settings = chosen.over(plan.settings);
    let engine = scratch_engine(project, snapshot, chosen_models, &settings, observer)?;
    // A finding with no proof is listed if it keeps the change from passing.
    let gate = report.gate;
    let due = report.findings.iter().filter(|finding| {
        finding.standing.is_open() && finding.is_proven()
            || gate.blocks(finding)
            || gate.escalates(finding)
    });
    let rechecked = evidence::recheck(&engine, due, &report.target.head, settings.test_time());
    let findings = rechecked.await.map_err(Halt::into_failure)?;
    Ok(Recheck { run, head, findings })
}
