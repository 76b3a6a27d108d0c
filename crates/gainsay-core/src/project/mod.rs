//! What a caller can do in one repository: the library's front door.

mod answers;
mod council;
mod dismissals;
mod doctor;
pub mod eval;
mod fix;
mod history;
mod plan;
mod posting;
mod pull_requests;
mod recheck;
mod review;
mod roles;
mod run;
mod since;
mod upkeep;
mod verify;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use council::Council;
pub use dismissals::Dismissed;
pub use doctor::{Diagnosis, Health};
use fix::Fix;
pub use history::{RunState, RunSummary, Waiting};
pub use review::Review;

use crate::domain::digest;
use crate::environment::Environment;
use crate::error::{Error, IoContext, Result};
use crate::journal::Journal;
use crate::model::Spares;
use crate::repo::{Repository, Snapshot, Target};

/// Where gainsay may keep things outside a repository.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Folders {
    /// For the journal of folders that are no repositories.
    pub state: PathBuf,
    /// For the copies of trees that models read.
    pub cache: PathBuf,
    /// If set, it takes the place of the repository's git directory and of the two above.
    pub everything: Option<PathBuf>,
}

impl Folders {
    /// The usual arrangement, in which a repository keeps its own journal.
    pub fn new(state: impl Into<PathBuf>, cache: impl Into<PathBuf>) -> Self {
        Self { state: state.into(), cache: cache.into(), everything: None }
    }
}

/// A repository or a plain folder, with its journal.
#[derive(Clone)]
pub struct Project {
    /// The folder that it was opened from.
    folder: PathBuf,
    repository: Repository,
    environment: Environment,
    journal: Arc<Journal>,
    journal_folder: PathBuf,
    stand_ins: PathBuf,
    work_folder: PathBuf,
    /// Absent if all is kept in one folder, as a CI cache would then carry whole trees in vain.
    spares: Option<Spares>,
    /// For the repositories of pull requests that no remote leads to.
    clones: PathBuf,
}

impl Project {
    /// Opens the repository that holds `folder`, or else the folder itself.
    pub fn open(folder: &Path, folders: &Folders, environment: &Environment) -> Result<Self> {
        let state = folders.everything.as_ref().unwrap_or(&folders.state);
        let stand_ins = state.join("folders");
        let repository = Repository::around(folder, &stand_ins, environment)?;
        let journal_folder = match repository.is_plain_folder || folders.everything.is_some() {
            true => state.clone(),
            false => repository.common_dir.join("gainsay"),
        };
        let owner = digest([repository.common_dir.as_os_str().as_encoded_bytes()])[..16].to_owned();
        let spares = Spares { folder: folders.cache.join("spares"), owner };
        Ok(Self {
            folder: folder.to_owned(),
            spares: folders.everything.is_none().then_some(spares),
            journal: Arc::new(Journal::open(&journal_folder)?),
            work_folder: folders.everything.as_ref().unwrap_or(&folders.cache).join("work"),
            clones: folders.everything.as_ref().unwrap_or(&folders.cache).join("clones"),
            environment: environment.clone(),
            repository,
            journal_folder,
            stand_ins,
        })
    }

    /// The top of the working tree.
    pub fn root(&self) -> &Path {
        &self.repository.root
    }

    /// Whether gainsay, started in this folder, finds this project's runs.
    #[doc(hidden)]
    pub fn is_found_from(&self, folder: &Path) -> bool {
        folder == self.folder || folder.starts_with(self.root())
    }

    /// Whether it is a folder that is no repository.
    pub fn is_plain_folder(&self) -> bool {
        self.repository.is_plain_folder
    }

    #[doc(hidden)]
    pub fn has_commit(&self, name: &str) -> Result<bool> {
        self.repository.has_commit(name)
    }

    #[doc(hidden)]
    pub fn has_default_branch(&self) -> Result<bool> {
        self.repository.has_default_branch()
    }

    /// The files of `HEAD`. Pinning a folder that is no repository would copy it, and it may be a home.
    fn last_commit(&self) -> Result<Option<Snapshot>> {
        if self.is_plain_folder() || !self.has_commit("HEAD")? {
            return Ok(None);
        }
        let head = Target::Range("HEAD".to_owned(), "HEAD".to_owned());
        Snapshot::open(self.repository.clone(), self.repository.pin(&head, None)?).map(Some)
    }

    /// A file or folder as a path from the root, or nothing for the root itself.
    fn scope_of(&self, path: &Path) -> Result<Option<String>> {
        let path = self.folder.join(path);
        // A link is reviewed as the link that it is.
        let real = match (path.is_symlink() && !path.is_dir(), path.parent(), path.file_name()) {
            (true, Some(parent), Some(name)) => {
                parent.canonicalize().map(|parent| parent.join(name))
            }
            _ => path.canonicalize(),
        };
        let real = real.doing("open", &path)?;
        let outside =
            |_| Error::input(format!("{} is outside {}", real.display(), self.root().display()));
        let scope = real.strip_prefix(self.root()).map_err(outside)?.to_string_lossy();
        Ok((!scope.is_empty()).then(|| scope.into_owned()))
    }

    /// The repository that a run was made in. All plain folders share one journal.
    fn repository_at(&self, root: &Path) -> Result<Repository> {
        match root == self.root() || !root.exists() {
            true => Ok(self.repository.clone()),
            false => Repository::around(root, &self.stand_ins, &self.environment),
        }
    }

    /// Where a run keeps its trees and requests. Many journals may share the folder around it.
    fn folder_of(&self, run: &str) -> PathBuf {
        let journal = digest([self.journal_folder.as_os_str().as_encoded_bytes()]);
        self.work_folder.join(format!("{run}-{}", &journal[..6]))
    }
}
