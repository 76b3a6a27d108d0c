//! Reads and writes files so that no size, kill or full disk does harm.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use crate::error::{Error, IoContext, Result};

/// What is added to the name of a file while it is written.
pub const DRAFT: &str = "gainsay-draft";

/// All of an input, unless it has more than `megabytes`.
pub fn read_at_most(input: impl Read, megabytes: u64, what: &str) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let read = input.take((megabytes << 20) + 1).read_to_end(&mut bytes);
    match read.map_err(|error| Error::input(format!("cannot read {what}: {error}")))? as u64
        > megabytes << 20
    {
        true => Err(Error::input(format!("{what} is larger than the limit of {megabytes} MiB"))),
        false => Ok(bytes),
    }
}

/// All of a file, unless it has more than `megabytes`.
pub fn read_file_at_most(path: &Path, megabytes: u64, what: &str) -> Result<Vec<u8>> {
    read_at_most(File::open(path).doing("read", path)?, megabytes, what)
}

/// A file that people keep by hand. One that is not there is empty.
pub fn read_if_there(path: &Path) -> Result<Vec<u8>> {
    const MAX_MEGABYTES: u64 = 1;
    match File::open(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
        file => read_at_most(file.doing("read", path)?, MAX_MEGABYTES, &path.to_string_lossy()),
    }
}

/// The right to write in a folder while no other gainsay does. It ends with the process.
pub struct Turn {
    pub folder: PathBuf,
    _lock: File,
}

impl Turn {
    pub fn wait_for(folder: &Path) -> Result<Self> {
        let lock = File::open(folder).and_then(|it| it.lock().map(|()| it));
        Ok(Self { folder: folder.to_owned(), _lock: lock.doing("lock", folder)? })
    }

    /// Leaves the file either as it was or with all of the new content, whatever happens.
    pub fn write(&self, path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
        // The name is fixed, so that the next try clears what a killed one left.
        let draft = path.with_added_extension(DRAFT);
        let _ = fs::remove_file(&draft);
        let write = || {
            let mut file = File::create_new(&draft)?;
            file.write_all(content.as_ref())?;
            if let Ok(old) = path.metadata() {
                file.set_permissions(old.permissions())?;
            }
            file.sync_all()?;
            fs::rename(&draft, path)
        };
        write().inspect_err(|_| drop(fs::remove_file(&draft))).doing("write", path)
    }
}

/// Makes a folder for the user's eyes only, which git ignores should it lie in a working tree.
pub fn create_private_folder(folder: &Path) -> Result<()> {
    use std::os::unix::fs::DirBuilderExt;
    fs::DirBuilder::new().recursive(true).mode(0o700).create(folder).doing("create", folder)?;
    let rules = folder.join(".gitignore");
    let is_cut_short = |entry: fs::DirEntry| {
        entry.path() == rules && entry.metadata().is_ok_and(|file| file.len() == 0)
    };
    if fs::read_dir(folder).doing("read", folder)?.flatten().all(is_cut_short) {
        fs::write(&rules, "*\n").doing("write in", folder)?;
    }
    Ok(())
}
