//! Finds the files that a program edits in a folder outside the repository.

use std::fs;
use std::path::Path;

use tempfile::TempDir;

use super::blobs::Blobs;
use super::repository::{ALTERNATES, Repository};
use crate::base::error::{IoContext, Result};

/// A file that differs between two states of a folder.
pub struct EditedFile {
    pub path: String,
    /// Each is absent where the path has no regular file within the size limit.
    pub before: Option<Vec<u8>>,
    pub after: Option<Vec<u8>>,
}

/// A folder outside the repository, in which git finds what changes, by the folder's ignore rules.
pub struct WatchedFolder {
    /// A repository of our own, so that neither the user's settings nor the folder's attributes convert a file.
    repository: Repository,
    /// The tree of the folder as it was at first.
    first: String,
    _git_dir: TempDir,
}

impl WatchedFolder {
    /// Notes what a folder holds now. `owner` lends its objects, and is not changed.
    pub fn new(owner: &Repository, folder: &Path) -> Result<Self> {
        let git_dir = owner.temporary_folder()?;
        let repository = Repository { root: folder.to_owned(), ..owner.init_at(git_dir.path())? };
        let info = git_dir.path().join("info");
        let as_they_are = "* -text -filter -ident -working-tree-encoding\n";
        (fs::create_dir(&info).and_then(|()| fs::write(info.join("attributes"), as_they_are)))
            .doing("write in", &info)?;
        // Without the repository's objects, every file would be stored again.
        let alternates = owner.alternates(&owner.object_folders());
        let environment =
            repository.environment.iter().chain([(ALTERNATES.as_ref(), &*alternates)]);
        let repository = Repository { environment: environment.collect(), ..repository };
        let first = whole_tree(&repository, Some("--force"))?;
        Ok(Self { repository, first, _git_dir: git_dir })
    }

    /// The files that differ by now. The contents of those over `max_bytes` are left out.
    pub fn edited_files(&self, max_bytes: u64) -> Result<Vec<EditedFile>> {
        let now = whole_tree(&self.repository, None)?;
        let compare = ["diff-tree", "-r", "-z", "--raw", "--no-abbrev", &self.first, &now];
        let listing = self.repository.git(compare).text()?;
        let mut blobs = Blobs::open(&self.repository)?;
        let mut read = |mode: &str, id: &str| -> Result<_> {
            let blob = mode.contains("100").then(|| blobs.read(id, max_bytes)).transpose()?;
            Ok(blob.filter(|blob| blob.size <= max_bytes).map(|blob| blob.bytes))
        };
        let mut edited_files = Vec::new();
        for record in Vec::from_iter(listing.split_terminator('\0')).chunks_exact(2) {
            if let [old_mode, new_mode, old, new, _] = Vec::from_iter(record[0].split(' '))[..] {
                let (before, after) = (read(old_mode, old)?, read(new_mode, new)?);
                edited_files.push(EditedFile { path: record[1].to_owned(), before, after });
            }
        }
        Ok(edited_files)
    }
}

fn whole_tree(repository: &Repository, flag: Option<&str>) -> Result<String> {
    repository.git(["add", "--all", "--sparse"]).args(flag).text()?;
    repository.git(["write-tree"]).text()
}
