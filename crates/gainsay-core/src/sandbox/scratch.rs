//! The private folder that holds all of a sandbox's files, and its removal.

use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use super::OpenError;
use crate::base::environment::Environment;
use crate::base::files;

const PREFIX: &str = "gainsay-scratch-";
/// Locked for as long as the folder's owner lives.
const LOCK: &str = "lock";

pub struct Scratch {
    root: PathBuf,
    /// A thread that deletes, so that no run waits for it.
    remover: Option<(mpsc::Sender<PathBuf>, JoinHandle<()>)>,
    _lock: File,
}

/// A folder with a random name, removed in the background when dropped.
///
/// The paths of one scratch's folders all have the same length.
pub struct ScratchFolder {
    path: PathBuf,
    scratch: Arc<Scratch>,
}

impl Scratch {
    pub fn create(environment: &Environment, checkout: &Path) -> Result<Arc<Self>, OpenError> {
        // Tools look for settings and packages in the folders above them.
        let in_checkout = |folder: &&str| {
            let real = fs::canonicalize(folder).and_then(|f| Ok((f, checkout.canonicalize()?)));
            real.is_ok_and(|(folder, checkout)| folder.starts_with(checkout))
        };
        let named = environment.get("TMPDIR").filter(|folder| !in_checkout(folder));
        let folder = Path::new(named.unwrap_or("/tmp"));
        Self::create_in(folder)
            .map_err(|cause| OpenError::Scratch { folder: folder.to_owned(), cause })
    }

    fn create_in(parent: &Path) -> io::Result<Arc<Self>> {
        let parent = parent.canonicalize()?;
        let root = private_folder(&parent, PREFIX)?;
        // The lock gets its name once it is held, or a sweep could take it first.
        let lock = tempfile::NamedTempFile::new_in(&root)?;
        lock.as_file().lock()?;
        let lock = lock.persist(root.join(LOCK))?;

        let (sender, queue) = mpsc::channel::<PathBuf>();
        let remover = thread::Builder::new().spawn(move || {
            remove_abandoned(&parent);
            for folder in queue {
                // What cannot be removed now goes with the whole scratch.
                let _ = files::remove(&folder);
            }
        })?;
        Ok(Arc::new(Self { root, remover: Some((sender, remover)), _lock: lock }))
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn folder(self: &Arc<Self>) -> io::Result<ScratchFolder> {
        Ok(ScratchFolder { path: private_folder(&self.root, "")?, scratch: Arc::clone(self) })
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        if let Some((sender, remover)) = self.remover.take() {
            drop(sender);
            let _ = remover.join();
        }
        // The processes of a cancelled run may take a moment more to stop writing.
        for _ in 0..20 {
            if remove_scratch(&self.root).is_ok() || !self.root.exists() {
                break;
            }
            thread::sleep(Duration::from_millis(25));
        }
    }
}

impl ScratchFolder {
    pub fn path(&self) -> &Path {
        &self.path
    }
}

impl Drop for ScratchFolder {
    fn drop(&mut self) {
        let path = std::mem::take(&mut self.path);
        if let Some((sender, _)) = &self.scratch.remover {
            let _ = sender.send(path);
        }
    }
}

fn private_folder(parent: &Path, prefix: &str) -> io::Result<PathBuf> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(prefix).rand_bytes(10).permissions(Permissions::from_mode(0o700));
    Ok(builder.tempdir_in(parent)?.keep())
}

/// Removes this user's scratch folders whose process was killed before it could.
fn remove_abandoned(parent: &Path) {
    let user = rustix::process::geteuid().as_raw();
    for folder in files::list(parent) {
        let abandoned = files::name(&folder).starts_with(PREFIX)
            && folder.symlink_metadata().is_ok_and(|found| found.is_dir() && found.uid() == user)
            && File::open(folder.join(LOCK)).is_ok_and(|lock| lock.try_lock().is_ok());
        if abandoned {
            let _ = remove_scratch(&folder);
        }
    }
}

/// The lock goes last, so that a removal that is cut short is taken up by a later sweep.
fn remove_scratch(root: &Path) -> io::Result<()> {
    let contents = files::list(root);
    contents.iter().filter(|path| !path.ends_with(LOCK)).try_for_each(|p| files::remove(p))?;
    files::remove(root)
}
