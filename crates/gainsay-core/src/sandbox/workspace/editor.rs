//! Changes the files that one run finds, in its replica or in its layer. No link is followed.

use std::fs::{self, Metadata, Permissions};
use std::io;
use std::os::unix::fs::{FileTypeExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use itertools::Itertools;

use crate::base::files;
use crate::sandbox::paths;

pub struct Editor {
    tree: PathBuf,
    /// The workspace's tree, if `tree` is a layer over it.
    beneath: Option<PathBuf>,
    /// All edits get one time, so that none makes another look out of date.
    now: SystemTime,
}

impl Editor {
    pub fn new(tree: PathBuf, beneath: Option<PathBuf>) -> Self {
        Self { tree, beneath, now: SystemTime::now() }
    }

    /// Whether there is a plain file at this path.
    pub fn has_file(&self, path: &Path) -> bool {
        self.find(path).is_some_and(|(_, found)| found.is_file())
    }

    pub fn holds(&self, path: &Path, contents: &[u8]) -> bool {
        self.find(path)
            .and_then(|(file, _)| files::read(&file))
            .is_some_and(|held| held == contents)
    }

    /// Takes out a file or a link, with the folders that this empties unless they are `needed`.
    pub fn remove(&self, path: &Path, needed: impl Fn(&Path) -> bool) -> io::Result<()> {
        if self.find(path).is_none_or(|(_, found)| found.is_dir()) {
            return Ok(());
        }
        self.hide(path)?;
        for folder in path.ancestors().skip(1) {
            if folder == Path::new("") || needed(folder) || !self.is_empty(folder) {
                break;
            }
            self.hide(folder)?;
        }
        Ok(())
    }

    /// Replaces or creates a plain file. One that exists keeps its mode.
    pub fn write(&self, path: &Path, contents: &[u8]) -> io::Result<()> {
        let refusal = |reason| Err(paths::refusal(&path.to_string_lossy(), reason));
        for part in path.ancestors().collect_vec().into_iter().rev().skip(1) {
            match self.find(part) {
                Some((_, found)) if found.is_symlink() => return refusal("goes through a link"),
                Some((_, found)) if part == path && found.is_dir() => {
                    return refusal("is a folder");
                }
                Some((_, found)) if part != path && !found.is_dir() => {
                    return refusal("goes through a file");
                }
                _ => {}
            }
        }
        let mode = self.find(path).map(|(_, found)| found.permissions());
        let file = self.clear(path)?;
        files::overwrite(&file, contents, self.now)?;
        mode.map_or(Ok(()), |mode| fs::set_permissions(file, mode))
    }

    /// Makes a plain file look edited.
    pub fn touch(&self, path: &Path) -> io::Result<()> {
        match self.find(path).filter(|(_, found)| found.is_file()) {
            Some((file, _)) => self.write(path, &fs::read(file)?),
            None => Ok(()),
        }
    }

    pub fn make_executable(&self, path: &Path) -> io::Result<()> {
        if !self.has_file(path) {
            return Err(paths::refusal(&path.to_string_lossy(), "is no plain file"));
        }
        self.touch(path)?;
        fs::set_permissions(self.tree.join(path), Permissions::from_mode(0o755))
    }

    /// What a run would find at a path without following a link, and where that really is.
    fn find(&self, path: &Path) -> Option<(PathBuf, Metadata)> {
        let mut layers = [&self.tree].into_iter().chain(&self.beneath).cloned().collect_vec();
        let mut top = None;
        for part in path {
            let found = layers.iter().map(|folder| folder.join(part));
            let found = found.filter_map(|it| Some((it.clone(), it.symlink_metadata().ok()?)));
            let found = found.collect_vec();
            let folders = found.iter().take_while(|(_, found)| found.is_dir());
            layers = folders.map(|(folder, _)| folder.clone()).collect();
            top = Some(found.into_iter().next().filter(|(_, found)| !is_whiteout(found))?);
        }
        top
    }

    fn is_empty(&self, folder: &Path) -> bool {
        let layers = [&self.tree].into_iter().chain(&self.beneath);
        let mut held = layers.flat_map(|tree| files::list(&tree.join(folder)));
        held.all(|path| path.file_name().is_none_or(|name| self.find(&folder.join(name)).is_none()))
    }

    /// Makes the folders above a path, and removes what the run's own tree has there.
    fn clear(&self, path: &Path) -> io::Result<PathBuf> {
        let mut place = self.tree.clone();
        for part in path {
            if !files::is_folder(&place) {
                files::remove(&place)?;
                fs::create_dir(&place)?;
            }
            place.push(part);
        }
        files::remove(&place).map(|()| place)
    }

    fn hide(&self, path: &Path) -> io::Result<()> {
        let place = self.clear(path)?;
        if self.find(path).is_some() { whiteout(&place) } else { Ok(()) }
    }
}

/// An overlay takes the device 0, 0 for "what lies beneath is gone".
fn is_whiteout(found: &Metadata) -> bool {
    found.file_type().is_char_device()
}

#[cfg(target_os = "linux")]
fn whiteout(place: &Path) -> io::Result<()> {
    use rustix::fs::{CWD, FileType, Mode, mknodat};
    Ok(mknodat(CWD, place, FileType::CharacterDevice, Mode::empty(), 0)?)
}

#[cfg(not(target_os = "linux"))]
fn whiteout(_place: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}
