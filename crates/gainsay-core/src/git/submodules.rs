//! Finds the repositories that hold the commits of submodules.

use std::path::{Path, PathBuf};

use super::repository::Repository;
use crate::base::files;

/// A submodule's name may have slashes, and so lie this many folders deep.
const MOST_DEPTH: usize = 8;

impl Repository {
    /// The repository that has a submodule's commit: the one at its path, or another that was cloned.
    pub fn submodule(&self, path: &Path, commit: &str) -> Option<Self> {
        let folder = files::beneath(&self.root, path).filter(|folder| folder.is_dir());
        let at_its_path =
            folder.as_ref().map(|folder| folder.join(".git")).filter(|it| it.exists());
        let mut git_dirs = Vec::from_iter(at_its_path);
        for own in [&self.git_dir, &self.common_dir] {
            add_git_dirs(&own.join("modules"), MOST_DEPTH, &mut git_dirs);
        }
        git_dirs.into_iter().find_map(|git_dir| {
            let root = folder.clone().unwrap_or_else(|| self.root.clone());
            let found = Self { root, ..self.with_git_dir(&git_dir) };
            found.git(["cat-file", "-e", commit]).answer().ok()??;
            // A `.git` file only points to the folder, where nested submodules and LFS files are.
            let real = found
                .git(["rev-parse", "--path-format=absolute", "--git-common-dir"])
                .text()
                .ok()?;
            Some(Self { root: found.root, ..self.with_git_dir(real.as_ref()) })
        })
    }
}

fn add_git_dirs(folder: &Path, depth: usize, found: &mut Vec<PathBuf>) {
    for entry in files::list(folder).into_iter().filter(|entry| files::is_folder(entry)) {
        if entry.join("HEAD").is_file() {
            found.push(entry);
        } else if depth > 0 {
            add_git_dirs(&entry, depth - 1, found);
        }
    }
}
