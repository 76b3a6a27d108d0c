//! Confinement on Linux with nothing installed: in namespaces if the kernel allows, else by Landlock.

mod broker;
mod landlock;
pub mod namespaces;

use std::ffi::{CStr, OsStr};
use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use rustix::thread::{CapabilitySet, CapabilitySets, set_capabilities, set_no_new_privs};

pub use self::landlock::Landlock;

/// What a run may use in `/dev`.
const DEVICES: [&CStr; 5] = [c"null", c"zero", c"full", c"random", c"urandom"];

fn path_of(name: &CStr) -> &Path {
    OsStr::from_bytes(name.to_bytes()).as_ref()
}

/// Takes all capabilities from this thread, for good. Root is then a user like any other.
fn drop_privileges() -> io::Result<()> {
    set_no_new_privs(true)?;
    let none = CapabilitySet::empty();
    let sets = CapabilitySets { effective: none, permitted: none, inheritable: none };
    Ok(set_capabilities(None, sets)?)
}

/// Puts this process under a Landlock ruleset.
#[expect(unsafe_code, reason = "the crate's own call may allocate")]
fn enforce(ruleset: &OwnedFd) -> io::Result<()> {
    // SAFETY: the call takes an open descriptor, and no pointer.
    checked(unsafe { libc::syscall(libc::SYS_landlock_restrict_self, ruleset.as_raw_fd(), 0) })
        .map(drop)
}

/// The result of a system call that `rustix` does not offer.
fn checked(returned: impl Into<i64>) -> io::Result<i64> {
    Some(returned.into()).filter(|&value| value >= 0).ok_or_else(io::Error::last_os_error)
}
