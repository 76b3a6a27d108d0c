//! Lets a run signal, slow down or limit only its own processes.
//!
//! These calls hold their target in a register, so what was checked is what the kernel goes on with.

use std::path::Path;
use std::{fs, io, iter};

use rustix::io::Errno;
use seccompiler::SeccompCmpOp;

use super::Call;
use crate::base::files;
use crate::sandbox::backend::seccomp::{Calls, Test};

/// The first argument of these and of [`SIGNALS`] is a process, or 0 for the caller.
const SETTINGS: [libc::c_long; 5] = [
    libc::SYS_prlimit64,
    libc::SYS_sched_setaffinity,
    libc::SYS_sched_setattr,
    libc::SYS_sched_setparam,
    libc::SYS_sched_setscheduler,
];
const SIGNALS: [libc::c_long; 5] = [
    libc::SYS_kill,
    libc::SYS_tkill,
    libc::SYS_tgkill,
    libc::SYS_rt_sigqueueinfo,
    libc::SYS_rt_tgsigqueueinfo,
];
/// Calls whose second argument is a process if the first has this value.
const PRIORITIES: [(libc::c_long, i32); 2] =
    [(libc::SYS_setpriority, 0), (libc::SYS_ioprio_set, 1)];

pub fn add_calls(calls: &mut Calls, with_signals: bool) {
    for call in SETTINGS.into_iter().chain(SIGNALS.into_iter().filter(|_| with_signals)) {
        calls.add(call, [Test(0, SeccompCmpOp::Ne, 0)]);
    }
    PRIORITIES.iter().for_each(|&(call, _)| calls.add(call, []));
}

/// Whether a call may go on, if it is one of these.
pub fn check(call: &Call) -> Option<io::Result<()>> {
    let [first, second, ..] = call.arguments.map(|argument| argument as i32);
    let target = match PRIORITIES.iter().find(|(number, _)| *number == call.number) {
        Some(&(_, of_process)) if first != of_process => return Some(Err(Errno::PERM.into())),
        Some(_) if second == 0 => Some(call.thread),
        Some(_) => Some(second),
        None if call.number == libc::SYS_kill && first < -1 => member_of(first.wrapping_neg()),
        None if SETTINGS.contains(&call.number) || SIGNALS.contains(&call.number) => Some(first),
        None => return None,
    };
    let is_own =
        target.and_then(reaper_of).is_some_and(|reaper| Some(reaper) == reaper_of(call.thread));
    Some(if is_own { Ok(()) } else { Err(Errno::SRCH.into()) })
}

/// The ancestor that this program started. No process of a run can get out from under it.
fn reaper_of(process: i32) -> Option<i32> {
    let parent = |process: &i32| number_in_stat(*process, 1);
    let this_program = Some(std::process::id().cast_signed());
    iter::successors(parent(&process), parent).find(|ancestor| parent(ancestor) == this_program)
}

/// One member is enough to check: a run has sessions of its own, and no group spans two.
fn member_of(group: i32) -> Option<i32> {
    let folders = files::list(Path::new("/proc"));
    let mut processes = folders.iter().filter_map(|folder| files::name(folder).parse().ok());
    processes.find(|&process| number_in_stat(process, 2) == Some(group))
}

/// After a process's name come its state, its parent and its group.
fn number_in_stat(process: i32, place: usize) -> Option<i32> {
    let stat = fs::read(format!("/proc/{process}/stat")).ok()?;
    String::from_utf8_lossy(&stat).rsplit_once(") ")?.1.split(' ').nth(place)?.parse().ok()
}
