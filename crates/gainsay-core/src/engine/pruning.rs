//! Removes old runs from the journal and the disk.

use std::fs::{self, File};
use std::num::NonZeroU32;
use std::time::Duration;

use super::project::Project;
use super::run_lock::{lock_path, try_lock};
use crate::base::error::{IoContext, Result};

const KEPT_RUNS: u32 = 50;
/// Trees that are this old belong to a run that nobody resumed, or to a repository that is gone.
const ABANDONED: Duration = Duration::from_hours(30 * 24);

/// A shared lock that keeps every process from pruning. A run holds it until it has its own lock.
pub(super) struct PruneGuard(File);

impl PruneGuard {
    pub fn acquire(project: &Project) -> Result<Self> {
        let path = lock_path(project, "arrivals");
        let file = File::create(&path).doing("lock", &path)?;
        file.lock_shared().doing("lock", &path)?;
        Ok(Self(file))
    }
}

/// Removes all but the latest runs, with their trees and objects. Dismissals are not touched.
pub(super) fn prune(project: &Project, guard: PruneGuard, kept: Option<NonZeroU32>) -> Result<()> {
    // The last process to give up its guard prunes for all.
    if guard.0.unlock().is_err() || guard.0.try_lock().is_err() {
        return Ok(());
    }
    for run in project.journal.runs_beyond(kept.map_or(KEPT_RUNS, NonZeroU32::get))? {
        let Some(_lock) = try_lock(project, &run)? else { continue };
        project.repository.release(&run)?;
        let _ = fs::remove_dir_all(project.folder_of(&run));
        let _ = fs::remove_file(project.patch_path(&run));
        project.journal.forget(&run)?;
        let _ = fs::remove_file(lock_path(project, &run));
    }
    project.repository.outputs.prune();
    for entry in fs::read_dir(&project.work_folder).into_iter().flatten().flatten() {
        let modified = entry.metadata().and_then(|metadata| metadata.modified());
        if modified.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > ABANDONED)) {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
    Ok(())
}
