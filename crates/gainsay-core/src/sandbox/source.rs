//! What the sandbox needs to be told of a commit, in order to make a workspace of it.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::base::cache::Cache;

/// One commit: its files, its history, and how it is built.
pub trait Source: Send + Sync {
    fn origin(&self) -> &Origin;

    fn descends_from(&self, commit: &str) -> bool;

    /// Each file and link of a checkout, with a hash of what it holds.
    fn files(&self) -> &HashMap<PathBuf, u64>;

    /// Adds some of those to a folder.
    fn write(&self, files: &[&Path], tree: &Path) -> io::Result<()>;

    /// Whether it has files that must not outlive the command, such as an untracked `.env`.
    fn has_private_files(&self) -> bool;

    /// The history that a model's script, or else any other run, may see.
    fn history(&self, for_script: bool, cache: &Cache) -> Option<History>;

    fn builds(&self) -> &[Build];

    /// Whether a build's product shows that it knows which file includes which.
    fn lists_includes(&self, product: &Path) -> bool;

    fn outdated_by(&self, edits: &SourceEdits<'_>) -> Outdated;
}

/// Where a commit comes from. It decides whose workspace a new one may start from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Origin {
    pub commit: String,
    /// What else a checkout of it depends on, such as its tags.
    pub state: String,
    pub role: Role,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Role {
    Base,
    /// With its branch or pull request, if that is known.
    Head(Option<String>),
    /// The head with no setup or build, so that a model can be told of it without waiting for those.
    Survey,
}

/// A command that builds the tree.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Build {
    pub command: String,
    /// Whether it only fills the `cache` folder of a tool that builds as it runs. Then it does not
    /// run again after an edit, and its failure means nothing.
    pub is_warm_up: bool,
}

/// A git directory for a run.
#[derive(Clone)]
pub struct History {
    /// What is copied to `.git`.
    pub git_folder: PathBuf,
    /// The folders that hold its objects.
    pub objects: Vec<PathBuf>,
}

/// How a tree differs from the one that was last built.
pub struct SourceEdits<'a> {
    pub paths: Vec<&'a Path>,
    pub adds_or_removes: bool,
    /// See [`Source::lists_includes`].
    pub tracks_includes: bool,
}

/// What an incremental build would wrongly take to be up to date.
#[derive(Debug, PartialEq, Eq)]
pub enum Outdated {
    /// These files have to look edited too.
    Files(Vec<PathBuf>),
    Everything,
}
