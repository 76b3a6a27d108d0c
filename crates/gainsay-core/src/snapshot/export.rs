//! Writes a commit's files for a model to read: secrets are masked, notebooks have no outputs, and
//! a link is a file that holds its target.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use itertools::Itertools;

use super::files::{SUBMODULE_MODE, Snapshot, TreeEntry, as_text};
use crate::base::error::{IoContext, Result};
use crate::base::{paths, secrets};
use crate::domain::change::Side;
use crate::git::blobs::Blobs;

/// A file of a commit that belongs in a masked copy.
#[derive(Hash)]
pub struct Exported<'a> {
    name: &'a str,
    entry: &'a TreeEntry,
}

impl<'a> Exported<'a> {
    pub fn path(&self) -> &'a [u8] {
        self.entry.path(self.name)
    }
}

impl Snapshot {
    pub fn export(&self, side: Side, folder: &Path) -> Result<()> {
        self.write(&self.exported(side), folder, |_, _| Ok(()))
    }

    pub fn exported(&self, side: Side) -> Vec<Exported<'_>> {
        // One agent program obeys every GEMINI.md that it can see, whatever it is told.
        let instructs = |path: &str| paths::file_name(path).eq_ignore_ascii_case("GEMINI.md");
        (self.listing(side).iter())
            .filter(|(path, entry)| entry.mode != SUBMODULE_MODE && paths::is_confined(path))
            .filter(|(path, entry)| !instructs(path) && self.file_behind(path, &entry.id).is_none())
            .map(|(name, entry)| Exported { name, entry })
            .collect()
    }

    /// Adds files to a folder, and shows each to `written`.
    pub fn write(
        &self,
        files: &[Exported],
        folder: &Path,
        mut written: impl FnMut(&Exported, File) -> io::Result<()>,
    ) -> Result<()> {
        let path_of = |file: &Exported| folder.join(OsStr::from_bytes(file.path()));
        let parents = files.iter().filter_map(|file| Some(path_of(file).parent()?.to_owned()));
        for parent in parents.dedup().chain([folder.to_owned()]) {
            fs::create_dir_all(&parent).doing("create", &parent)?;
        }

        let ids = files.iter().map(|file| file.entry.id.as_str());
        Blobs::open(&self.repository)?.read_all(ids, u64::MAX, |index, blob| {
            let file @ Exported { name, entry } = &files[index];
            let path = path_of(file);
            let created = create(&path, &*self.masked_bytes(name, &blob.bytes), entry.mode);
            first_name_wins(created.and_then(|handle| written(file, handle))).doing("write", &path)
        })
    }

    fn masked_bytes<'a>(&self, path: &str, bytes: &'a [u8]) -> Cow<'a, [u8]> {
        match as_text(path, bytes) {
            Some(text) => self.masked(path, &text).into_bytes().into(),
            None if secrets::is_credential_file(path) => secrets::MASK.as_bytes().into(),
            None => bytes.into(),
        }
    }
}

pub(super) fn create(path: &Path, mut contents: impl Read, mode: u32) -> io::Result<File> {
    let permissions = if mode & 0o111 == 0 { 0o644 } else { 0o755 };
    let mut file = File::options().write(true).create_new(true).mode(permissions).open(path)?;
    io::copy(&mut contents, &mut file).map(|_| file)
}

/// Two names in a commit can be one on a file system that ignores case.
pub(super) fn first_name_wins(result: io::Result<()>) -> io::Result<()> {
    result.or_else(|error| match error.kind() {
        io::ErrorKind::AlreadyExists => Ok(()),
        _ => Err(error),
    })
}
