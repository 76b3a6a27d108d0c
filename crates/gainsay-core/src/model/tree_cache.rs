//! Leaves a finished run's copy of the trees in the cache, for the next run to bring up to date.
//!
//! Failures are ignored: they cost only the time to write the trees again.

use std::fs;
use std::path::{Path, PathBuf};

use super::trees::Trees;
use crate::base::cache::Cache;
use crate::base::files;

#[derive(Clone)]
pub struct TreeCache {
    /// The cache's folder.
    pub folder: PathBuf,
    /// The repository's id.
    pub owner: String,
}

impl TreeCache {
    /// Moves the repository's latest cached copy to the place of a copy that does not exist yet.
    pub(super) fn take(&self, trees: &Trees) {
        let entry = Cache::at(&self.folder).ok().and_then(|cache| cache.take(&self.key()));
        let _ = entry.map(|entry| fs::rename(entry.contents(), &trees.folder));
    }

    /// Caches the copy of a run whose folder is about to be removed, unless another run was first.
    pub fn put_back(&self, run_folder: &Path) {
        let trees = Trees::at(run_folder, 0);
        if files::is_folder(&trees.folder) && trees.is_finished() {
            let _ = Cache::at(&self.folder).and_then(|cache| {
                cache.open_or_fill(&self.key(), |draft| fs::rename(&trees.folder, draft.contents()))
            });
        }
    }

    fn key(&self) -> String {
        format!("trees-{}", self.owner)
    }
}
