//! What is stored beside a workspace, so that a later command can use it or start from it.

use std::collections::{BTreeSet, HashMap};
use std::fs::{self, Metadata};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::time::SystemTime;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::base::cache::Entry;
use crate::sandbox::dependency_folder::DependencyFolder;
use crate::sandbox::source::{Build, Origin};
use crate::sandbox::view::View;

/// The names of the two notes. The second is large, and read only to start from the workspace.
pub const RECORD: &str = "record";
pub const WRITTEN: &str = "written";

/// Paths are relative to the workspace, which holds `tree`, `home`, `cache` and what lenders add.
#[derive(Serialize, Deserialize)]
pub struct Record {
    pub origin: Origin,
    /// The path at which its setup and its builds saw it.
    pub made_at: PathBuf,
    /// The files that hold that path, if runs see it at another.
    pub mentions: BTreeSet<PathBuf>,
    /// What its runs may read, besides what every run may.
    pub view: View,
    pub dependency_folders: Vec<DependencyFolder>,
    /// The keys of the installs that it links to.
    pub installs: Vec<String>,
    /// The folders of the tree, relative to that, in which no job may write.
    pub sealed: Vec<PathBuf>,
    pub builds: Vec<Built>,
    /// The outermost files and folders that are not the commit's, and that a build wrote.
    pub products: BTreeSet<PathBuf>,
    pub tracks_includes: bool,
    pub facts: WorkspaceFacts,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Built {
    pub build: Build,
    pub has_failed: bool,
}

/// What a [`super::Workspace`] tells of itself. None of it holds an absolute path.
#[derive(Serialize, Deserialize)]
pub struct WorkspaceFacts {
    pub description: String,
    pub borrowed: Vec<String>,
    pub installed_from: Vec<String>,
    pub limitations: Vec<String>,
    pub made: Vec<String>,
}

/// The commit's files as they were written.
pub type WrittenFiles = HashMap<String, Written>;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Written {
    pub version: u64,
    pub modified: SystemTime,
    /// No process can write a file and keep this.
    changed: (i64, i64),
}

impl Written {
    pub fn new(version: u64, file: &Metadata) -> Self {
        let modified = file.modified().unwrap_or(SystemTime::UNIX_EPOCH);
        Self { version, modified, changed: (file.ctime(), file.ctime_nsec()) }
    }
}

impl Record {
    pub fn has_failed_build(&self) -> bool {
        self.builds.iter().any(|built| built.has_failed && !built.build.is_warm_up)
    }
}

pub fn read<T: DeserializeOwned>(entry: &Entry, note: &str) -> Option<T> {
    serde_json::from_slice(&fs::read(entry.note(note)).ok()?).ok()
}

pub fn write(entry: &Entry, note: &str, value: &impl Serialize) -> io::Result<()> {
    fs::write(entry.note(note), serde_json::to_vec(value)?)
}
