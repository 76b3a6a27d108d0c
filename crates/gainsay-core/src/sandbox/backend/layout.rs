//! The file system that a run finds in a mount namespace, whichever back end builds it.

use std::path::{Path, PathBuf};

use super::Launch;
use crate::sandbox::view::Access;

/// Where every run sees its folder. A path that never changes keeps incremental builds warm.
pub const ROOT: &str = "/gainsay-sandbox";

/// What appears at one place of an empty, read-only root.
pub enum Mount {
    /// The run's own processes, read-only: root may write to some files there with no capability.
    Processes,
    /// The harmless devices, with pseudo-terminals and shared memory of the run's own.
    Devices,
    ReadOnly(PathBuf),
    Writable(PathBuf),
    EmptyFolder,
    LinkTo(PathBuf),
}

/// The user and the group that a run is, if it is not to be root.
pub fn other_user(launch: &Launch<'_>) -> Option<u32> {
    const NOBODY: u32 = 65534;
    (launch.has_services && rustix::process::geteuid().is_root()).then_some(NOBODY)
}

/// The folder in which a run starts.
pub fn tree() -> PathBuf {
    Path::new(ROOT).join("tree")
}

/// Each place with what it shows, before those beneath it.
pub fn mounts(launch: &Launch<'_>) -> Vec<(PathBuf, Mount)> {
    let mut mounts = vec![
        ("/proc".into(), Mount::Processes),
        ("/dev".into(), Mount::Devices),
        ("/tmp".into(), Mount::Writable(launch.folder.join("tmp"))),
    ];
    if launch.has_services {
        mounts.push(("/run".into(), Mount::EmptyFolder));
        mounts.push(("/var/run".into(), Mount::LinkTo("/run".into())));
    }
    for (path, access) in launch.view.boundaries() {
        let mount = match access {
            Access::Readable => Mount::ReadOnly(path.into()),
            _ if path.is_dir() => Mount::EmptyFolder,
            _ => Mount::ReadOnly("/dev/null".into()),
        };
        mounts.push((path.into(), mount));
    }
    let aliases = launch.view.aliases();
    mounts.extend(aliases.map(|(alias, real)| (alias.into(), Mount::LinkTo(real.into()))));

    mounts.push((ROOT.into(), Mount::Writable(launch.folder.into())));
    mounts.extend(launch.emptied.iter().map(|folder| (tree().join(folder), Mount::EmptyFolder)));
    mounts
}
