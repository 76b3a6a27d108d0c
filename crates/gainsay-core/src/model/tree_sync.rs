//! Makes a folder hold one side's masked files and nothing else, by writing only what differs.
//!
//! Nothing in the folder is trusted. A file stays only if its stamp is on the list beside the
//! folder, and a stamp covers both what the file should hold and the time of its last change.

use std::collections::{HashMap, HashSet};
use std::fs::{self, Metadata};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use crate::base::error::{IoContext, Result};
use crate::base::files;
use crate::base::secrets;
use crate::domain::change::Side;
use crate::snapshot::{Exported, Snapshot};

/// Files are dated back to 2001, so that an edit shows even within one tick of the clock.
const DATE: Duration = Duration::from_secs(1_000_000_000);

/// What decides a masked file's contents. A file that other rules masked is written again.
const MASKING: [&str; 2] =
    [include_str!("../base/paths.rs"), include_str!("../snapshot/export.rs")];

/// How a folder differs from a side.
pub struct FolderDiff<'a> {
    snapshot: &'a Snapshot,
    folder: &'a Path,
    /// The files that are absent or wrong, by their paths within the folder.
    missing: HashMap<&'a [u8], Exported<'a>>,
    /// The entries that must be removed.
    extras: Vec<PathBuf>,
    /// The stamps of the files that are up to date.
    stamps: Vec<u64>,
    masking: DefaultHasher,
}

impl<'a> FolderDiff<'a> {
    pub fn compare(snapshot: &'a Snapshot, side: Side, folder: &'a Path) -> Self {
        let missing = snapshot.exported(side).into_iter();
        let missing = missing.map(|file| (file.path(), file)).collect();
        let mut masking = DefaultHasher::new();
        (MASKING, secrets::RULES, snapshot.known_secrets()).hash(&mut masking);
        let mut diff = Self { snapshot, folder, missing, extras: vec![], stamps: vec![], masking };

        let list = files::read(&stamp_list(folder)).unwrap_or_default();
        let known = list.as_chunks().0.iter().map(|&bytes| u64::from_le_bytes(bytes)).collect();
        match folder.symlink_metadata() {
            Ok(found) if is_open_folder(&found) => diff.visit(folder, &mut Vec::new(), &known),
            _ => diff.extras.push(folder.to_owned()),
        }
        diff
    }

    pub fn is_up_to_date(&self) -> bool {
        self.missing.is_empty() && self.extras.is_empty()
    }

    pub fn repair(mut self) -> Result<()> {
        let list = stamp_list(self.folder);
        if self.is_up_to_date() && list.exists() {
            return Ok(());
        }
        for extra in [&list].into_iter().chain(&self.extras) {
            files::remove(extra).doing("remove", extra)?;
        }
        let mut missing: Vec<_> = self.missing.into_values().collect();
        missing.sort_unstable_by_key(Exported::path);
        self.snapshot.write(&missing, self.folder, |file, written| {
            written.set_modified(SystemTime::UNIX_EPOCH + DATE)?;
            self.stamps.push(stamp(&self.masking, file, &written.metadata()?));
            Ok(())
        })?;
        let stamps: Vec<_> = self.stamps.into_iter().flat_map(u64::to_le_bytes).collect();
        files::create(&list, stamps, 0o600).doing("write", &list)
    }

    /// Checks all that is in a folder. `path` is the folder's place in the tree, with a final slash.
    fn visit(&mut self, folder: &Path, path: &mut Vec<u8>, known: &HashSet<u64>) {
        let length = path.len();
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            let stamps_before = self.stamps.len();
            path.truncate(length);
            path.extend(entry.file_name().as_bytes());
            match entry.metadata() {
                Ok(found) if is_open_folder(&found) => {
                    path.push(b'/');
                    self.visit(&entry.path(), path, known);
                }
                Ok(found) => {
                    let file = self.missing.get(&path[..]);
                    let stamp = file.map(|file| stamp(&self.masking, file, &found));
                    if let Some(stamp) = stamp.filter(|stamp| known.contains(stamp)) {
                        self.missing.remove(&path[..]);
                        self.stamps.push(stamp);
                    }
                }
                Err(_) => {}
            }
            if self.stamps.len() == stamps_before {
                self.extras.push(entry.path());
            }
        }
    }
}

/// The file that lists a folder's stamps. It is absent while the folder is being written.
pub fn stamp_list(folder: &Path) -> PathBuf {
    folder.with_extension("stamps")
}

fn is_open_folder(found: &Metadata) -> bool {
    found.is_dir() && found.mode() & 0o700 == 0o700
}

fn stamp(masking: &DefaultHasher, file: &Exported, found: &Metadata) -> u64 {
    let mut hasher = masking.clone();
    let times = [found.mtime(), found.ctime(), found.ctime_nsec()];
    (file, found.ino(), found.mode(), found.size(), times).hash(&mut hasher);
    hasher.finish()
}
