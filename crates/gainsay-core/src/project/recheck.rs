//! Rechecks a run against the working folder.

use std::sync::Arc;

use super::Project;
use crate::engine::{Halt, Observer};
use crate::error::Result;
use crate::model::{Lineup, ModelSettings};
use crate::proof::{Recheck, recheck};
use crate::repo::{Snapshot, Target};
use crate::settings::Settings;

#[doc(hidden)]
impl Project {
    /// Runs the reproductions of a run, or of the latest, on the files as they are now.
    ///
    /// They are confined as they were in that run, except where `chosen` says otherwise.
    pub async fn recheck(
        &self,
        run: Option<&str>,
        chosen: Settings,
        observer: Observer,
    ) -> Result<Recheck> {
        let (run, plan) = self.plan_behind(run)?;
        let report = self.report(Some(&run))?;
        // Another worktree of the same repository has its own idea of "now".
        let repository = if self.is_plain_folder() {
            self.repository_at(&plan.root)?
        } else {
            self.repository.clone()
        };
        let pinned = repository.pin(&Target::Everything, None)?;
        let head = pinned.head.clone();
        let snapshot = Arc::new(Snapshot::open(repository, pinned)?);

        let no_model = ModelSettings { model: Some("none".to_owned()), ..ModelSettings::default() };
        let lineup = Lineup::choose(&no_model, &self.folder, &self.environment)?;
        // The point is to see what happens now, so nothing is reused.
        let engine =
            self.scratch_engine(snapshot, lineup, &chosen.over(plan.settings), observer)?;
        let findings = recheck(&engine, &report.findings).await.map_err(Halt::into_failure)?;
        Ok(Recheck { run, head, findings })
    }
}
