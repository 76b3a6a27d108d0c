//! Lets a run write to a folder that it shares with others, without copying it.
//!
//! An overlay is mounted where the run expects the folder, and takes all its writes.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use crate::base::files;
use crate::sandbox::scratch::{Scratch, ScratchFolder};

/// One overlay, for one launch.
pub struct Layer {
    /// Holds `lower`, `upper` and `work`. By these names no path is read as options, or shown.
    room: ScratchFolder,
    place: PathBuf,
}

impl Layer {
    /// Shows `lower` at `place`. Writes are kept in `upper`, if there is one.
    pub fn new(
        lower: &Path,
        upper: Option<&Path>,
        place: PathBuf,
        scratch: &Arc<Scratch>,
    ) -> io::Result<Self> {
        let room = scratch.folder()?;
        files::link(lower, &room.path().join("lower"))?;
        match upper {
            Some(upper) => files::link(upper, &room.path().join("upper"))?,
            None => fs::create_dir(room.path().join("upper"))?,
        }
        fs::create_dir(room.path().join("work"))?;
        Ok(Self { room, place })
    }

    /// The folder in which to mount it, and the place at which.
    #[cfg_attr(not(target_os = "linux"), expect(dead_code))]
    pub(super) fn paths(&self) -> [&Path; 2] {
        [self.room.path(), &self.place]
    }
}
