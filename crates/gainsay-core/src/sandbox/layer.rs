//! A dependency folder that has to lie inside the tree and be writable, such as `node_modules`.
//!
//! Where the back end has overlays, the user's folder is mounted. Elsewhere each run gets a copy,
//! and a copy that a run left as it was serves the next run too.

use std::collections::BTreeSet;
use std::fs::{self, Metadata, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use super::files;
use super::scratch::{Folder, Scratch};

/// Where tools keep what they compiled from the checkout's sources.
const CACHES: [&str; 3] = [".cache", ".vite", ".vite-temp"];

pub struct Layer {
    /// Relative to the tree.
    pub place: PathBuf,
    pub source: PathBuf,
    /// Holds `source`, if that is one side's own. A mount would then show the run its side's path.
    owner: Option<Folder>,
    spares: Mutex<Vec<Loan>>,
}

/// A copy of a layer, with what shows whether it is still as it was made.
pub struct Loan {
    /// Where it waits between runs.
    shelf: Folder,
    top_level: BTreeSet<PathBuf>,
    state: Vec<State>,
}

/// A file's inode and change time. No process can set the latter back.
type State = (u64, i64, i64);

impl Layer {
    pub fn borrowed(place: PathBuf, source: PathBuf) -> Self {
        Self { place, source, owner: None, spares: Mutex::default() }
    }

    /// Moves a folder out of a tree, to be a layer of that tree.
    pub fn detach(tree: &Path, place: PathBuf, scratch: &Arc<Scratch>) -> io::Result<Self> {
        let owner = scratch.folder()?;
        fs::rename(tree.join(&place), owner.path())?;
        let source = owner.path().to_owned();
        Ok(Self { owner: Some(owner), ..Self::borrowed(place, source) })
    }

    pub fn can_be_mounted(&self) -> bool {
        self.owner.is_none()
    }

    /// The folders that a mount must cover, relative to the tree.
    pub fn caches(&self) -> impl Iterator<Item = PathBuf> {
        let present = CACHES.iter().filter(|cache| files::is_folder(&self.source.join(cache)));
        present.map(|cache| self.place.join(cache))
    }

    /// Makes a new copy at `destination`.
    pub fn copy_to(&self, destination: &Path) -> io::Result<()> {
        let is_cache = |path: &Path| CACHES.iter().any(|cache| path == Path::new(cache));
        let entries = files::walk_except(&self.source, is_cache)?;
        fs::create_dir_all(destination)?;
        files::copy(&entries, (&self.source, destination), None, |target| target)
    }

    /// Puts a copy at `destination`.
    pub fn lend(&self, destination: &Path, scratch: &Arc<Scratch>) -> io::Result<Loan> {
        while let Some(spare) = self.pop_spare() {
            if spare.restore().unwrap_or(false) {
                fs::rename(spare.shelf.path(), destination)?;
                return Ok(spare);
            }
        }
        self.copy_to(destination)?;
        let entries = files::walk(destination)?;
        let top_level = entries.iter().map(|(path, _)| path).filter(|p| p.iter().count() == 1);
        Ok(Loan {
            shelf: scratch.folder()?,
            top_level: top_level.cloned().collect(),
            state: state(&entries),
        })
    }

    /// Keeps the copy at `used` for a later run, which checks it first.
    pub fn take_back(&self, loan: Loan, used: &Path) {
        if files::is_folder(used) && fs::rename(used, loan.shelf.path()).is_ok() {
            self.spares.lock().unwrap_or_else(PoisonError::into_inner).push(loan);
        }
    }

    fn pop_spare(&self) -> Option<Loan> {
        self.spares.lock().unwrap_or_else(PoisonError::into_inner).pop()
    }
}

impl Loan {
    /// Removes what a run added at the top, where tools keep caches, and tells if that was all.
    fn restore(&self) -> io::Result<bool> {
        let shelf = self.shelf.path();
        fs::set_permissions(shelf, Permissions::from_mode(0o755))?;
        for path in files::list(shelf) {
            if !path.file_name().is_some_and(|name| self.top_level.contains(Path::new(name))) {
                files::remove(&path)?;
            }
        }
        Ok(state(&files::walk(shelf)?) == self.state)
    }
}

fn state(entries: &[(PathBuf, Metadata)]) -> Vec<State> {
    entries.iter().map(|(_, file)| (file.ino(), file.ctime(), file.ctime_nsec())).collect()
}
