//! A digest of all that runs are lent, so that a result is reused only where it would come again.
//!
//! Installed files count by what the file system says of them, and are not read.

use std::collections::BTreeSet;
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::paths;
use crate::base::files;

/// The commits that will run, as far as they decide what is lent.
pub struct Commits<'a> {
    /// The files of any of them.
    pub paths: BTreeSet<PathBuf>,
    /// The text of a file in each commit that has it.
    pub read: &'a dyn Fn(&Path) -> Vec<String>,
}

pub struct Fingerprint<'a> {
    hasher: blake3::Hasher,
    /// The scratch folder, whose random name is left out of the digest.
    scratch: &'a Path,
}

impl Commits<'_> {
    /// The folders that hold a file of this name. The root is the empty path.
    pub fn folders_with(&self, name: &str) -> impl Iterator<Item = &Path> {
        self.paths.iter().filter(move |path| path.ends_with(name)).filter_map(|path| path.parent())
    }
}

impl<'a> Fingerprint<'a> {
    pub fn new(scratch: &'a Path) -> Self {
        Self { hasher: blake3::Hasher::new(), scratch }
    }

    pub fn finish(self) -> String {
        self.hasher.finalize().to_hex().to_string()
    }

    pub fn add_text(&mut self, text: impl AsRef<[u8]>) {
        self.add_bytes(&paths::replace_unique(text.as_ref(), self.scratch, b""));
    }

    /// Adds a small file by what it holds, so that writing it again changes nothing.
    pub fn add_contents(&mut self, file: &Path) {
        if let Some(contents) = files::read(file) {
            self.add_text(paths::bytes(file));
            self.add_bytes(&contents);
        }
    }

    /// Adds that something exists whose name says what it holds, such as a downloaded release.
    pub fn add_presence(&mut self, path: &Path) {
        if path.exists() {
            self.add_text(paths::bytes(path));
        }
    }

    /// Adds the file that a path leads to.
    pub fn add_file(&mut self, path: &Path) {
        if let Some(file) = path.metadata().ok().filter(Metadata::is_file) {
            self.add_text(paths::bytes(path));
            self.add_state(&file);
        }
    }

    /// Adds all beneath a folder, but for the `caches` that tools write there as they run.
    pub fn add_folder(&mut self, root: &Path, caches: &[&str]) {
        let mut unseen = files::list(root);
        while let Some(path) = unseen.pop() {
            let Ok(found) = path.symlink_metadata() else { continue };
            if !found.is_dir() {
                self.add_bytes(paths::bytes(&path));
                self.add_state(&found);
            } else if !caches.contains(&files::name(&path)) {
                unseen.extend(files::list(&path));
            }
        }
    }

    fn add_state(&mut self, file: &Metadata) {
        // Some installers give every release one modification time, but none can set the change
        // time. That of a file in a shared store moves whenever another project links to it.
        let changed = if file.nlink() == 1 {
            [file.ctime(), file.ctime_nsec()]
        } else {
            [file.ino().cast_signed(), 0]
        };
        let written = [file.mtime(), file.mtime_nsec()];
        let form = [file.size().cast_signed(), file.mode().into()];
        for number in [changed, written, form].as_flattened() {
            self.hasher.update(&number.to_le_bytes());
        }
    }

    fn add_bytes(&mut self, bytes: &[u8]) {
        self.hasher.update(&bytes.len().to_le_bytes()).update(bytes);
    }
}
