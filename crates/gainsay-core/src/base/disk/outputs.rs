//! The record of the files that gainsay wrote, such as reports, which are no part of a change.
//!
//! A file is known by its path and its contents together, so that code cannot hide behind a name.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::create_private_folder;
use crate::base::digest;

/// A folder with a file for each output: the hash of its contents, and then its path.
///
/// The default has no folder, and records nothing.
#[derive(Clone, Debug, Default)]
pub struct Outputs {
    /// The folder that holds the one with the records.
    state: Option<PathBuf>,
}

impl Outputs {
    pub fn within(state: &Path) -> Self {
        Self { state: Some(state.to_owned()) }
    }

    /// Records a file that gainsay has just written. A failure only means that it will be reviewed.
    pub fn record(&self, path: &Path) {
        if let Ok(path) = path.canonicalize()
            && let Some((record, entry)) = self.record_path(&path).zip(entry(&path))
            && self.state.as_ref().is_some_and(|state| create_private_folder(state).is_ok())
        {
            let _ = fs::create_dir(record.with_file_name(""));
            let _ = fs::write(&record, entry);
        }
    }

    /// Whether a file is as gainsay wrote it. No folder in the path may be a link.
    pub fn has(&self, path: &Path) -> bool {
        let known = self.record_path(path).and_then(|record| fs::read(record).ok());
        known.is_some() && known == entry(path)
    }

    /// Drops the records of files that are gone.
    pub fn prune(&self) {
        for record in self.folder().iter().flat_map(fs::read_dir).flatten().flatten() {
            let known = fs::read(record.path()).unwrap_or_default();
            let path = known.get(2 * blake3::OUT_LEN..).map(OsStr::from_bytes);
            if path.is_some_and(|path| !Path::new(path).exists()) {
                let _ = fs::remove_file(record.path());
            }
        }
    }

    fn folder(&self) -> Option<PathBuf> {
        Some(self.state.as_ref()?.join("outputs"))
    }

    fn record_path(&self, path: &Path) -> Option<PathBuf> {
        Some(self.folder()?.join(&digest([path.as_os_str().as_bytes()])[..32]))
    }
}

/// The record for a file. Anything but a regular file, such as a pipe or a link, has none.
fn entry(path: &Path) -> Option<Vec<u8>> {
    path.symlink_metadata().ok().filter(fs::Metadata::is_file)?;
    let hash = blake3::Hasher::new().update_reader(fs::File::open(path).ok()?).ok()?.finalize();
    Some([hash.to_hex().as_bytes(), path.as_os_str().as_bytes()].concat())
}
