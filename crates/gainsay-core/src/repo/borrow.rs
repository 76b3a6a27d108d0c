//! A repository of our own that reads a clone's objects, so that the clone is never written to.
//!
//! It has none of the clone's refs, so nothing in it leads to a later commit.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::Path;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::freeze::ScratchIndex;
use super::git::Repository;
use super::pin::Pinned;
use super::snapshot::Snapshot;
use crate::domain::change::Side;
use crate::domain::{digest, paths};
use crate::environment::Environment;
use crate::error::{Error, IoContext, Result};

/// Lines that are put before a line of the head.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Insertion {
    pub file: String,
    pub line: u32,
    pub text: String,
}

impl Repository {
    /// Whether a folder is itself a clone, bare or not.
    pub fn is_clone(folder: &Path) -> bool {
        folder.join(".git").exists() || folder.join("HEAD").is_file()
    }

    /// Its root is the clone's, where the sandbox looks for dependencies.
    pub fn borrowing(clone: &Path, stand_ins: &Path, environment: &Environment) -> Result<Self> {
        let root = clone.canonicalize().doing("open", clone)?;
        let git_dir = Some(root.join(".git")).filter(|it| it.exists()).unwrap_or(root.clone());
        let query = "rev-parse --path-format=absolute --git-common-dir --show-object-format";
        let answer = Self::at(&root, git_dir, "", environment).git(query.split(' ')).text()?;
        let (lender, format) = answer.rsplit_once('\n').unwrap_or_default();

        let folder = stand_ins.join(&digest([lender])[..16]);
        fs::create_dir_all(&folder).doing("create", &folder)?;
        let _lock =
            File::open(&folder).and_then(|it| it.lock().map(|()| it)).doing("lock", &folder)?;
        let alternates = folder.join("objects/info/alternates");
        if !alternates.exists() {
            let init = ["init", "--quiet", "--template=", "--object-format", format];
            Self::at(&folder, folder.clone(), format, environment).git(init).text()?;
            fs::write(&alternates, format!("{lender}/objects\n")).doing("write", &alternates)?;
        }
        // A shallow clone may have been deepened since the last time.
        let [theirs, ours] = [Path::new(lender), &folder].map(|it| it.join("shallow"));
        if fs::read(&theirs).ok() != fs::read(&ours).ok() {
            let copied = if theirs.exists() {
                fs::copy(theirs, &ours).map(drop)
            } else {
                fs::remove_file(&ours)
            };
            copied.doing("write", &ours)?;
        }
        Ok(Self::at(&root, folder, format, environment))
    }

    /// Leaves out the files that a partial clone lacks, and returns their paths.
    pub fn drop_absent(&self, pinned: &mut Pinned) -> Result<BTreeSet<String>> {
        let [base, head] = [self.absent(&pinned.base)?, self.absent(&pinned.head)?];
        let changed = base.symmetric_difference(&head).find(|(path, _)| paths::is_source(path));
        if let Some((path, _)) = changed {
            let clone = shell_words::quote(&self.root.to_string_lossy()).into_owned();
            return Err(Error::input(format!("the clone is partial, and lacks `{path}`"))
                .with_hint(format!("run `git -C {clone} fetch --refetch --no-filter origin`")));
        }
        // On one side alone, a file would seem to have been added or deleted.
        let absent: BTreeSet<_> = base.into_iter().chain(head).map(|(path, _)| path).collect();
        if !absent.is_empty() {
            let nothing = "0".repeat(self.empty_tree.len());
            let removals = absent.iter().map(|path| format!("0 {nothing}\t{path}\0")).join("");
            self.amend(pinned, Side::Base, &removals)?;
            self.amend(pinned, Side::Head, &removals)?;
        }
        Ok(absent)
    }

    /// Makes the head one with these lines in it.
    pub fn insert(&self, pinned: &mut Pinned, insertions: &[Insertion]) -> Result<()> {
        if insertions.is_empty() {
            return Ok(());
        }
        let snapshot = Snapshot::open(self.clone(), pinned.clone())?;
        let mut entries = String::new();
        for (file, insertions) in insertions.iter().into_group_map_by(|it| it.file.as_str()) {
            let missing = || Error::input(format!("the head has no `{file}` to insert lines into"));
            let text = snapshot.bytes(Side::Head, file)?.ok_or_else(missing)?;
            let store = self.git(["hash-object", "-w", "--no-filters", "--stdin"]);
            let blob = store.input(with_insertions(&text, &insertions)?).text()?;
            entries += &format!("{:o} {blob}\t{file}\0", snapshot.listing(Side::Head)[file].mode);
        }
        self.amend(pinned, Side::Head, &entries)
    }

    /// The path and the id of each blob whose size git cannot tell.
    fn absent(&self, commit: &str) -> Result<BTreeSet<(String, String)>> {
        let listing = self.git(["ls-tree", "-r", "-l", "-z", "--full-tree", commit]).text()?;
        let absent = listing.split('\0').filter_map(|record| {
            let (fields, path) = record.split_once('\t')?;
            let (_, _, id, size) = fields.split_whitespace().collect_tuple()?;
            (size == "BAD").then(|| (path.to_owned(), id.to_owned()))
        });
        Ok(absent.collect())
    }

    /// Puts a commit on top of one side. `entries` are for `git update-index --index-info`.
    fn amend(&self, pinned: &mut Pinned, side: Side, entries: &str) -> Result<()> {
        let index = ScratchIndex::of_commit(self, pinned.commit(side))?;
        index.git(["update-index", "-z", "--index-info"]).input(entries).text()?;
        let tree = index.tree()?;
        let commit = self.commit(&tree, Some(pinned.commit(side)))?;
        match side {
            Side::Head => (pinned.head, pinned.head_tree) = (commit, tree),
            Side::Base => {
                pinned.trusted = Some(commit.clone());
                (pinned.base, pinned.base_tree) = (commit, tree);
            }
        }
        Ok(())
    }
}

/// New lines end as the line below them does.
fn with_insertions(text: &[u8], insertions: &[&Insertion]) -> Result<Vec<u8>> {
    let mut lines = text.split_inclusive(|&byte| byte == b'\n').map(<[u8]>::to_vec).collect_vec();
    for Insertion { file, line, text } in insertions.iter().rev() {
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
        let at = |line, text: &str| Insertion { file: "a".into(), line, text: text.into() };
        let insertions = [&at(3, "z"), &at(1, "w\nx\n"), &at(1, "y")];
        let text = with_insertions(b"1\r\n2\r\n3", &insertions).unwrap();
        assert_eq!(text, b"w\r\nx\r\ny\r\n1\r\n2\r\nz\n3");
        for line in [0, 2] {
            assert!(with_insertions(b"1\n", &[&at(line, "x")]).is_err());
        }
    }
}
