//! Gives a run the namespaces and the [`layout`] that bubblewrap would.
//!
//! The work is done between `fork` and `exec`, where nothing may allocate. So it is first written
//! down as a list of steps.

#![expect(unsafe_code, reason = "a process confines itself between fork and exec")]

use std::ffi::{CStr, CString};
use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};

use landlock::{Ruleset, RulesetAttr, Scope};
use libc::{MOUNT_ATTR_NODEV, MOUNT_ATTR_NOSUID, MOUNT_ATTR_RDONLY};
use rustix::fs::{CWD, FileType, Mode, OFlags, mkdir, mknodat, open, symlink};
use rustix::io::Errno;
use rustix::mount::{
    MountFlags, MountPropagationFlags, UnmountFlags, mount, mount_bind_recursive, mount_change,
    unmount,
};
use rustix::net::{AddressFamily, SocketType, socket};
use rustix::process::{
    DumpableBehavior, chdir, getegid, geteuid, pivot_root, set_dumpable_behavior,
};
use rustix::thread::{UnshareFlags, unshare_unsafe};

use super::{DEVICES, checked, drop_privileges, enforce, path_of};
use crate::base::process::{Process, reaper};
use crate::sandbox::backend::layout::{self, Mount};
use crate::sandbox::backend::{Launch, seccomp};
use crate::sandbox::paths;

/// How many copies of this program stand between the reaper and the command.
pub const INNER_REAPERS: usize = 2;
/// The two roots, while the new one is built. A link in either then leads nowhere.
const OLD: &CStr = c"old";
const NEW: &CStr = c"new";
const TERMINAL: &CStr = c"tty";
const DEVICE_LINKS: [(&str, &str); 5] = [
    ("fd", "/proc/self/fd"),
    ("stdin", "/proc/self/fd/0"),
    ("stdout", "/proc/self/fd/1"),
    ("stderr", "/proc/self/fd/2"),
    ("ptmx", "pts/ptmx"),
];

enum Step {
    MakeFolder,
    MakeFile,
    LinkTo(CString),
    Mount {
        kind: &'static CStr,
        options: CString,
    },
    Bind(CString),
    /// Sets attributes of a mount, and of those beneath it.
    Restrict(u64),
    Write(&'static str),
}

/// What to do at which path, in order.
#[derive(Default)]
struct Steps(Vec<(CString, Step)>);

pub fn confine(mut process: Process, launch: &Launch<'_>, network: bool) -> io::Result<Process> {
    let (identity, layers) = (identity(layout::other_user(launch)), layers(launch)?);
    let mut steps = Steps::default();
    layout::mounts(launch).iter().try_for_each(|(place, mount)| steps.plan(place, mount))?;
    let (folder, tree) = (c_path(launch.folder)?, c_path(&layout::tree())?);
    let abstract_sockets = network.then(without_abstract_sockets).flatten();
    let filter = seccomp::without_keyrings();

    let enter = move || {
        let mut kinds = UnshareFlags::NEWUSER
            | UnshareFlags::NEWNS
            | UnshareFlags::NEWPID
            | UnshareFlags::NEWIPC
            | UnshareFlags::NEWUTS
            | UnshareFlags::NEWCGROUP;
        kinds.set(UnshareFlags::NEWNET, !network);
        // SAFETY: the table of descriptors is not among what is unshared.
        unsafe { unshare_unsafe(kinds) }?;
        identity.iter().try_for_each(|(file, text)| write(file, text))?;
        mount_layers(&layers)?;
        if !network {
            raise_loopback()?;
        }
        // The first child is the namespace's process 1. Its memory is a copy of ours, keys and all.
        set_dumpable_behavior(DumpableBehavior::NotDumpable)?;
        (0..INNER_REAPERS).try_for_each(|_| reaper::split(None))?;

        build_root(&folder, &steps)?;
        chdir(&*tree)?;
        drop_privileges()?;
        abstract_sockets.iter().try_for_each(enforce)?;
        seccomp::apply(&filter)
    };
    // SAFETY: all that the closure needs is built already, so it only makes system calls.
    unsafe { process.command_mut().pre_exec(enter) };
    Ok(process)
}

/// Has a process that is about to start `bwrap` find the launch's layers mounted.
///
/// `bwrap` has overlays only since version 0.11, and its own flush the whole disk as they go.
pub fn with_layers(mut process: Process, launch: &Launch<'_>) -> io::Result<Process> {
    let (identity, layers) = (identity(None), layers(launch)?);
    if layers.is_empty() {
        return Ok(process);
    }
    let enter = move || {
        // SAFETY: the table of descriptors is not among what is unshared.
        unsafe { unshare_unsafe(UnshareFlags::NEWUSER | UnshareFlags::NEWNS) }?;
        identity.iter().try_for_each(|(file, text)| write(file, text))?;
        mount_layers(&layers)
    };
    // SAFETY: all that the closure needs is built already, so it only makes system calls.
    unsafe { process.command_mut().pre_exec(enter) };
    Ok(process)
}

/// What to write to which file, so that the user is `inside` in a new namespace, or else the same.
fn identity(inside: Option<u32>) -> [(&'static CStr, String); 3] {
    let map = |outside: u32| format!("{} {outside} 1", inside.unwrap_or(outside));
    [
        (c"/proc/self/setgroups", "deny".to_owned()),
        (c"/proc/self/uid_map", map(geteuid().as_raw())),
        (c"/proc/self/gid_map", map(getegid().as_raw())),
    ]
}

fn layers(launch: &Launch<'_>) -> io::Result<Vec<(CString, CString)>> {
    let paths = launch.layers.iter().map(|layer| layer.paths());
    paths.map(|[room, place]| Ok((c_path(room)?, c_path(place)?))).collect()
}

fn mount_layers(layers: &[(CString, CString)]) -> io::Result<()> {
    // Nothing in a layer outlives its run, so nothing needs to reach the disk.
    let options = c"lowerdir=lower,upperdir=upper,workdir=work,userxattr,volatile";
    for (room, place) in layers {
        chdir(&**room)?;
        mount(c"overlay", &**place, c"overlay", MountFlags::NOSUID, options)?;
    }
    Ok(())
}

/// Has a process that is about to start `bwrap` see the devices on read-only mounts.
///
/// `bwrap` lends them writable, so root could change their mode for the whole machine. Only root
/// can do this, and only root needs it.
pub fn protect_devices(mut process: Process) -> Process {
    let protect = || -> io::Result<()> {
        // SAFETY: the table of descriptors is not among what is unshared.
        unsafe { unshare_unsafe(UnshareFlags::NEWNS) }?;
        mount_change(c"/", MountPropagationFlags::PRIVATE | MountPropagationFlags::REC)?;
        chdir(c"/dev")?;
        for device in DEVICES.into_iter().chain([TERMINAL]) {
            mount_bind_recursive(device, device)?;
            restrict(device, MOUNT_ATTR_RDONLY, 0)?;
        }
        Ok(())
    };
    // SAFETY: the closure only makes system calls.
    unsafe { process.command_mut().pre_exec(move || protect().or(Ok(()))) };
    process
}

impl Steps {
    fn plan(&mut self, place: &Path, mount: &Mount) -> io::Result<()> {
        let place = &under(NEW, place);
        let plain = MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV;
        match mount {
            Mount::Processes => {
                // Process 1 is hidden, since its command line is ours.
                self.mount(place, c"proc", "hidepid=ptraceable")?;
                self.add(&place.join("sys/user/max_user_namespaces"), Step::Write("0"))?;
                self.add(place, Step::Restrict(plain | MOUNT_ATTR_RDONLY))
            }
            Mount::Devices => {
                self.mount(place, c"tmpfs", "mode=755")?;
                // A device on a read-only mount takes data, but no new mode or owner.
                for name in DEVICES.into_iter().chain([TERMINAL]).map(path_of) {
                    self.bind(&Path::new("/dev").join(name), &place.join(name), MOUNT_ATTR_RDONLY)?;
                }
                for (name, target) in DEVICE_LINKS {
                    self.add(&place.join(name), Step::LinkTo(CString::new(target)?))?;
                }
                self.add(&place.join("shm"), Step::MakeFolder)?;
                self.mount(&place.join("pts"), c"devpts", "ptmxmode=666,mode=620")
            }
            Mount::ReadOnly(source) => self.bind(source, place, plain | MOUNT_ATTR_RDONLY),
            Mount::Writable(source) => self.bind(source, place, plain),
            Mount::EmptyFolder => self.mount(place, c"tmpfs", "mode=755"),
            Mount::LinkTo(target) => self.make(place, Step::LinkTo(c_path(target)?)),
        }
    }

    fn mount(&mut self, place: &Path, kind: &'static CStr, options: &str) -> io::Result<()> {
        self.make(place, Step::MakeFolder)?;
        self.add(place, Step::Mount { kind, options: CString::new(options)? })
    }

    fn bind(&mut self, source: &Path, place: &Path, attributes: u64) -> io::Result<()> {
        self.make(place, if source.is_dir() { Step::MakeFolder } else { Step::MakeFile })?;
        self.add(place, Step::Bind(c_path(&under(OLD, source))?))?;
        self.add(place, Step::Restrict(attributes))
    }

    /// Adds a step that needs the folders above its path.
    fn make(&mut self, path: &Path, step: Step) -> io::Result<()> {
        let mut folder = PathBuf::new();
        for part in path.parent().into_iter().flatten() {
            folder.push(part);
            self.add(&folder, Step::MakeFolder)?;
        }
        self.add(path, step)
    }

    fn add(&mut self, path: &Path, step: Step) -> io::Result<()> {
        self.0.push((c_path(path)?, step));
        Ok(())
    }
}

impl Step {
    fn take(&self, path: &CStr) -> io::Result<()> {
        let unless_there = |made| if made == Err(Errno::EXIST) { Ok(()) } else { made };
        match self {
            Self::MakeFolder => unless_there(mkdir(path, Mode::from(0o755)))?,
            Self::MakeFile => {
                unless_there(mknodat(CWD, path, FileType::RegularFile, Mode::RUSR, 0))?
            }
            Self::LinkTo(target) => unless_there(symlink(&**target, path))?,
            Self::Mount { kind, options } => {
                mount(*kind, path, *kind, MountFlags::NOSUID, &**options)?
            }
            Self::Bind(source) => mount_bind_recursive(&**source, path)?,
            Self::Restrict(attributes) => restrict(path, *attributes, libc::AT_RECURSIVE)?,
            Self::Write(text) => write(path, text)?,
        }
        Ok(())
    }
}

/// Builds the new root in memory, which is mounted on `folder` for a moment, and moves into it.
fn build_root(folder: &CStr, steps: &Steps) -> io::Result<()> {
    let in_memory = |place| mount(c"tmpfs", place, c"tmpfs", MountFlags::NOSUID, c"mode=755");
    mount_change(c"/", MountPropagationFlags::PRIVATE | MountPropagationFlags::REC)?;
    in_memory(folder)?;
    chdir(folder)?;
    [OLD, NEW].iter().try_for_each(|root| Step::MakeFolder.take(root))?;
    in_memory(NEW)?;
    pivot_root(c".", OLD)?;

    steps.0.iter().try_for_each(|(path, step)| step.take(path))?;
    restrict(NEW, MOUNT_ATTR_RDONLY, 0)?;
    // This lays all else on top of the new root, from where it is taken off.
    chdir(NEW)?;
    pivot_root(c".", c".")?;
    Ok(unmount(c".", UnmountFlags::DETACH)?)
}

fn restrict(path: &CStr, attributes: u64, flags: i32) -> io::Result<()> {
    // The fields of `struct mount_attr`, of which the first holds what is to be set.
    let change = [attributes, 0, 0, 0];
    let (call, size) = (libc::SYS_mount_setattr, size_of_val(&change));
    // SAFETY: the kernel only reads the path and the change, whose size it is told.
    checked(unsafe { libc::syscall(call, libc::AT_FDCWD, path.as_ptr(), flags, &change, size) })
        .map(drop)
}

fn raise_loopback() -> io::Result<()> {
    let any = socket(AddressFamily::INET, SocketType::DGRAM, None)?;
    // SAFETY: all zeros are a valid request, and the kernel only reads it.
    checked(unsafe {
        let mut request: libc::ifreq = std::mem::zeroed();
        [request.ifr_name[0], request.ifr_name[1]] = [b'l' as _, b'o' as _];
        request.ifr_ifru.ifru_flags = libc::IFF_UP as _;
        libc::ioctl(any.as_raw_fd(), libc::SIOCSIFFLAGS as _, &request)
    })
    .map(drop)
}

/// Abstract sockets come with this machine's network, and lead to the user's desktop.
fn without_abstract_sockets() -> Option<OwnedFd> {
    Ruleset::default().scope(Scope::AbstractUnixSocket).ok()?.create().ok()?.into()
}

fn write(file: &CStr, text: &str) -> io::Result<()> {
    rustix::io::write(open(file, OFlags::WRONLY, Mode::empty())?, text.as_bytes())?;
    Ok(())
}

fn under(root: &CStr, absolute: &Path) -> PathBuf {
    path_of(root).join(absolute.strip_prefix("/").unwrap_or(absolute))
}

fn c_path(path: &Path) -> io::Result<CString> {
    Ok(CString::new(paths::bytes(path))?)
}
