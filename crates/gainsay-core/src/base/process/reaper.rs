//! The reaper: a parent process that outlives a program, and ends all that the program started.
//!
//! Orphans become the reaper's children, so a daemon cannot slip away. It is a fork of this process
//! that never calls `exec`, and so needs no program of its own. In return it may use only
//! async-signal-safe calls: no allocation, no lock, no panic.

#![expect(unsafe_code, reason = "the reaper lives between fork and exec")]

use std::ffi::CStr;
use std::mem::MaybeUninit;
use std::os::unix::process::CommandExt;
use std::{io, ptr};

use rustix::fs::{Mode, OFlags, open};
use rustix::process::{
    Pid, Resource, Signal, WaitOptions, getpid, getppid, getrlimit, kill_process,
    kill_process_group, set_child_subreaper, set_parent_process_death_signal, setsid, wait,
};

use super::Process;

const CHILDREN: &CStr = c"/proc/thread-self/children";

pub fn is_supported() -> bool {
    open(CHILDREN, OFlags::CLOEXEC, Mode::empty()).is_ok()
}

/// Puts a reaper above a process. What is set up before `exec` after this binds only the process.
///
/// The reaper exits as the process did, with 128 added to a signal, once all the others are gone.
/// It ends them all on `SIGTERM`, which it is also sent if this program dies.
pub fn attach(mut process: Process) -> Process {
    let owner = getpid();
    // SAFETY: `split` and all that it calls make system calls only.
    unsafe { process.command_mut().pre_exec(move || split(Some(owner))) };
    Process { ends_its_descendants: true, ..process }
}

/// Makes this process a reaper, and returns in its new child alone. It is for use before `exec`.
///
/// `owner` is the parent that it must still have, unless a reaper further up would end it anyway.
pub fn split(owner: Option<Pid>) -> io::Result<()> {
    let (mut all, mut before) = (MaybeUninit::uninit(), MaybeUninit::uninit());
    // SAFETY: both sets are written here before they are read. With every signal blocked, none of
    // this program's handlers runs in the reaper.
    let (all, before) = unsafe {
        libc::sigfillset(all.as_mut_ptr());
        libc::sigemptyset(before.as_mut_ptr());
        libc::sigprocmask(libc::SIG_SETMASK, all.as_ptr(), before.as_mut_ptr());
        (all.assume_init(), before.assume_init())
    };
    set_child_subreaper(Some(getpid()))?;
    set_parent_process_death_signal(Some(Signal::TERM))?;
    if owner.is_some() && getppid() != owner {
        return Err(io::ErrorKind::Interrupted.into());
    }
    // SAFETY: this process has one thread, so the child inherits no operation half done.
    let forked = unsafe { libc::fork() };
    if forked < 0 {
        return Err(io::Error::last_os_error());
    }
    let Some(child) = Pid::from_raw(forked) else {
        // A session of its own takes the user's terminal away from the run.
        setsid()?;
        set_parent_process_death_signal(Some(Signal::KILL))?;
        close_from(3, libc::CLOSE_RANGE_CLOEXEC);
        // SAFETY: `before` is a valid set.
        unsafe { libc::sigprocmask(libc::SIG_SETMASK, &before, ptr::null_mut()) };
        return Ok(());
    };
    // The spawning thread waits for one of these to close, and other runs wait for others.
    close_from(0, 0);
    let code = wait_for(child, &all);
    end_all(child);
    // SAFETY: `_exit` runs none of this program's exit handlers.
    unsafe { libc::_exit(code) }
}

/// Closes descriptors, or with `CLOSE_RANGE_CLOEXEC` has `exec` close them.
fn close_from(first: i32, flags: u32) {
    // SAFETY: the reaper never uses a descriptor that it inherited, and the child only marks them.
    unsafe {
        if libc::syscall(libc::SYS_close_range, first, u32::MAX, flags) == 0 {
            return;
        }
        // Before Linux 5.11 it takes a call for each.
        let limit = getrlimit(Resource::Nofile).current.unwrap_or(u64::MAX).min(1 << 16);
        for descriptor in first..limit as i32 {
            match flags {
                0 => libc::close(descriptor),
                _ => libc::fcntl(descriptor, libc::F_SETFD, libc::FD_CLOEXEC),
            };
        }
    }
}

/// Reaps orphans until `child` ends or the reaper is told to stop.
fn wait_for(child: Pid, signals: &libc::sigset_t) -> i32 {
    loop {
        while let Ok(Some((ended, status))) = wait(WaitOptions::NOHANG) {
            if ended == child {
                let signalled = 128 + status.terminating_signal().unwrap_or(0);
                return status.exit_status().unwrap_or(signalled);
            }
        }
        // SAFETY: the set is valid, and the details of the signal may be left out.
        if unsafe { libc::sigwaitinfo(signals, ptr::null_mut()) } == libc::SIGTERM {
            return 128 + libc::SIGTERM;
        }
    }
}

/// Kills children until there are none. Those of each become the reaper's own.
fn end_all(first: Pid) {
    // A whole group dies at once, however fast it forks.
    let _ = kill_process_group(first, Signal::KILL);
    let mut buffer = [0; 4096];
    loop {
        let list = open(CHILDREN, OFlags::empty(), Mode::empty());
        let Ok(length) = list.and_then(|list| rustix::io::read(list, &mut buffer)) else { return };
        // A number without its space was cut short by the buffer.
        let ids = buffer.get(..length).unwrap_or_default().split_inclusive(|&byte| byte == b' ');
        let ids = ids.filter_map(|id| str::from_utf8(id.strip_suffix(b" ")?).ok()?.parse().ok());
        let mut options = WaitOptions::NOHANG;
        for child in ids.filter_map(Pid::from_raw) {
            let _ = kill_process_group(child, Signal::KILL);
            let _ = kill_process(child, Signal::KILL);
            options = WaitOptions::empty();
        }
        if wait(options).is_err() {
            return;
        }
        while let Ok(Some(_)) = wait(WaitOptions::NOHANG) {}
    }
}
