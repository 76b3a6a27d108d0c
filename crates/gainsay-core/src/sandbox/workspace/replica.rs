//! A copy of a workspace, for back ends with no layers. It serves one run after another, and only
//! what a run changed is copied again.

use std::collections::HashMap;
use std::fs::{self, Metadata, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use super::record::Record;
use super::relocation::Relocation;
use crate::base::files;
use crate::sandbox::scratch::ScratchFolder;

/// All that a replica holds, each folder before its contents.
pub struct Original(Vec<OriginalFile>);

struct OriginalFile {
    path: PathBuf,
    source: PathBuf,
    found: Metadata,
}

pub struct Replica {
    folder: ScratchFolder,
    copied: HashMap<PathBuf, Stamp>,
}

/// How a copy looked when it was made. No process can set a change time back.
#[derive(PartialEq)]
struct Stamp {
    inode: u64,
    mode: u32,
    /// Those of a folder move with what it holds, which has stamps of its own.
    times: Option<[i64; 4]>,
}

impl Original {
    pub fn of(workspace: &Path, record: &Record) -> io::Result<Self> {
        let mut all = Vec::new();
        let mut add = |place: &Path, folder: &Path, entries: Vec<(PathBuf, Metadata)>| {
            all.extend(entries.into_iter().map(|(path, found)| OriginalFile {
                source: folder.join(&path),
                path: place.join(path),
                found,
            }));
        };
        add(Path::new(""), workspace, files::walk(workspace)?);
        for lent in &record.dependency_folders {
            add(&Path::new("tree").join(&lent.place), &lent.source, lent.entries()?);
        }
        all.retain(|it| it.found.is_dir() || it.found.is_file() || it.found.is_symlink());
        Ok(Self(all))
    }
}

impl Replica {
    pub fn new(folder: ScratchFolder) -> Self {
        Self { folder, copied: HashMap::new() }
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// Makes it hold the original and nothing else. Runs see it at `root`.
    pub fn restore(&mut self, original: &Original, record: &Record, root: &Path) -> io::Result<()> {
        let folder = self.folder.path();
        fs::set_permissions(folder, Permissions::from_mode(0o700))?;
        let mut before = std::mem::take(&mut self.copied);
        files::retain(folder, &mut |path, found| {
            let intact = before.remove_entry(path).filter(|(_, stamp)| *stamp == Stamp::of(found));
            intact.map(|(path, stamp)| self.copied.insert(path, stamp)).is_some()
        })?;

        let relocation = Relocation { from: &record.made_at, to: root };
        for OriginalFile { path, source, found } in &original.0 {
            if !self.copied.contains_key(path) {
                let copy = folder.join(path);
                relocation.copy(source, &copy, found, record.mentions.contains(path))?;
                self.copied.insert(path.clone(), Stamp::of(&copy.symlink_metadata()?));
            }
        }
        Ok(())
    }
}

impl Stamp {
    fn of(found: &Metadata) -> Self {
        let times = [found.ctime(), found.ctime_nsec(), found.mtime(), found.mtime_nsec()];
        Self { inode: found.ino(), mode: found.mode(), times: (!found.is_dir()).then_some(times) }
    }
}
