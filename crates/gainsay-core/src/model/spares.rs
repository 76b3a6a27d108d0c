//! Copies of trees that finished runs have left for the next.
//!
//! A copy changes hands by one rename, so no two runs can hold it, and no lock is needed. Failures
//! are ignored: they cost only the time to write the trees again.

use std::cmp::Reverse;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use itertools::Itertools;

use super::trees::Trees;
use crate::sandbox::files;

/// For all repositories together.
const MAX_SPARES: usize = 4;
const MAX_AGE: Duration = Duration::from_hours(14 * 24);

#[derive(Clone)]
pub struct Spares {
    pub folder: PathBuf,
    /// Stands for the repository. Its copies' names start with it.
    pub owner: String,
}

impl Spares {
    /// Moves the repository's latest spare to the place of a copy that does not exist yet.
    pub(super) fn take(&self, trees: &Trees) {
        let is_own = |spare: &PathBuf| files::name(spare).starts_with(&self.owner);
        let mut own = self.list().map(|(_, spare)| spare).filter(is_own);
        own.any(|spare| fs::rename(spare, &trees.folder).is_ok());
    }

    /// Takes the copy out of a run's folder that is about to be removed, and leaves old ones there.
    pub fn exchange(&self, run_folder: &Path) {
        let (trees, now) = (Trees::at(run_folder, 0), SystemTime::now());
        if files::is_folder(&trees.folder) && trees.is_finished() {
            let name = format!("{}-{}", self.owner, files::name(run_folder));
            let _ = File::open(&trees.folder).and_then(|folder| folder.set_modified(now));
            let _ = fs::rename(&trees.folder, self.folder.join(name));
        }
        for (rank, (used, spare)) in self.list().enumerate() {
            if rank >= MAX_SPARES || used + MAX_AGE < now {
                let _ = fs::rename(&spare, run_folder.join(files::name(&spare)));
            }
        }
    }

    /// Each spare with the time of its last use, the latest first.
    fn list(&self) -> impl Iterator<Item = (SystemTime, PathBuf)> {
        let spares = files::list(&self.folder).into_iter().filter_map(|spare| {
            let found = spare.symlink_metadata().ok().filter(fs::Metadata::is_dir)?;
            Some((found.modified().ok()?, spare))
        });
        spares.sorted_by_key(|&(used, _)| Reverse(used))
    }
}
