//! A repository of our own that reads a clone's objects, so that the clone is never written to.
//!
//! It has none of the clone's refs, so nothing in it leads to a later commit.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::base::disk::DirLock;
use crate::base::environment::Environment;
use crate::base::error::{Error, IoContext, Result};
use crate::base::{digest, paths};
use crate::domain::change::Side;
use crate::git::freeze::ScratchIndex;
use crate::git::pin::Pinned;
use crate::git::repository::Repository;
use crate::snapshot::Snapshot;

/// Lines that are put before a line of the head.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LineInsertion {
    pub file: String,
    pub line: u32,
    pub text: String,
}

/// Whether a folder is itself a clone, bare or not.
pub fn is_clone(folder: &Path) -> bool {
    folder.join(".git").exists() || folder.join("HEAD").is_file()
}

/// Opens our repository for a clone. Its root is the clone's, where the sandbox looks for dependencies.
pub fn open(clone: &Path, stand_ins: &Path, environment: &Environment) -> Result<Repository> {
    let root = clone.canonicalize().doing("open", clone)?;
    let git_dir = Some(root.join(".git")).filter(|path| path.exists()).unwrap_or(root.clone());
    let query = "rev-parse --path-format=absolute --git-common-dir --show-object-format";
    let answer = Repository::at(&root, git_dir, "", environment).git(query.split(' ')).text()?;
    let (clone_git_dir, format) = answer.rsplit_once('\n').unwrap_or_default();

    let folder = stand_ins.join(&digest([clone_git_dir])[..16]);
    fs::create_dir_all(&folder).doing("create", &folder)?;
    let _lock = DirLock::wait_for(&folder)?;
    let alternates = folder.join("objects/info/alternates");
    if !alternates.exists() {
        Repository::at(&folder, folder.clone(), format, environment).init_at(&folder)?;
        fs::write(&alternates, format!("{clone_git_dir}/objects\n")).doing("write", &alternates)?;
    }
    // A shallow clone may have been deepened since the last time.
    let [theirs, ours] = [Path::new(clone_git_dir), &folder].map(|git_dir| git_dir.join("shallow"));
    if fs::read(&theirs).ok() != fs::read(&ours).ok() {
        let copied = if theirs.exists() {
            fs::copy(theirs, &ours).map(drop)
        } else {
            fs::remove_file(&ours)
        };
        copied.doing("write", &ours)?;
    }
    Ok(Repository::at(&root, folder, format, environment))
}

/// Leaves out the files that a partial clone lacks, and returns their paths.
pub fn drop_absent(repository: &Repository, pinned: &mut Pinned) -> Result<BTreeSet<String>> {
    let [base, head] =
        [absent_blobs(repository, &pinned.base)?, absent_blobs(repository, &pinned.head)?];
    let changed = base.symmetric_difference(&head).find(|(path, _)| paths::is_source(path));
    if let Some((path, _)) = changed {
        let clone = shell_words::quote(&repository.root.to_string_lossy()).into_owned();
        return Err(Error::input(format!("the clone is partial, and lacks `{path}`"))
            .with_hint(format!("run `git -C {clone} fetch --refetch --no-filter origin`")));
    }
    // On one side alone, a file would seem to have been added or deleted.
    let absent: BTreeSet<_> = base.into_iter().chain(head).map(|(path, _)| path).collect();
    if !absent.is_empty() {
        let nothing = "0".repeat(repository.empty_tree.len());
        let removals = absent.iter().map(|path| format!("0 {nothing}\t{path}\0")).join("");
        amend(repository, pinned, Side::Base, &removals)?;
        amend(repository, pinned, Side::Head, &removals)?;
    }
    Ok(absent)
}

/// Replaces the head with a commit that has these lines in it.
pub fn insert_lines(
    repository: &Repository,
    pinned: &mut Pinned,
    insertions: &[LineInsertion],
) -> Result<()> {
    if insertions.is_empty() {
        return Ok(());
    }
    let snapshot = Snapshot::open(repository.clone(), pinned.clone())?;
    let mut files = BTreeMap::new();
    for (file, insertions) in
        insertions.iter().into_group_map_by(|insertion| insertion.file.as_str())
    {
        let missing = || Error::input(format!("the head has no `{file}` to insert lines into"));
        let text = snapshot.bytes(Side::Head, file)?.ok_or_else(missing)?;
        files.insert(file.to_owned(), with_insertions(&text, &insertions)?);
    }
    *pinned = repository.moved_to(pinned, &snapshot.with_files(&files)?)?;
    Ok(())
}

/// The path and the id of each blob whose size git cannot tell.
fn absent_blobs(repository: &Repository, commit: &str) -> Result<BTreeSet<(String, String)>> {
    let listing = repository.git(["ls-tree", "-r", "-l", "-z", "--full-tree", commit]).text()?;
    let absent = listing.split('\0').filter_map(|record| {
        let (fields, path) = record.split_once('\t')?;
        let (_, _, id, size) = fields.split_whitespace().collect_tuple()?;
        (size == "BAD").then(|| (path.to_owned(), id.to_owned()))
    });
    Ok(absent.collect())
}

/// Puts a commit on top of one side. `entries` are for `git update-index --index-info`.
fn amend(repository: &Repository, pinned: &mut Pinned, side: Side, entries: &str) -> Result<()> {
    let index = ScratchIndex::of_commit(repository, pinned.commit(side))?;
    index.git(["update-index", "-z", "--index-info"]).input(entries).text()?;
    let tree = index.tree()?;
    let commit = repository.commit(&tree, Some(pinned.commit(side)))?;
    match side {
        Side::Head => (pinned.head, pinned.head_tree) = (commit, tree),
        Side::Base => {
            pinned.trusted = Some(commit.clone());
            (pinned.base, pinned.base_tree) = (commit, tree);
        }
    }
    Ok(())
}

/// New lines end as the line below them does.
fn with_insertions(text: &[u8], insertions: &[&LineInsertion]) -> Result<Vec<u8>> {
    let mut lines = text.split_inclusive(|&byte| byte == b'\n').map(<[u8]>::to_vec).collect_vec();
    for LineInsertion { file, line, text } in insertions.iter().rev() {
        let below = (*line as usize).checked_sub(1).and_then(|index| lines.get_mut(index));
        let below = below
            .ok_or_else(|| Error::input(format!("`{file}` has no line {line} to insert before")))?;
        let ending = if below.ends_with(b"\r\n") { "\r\n" } else { "\n" };
        below.splice(..0, text.lines().flat_map(|line| line.bytes().chain(ending.bytes())));
    }
    Ok(lines.concat())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_go_by_their_original_numbers_and_keep_their_order() {
        let at = |line, text: &str| LineInsertion { file: "a".into(), line, text: text.into() };
        let insertions = [&at(3, "z"), &at(1, "w\nx\n"), &at(1, "y")];
        let text = with_insertions(b"1\r\n2\r\n3", &insertions).unwrap();
        assert_eq!(text, b"w\r\nx\r\ny\r\n1\r\n2\r\nz\n3");
        for line in [0, 2] {
            assert!(with_insertions(b"1\n", &[&at(line, "x")]).is_err());
        }
    }
}
