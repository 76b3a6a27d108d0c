//! Keeps two processes out of one run, and the disk free of old ones.

use std::fs::{self, File, TryLockError};
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::time::Duration;

use super::Project;
use crate::engine::{Event, Observer};
use crate::error::{IoContext, Result};
use crate::model::Spares;
use crate::sandbox::files;

const KEPT_RUNS: u32 = 50;
/// Trees that are this old belong to a run that nobody resumed, or to a repository that is gone.
const ABANDONED: Duration = Duration::from_hours(30 * 24);

/// The sole right to work on a run. Dropping it gives up the run's trees and requests.
pub(super) struct Tenancy {
    /// Set while a host has yet to read them.
    pub keeps_files: bool,
    folder: PathBuf,
    spares: Option<Spares>,
    _lock: File,
}

/// Held until a run is occupied. Meanwhile no process prunes, so the run cannot be taken away.
pub(super) struct Arrival(File);

impl Project {
    pub(super) fn arrive(&self) -> Result<Arrival> {
        let path = self.lock_path("arrivals");
        let lock = File::create(&path).and_then(|it| it.lock_shared().map(|()| it));
        Ok(Arrival(lock.doing("lock", &path)?))
    }

    /// Waits until no other process works on this run, whose answers are then there to reuse.
    pub(super) async fn occupy(&self, run: &str, observer: &Observer) -> Result<Tenancy> {
        let mut notice =
            Some(Event::Notice(format!("waiting for another gainsay that works on run {run}")));
        let lock = loop {
            if let Some(lock) = self.try_lock(run)? {
                break lock;
            }
            notice.take().into_iter().for_each(|notice| observer(notice));
            tokio::time::sleep(Duration::from_millis(100)).await;
        };
        let keeps_files = self.journal.runs(run, 1)?.iter().any(|stored| stored.is_waiting);
        let folder = self.folder_of(run);
        if !keeps_files {
            // A killed run's agent may have written there.
            let _ = fs::remove_dir_all(&folder);
        }
        Ok(Tenancy { keeps_files, folder, spares: self.spares.clone(), _lock: lock })
    }

    /// Removes all but the latest runs, with their trees and refs. Dismissals are not touched.
    pub(super) fn prune(&self, arrival: Arrival, kept: Option<NonZeroU32>) -> Result<()> {
        // The last to arrive prunes for all.
        if arrival.0.unlock().is_err() || arrival.0.try_lock().is_err() {
            return Ok(());
        }
        for run in self.journal.runs_beyond(kept.map_or(KEPT_RUNS, NonZeroU32::get))? {
            let Some(_lock) = self.try_lock(&run)? else { continue };
            // A plan or a repository that is gone or broken has no ref worth failing a review for.
            let plan = self.stored_plan(Some(&run));
            let _ = plan.and_then(|(_, plan)| self.repository_at(&plan.root)?.release(&run));
            let _ = fs::remove_dir_all(self.folder_of(&run));
            let _ = fs::remove_file(self.patch_path(&run));
            self.journal.forget(&run)?;
            let _ = fs::remove_file(self.lock_path(&run));
        }
        for entry in fs::read_dir(&self.work_folder).into_iter().flatten().flatten() {
            let age =
                entry.metadata().and_then(|it| it.modified()).ok().and_then(|it| it.elapsed().ok());
            if age.is_some_and(|age| age > ABANDONED) {
                let _ = fs::remove_dir_all(entry.path());
            }
        }
        Ok(())
    }

    fn try_lock(&self, run: &str) -> Result<Option<File>> {
        let path = self.lock_path(run);
        let file = File::create(&path).doing("create", &path)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(file)),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error).doing("lock", &path),
        }
    }

    pub(super) fn patch_path(&self, run: &str) -> PathBuf {
        self.journal_folder.join(format!("{run}.patch"))
    }

    fn lock_path(&self, run: &str) -> PathBuf {
        self.journal_folder.join(format!("{run}.lock"))
    }
}

impl Drop for Tenancy {
    fn drop(&mut self) {
        if !self.keeps_files {
            self.spares.iter().for_each(|spares| spares.exchange(&self.folder));
            let _ = files::remove(&self.folder);
        }
    }
}
