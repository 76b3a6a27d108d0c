//! Writes a commit's files into a folder, without running any filter or hook.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{OpenOptionsExt, symlink};
use std::path::Path;

use super::blobs::Blobs;
use super::snapshot::{LINK_MODE, SUBMODULE_MODE, Snapshot, as_text};
use crate::domain::change::Side;
use crate::domain::{paths, secrets};
use crate::error::{IoContext, Result};

#[derive(Clone, Copy, PartialEq)]
pub enum Copy {
    /// To run the code.
    Exact,
    /// For a model to read: secrets are masked, and a link is a file that holds its text.
    Masked,
}

impl Snapshot {
    pub fn export(&self, side: Side, folder: &Path, copy: Copy) -> Result<()> {
        fs::create_dir_all(folder).doing("create", folder)?;
        // One agent program obeys every GEMINI.md that it can see, whatever it is told.
        let instructs = |path: &str| paths::file_name(path).eq_ignore_ascii_case("GEMINI.md");
        let entries: Vec<_> = (self.listing(side).iter())
            .filter(|(path, entry)| entry.mode != SUBMODULE_MODE && paths::confined(path).is_some())
            .filter(|(path, _)| copy == Copy::Exact || !instructs(path))
            .collect();

        let mut links = Vec::new();
        let ids = entries.iter().map(|(_, entry)| entry.id.as_str());
        Blobs::open(&self.repository)?.read_all(ids, |index, blob| {
            let (name, entry) = entries[index];
            let relative = entry.odd_path.as_deref().unwrap_or(name.as_bytes());
            let path = folder.join(OsStr::from_bytes(relative));
            let parent = path.parent().unwrap_or(folder);
            fs::create_dir_all(parent).doing("create", parent)?;
            match copy {
                Copy::Exact if entry.mode == LINK_MODE => links.push((blob.bytes, path)),
                Copy::Exact => create(&path, &blob.bytes, entry.mode)?,
                Copy::Masked => create(&path, &masked(name, &blob.bytes), entry.mode)?,
            }
            Ok(())
        })?;
        // Links come last, so that no file is written through one.
        links.iter().try_for_each(|(target, path)| {
            first_name_wins(symlink(OsStr::from_bytes(target), path)).doing("link", path)
        })
    }
}

fn masked<'a>(path: &str, bytes: &'a [u8]) -> Cow<'a, [u8]> {
    match as_text(path, bytes) {
        Some(text) => secrets::mask_file(path, &text).into_owned().into_bytes().into(),
        None if paths::is_credential_file(path) => secrets::MASK.as_bytes().into(),
        None => bytes.into(),
    }
}

fn create(path: &Path, bytes: &[u8], mode: u32) -> Result<()> {
    let permissions = if mode & 0o111 == 0 { 0o644 } else { 0o755 };
    let file = File::options().write(true).create_new(true).mode(permissions).open(path);
    first_name_wins(file.and_then(|mut file| file.write_all(bytes))).doing("write", path)
}

/// Two names in a commit can be one on a file system that ignores case.
fn first_name_wins(result: io::Result<()>) -> io::Result<()> {
    result.or_else(|error| match error.kind() {
        io::ErrorKind::AlreadyExists => Ok(()),
        _ => Err(error),
    })
}
