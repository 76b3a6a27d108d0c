//! Changes a file's mode, owner, times, attributes or flags for a run, if the file is the run's own.
//!
//! The call itself never goes on, since its path could be swapped after a check. The file is opened
//! once, and that same file is checked and changed.

use std::ffi::{CStr, CString, OsStr};
use std::fs::{self, File};
use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use rustix::fs::{
    AtFlags, CWD, IFlags, Mode, OFlags, Timespec, Timestamps, UTIME_NOW, XattrFlags, chmod,
    ioctl_setflags, open, openat, removexattr, setxattr, utimensat,
};
use rustix::io::Errno;
use seccompiler::SeccompCmpOp;

use super::Call;
use crate::sandbox::backend::seccomp::{Calls, Test};

const ATTRIBUTE_BYTES: u64 = 64 << 10;
/// `fchmodat2`, which `libc` does not name on every architecture.
const CHMOD_WITH_FLAGS: libc::c_long = 452;

const CALLS: &[(libc::c_long, Naming, Change)] = &[
    (libc::SYS_fchmod, Naming::Descriptor, Change::Mode),
    (libc::SYS_fchmodat, Naming::At { flags: None }, Change::Mode),
    (CHMOD_WITH_FLAGS, Naming::At { flags: Some(3) }, Change::Mode),
    (libc::SYS_fchown, Naming::Descriptor, Change::Owner),
    (libc::SYS_fchownat, Naming::At { flags: Some(4) }, Change::Owner),
    (libc::SYS_utimensat, Naming::At { flags: Some(3) }, Change::Times(Some(1))),
    (libc::SYS_setxattr, Naming::Path, Change::SetAttribute),
    (libc::SYS_lsetxattr, Naming::Link, Change::SetAttribute),
    (libc::SYS_fsetxattr, Naming::Descriptor, Change::SetAttribute),
    (libc::SYS_removexattr, Naming::Path, Change::RemoveAttribute),
    (libc::SYS_lremovexattr, Naming::Link, Change::RemoveAttribute),
    (libc::SYS_fremovexattr, Naming::Descriptor, Change::RemoveAttribute),
    (libc::SYS_ioctl, Naming::Descriptor, Change::Flags),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_chmod, Naming::Path, Change::Mode),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_chown, Naming::Path, Change::Owner),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_lchown, Naming::Link, Change::Owner),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_utime, Naming::Path, Change::Times(None)),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_utimes, Naming::Path, Change::Times(Some(1000))),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_futimesat, Naming::At { flags: None }, Change::Times(Some(1000))),
];

/// How the first arguments of a call name a file.
#[derive(Clone, Copy)]
enum Naming {
    Path,
    /// A path whose last link is not followed.
    Link,
    Descriptor,
    /// A descriptor and a path from there, and the place of the argument that holds flags.
    At {
        flags: Option<usize>,
    },
}

#[derive(Clone, Copy)]
enum Change {
    Mode,
    Owner,
    /// With the nanoseconds in a unit of what follows the seconds, if anything does.
    Times(Option<i64>),
    SetAttribute,
    RemoveAttribute,
    Flags,
}

pub fn add_calls(calls: &mut Calls) {
    for &(call, _, change) in CALLS {
        let sets_flags = Test(1, SeccompCmpOp::Eq, libc::FS_IOC_SETFLAGS as _);
        calls.add(call, matches!(change, Change::Flags).then_some(sets_flags));
    }
}

/// Carries out a call, whose pointers lead into `memory`.
pub fn change(call: &Call, memory: &File, folder: &Path) -> io::Result<()> {
    let known = CALLS.iter().find(|(number, ..)| *number == call.number);
    let &(_, naming, change) = known.ok_or(Errno::NOSYS)?;
    let file = naming.open(call, memory)?;
    // Landlock lets nothing from outside be linked or moved into the folder.
    let pinned = format!("/proc/thread-self/fd/{}", file.as_raw_fd());
    if !fs::read_link(&pinned)?.starts_with(folder) {
        return Err(Errno::PERM.into());
    }

    let values = &call.arguments[if matches!(naming, Naming::At { .. }) { 2 } else { 1 }..];
    match change {
        Change::Mode => chmod(&pinned, Mode::from_raw_mode(values[0] as _))?,
        Change::Owner => {
            std::os::unix::fs::chown(&pinned, Some(values[0] as _), Some(values[1] as _))?;
        }
        Change::Times(unit) => {
            utimensat(CWD, &pinned, &times_at(memory, values[0], unit)?, AtFlags::empty())?;
        }
        Change::SetAttribute if values[2] > ATTRIBUTE_BYTES => return Err(Errno::TOOBIG.into()),
        Change::SetAttribute => {
            let mut value = vec![0; values[2] as usize];
            memory.read_exact_at(&mut value, values[1])?;
            let flags = XattrFlags::from_bits_retain(values[3] as _);
            setxattr(&pinned, text_at(memory, values[0])?, &value, flags)?;
        }
        Change::RemoveAttribute => removexattr(&pinned, text_at(memory, values[0])?)?,
        Change::Flags => {
            let flags = IFlags::from_bits_retain(u32::from_ne_bytes(bytes_at(memory, values[1])?));
            let reading = OFlags::RDONLY | OFlags::NONBLOCK | OFlags::CLOEXEC;
            ioctl_setflags(open(&pinned, reading, Mode::empty())?, flags)?;
        }
    }
    Ok(())
}

impl Naming {
    /// Finds the file as the caller would, without opening what it holds.
    fn open(self, call: &Call, memory: &File) -> io::Result<OwnedFd> {
        let [first, second, ..] = call.arguments;
        let (start, path, flags) = match self {
            Self::Path => (libc::AT_FDCWD, Some(first), 0),
            Self::Link => (libc::AT_FDCWD, Some(first), libc::AT_SYMLINK_NOFOLLOW),
            Self::Descriptor => (first as _, None, 0),
            Self::At { flags } => {
                let flags = flags.map_or(0, |place| call.arguments[place] as _);
                (first as _, Some(second).filter(|&address| address != 0), flags)
            }
        };
        let (process, find) = (format!("/proc/{}", call.thread), OFlags::PATH | OFlags::CLOEXEC);
        let start = match start {
            libc::AT_FDCWD if path.is_some() => format!("{process}/cwd"),
            descriptor => format!("{process}/fd/{descriptor}"),
        };
        let start = open(start, find, Mode::empty()).map_err(|_| Errno::BADF);
        let path = path.map(|address| text_at(memory, address)).transpose()?;
        let Some(path) = path.filter(|path| !path.is_empty() || flags & libc::AT_EMPTY_PATH == 0)
        else {
            return Ok(start?);
        };

        let path = as_seen_by(process.as_ref(), OsStr::from_bytes(path.as_bytes()).as_ref());
        let follows = flags & libc::AT_SYMLINK_NOFOLLOW == 0;
        let find = if follows { find } else { find | OFlags::NOFOLLOW };
        Ok(if path.is_absolute() {
            open(&path, find, Mode::empty())?
        } else {
            openat(start?, &path, find, Mode::empty())?
        })
    }
}

/// C libraries name an open file by a path that means another one to each process.
fn as_seen_by(process: &Path, path: &Path) -> PathBuf {
    let folders = ["/proc/self/fd", "/proc/thread-self/fd", "/dev/fd"];
    let descriptor = folders.iter().find_map(|folder| path.strip_prefix(folder).ok());
    descriptor.map_or_else(|| path.to_owned(), |descriptor| process.join("fd").join(descriptor))
}

fn times_at(memory: &File, address: u64, unit: Option<i64>) -> io::Result<Timestamps> {
    let number =
        |index: u64| bytes_at(memory, address.saturating_add(8 * index)).map(i64::from_ne_bytes);
    let time = |index| {
        io::Result::Ok(match unit {
            _ if address == 0 => Timespec { tv_sec: 0, tv_nsec: UTIME_NOW },
            None => Timespec { tv_sec: number(index)?, tv_nsec: 0 },
            Some(unit) => Timespec {
                tv_sec: number(2 * index)?,
                tv_nsec: number(2 * index + 1)?.saturating_mul(unit) as _,
            },
        })
    };
    Ok(Timestamps { last_access: time(0)?, last_modification: time(1)? })
}

fn text_at(memory: &File, address: u64) -> io::Result<CString> {
    let mut bytes = [0; libc::PATH_MAX as usize];
    let length = memory.read_at(&mut bytes, address).map_err(|_| Errno::FAULT)?;
    Ok(CStr::from_bytes_until_nul(&bytes[..length]).map_err(|_| Errno::NAMETOOLONG)?.to_owned())
}

fn bytes_at<const N: usize>(memory: &File, address: u64) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    memory.read_exact_at(&mut bytes, address).map_err(|_| Errno::FAULT)?;
    Ok(bytes)
}
