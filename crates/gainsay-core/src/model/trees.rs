//! A copy of both commits for models to read: one folder, which can be moved as a whole.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::mirror::{Mirror, stamp_list};
use crate::domain::change::Side;
use crate::error::{IoContext, Result};
use crate::repo::Snapshot;
use crate::sandbox::files;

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

    /// Tells a model with file tools where the code is.
    pub fn access(&self) -> String {
        format!(
            "You may read and search these two folders, and nothing else. Do not run code or write files.\n\n\
             - head, the code after the change: {}\n- base, the code before it: {}\n\n\
             Cite files by their path within these folders.",
            self.head.display(),
            self.base.display(),
        )
    }

    /// Whether both trees were once written to their end. They may have been changed since.
    pub(super) fn is_finished(&self) -> bool {
        [&self.base, &self.head].into_iter().all(|tree| stamp_list(tree).exists())
    }

    pub(super) async fn are_right(&self, snapshot: &Arc<Snapshot>) -> Result<bool> {
        let sides = self.survey(snapshot, |mirror| Ok(mirror.is_right())).await?;
        Ok(sides == (true, true) && self.strays().is_empty())
    }

    /// Makes them right, whatever the folder holds.
    pub(super) async fn mend(&self, snapshot: &Arc<Snapshot>) -> Result<()> {
        self.strays().iter().try_for_each(|path| files::remove(path).doing("remove", path))?;
        fs::create_dir_all(&self.folder).doing("create", &self.folder)?;
        self.survey(snapshot, |mirror| mirror.mend()).await.map(drop)
    }

    /// What lies beside the trees, where programs also look for instructions.
    fn strays(&self) -> Vec<PathBuf> {
        if !files::is_folder(&self.folder) {
            return vec![self.folder.clone()];
        }
        let own = [&self.base, &self.head].map(|tree| [tree.clone(), stamp_list(tree)]).concat();
        files::list(&self.folder).into_iter().filter(|path| !own.contains(path)).collect()
    }

    async fn survey<T: Send + 'static>(
        &self,
        snapshot: &Arc<Snapshot>,
        then: fn(Mirror) -> Result<T>,
    ) -> Result<(T, T)> {
        let survey = async |side, tree: &Path| {
            let (snapshot, tree) = (Arc::clone(snapshot), tree.to_owned());
            let work = move || then(Mirror::survey(&snapshot, side, &tree));
            tokio::task::spawn_blocking(work).await.expect("a survey does not panic")
        };
        let (base, head) =
            tokio::join!(survey(Side::Base, &self.base), survey(Side::Head, &self.head));
        Ok((base?, head?))
    }
}
