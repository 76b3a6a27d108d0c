//! A repository with its journal, and the folders in which gainsay keeps its files.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::stored_runs;
use crate::base::digest;
use crate::base::disk::Outputs;
use crate::base::environment::Environment;
use crate::base::error::{Error, IoContext, Result};
use crate::ecosystem;
use crate::engine::journal::Journal;
use crate::git::{Repository, Target};
use crate::model::TreeCache;
use crate::model::tries::Launcher;
use crate::snapshot::Snapshot;

/// The folder, beside the journal, for the git objects of its runs.
const STORE: &str = "store";

/// Where gainsay may keep things outside a repository.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Folders {
    /// The folder for the journal of folders that are no repositories.
    pub state: PathBuf,
    /// The folder for copies of commits: those that models read, and those that are built and run.
    pub cache: PathBuf,
    /// If set, it takes the place of the repository's git directory and of the two above.
    /// Only the copies that are built and run stay in `cache`.
    pub everything: Option<PathBuf>,
    /// The `gainsay` program, through which a host or an agent program runs code.
    #[doc(hidden)]
    pub program: Option<PathBuf>,
}

impl Folders {
    /// The usual arrangement, in which a repository keeps its own journal.
    pub fn new(state: impl Into<PathBuf>, cache: impl Into<PathBuf>) -> Self {
        Self { state: state.into(), cache: cache.into(), everything: None, program: None }
    }

    pub(crate) fn workspaces(&self) -> PathBuf {
        self.cache.join("workspaces")
    }

    /// How a shell with other variables finds these folders. `words` follow the program's name.
    pub(crate) fn launcher(&self, words: &[&str], environment: &Environment) -> Option<Launcher> {
        let program = self.program.clone()?;
        let state = self.everything.as_ref().and_then(|folder| folder.to_str());
        let homes = ["XDG_STATE_HOME", "XDG_CACHE_HOME"].map(|name| (name, environment.get(name)));
        let variables = [("GAINSAY_STATE_DIR", state)].into_iter().chain(homes);
        let variables = variables
            .filter_map(|(name, value)| Some(format!("{name}={} ", shell_words::quote(value?))));
        let command = shell_words::join([&[program.to_str()?], words].concat());
        Some(Launcher { command: variables.chain([command]).collect(), program })
    }
}

/// The record of the files that gainsay wrote. A review leaves them out.
pub fn outputs(folders: &Folders) -> Outputs {
    Outputs::within(folders.everything.as_ref().unwrap_or(&folders.state))
}

/// A repository or a plain folder, with its journal.
#[derive(Clone)]
pub struct Project {
    /// The folder that it was opened from.
    pub(crate) folder: PathBuf,
    pub(crate) repository: Repository,
    pub(crate) environment: Environment,
    pub(crate) journal: Arc<Journal>,
    pub(crate) journal_folder: PathBuf,
    /// The folder for the git directories that are made for plain folders and borrowed clones.
    pub(crate) stand_ins: PathBuf,
    pub(crate) work_folder: PathBuf,
    /// The cache's folder.
    pub(crate) workspaces: PathBuf,
    /// It is absent if all is kept in one folder, as a CI cache would then carry whole trees in vain.
    pub(crate) tree_cache: Option<TreeCache>,
    /// The folder for the repositories of pull requests that no remote leads to.
    pub(crate) clones: PathBuf,
    pub(crate) launcher: Option<Launcher>,
}

impl Project {
    /// The real path of a folder that the user lends to runs.
    pub(crate) fn folder_to_lend(&self, typed: &Path) -> Result<PathBuf> {
        let home = self.environment.home();
        let in_home = home.as_ref().zip(typed.strip_prefix("~").ok());
        let path = in_home.map_or_else(|| self.folder.join(typed), |(home, rest)| home.join(rest));
        let real = path.canonicalize().doing("lend", typed)?;
        if real == self.root() || home.is_some_and(|home| home.starts_with(&real)) {
            let error = format!("cannot lend {}: runs may not read all of that", typed.display());
            return Err(Error::input(error).with_hint("name the folder within it that they need"));
        }
        Ok(real)
    }

    /// All of [`Project::open`] but the upgrade of old dismissals, which needs the review command.
    pub(crate) fn open_as_stored(
        folder: &Path,
        folders: &Folders,
        environment: &Environment,
    ) -> Result<Self> {
        let state = folders.everything.as_ref().unwrap_or(&folders.state);
        let stand_ins = state.join("folders");
        let mut repository = Repository::around(folder, &stand_ins, environment)?;
        repository.default_ignores = ecosystem::usually_ignored();
        repository.outputs = outputs(folders);
        let journal_folder = if repository.is_plain_folder || folders.everything.is_some() {
            state.clone()
        } else {
            repository.common_dir.join("gainsay")
        };
        let owner = digest([repository.common_dir.as_os_str().as_encoded_bytes()])[..16].to_owned();
        let tree_cache = TreeCache { folder: folders.workspaces(), owner };
        let journal = Arc::new(Journal::open(&journal_folder)?);
        let project = Self {
            folder: folder.to_owned(),
            tree_cache: folders.everything.is_none().then_some(tree_cache),
            workspaces: folders.workspaces(),
            journal,
            work_folder: folders.everything.as_ref().unwrap_or(&folders.cache).join("work"),
            clones: folders.everything.as_ref().unwrap_or(&folders.cache).join("clones"),
            launcher: folders.launcher(&["-C", &folder.to_string_lossy()], environment),
            environment: environment.clone(),
            repository: repository.with_store(&journal_folder.join(STORE))?,
            journal_folder,
            stand_ins,
        };
        let pinned_of = |run: &str| Some(stored_runs::plan(&project, Some(run)).ok()?.1.pinned);
        // A ref that cannot be moved now still keeps its run.
        let _ = project.repository.move_refs_to_store(pinned_of);
        Ok(project)
    }

    /// The top of the working tree.
    pub fn root(&self) -> &Path {
        &self.repository.root
    }

    /// Whether it is a folder that is no repository.
    pub fn is_plain_folder(&self) -> bool {
        self.repository.is_plain_folder
    }

    /// The files of `HEAD`. Pinning a folder that is no repository would copy it, and it may be a home.
    pub(crate) fn last_commit(&self) -> Result<Option<Snapshot>> {
        if self.is_plain_folder() || !self.repository.has_commit("HEAD")? {
            return Ok(None);
        }
        let head = Target::Range("HEAD".to_owned(), "HEAD".to_owned());
        Snapshot::open(self.repository.clone(), self.repository.pin(&head, None)?).map(Some)
    }

    /// A file or folder as a path from the root, or nothing for the root itself.
    pub(crate) fn scope_of(&self, path: &Path) -> Result<Option<String>> {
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
    pub(crate) fn repository_at(&self, root: &Path) -> Result<Repository> {
        if root == self.root() || !root.exists() {
            return Ok(self.repository.clone());
        }
        let mut repository = Repository::around(root, &self.stand_ins, &self.environment)?;
        repository.default_ignores = ecosystem::usually_ignored();
        repository.outputs.clone_from(&self.repository.outputs);
        repository.with_store(&self.journal_folder.join(STORE))
    }

    /// Where a run keeps its trees and requests. Many journals may share the folder around it.
    pub(crate) fn folder_of(&self, run: &str) -> PathBuf {
        let journal = digest([self.journal_folder.as_os_str().as_encoded_bytes()]);
        self.work_folder.join(format!("{run}-{}", &journal[..6]))
    }

    /// Where a run keeps the patch that it made.
    pub(crate) fn patch_path(&self, run: &str) -> PathBuf {
        self.journal_folder.join(format!("{run}.patch"))
    }
}

/// Whether gainsay, started in `folder`, finds the project's runs.
pub fn is_found_from(project: &Project, folder: &Path) -> bool {
    folder == project.folder || folder.starts_with(project.root())
}

pub fn has_commit(project: &Project, name: &str) -> Result<bool> {
    project.repository.has_commit(name)
}

pub fn has_default_branch(project: &Project) -> Result<bool> {
    project.repository.has_default_branch()
}
