//! Freezes uncommitted work: turns it into a commit on no branch, through a temporary index.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::iter::zip;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use itertools::{Itertools, izip};
use tempfile::TempDir;

use super::repository::{Git, Repository, quoted};
use super::status::{self, PathState, PathStatus};
use super::withheld::{self, Placeholder, Withheld, WithheldReason};
use crate::base::error::{IoContext, Result};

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
        if let Ok(modified) = fs::metadata(&repository.index).and_then(|file| file.modified()) {
            fs::copy(&repository.index, &index.path).doing("copy", &repository.index)?;
            // Git rereads files that are as new as the index. A newer copy would hide their edits.
            let copy = File::options().write(true).open(&index.path);
            copy.and_then(|copy| copy.set_modified(modified)).doing("date", &index.path)?;
        }
        Ok(index)
    }

    pub fn empty(repository: &'a Repository) -> Result<Self> {
        let folder = repository.temporary_folder()?;
        Ok(Self { repository, path: folder.path().join("index"), _folder: folder })
    }

    pub fn git<'b>(&self, args: impl IntoIterator<Item = &'b str>) -> Git {
        self.repository.git(args).env("GIT_INDEX_FILE", &self.path)
    }

    pub fn tree(&self) -> Result<String> {
        self.git(["write-tree"]).text()
    }

    fn set<'b>(&self, entries: impl Iterator<Item = IndexEntry<'b>>) -> Result<()> {
        let line =
            |IndexEntry { mode, id, path }| [format!("{mode} {id}\t").as_bytes(), path].concat();
        self.update("--index-info", &entries.map(line).collect_vec(), self.repository.empty_tree)
    }

    /// Takes files as `git add` would, if the attributes were those of a commit.
    fn take_from_folder(&self, paths: &[&[u8]], commit: &str) -> Result<()> {
        let raw = self.converted_by_new_attributes(paths, commit)?;
        let usual = paths.iter().filter(|&path| !raw.contains(path)).collect_vec();
        self.update("--add --remove --replace --stdin", &usual, commit)?;

        let root = &self.repository.root;
        let files = raw.iter().map(|path| root.join(OsStr::from_bytes(path))).collect_vec();
        let ids = self.repository.store_files(&files)?;
        self.set(izip!(&raw, &files, &ids).map(|(path, file, id)| {
            let is_program = file.metadata().is_ok_and(|metadata| metadata.mode() & 0o100 != 0);
            IndexEntry { mode: if is_program { "100755" } else { "100644" }, id, path }
        }))
    }

    /// The files that an old git would convert because of attributes that the commit lacks.
    fn converted_by_new_attributes<'b>(
        &self,
        paths: &[&'b [u8]],
        commit: &str,
    ) -> Result<BTreeSet<&'b [u8]>> {
        const CONVERSIONS: [&str; 3] = ["filter", "ident", "working-tree-encoding"];
        if self.repository.has_attribute_source || paths.is_empty() {
            return Ok(BTreeSet::new());
        }
        // Git prints the path, the name and the value of each attribute.
        let ask = |index: &Self, flag: Option<&str>| -> Result<Vec<Vec<Vec<u8>>>> {
            let query = index.git(["check-attr", "-z", "--stdin"]).args(flag).args(CONVERSIONS);
            let answer = query.input(terminated(paths)).bytes()?;
            let values = answer.split(|&byte| byte == 0).skip(2).step_by(3).map(<[u8]>::to_vec);
            Ok(values.chunks(CONVERSIONS.len()).into_iter().map(Vec::from_iter).collect())
        };
        let now = ask(self, None)?;
        if now.iter().flatten().all(|value| value == b"unspecified") {
            return Ok(BTreeSet::new());
        }
        let committed = ask(&Self::of_commit(self.repository, commit)?, Some("--cached"))?;
        let is_file = |path| {
            let file = self.repository.root.join(OsStr::from_bytes(path));
            file.symlink_metadata().is_ok_and(|metadata| metadata.is_file())
        };
        let differing = izip!(paths, now, committed).filter(|(_, now, committed)| now != committed);
        Ok(differing.map(|(path, ..)| *path).filter(|&path| is_file(path)).collect())
    }

    fn update(&self, flags: &str, records: &[impl AsRef<[u8]>], attributes: &str) -> Result<()> {
        if records.is_empty() {
            return Ok(());
        }
        let update = self.git(["update-index", "-z"]).args(flags.split(' '));
        update.env("GIT_ATTR_SOURCE", attributes).input(terminated(records)).text().map(drop)
    }
}

/// The uncommitted work as a tree, and what the tree does not tell.
pub(crate) struct FrozenWork {
    pub tree: String,
    pub withheld: Vec<Withheld>,
    /// Whether files that gainsay wrote were left as the last commit has them.
    pub omits_outputs: bool,
}

/// A line for `git update-index --index-info`. A mode of 0 removes the path.
struct IndexEntry<'a> {
    mode: &'a str,
    id: &'a str,
    path: &'a [u8],
}

impl Repository {
    pub(crate) fn freeze_index(&self, last_commit: Option<&str>) -> Result<FrozenWork> {
        let index = ScratchIndex::of_staged_work(self)?;
        let statuses = status::list(&index, last_commit.unwrap_or(self.empty_tree), None)?;
        let is_staged_output =
            |status: &&PathStatus| status.state == PathState::Staged && self.is_output(status);
        let outputs = statuses.iter().filter(is_staged_output).collect_vec();
        index.set(outputs.iter().map(|output| self.as_committed(output)))?;
        let hint = "resolve any conflicts first, or use --uncommitted";
        let tree = index.tree().map_err(|error| error.with_hint(hint))?;
        Ok(FrozenWork { tree, withheld: Vec::new(), omits_outputs: !outputs.is_empty() })
    }

    /// The working folder's files, untracked ones included and ignored ones not.
    ///
    /// `named` is the path that the user asked for. In a plain folder, nothing else is looked at.
    pub(crate) fn freeze_folder(
        &self,
        last_commit: Option<&str>,
        named: Option<&str>,
    ) -> Result<FrozenWork> {
        let index = ScratchIndex::of_staged_work(self)?;
        // With committed attributes only, the work cannot send a source file through a filter.
        let attributes = last_commit.unwrap_or(self.empty_tree);
        let statuses = status::list(&index, attributes, named.filter(|_| self.is_plain_folder))?;
        let (outputs, work): (Vec<_>, Vec<_>) =
            statuses.iter().partition(|status| self.is_output(status));

        let (mut deleted, mut edited, mut private) = (Vec::new(), Vec::new(), Vec::new());
        let mut withheld = Vec::new();
        for PathStatus { path, state, .. } in work {
            let mut leave_out = |reason| withheld.push(Withheld::new(path, reason, None));
            match state {
                PathState::Staged => {}
                PathState::Deleted => deleted.push(self.removal(path)),
                PathState::Edited => edited.push(&**path),
                PathState::Repository => leave_out(WithheldReason::Repository),
                PathState::Submodule { has_edits, has_untracked } => {
                    edited.push(path);
                    if *has_edits {
                        leave_out(WithheldReason::EditsInSubmodule);
                    } else if *has_untracked {
                        leave_out(WithheldReason::UntrackedInSubmodule);
                    }
                }
                PathState::Untracked => match withheld::examine(&self.root, path, named) {
                    Some((reason, placeholder)) => private.push((path, reason, placeholder)),
                    None => edited.push(path),
                },
            }
        }
        index.set(
            deleted.into_iter().chain(outputs.iter().map(|output| self.as_committed(output))),
        )?;
        index.take_from_folder(&edited, attributes)?;

        let ids = self.store_texts(private.iter().map(|(_, _, placeholder)| placeholder))?;
        index.set(zip(&private, &ids).map(|((path, ..), id)| IndexEntry {
            mode: "100644",
            id,
            path,
        }))?;
        for ((path, reason, text), id) in zip(private, ids) {
            withheld.push(Withheld::new(path, reason, Some(Placeholder { id, text })));
        }
        withheld.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(FrozenWork { tree: index.tree()?, withheld, omits_outputs: !outputs.is_empty() })
    }

    fn is_output(&self, status: &PathStatus) -> bool {
        self.outputs.has(&self.root.join(OsStr::from_bytes(&status.path)))
    }

    fn as_committed<'a>(&self, status: &'a PathStatus) -> IndexEntry<'a> {
        match &status.committed {
            Some((mode, id)) => IndexEntry { mode, id, path: &status.path },
            None => self.removal(&status.path),
        }
    }

    fn removal<'a>(&self, path: &'a [u8]) -> IndexEntry<'a> {
        IndexEntry { mode: "0", id: self.empty_tree, path }
    }

    /// Makes a blob of each text, through one git process.
    fn store_texts<'a>(&self, texts: impl Iterator<Item = &'a String>) -> Result<Vec<String>> {
        let folder = self.temporary_folder()?;
        let mut files = Vec::new();
        for (number, text) in texts.enumerate() {
            let file = folder.path().join(number.to_string());
            fs::write(&file, text).doing("write", &file)?;
            files.push(file);
        }
        self.store_files(&files)
    }

    /// Makes a blob of each file, byte for byte.
    fn store_files(&self, files: &[PathBuf]) -> Result<Vec<String>> {
        if files.is_empty() {
            return Ok(Vec::new());
        }
        let list = files.iter().map(|file| quoted(file)).collect_vec().join(&b'\n');
        let store = self.git(["hash-object", "-w", "--no-filters", "--stdin-paths"]);
        Ok(store.input(list).text()?.lines().map(str::to_owned).collect())
    }

    /// A commit on no branch. The same tree and parent always give the same commit.
    pub(crate) fn commit(&self, tree: &str, parent: Option<&str>) -> Result<String> {
        let parent = parent.into_iter().flat_map(|parent| ["-p", parent]);
        let args = ["commit-tree", "--no-gpg-sign", "-m", FROZEN_MESSAGE, tree];
        self.git(args.into_iter().chain(parent)).by_gainsay().text()
    }
}

fn terminated(records: &[impl AsRef<[u8]>]) -> Vec<u8> {
    records.iter().flat_map(|record| [record.as_ref(), b"\0"]).flatten().copied().collect()
}
