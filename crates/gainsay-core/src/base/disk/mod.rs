//! Reads and writes files safely: reads have a size limit, and writes are atomic.

mod outputs;

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

pub use outputs::Outputs;

use super::error::{Error, IoContext, Result};

/// What is added to the name of a file while it is written.
const DRAFT: &str = "gainsay-draft";

/// All of an input, unless it has more than `megabytes`.
pub fn read_at_most(input: impl Read, megabytes: u64, what: &str) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let read = input.take((megabytes << 20) + 1).read_to_end(&mut bytes);
    let length = read.map_err(|error| Error::input(format!("cannot read {what}: {error}")))?;
    if length as u64 > megabytes << 20 {
        return Err(Error::input(format!("{what} is larger than the limit of {megabytes} MiB")));
    }
    Ok(bytes)
}

/// All of a file, unless it has more than `megabytes`.
pub fn read_file_at_most(path: &Path, megabytes: u64, what: &str) -> Result<Vec<u8>> {
    read_at_most(File::open(path).doing("read", path)?, megabytes, what)
}

/// Reads a small file that people write by hand. A missing file reads as empty.
pub fn read_if_there(path: &Path) -> Result<Vec<u8>> {
    const MAX_MEGABYTES: u64 = 1;
    match File::open(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
        file => read_at_most(file.doing("read", path)?, MAX_MEGABYTES, &path.to_string_lossy()),
    }
}

/// An exclusive lock on a folder, released on drop or when the process ends.
pub struct DirLock {
    pub folder: PathBuf,
    /// Where each file that is written is recorded.
    pub outputs: Outputs,
    _lock: File,
}

impl DirLock {
    pub fn wait_for(folder: &Path) -> Result<Self> {
        let lock = File::open(folder).doing("lock", folder)?;
        lock.lock().doing("lock", folder)?;
        Ok(Self { folder: folder.to_owned(), outputs: Outputs::default(), _lock: lock })
    }

    /// Records the files that are written through this lock, so that later reviews leave them out.
    pub fn recording(self, outputs: &Outputs) -> Self {
        Self { outputs: outputs.clone(), ..self }
    }

    /// Leaves the file either as it was or with all of the new content, whatever happens.
    pub fn write(&self, path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
        // The name is fixed, so that the next try clears what a killed one left.
        let draft = path.with_added_extension(DRAFT);
        let _ = fs::remove_file(&draft);
        let write = || {
            let mut file = File::create_new(&draft)?;
            file.write_all(content.as_ref())?;
            // The draft is recorded too, since a kill may leave it behind.
            self.outputs.record(&draft);
            if let Ok(old) = path.metadata() {
                file.set_permissions(old.permissions())?;
            }
            file.sync_all()?;
            fs::rename(&draft, path)
        };
        write().inspect_err(|_| drop(fs::remove_file(&draft))).doing("write", path)?;
        self.outputs.record(path);
        Ok(())
    }
}

/// Makes a folder that only the user can read, and that git ignores if it lies in a working tree.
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
