//! Keeps two processes out of one run.

use std::fs::{self, File, TryLockError};
use std::path::PathBuf;
use std::time::Duration;

use super::project::Project;
use crate::base::error::{IoContext, Result};
use crate::base::files;
use crate::engine::{Event, Observer};
use crate::model::TreeCache;

/// An exclusive lock on a run. Dropping it removes the run's trees and requests.
pub(super) struct RunLock {
    /// Whether the trees and requests stay, because a host has yet to read them.
    pub keeps_files: bool,
    folder: PathBuf,
    tree_cache: Option<TreeCache>,
    _lock: File,
}

impl RunLock {
    /// Waits until no other process works on this run, whose answers are then there to reuse.
    pub async fn acquire(project: &Project, run: &str, observer: &Observer) -> Result<Self> {
        let mut notice =
            Some(Event::Notice(format!("waiting for another gainsay that works on run {run}")));
        let lock = loop {
            if let Some(lock) = try_lock(project, run)? {
                break lock;
            }
            if let Some(notice) = notice.take() {
                observer(notice);
            }
            tokio::time::sleep(Duration::from_millis(100)).await;
        };
        let keeps_files = project.journal.runs(run, 1)?.iter().any(|stored| stored.is_waiting);
        let folder = project.folder_of(run);
        if !keeps_files {
            // A killed run's agent may have written there.
            let _ = fs::remove_dir_all(&folder);
        }
        Ok(Self { keeps_files, folder, tree_cache: project.tree_cache.clone(), _lock: lock })
    }
}

impl Drop for RunLock {
    fn drop(&mut self) {
        if !self.keeps_files {
            self.tree_cache.iter().for_each(|tree_cache| tree_cache.put_back(&self.folder));
            let _ = files::remove(&self.folder);
        }
    }
}

/// Locks a run's lock file, or returns `None` if another process holds it.
pub(super) fn try_lock(project: &Project, run: &str) -> Result<Option<File>> {
    let path = lock_path(project, run);
    let file = File::create(&path).doing("create", &path)?;
    match file.try_lock() {
        Ok(()) => Ok(Some(file)),
        Err(TryLockError::WouldBlock) => Ok(None),
        Err(TryLockError::Error(error)) => Err(error).doing("lock", &path),
    }
}

pub(super) fn lock_path(project: &Project, name: &str) -> PathBuf {
    project.journal_folder.join(format!("{name}.lock"))
}
