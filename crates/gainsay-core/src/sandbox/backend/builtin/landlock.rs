//! Confinement where there are no user namespaces.
//!
//! Landlock guards what files hold. Seccomp refuses what it cannot see, or asks the [`broker`].

use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};

use landlock::{
    ABI, Access as _, AccessFs, BitFlags, CompatLevel, Compatible, PathBeneath, PathFd, Ruleset,
    RulesetAttr, RulesetCreatedAttr, Scope,
};
use seccompiler::SeccompCmpOp::{Eq, MaskedEq, Ne};

use super::broker::Broker;
use super::{DEVICES, drop_privileges, enforce, path_of};
use crate::base::files;
use crate::base::process::Process;
use crate::sandbox::backend::Launch;
use crate::sandbox::backend::seccomp::{self, Calls, Test};
use crate::sandbox::view::{Access, View};

/// The first version that can forbid truncation.
const OLDEST: ABI = ABI::V3;
const NEWEST: ABI = ABI::V9;

/// Calls that reach other processes, get round the filter, or leave something for a later run.
const FORBIDDEN: &[libc::c_long] = &[
    libc::SYS_ptrace,
    libc::SYS_process_vm_readv,
    libc::SYS_process_vm_writev,
    libc::SYS_io_uring_setup,
    libc::SYS_bpf,
    libc::SYS_perf_event_open,
    libc::SYS_userfaultfd,
    libc::SYS_add_key,
    libc::SYS_request_key,
    libc::SYS_keyctl,
    libc::SYS_shmget,
    libc::SYS_shmat,
    libc::SYS_shmctl,
    libc::SYS_semget,
    libc::SYS_semop,
    libc::SYS_semtimedop,
    libc::SYS_semctl,
    libc::SYS_msgget,
    libc::SYS_msgsnd,
    libc::SYS_msgrcv,
    libc::SYS_msgctl,
    libc::SYS_mq_open,
    libc::SYS_mq_unlink,
];

/// The only requests of `ioctl` that work. Each file system has others of its own, and many of
/// those change a file that is open just for reading.
const HARMLESS_REQUESTS: &[libc::Ioctl] = &[
    libc::FIOCLEX,
    libc::FIONCLEX,
    libc::FIONBIO,
    libc::FIONREAD,
    libc::TIOCOUTQ,
    libc::FICLONE,
    libc::FICLONERANGE,
    libc::FS_IOC_GETFLAGS,
    // The broker looks at this one.
    libc::FS_IOC_SETFLAGS,
    libc::SIOCGIFNAME as _,
    libc::SIOCGIFCONF as _,
    libc::SIOCGIFFLAGS as _,
    libc::SIOCGIFADDR as _,
    libc::SIOCGIFBRDADDR as _,
    libc::SIOCGIFNETMASK as _,
    libc::SIOCGIFMTU as _,
    libc::SIOCGIFHWADDR as _,
    libc::SIOCGIFINDEX as _,
];
const F_SETOWN_EX: i32 = 15;

#[derive(Clone, Copy)]
pub struct Landlock {
    /// Whether Landlock keeps a run from the Unix sockets outside it. If not, it may open none.
    guards_unix_sockets: bool,
    /// Whether Landlock keeps a run from signalling outside. If not, the broker does.
    pub guards_signals: bool,
}

impl Landlock {
    pub fn new() -> io::Result<Self> {
        let has = |abi| {
            let strict = Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
            strict.handle_access(AccessFs::from_all(abi)).is_ok()
        };
        if !has(OLDEST) {
            return Err(io::Error::other("the kernel has no Landlock, or one from before 6.2"));
        }
        let strict = Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
        Ok(Self {
            guards_unix_sockets: has(ABI::V9),
            guards_signals: strict.scope(Scope::Signal).is_ok(),
        })
    }

    #[expect(unsafe_code, reason = "a process confines itself between fork and exec")]
    pub fn confine(
        &self,
        mut process: Process,
        launch: &Launch<'_>,
        network: bool,
    ) -> io::Result<Process> {
        let ruleset = ruleset(launch, self.guards_signals).map_err(io::Error::other)?;
        let ruleset = ruleset.ok_or_else(|| io::Error::other("Landlock is not enforced"))?;
        let broker = Broker::start(launch.folder, !self.guards_signals)?;
        let mut requests = Calls::default();
        requests.add(
            libc::SYS_ioctl,
            HARMLESS_REQUESTS.iter().map(|&harmless| Test(1, Ne, harmless as _)),
        );
        let filters = [
            seccomp::without_unknown_calls(),
            requests.failing_with(libc::ENOTTY)?,
            self.forbidden(network).failing_with(libc::EPERM)?,
        ];
        let enter = move || {
            drop_privileges()?;
            enforce(&ruleset)?;
            broker.submit()?;
            filters.iter().try_for_each(seccomp::apply)
        };
        // SAFETY: the rules and filters are built already, so the closure only makes system calls.
        unsafe { process.command_mut().pre_exec(enter) };
        Ok(process)
    }

    fn forbidden(&self, network: bool) -> Calls {
        let mut calls = Calls::default();
        FORBIDDEN.iter().for_each(|&call| calls.add(call, []));
        // A later listener would be asked in place of the broker.
        let listens = libc::SECCOMP_FILTER_FLAG_NEW_LISTENER;
        calls.add(libc::SYS_seccomp, [Test(1, MaskedEq(listens as _), listens as _)]);

        let mut families = Vec::new();
        if network {
            families.extend([libc::AF_INET, libc::AF_INET6, libc::AF_NETLINK]);
        }
        calls.add(libc::SYS_socketpair, [Test(0, Ne, libc::AF_UNIX)]);
        if self.guards_unix_sockets {
            families.push(libc::AF_UNIX);
        } else {
            // One end of a datagram pair can still send to any address.
            for kind in [libc::SOCK_DGRAM, libc::SOCK_RAW] {
                calls.add(libc::SYS_socketpair, [Test(1, MaskedEq(0xf), kind)]);
            }
        }
        calls.add(libc::SYS_socket, families.into_iter().map(|family| Test(0, Ne, family)));

        if !self.guards_signals {
            // These send signals through a descriptor, which can change while the broker looks.
            calls.add(libc::SYS_pidfd_send_signal, []);
            calls.add(libc::SYS_fcntl, [Test(1, Eq, libc::F_SETOWN)]);
            calls.add(libc::SYS_fcntl, [Test(1, Eq, F_SETOWN_EX)]);
        }
        calls
    }
}

fn ruleset(
    launch: &Launch<'_>,
    guards_signals: bool,
) -> Result<Option<OwnedFd>, landlock::RulesetError> {
    let all = AccessFs::from_all(NEWEST);
    let mut grants = readable(launch.view);
    grants.push((launch.folder.to_owned(), all));
    grants.push(("/proc".into(), AccessFs::from_read(NEWEST)));
    grants.extend(DEVICES.map(|device| (Path::new("/dev").join(path_of(device)), all)));

    let mut scopes = Scope::from_all(NEWEST);
    scopes.set(Scope::Signal, guards_signals);
    let mut ruleset = Ruleset::default().handle_access(all)?.scope(scopes)?.create()?;
    for (path, mut rights) in grants {
        if !path.is_dir() {
            rights &= AccessFs::from_file(NEWEST);
        }
        if let Ok(file) = PathFd::new(path) {
            ruleset = ruleset.add_rule(PathBeneath::new(file, rights))?;
        }
    }
    Ok(ruleset.into())
}

/// Landlock can only grant, so a folder with a hidden part is granted piece by piece.
fn readable(view: &View) -> Vec<(PathBuf, BitFlags<AccessFs>)> {
    let (open, hidden): (Vec<_>, Vec<_>) =
        view.boundaries().partition(|&(_, access)| access == Access::Readable);
    let mut pending: Vec<_> = open.into_iter().map(|(path, _)| Path::to_owned(path)).collect();
    let mut grants = Vec::new();
    while let Some(path) = pending.pop() {
        let beneath = hidden.iter().filter(|(hidden, _)| hidden.starts_with(&path));
        let Some(strictest) = beneath.map(|&(_, access)| access).max() else {
            grants.push((path, AccessFs::from_read(NEWEST)));
            continue;
        };
        // A grant on a link would be one on its target.
        let pieces = files::list(&path).into_iter();
        pending.extend(pieces.filter(|piece| !piece.is_symlink() && view.can_read(piece)));
        if strictest == Access::Stale {
            grants.push((path, AccessFs::ReadDir.into()));
        }
    }
    grants
}
