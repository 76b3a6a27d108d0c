//! Makes the objects of a fix: its tree, its patch and its commit. No ref or file of the user's moves.

use std::collections::BTreeMap;
use std::path::Path;

use super::blobs::Blobs;
use super::freeze::ScratchIndex;
use super::git::Repository;
use super::pin::Pinned;
use super::snapshot::{MAX_FILE_BYTES, Snapshot};
use crate::domain::change::Side;
use crate::error::Result;

const PLAIN_MODE: u32 = 0o100644;

/// A file that differs between two states of a folder.
pub struct Touched {
    pub path: String,
    /// Each is absent where the path has no regular file within the size limit.
    pub before: Option<Vec<u8>>,
    pub after: Option<Vec<u8>>,
}

/// A folder outside the repository, in which git finds what changes, by the folder's ignore rules.
pub struct Watched<'a> {
    repository: &'a Repository,
    index: ScratchIndex<'a>,
    folder: &'a Path,
    first: String,
}

impl Snapshot {
    /// The head with these files, as a commit on no branch. A file that exists keeps its mode.
    pub fn with_files(&self, files: &BTreeMap<String, Vec<u8>>) -> Result<String> {
        let Self { repository, pinned, .. } = self;
        let mut entries = Vec::new();
        for (path, bytes) in files {
            let store = repository.git(["hash-object", "-w", "--no-filters", "--stdin"]);
            let known = self.listing(Side::Head).get(path);
            let (mode, id) =
                (known.map_or(PLAIN_MODE, |it| it.mode), store.input(&**bytes).text()?);
            let path = known.and_then(|it| it.odd_path.as_deref()).unwrap_or(path.as_bytes());
            entries.extend([format!("{mode:o} {id}\t").as_bytes(), path, b"\0"].concat());
        }
        let index = ScratchIndex::of_commit(repository, &pinned.head)?;
        index.git(["update-index", "-z", "--index-info"]).input(entries).text()?;
        repository.commit(&index.tree()?, Some(&pinned.head))
    }
}

impl Repository {
    /// The same target, with another commit as its head.
    pub fn moved_to(&self, pinned: &Pinned, head: &str) -> Result<Pinned> {
        let head_tree = self.git(["rev-parse", "--verify", &format!("{head}^{{tree}}")]).text()?;
        Ok(Pinned { head: head.to_owned(), head_tree, ..pinned.clone() })
    }

    /// What a commit changes, for `git apply`. It is not masked.
    pub fn patch_of(&self, commit: &str) -> Result<Vec<u8>> {
        let diff = "diff-tree -p --binary --no-commit-id --no-renames --no-ext-diff --no-textconv";
        self.git(diff.split(' ').chain([commit])).bytes()
    }

    /// A commit's files and parent again, in the user's name and signed if they sign their commits.
    pub fn commit_as_user(&self, commit: &str, message: &str) -> Result<String> {
        let signs = self.git(["config", "--type=bool", "commit.gpgSign"]).answer()?;
        let sign = (signs.as_deref() == Some("true")).then_some("--gpg-sign");
        let (tree, parent) = (format!("{commit}^{{tree}}"), format!("{commit}^"));
        let args = ["commit-tree", "-p", &parent].into_iter().chain(sign).chain([&*tree]);
        self.git(args).input(message).text()
    }

    /// Whether git would leave a new file out. It fails for a path beyond a link in the checkout.
    pub fn ignores(&self, path: &str) -> Result<bool> {
        let check = self.git(["check-ignore", "--quiet", "--no-index", &format!("./{path}")]);
        Ok(check.env("GIT_LITERAL_PATHSPECS", "0").answer()?.is_some())
    }

    pub fn watch<'a>(&'a self, folder: &'a Path) -> Result<Watched<'a>> {
        let index = ScratchIndex::empty(self)?;
        let mut watched = Watched { repository: self, index, folder, first: String::new() };
        watched.first = watched.tree(Some("--force"))?;
        Ok(watched)
    }

    pub(super) fn paths_between(&self, from: &str, to: &str) -> Result<Vec<String>> {
        let listing = self.git(["diff-tree", "-r", "-z", "--name-only", from, to]).text()?;
        Ok(listing.split_terminator('\0').map(str::to_owned).collect())
    }
}

impl Watched<'_> {
    pub fn touched(&self) -> Result<Vec<Touched>> {
        let compare =
            ["diff-tree", "-r", "-z", "--raw", "--no-abbrev", &self.first, &self.tree(None)?];
        let listing = self.repository.git(compare).text()?;
        let mut blobs = Blobs::open(self.repository)?;
        let mut read = |mode: &str, id: &str| -> Result<_> {
            let blob = mode.contains("100").then(|| blobs.read(id, MAX_FILE_BYTES)).transpose()?;
            Ok(blob.filter(|blob| blob.size <= MAX_FILE_BYTES).map(|blob| blob.bytes))
        };
        let mut touched = Vec::new();
        for record in Vec::from_iter(listing.split_terminator('\0')).chunks_exact(2) {
            if let [old_mode, new_mode, old, new, _] = Vec::from_iter(record[0].split(' '))[..] {
                let (before, after) = (read(old_mode, old)?, read(new_mode, new)?);
                touched.push(Touched { path: record[1].to_owned(), before, after });
            }
        }
        Ok(touched)
    }

    fn tree(&self, flag: Option<&str>) -> Result<String> {
        let add = ["-c", "core.autocrlf=false", "add", "--all", "--sparse"].into_iter().chain(flag);
        self.index.git(add).within(self.folder).text()?;
        self.index.tree()
    }
}
