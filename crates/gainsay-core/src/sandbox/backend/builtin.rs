//! Confinement with nothing installed: Landlock for files, and seccomp for what it cannot see.

use std::collections::BTreeMap;
use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};

use landlock::{
    ABI, Access as _, AccessFs, BitFlags, CompatLevel, Compatible, PathBeneath, PathFd, Ruleset,
    RulesetAttr, RulesetCreatedAttr, Scope,
};
use rustix::thread::{CapabilitySet, CapabilitySets, set_capabilities, set_no_new_privs};
use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
    SeccompRule, sock_filter,
};

use super::Launch;
use crate::process::Process;
use crate::sandbox::files;
use crate::sandbox::view::{Access, View};

/// The first version that can forbid truncation.
const OLDEST: ABI = ABI::V3;
const NEWEST: ABI = ABI::V9;
const DEVICES: [&str; 5] = ["/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom"];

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

pub struct Builtin {
    /// Whether Landlock keeps a run from the Unix sockets outside it. If not, it may open none.
    guards_unix_sockets: bool,
    /// Whether Landlock keeps a run from signalling outside.
    guards_signals: bool,
}

impl Builtin {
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
        let ruleset = ruleset(launch).map_err(io::Error::other)?;
        let ruleset = ruleset.ok_or_else(|| io::Error::other("Landlock is not enforced"))?;
        let filter = self.filter(network).map_err(io::Error::other)?;
        let enter = move || {
            set_no_new_privs(true)?;
            // With its capabilities, root could read other processes through `/proc`.
            let none = CapabilitySet::empty();
            set_capabilities(
                None,
                CapabilitySets { effective: none, permitted: none, inheritable: none },
            )?;
            // SAFETY: the call takes a descriptor, which the closure owns, and no pointer.
            if unsafe { libc::syscall(libc::SYS_landlock_restrict_self, ruleset.as_raw_fd(), 0) }
                != 0
            {
                return Err(io::Error::last_os_error());
            }
            seccompiler::apply_filter(&filter).map_err(|_| io::Error::last_os_error())
        };
        // SAFETY: the rules and the filter are built already, so the closure only makes system calls.
        unsafe { process.command_mut().pre_exec(enter) };
        Ok(process)
    }

    fn filter(&self, network: bool) -> Result<BpfProgram, seccompiler::BackendError> {
        let argument = |index, test, value: i32| {
            SeccompCondition::new(
                index,
                SeccompCmpArgLen::Dword,
                test,
                value.cast_unsigned().into(),
            )
        };
        let when = |index, test, value| SeccompRule::new(vec![argument(index, test, value)?]);
        let mut denied: BTreeMap<i64, _> =
            FORBIDDEN.iter().map(|&call| (call as _, vec![])).collect();

        let mut families = Vec::new();
        if network {
            families.extend([libc::AF_INET, libc::AF_INET6, libc::AF_NETLINK]);
        }
        let mut pairs = vec![when(0, SeccompCmpOp::Ne, libc::AF_UNIX)?];
        if self.guards_unix_sockets {
            families.push(libc::AF_UNIX);
        } else {
            // One end of a datagram pair can still send to any address.
            pairs.push(when(1, SeccompCmpOp::MaskedEq(0xf), libc::SOCK_DGRAM)?);
            pairs.push(when(1, SeccompCmpOp::MaskedEq(0xf), libc::SOCK_RAW)?);
        }
        let others = families.iter().map(|&family| argument(0, SeccompCmpOp::Ne, family));
        let others: Vec<_> = others.collect::<Result<_, _>>()?;
        let sockets = if others.is_empty() { vec![] } else { vec![SeccompRule::new(others)?] };
        denied.insert(libc::SYS_socket as _, sockets);
        denied.insert(libc::SYS_socketpair as _, pairs);
        if !self.guards_signals {
            denied.insert(libc::SYS_kill as _, vec![when(0, SeccompCmpOp::Eq, -1)?]);
        }

        let refuse = SeccompAction::Errno(libc::EPERM.cast_unsigned());
        let architecture = std::env::consts::ARCH.try_into()?;
        let filter = SeccompFilter::new(denied, SeccompAction::Allow, refuse, architecture)?;
        Ok(refuse_x32().into_iter().chain(BpfProgram::try_from(filter)?).collect())
    }
}

/// x86-64 has a second set of call numbers, which `seccompiler` would let through.
fn refuse_x32() -> [sock_filter; 3] {
    let step = |code: u32, jf, k| sock_filter { code: code as u16, jt: 0, jf, k };
    [
        step(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0),
        step(libc::BPF_JMP | libc::BPF_JGE | libc::BPF_K, 1, 0x4000_0000),
        step(
            libc::BPF_RET | libc::BPF_K,
            0,
            libc::SECCOMP_RET_ERRNO | libc::ENOSYS.cast_unsigned(),
        ),
    ]
}

fn ruleset(launch: &Launch<'_>) -> Result<Option<OwnedFd>, landlock::RulesetError> {
    let all = AccessFs::from_all(NEWEST);
    let mut grants = readable(launch.view);
    grants.push((launch.folder.to_owned(), all));
    grants.push(("/proc".into(), AccessFs::from_read(NEWEST)));
    grants.extend(DEVICES.map(|device| (device.into(), all)));

    let mut ruleset =
        Ruleset::default().handle_access(all)?.scope(Scope::from_all(NEWEST))?.create()?;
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
