//! Decides the system calls that Landlock does not guard and that seccomp cannot judge.
//!
//! The kernel holds such a call until a thread of this program has answered it. If that thread is
//! gone, the call fails.

#![expect(unsafe_code, reason = "no crate wraps seccomp's notifications without a C library")]

mod metadata;
mod processes;

use std::fs::File;
use std::io::{self, IoSlice, IoSliceMut};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::thread;

use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::retry_on_intr;
use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
    SendAncillaryMessage, SendFlags, recvmsg, sendmsg,
};
use seccompiler::BpfProgram;

use super::{checked, drop_privileges};
use crate::sandbox::backend::seccomp::Calls;

const ONE_DESCRIPTOR: usize = rustix::cmsg_space!(ScmRights(1));

/// The way to the thread that answers for one run.
pub struct Broker {
    filter: BpfProgram,
    channel: UnixStream,
}

/// A system call that waits for its answer.
struct Call {
    thread: i32,
    number: libc::c_long,
    arguments: [u64; 6],
}

impl Broker {
    /// Starts a thread that ends with the run, which may change what lies in `folder`.
    pub fn start(folder: &Path, checks_signals: bool) -> io::Result<Self> {
        let mut calls = Calls::default();
        metadata::add_calls(&mut calls);
        processes::add_calls(&mut calls, checks_signals);
        let (channel, other_end) = UnixStream::pair()?;
        let folder = folder.to_owned();
        thread::Builder::new().spawn(move || {
            // What it does for a run, it does with no more rights than the run has.
            drop_privileges()?;
            receive_listener(&other_end)?.map_or(Ok(()), |listener| serve(&listener, &folder))
        })?;
        Ok(Self { filter: calls.notifying()?, channel })
    }

    /// Puts this process, and all that it starts, under the broker. It allocates nothing.
    pub fn submit(&self) -> io::Result<()> {
        let program = libc::sock_fprog {
            len: self.filter.len() as u16,
            filter: self.filter.as_ptr().cast_mut().cast(),
        };
        // With the second flag, no signal interrupts a call that is being carried out.
        let flags =
            libc::SECCOMP_FILTER_FLAG_NEW_LISTENER | libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV;
        // SAFETY: the kernel copies the program, and returns a descriptor that nothing else owns.
        let listener = unsafe {
            let mode = libc::SECCOMP_SET_MODE_FILTER;
            OwnedFd::from_raw_fd(
                checked(libc::syscall(libc::SYS_seccomp, mode, flags, &program))? as _
            )
        };
        let (mut space, descriptors) =
            ([MaybeUninit::uninit(); ONE_DESCRIPTOR], [listener.as_fd()]);
        let mut control = SendAncillaryBuffer::new(&mut space);
        control.push(SendAncillaryMessage::ScmRights(&descriptors));
        sendmsg(&self.channel, &[IoSlice::new(&[0])], &mut control, SendFlags::NOSIGNAL)?;
        Ok(())
    }
}

/// There is none if the run never started.
fn receive_listener(channel: &UnixStream) -> io::Result<Option<OwnedFd>> {
    let mut space = [MaybeUninit::uninit(); ONE_DESCRIPTOR];
    let mut control = RecvAncillaryBuffer::new(&mut space);
    let flags = RecvFlags::CMSG_CLOEXEC;
    retry_on_intr(|| recvmsg(channel, &mut [IoSliceMut::new(&mut [0])], &mut control, flags))?;
    Ok(control.drain().find_map(|message| match message {
        RecvAncillaryMessage::ScmRights(mut descriptors) => descriptors.next(),
        _ => None,
    }))
}

/// Answers calls until the run's last process is gone.
fn serve(listener: &OwnedFd, folder: &Path) -> io::Result<()> {
    loop {
        let mut waiting = [PollFd::new(listener, PollFlags::IN)];
        retry_on_intr(|| poll(&mut waiting, None))?;
        if waiting[0].revents().contains(PollFlags::HUP) {
            return Ok(());
        }
        // It fails if the caller was ended meanwhile, and then nobody waits for an answer.
        let _ = answer_next(listener, folder);
    }
}

fn answer_next(listener: &OwnedFd, folder: &Path) -> io::Result<()> {
    let listener = listener.as_raw_fd();
    // SAFETY: the kernel wants a notice of all zeros, and fills it in.
    let notice = unsafe {
        let mut notice: libc::seccomp_notif = std::mem::zeroed();
        checked(libc::ioctl(listener, libc::SECCOMP_IOCTL_NOTIF_RECV, &mut notice))?;
        notice
    };
    let libc::seccomp_notif { id, pid, data, .. } = notice;
    let call = Call { thread: pid.cast_signed(), number: data.nr.into(), arguments: data.args };
    let memory = || {
        let memory = File::open(format!("/proc/{pid}/mem"))?;
        // SAFETY: the kernel only reads the id. While it is valid, the number is still the caller's.
        checked(unsafe { libc::ioctl(listener, libc::SECCOMP_IOCTL_NOTIF_ID_VALID, &id) })?;
        Ok(memory)
    };
    let flags = match processes::check(&call) {
        Some(checked) => checked.map(|()| libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32),
        None => memory().and_then(|memory| metadata::change(&call, &memory, folder)).map(|()| 0),
    };
    let error =
        flags.as_ref().err().map_or(0, |error| -error.raw_os_error().unwrap_or(libc::EFAULT));
    let printed_lines = libc::seccomp_notif_resp { id, val: 0, error, flags: flags.unwrap_or(0) };
    // SAFETY: the kernel only reads the answer.
    checked(unsafe { libc::ioctl(listener, libc::SECCOMP_IOCTL_NOTIF_SEND, &printed_lines) })
        .map(drop)
}
