//! Confinement in namespaces, through the `bwrap` program.

use std::ffi::{OsStr, OsString};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};

use super::builtin::namespaces;
use super::layout::{self, Mount};
use super::{Launch, seccomp};
use crate::base::process::Process;
use crate::sandbox::host::{Host, printed_lines};

pub struct Bubblewrap {
    pub program: PathBuf,
    /// It has this since version 0.8.
    forbids_nesting: bool,
}

/// The ways to use the installed `bwrap`, strictest first.
pub fn find(host: &Host) -> io::Result<impl Iterator<Item = Bubblewrap>> {
    let found = host.programs("bwrap").into_iter().find_map(|program| {
        Some((printed_lines(host.trusted(&program)?.arg("--help"))?.concat(), program))
    });
    let (help, program) = found.ok_or_else(|| io::Error::other("it is not on PATH"))?;
    // A set-user-id `bwrap` lists the option, yet refuses it.
    let choices = help.contains("--disable-userns").then_some(true).into_iter().chain([false]);
    Ok(choices.map(move |forbids_nesting| Bubblewrap { program: program.clone(), forbids_nesting }))
}

impl Bubblewrap {
    /// Has a `bwrap` process confine the program whose name is added next.
    #[expect(unsafe_code, reason = "a filter is applied between fork and exec")]
    pub fn confine(
        &self,
        process: Process,
        launch: &Launch<'_>,
        network: bool,
    ) -> io::Result<Process> {
        let mut process = namespaces::protect_devices(namespaces::with_layers(process, launch)?);
        // Under a filter, a set-user-id program would not get the rights that it needs.
        if self.program.metadata().is_ok_and(|file| file.mode() & libc::S_ISUID == 0) {
            let filter = seccomp::without_keyrings();
            // SAFETY: the filter is built already, so the closure only makes system calls.
            unsafe { process.command_mut().pre_exec(move || seccomp::apply(&filter)) };
        }
        Ok(process.args(self.arguments(launch, network)))
    }

    fn arguments(&self, launch: &Launch<'_>, network: bool) -> Vec<OsString> {
        let mut arguments = Vec::new();
        let mut add = |options: &str, paths: &[&Path]| {
            let words = options.split(' ').map(OsStr::new);
            arguments.extend(words.chain(paths.iter().map(|p| p.as_os_str())).map(OsString::from));
        };
        add("--unshare-all --cap-drop ALL --die-with-parent --new-session", &[]);
        if self.forbids_nesting {
            add("--unshare-user --disable-userns", &[]);
        }
        if let Some(id) = layout::other_user(launch) {
            add(&format!("--unshare-user --uid {id} --gid {id}"), &[]);
        }
        if network {
            add("--share-net", &[]);
        }
        for (place, mount) in &layout::mounts(launch) {
            match mount {
                Mount::Processes => {
                    add("--proc", &[place]);
                    add("--remount-ro", &[place]);
                }
                Mount::Devices => add("--dev", &[place]),
                Mount::ReadOnly(source) => add("--ro-bind", &[source, place]),
                Mount::Writable(source) => add("--bind", &[source, place]),
                Mount::EmptyFolder => add("--tmpfs", &[place]),
                Mount::LinkTo(target) => add("--symlink", &[target, place]),
            }
        }
        add("--remount-ro / --chdir", &[&layout::tree()]);
        arguments
    }
}
