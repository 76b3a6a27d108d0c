//! Turns uncommitted work into commits, through an index of our own.

use std::fs::{self, File};
use std::path::PathBuf;

use tempfile::TempDir;

use super::git::{Git, Repository};
use crate::error::{IoContext, Result};

pub const FROZEN_MESSAGE: &str = "Uncommitted work";

/// An index that stands in for the user's, which is never written.
pub struct ScratchIndex<'a> {
    repository: &'a Repository,
    path: PathBuf,
    _folder: TempDir,
}

impl<'a> ScratchIndex<'a> {
    pub fn of_commit(repository: &'a Repository, commit: &str) -> Result<Self> {
        let index = Self::empty(repository)?;
        index.git(["read-tree", commit]).text()?;
        Ok(index)
    }

    fn of_staged_work(repository: &'a Repository) -> Result<Self> {
        let index = Self::empty(repository)?;
        if let Ok(modified) = fs::metadata(&repository.index).and_then(|it| it.modified()) {
            fs::copy(&repository.index, &index.path).doing("copy", &repository.index)?;
            // Git rereads files that are as new as the index. A newer copy would hide their edits.
            let copy = File::options().write(true).open(&index.path);
            copy.and_then(|copy| copy.set_modified(modified)).doing("date", &index.path)?;
        }
        Ok(index)
    }

    pub fn empty(repository: &'a Repository) -> Result<Self> {
        let parent = repository.environment.temporary_folder();
        let folder =
            TempDir::with_prefix_in("gainsay-index-", &parent).doing("write in", &parent)?;
        Ok(Self { repository, path: folder.path().join("index"), _folder: folder })
    }

    pub fn git<'b>(&self, args: impl IntoIterator<Item = &'b str>) -> Git {
        self.repository.git(args).env("GIT_INDEX_FILE", &self.path)
    }

    pub fn tree(&self) -> Result<String> {
        self.git(["write-tree"]).text()
    }
}

impl Repository {
    pub(super) fn staged_tree(&self) -> Result<String> {
        let tree = ScratchIndex::of_staged_work(self)?.tree();
        tree.map_err(|error| error.with_hint("resolve any conflicts first, or use --uncommitted"))
    }

    /// The working folder's files, untracked ones included and ignored ones not.
    pub(super) fn working_tree(
        &self,
        last_commit: Option<&str>,
        only: Option<&str>,
    ) -> Result<String> {
        let index = ScratchIndex::of_staged_work(self)?;
        // With committed attributes only, the work cannot send a source file through a filter.
        let attributes = last_commit.unwrap_or(self.empty_tree);
        index
            .git(["add", "--all", "--"].into_iter().chain(only))
            .env("GIT_ATTR_SOURCE", attributes)
            .text()?;
        index.tree()
    }

    /// A commit on no branch. The same tree and parent always give the same commit.
    pub(super) fn commit(&self, tree: &str, parent: Option<&str>) -> Result<String> {
        let parent = parent.into_iter().flat_map(|parent| ["-p", parent]);
        let args = ["commit-tree", "--no-gpg-sign", "-m", FROZEN_MESSAGE, tree];
        self.git(args.into_iter().chain(parent)).by_gainsay().text()
    }
}
