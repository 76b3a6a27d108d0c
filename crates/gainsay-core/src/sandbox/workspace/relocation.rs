//! Copies what a build made to another path, for back ends that cannot show it at the same one.

use std::ffi::OsString;
use std::fs::{self, Metadata};
use std::io;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::symlink;
use std::path::Path;

use crate::base::files;
use crate::base::process::Process;
use crate::sandbox::paths;

/// Larger files are not searched for the path.
const MOST_BYTES: u64 = 256 << 20;
const MACH_O: [u8; 4] = [0xcf, 0xfa, 0xed, 0xfe];

/// Two paths of one length, so that even a binary file survives the exchange.
#[derive(Clone, Copy)]
pub struct Relocation<'a> {
    pub from: &'a Path,
    pub to: &'a Path,
}

impl Relocation<'_> {
    /// Copies a link, a file, or a folder without what it holds.
    pub fn copy(
        &self,
        source: &Path,
        copy: &Path,
        found: &Metadata,
        mentions: bool,
    ) -> io::Result<()> {
        let relocate = |text: &[u8]| paths::replace_unique(text, self.from, paths::bytes(self.to));
        if found.is_symlink() {
            return symlink(OsString::from_vec(relocate(paths::bytes(&source.read_link()?))), copy);
        }
        files::copy_one(source, copy, found)?;
        if mentions {
            let contents = relocate(&fs::read(source)?);
            files::overwrite(copy, &contents, found.modified()?)?;
            // macOS starts no program whose bytes differ from those that were signed.
            if cfg!(target_os = "macos") && contents.starts_with(&MACH_O) {
                let sign = Process::new("/usr/bin/codesign", Path::new("/"));
                sign.args(["--force", "--sign", "-"]).arg(copy).complete()?;
                files::stamp(copy, found.modified()?)?;
            }
        }
        Ok(())
    }
}

pub fn mentions(file: &Path, found: &Metadata, path: &Path) -> bool {
    let holds = |text: Vec<u8>| memchr::memmem::find(&text, paths::bytes(path)).is_some();
    found.is_file() && found.len() <= MOST_BYTES && fs::read(file).is_ok_and(holds)
}
