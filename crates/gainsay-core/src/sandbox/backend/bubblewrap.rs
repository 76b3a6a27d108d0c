//! Confinement in namespaces, through the `bwrap` program.

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};

use super::Launch;
use crate::sandbox::host::{Host, answer};
use crate::sandbox::view::Access;

/// Where every run sees its folder. A path that never changes keeps incremental builds warm.
pub const ROOT: &str = "/gainsay-sandbox";

pub struct Bubblewrap {
    pub program: PathBuf,
    /// Since version 0.11.
    pub has_overlays: bool,
    /// Since version 0.8.
    forbids_nesting: bool,
}

/// The ways to use the installed `bwrap`, strictest first.
pub fn find(host: &Host) -> io::Result<impl Iterator<Item = Bubblewrap>> {
    let found = host.programs("bwrap").into_iter().find_map(|program| {
        Some((answer(host.trusted(&program)?.arg("--help"))?.concat(), program))
    });
    let (help, program) = found.ok_or_else(|| io::Error::other("it is not on PATH"))?;
    let has_overlays = help.contains("--tmp-overlay");
    // A set-user-id `bwrap` lists the option, yet refuses it.
    let choices = help.contains("--disable-userns").then_some(true).into_iter().chain([false]);
    Ok(choices.map(move |forbids_nesting| Bubblewrap {
        program: program.clone(),
        has_overlays,
        forbids_nesting,
    }))
}

impl Bubblewrap {
    pub fn arguments(&self, launch: &Launch<'_>, network: bool) -> Vec<OsString> {
        let mut arguments = Vec::new();
        let mut add = |options: &str, paths: &[&Path]| {
            let words = options.split(' ').map(OsStr::new);
            arguments.extend(words.chain(paths.iter().map(|p| p.as_os_str())).map(OsString::from));
        };
        add("--unshare-all --cap-drop ALL --die-with-parent --new-session", &[]);
        if self.forbids_nesting {
            add("--unshare-user --disable-userns", &[]);
        }
        if network {
            add("--share-net", &[]);
        }
        add("--proc /proc --dev /dev", &[]);
        // Root may write to these without any capability, and `bwrap` leaves some writable.
        add("--remount-ro /proc", &[]);
        add("--bind", &[&launch.folder.join("tmp"), Path::new("/tmp")]);

        for (path, access) in launch.view.boundaries() {
            match access {
                Access::Readable => add("--ro-bind", &[path, path]),
                _ if path.is_dir() => add("--tmpfs", &[path]),
                _ => add("--ro-bind /dev/null", &[path]),
            }
        }
        for (alias, real) in launch.view.aliases() {
            add("--symlink", &[real, alias]);
        }

        let tree = Path::new(ROOT).join("tree");
        add("--bind", &[launch.folder, Path::new(ROOT)]);
        for layer in &launch.overlays {
            add("--overlay-src", &[&layer.source]);
            add("--tmp-overlay", &[&tree.join(&layer.place)]);
            layer.caches().for_each(|cache| add("--tmpfs", &[&tree.join(cache)]));
        }
        add("--remount-ro / --chdir", &[&tree]);
        arguments
    }
}
