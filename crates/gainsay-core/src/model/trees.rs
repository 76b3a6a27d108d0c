//! A copy of both commits for models to read: one folder, which can be moved as a whole.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::tree_sync::{FolderDiff, stamp_list};
use crate::base::error::{IoContext, Result};
use crate::base::files;
use crate::domain::change::Side;
use crate::snapshot::Snapshot;

/// The two commits as folders, masked. What a program writes there changes no result.
pub struct Trees {
    pub base: PathBuf,
    pub head: PathBuf,
    pub(super) folder: PathBuf,
}

impl Trees {
    /// One of a run's copies. It needs more than the first only if a program writes to them.
    pub(super) fn at(run_folder: &Path, number: usize) -> Self {
        let folder = run_folder.join(number.to_string());
        Self { base: folder.join("base"), head: folder.join("head"), folder }
    }

    /// Tells a model with file tools where the code is. `running` says how it may run code, if it may.
    pub fn access(&self, running: Option<&str>) -> String {
        format!(
            "You may read and search these two folders, and nothing else. Write no files.\n\n\
             - head, the code after the change: {}\n- base, the code before it: {}\n\n\
             Cite files by their path within these folders.\n\n{}",
            self.head.display(),
            self.base.display(),
            running.unwrap_or("Do not run code."),
        )
    }

    /// Whether both trees were once written to their end. They may have been changed since.
    pub(super) fn is_finished(&self) -> bool {
        [&self.base, &self.head].into_iter().all(|tree| stamp_list(tree).exists())
    }

    pub(super) async fn are_up_to_date(&self, snapshot: &Arc<Snapshot>) -> Result<bool> {
        let sides = self.compare(snapshot, |diff| Ok(diff.is_up_to_date())).await?;
        Ok(sides == (true, true) && self.extras().is_empty())
    }

    /// Makes both trees match their commits, whatever the folder holds.
    pub(super) async fn repair(&self, snapshot: &Arc<Snapshot>) -> Result<()> {
        self.extras().iter().try_for_each(|path| files::remove(path).doing("remove", path))?;
        fs::create_dir_all(&self.folder).doing("create", &self.folder)?;
        self.compare(snapshot, |diff| diff.repair()).await.map(drop)
    }

    /// The entries beside the trees. Programs look for instructions there too.
    fn extras(&self) -> Vec<PathBuf> {
        if !files::is_folder(&self.folder) {
            return vec![self.folder.clone()];
        }
        let own = [&self.base, &self.head].map(|tree| [tree.clone(), stamp_list(tree)]).concat();
        files::list(&self.folder).into_iter().filter(|path| !own.contains(path)).collect()
    }

    async fn compare<T: Send + 'static>(
        &self,
        snapshot: &Arc<Snapshot>,
        then: fn(FolderDiff) -> Result<T>,
    ) -> Result<(T, T)> {
        let compare = async |side, tree: &Path| {
            let (snapshot, tree) = (Arc::clone(snapshot), tree.to_owned());
            let work = move || then(FolderDiff::compare(&snapshot, side, &tree));
            tokio::task::spawn_blocking(work).await.expect("a comparison does not panic")
        };
        let (base, head) =
            tokio::join!(compare(Side::Base, &self.base), compare(Side::Head, &self.head));
        Ok((base?, head?))
    }
}
