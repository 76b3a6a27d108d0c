//! Writes a commit's files into a folder, without running any filter or hook.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{OpenOptionsExt, symlink};
use std::path::Path;

use itertools::Itertools;

use super::blobs::Blobs;
use super::snapshot::{Entry, LINK_MODE, SUBMODULE_MODE, Snapshot, as_text};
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

/// A file of a commit that belongs in a copy.
#[derive(Hash)]
pub struct Exported<'a> {
    name: &'a str,
    entry: &'a Entry,
}

impl<'a> Exported<'a> {
    pub fn path(&self) -> &'a [u8] {
        self.entry.odd_path.as_deref().unwrap_or(self.name.as_bytes())
    }
}

impl Snapshot {
    pub fn export(&self, side: Side, folder: &Path, copy: Copy) -> Result<()> {
        self.write(&self.exported(side, copy), folder, copy, |_, _| Ok(()))
    }

    pub fn exported(&self, side: Side, copy: Copy) -> Vec<Exported<'_>> {
        // One agent program obeys every GEMINI.md that it can see, whatever it is told.
        let instructs = |path: &str| paths::file_name(path).eq_ignore_ascii_case("GEMINI.md");
        (self.listing(side).iter())
            .filter(|(path, entry)| entry.mode != SUBMODULE_MODE && paths::is_confined(path))
            .filter(|(path, _)| copy == Copy::Exact || !instructs(path))
            .map(|(name, entry)| Exported { name, entry })
            .collect()
    }

    /// Adds files to a folder, and shows each regular one to `written`.
    pub fn write(
        &self,
        files: &[Exported],
        folder: &Path,
        copy: Copy,
        mut written: impl FnMut(&Exported, File) -> io::Result<()>,
    ) -> Result<()> {
        let path_of = |file: &Exported| folder.join(OsStr::from_bytes(file.path()));
        let parents = files.iter().filter_map(|file| Some(path_of(file).parent()?.to_owned()));
        for parent in parents.dedup().chain([folder.to_owned()]) {
            fs::create_dir_all(&parent).doing("create", &parent)?;
        }

        let mut links = Vec::new();
        let ids = files.iter().map(|file| file.entry.id.as_str());
        Blobs::open(&self.repository)?.read_all(ids, u64::MAX, |index, blob| {
            let file @ Exported { name, entry } = &files[index];
            let path = path_of(file);
            let created = match copy {
                Copy::Exact if entry.mode == LINK_MODE => {
                    links.push((blob.bytes, path));
                    return Ok(());
                }
                Copy::Exact => create(&path, &blob.bytes, entry.mode),
                Copy::Masked => create(&path, &masked(name, &blob.bytes), entry.mode),
            };
            first_name_wins(created.and_then(|it| written(file, it))).doing("write", &path)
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

fn create(path: &Path, bytes: &[u8], mode: u32) -> io::Result<File> {
    let permissions = if mode & 0o111 == 0 { 0o644 } else { 0o755 };
    let mut file = File::options().write(true).create_new(true).mode(permissions).open(path)?;
    file.write_all(bytes).map(|()| file)
}

/// Two names in a commit can be one on a file system that ignores case.
fn first_name_wins(result: io::Result<()>) -> io::Result<()> {
    result.or_else(|error| match error.kind() {
        io::ErrorKind::AlreadyExists => Ok(()),
        _ => Err(error),
    })
}
