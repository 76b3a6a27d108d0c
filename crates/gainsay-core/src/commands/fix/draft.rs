//! The head with some files changed. It exists only in memory, and refuses unsafe edits.

use std::collections::BTreeMap;

use itertools::Itertools;

use crate::base::error::Result;
use crate::base::paths;
use crate::base::secrets::{MASK, MASK_START};
use crate::base::text::{decode, one_line};
use crate::domain::change::{Hunk, Side};
use crate::domain::edit;
use crate::domain::proof::Edit;
use crate::engine::Rewrite;
use crate::snapshot::shown::EditError;
use crate::snapshot::{Snapshot, shown};

#[derive(Clone)]
pub struct Draft<'a> {
    snapshot: &'a Snapshot,
    /// The files that differ from the head.
    pub files: BTreeMap<String, Vec<u8>>,
}

/// One edit to one file.
#[derive(Clone)]
pub enum FileEdit {
    /// A model's replacement of some text.
    Replace(Edit),
    /// A builder's new text for the whole file.
    Rewrite(Rewrite),
}

/// A file that differs between two drafts, as models see it.
pub struct ChangedFile {
    pub path: String,
    pub before: String,
    pub after: String,
}

/// An edit that a draft refuses.
#[derive(Debug, thiserror::Error)]
#[error("`{path}` {cause}")]
pub struct DraftError {
    path: String,
    cause: FileError,
}

/// What is wrong with an edit. Each message follows the file's name.
#[derive(Debug, thiserror::Error)]
enum FileError {
    #[error("is outside the repository, or within `.git`")]
    Outside,
    #[error("holds credentials")]
    Credentials,
    #[error("goes through `{0}`, which is a link, a submodule or a file")]
    BelowNonFolder(String),
    #[error("goes through a link")]
    BelowLink,
    #[error("is a folder")]
    Folder,
    #[error("is ignored by git")]
    Ignored,
    #[error("is a link, a submodule or too large")]
    Unreadable,
    #[error("does not exist; an empty `old` makes a file")]
    Missing,
    #[error("exists already")]
    Exists,
    #[error("was removed, or is no longer a text file")]
    Removed,
    #[error("would get `{MASK}` in place of a secret")]
    MaskedSecret,
    #[error(transparent)]
    Edit(#[from] EditError),
}

impl FileEdit {
    pub fn path(&self) -> &str {
        match self {
            Self::Replace(Edit { path, .. }) | Self::Rewrite(Rewrite { path, .. }) => {
                path.trim_start_matches("./")
            }
        }
    }
}

impl ChangedFile {
    pub fn changed_lines(&self) -> usize {
        let hunks = Hunk::between(&self.before, &self.after);
        hunks.iter().map(|hunk| hunk.removed.len() + hunk.added.len()).sum()
    }

    pub fn diff(&self) -> String {
        let path = one_line(&self.path);
        format!("--- a/{path}\n+++ b/{path}\n{}", edit::unified(&self.before, &self.after))
    }
}

impl<'a> Draft<'a> {
    pub fn of_head(snapshot: &'a Snapshot) -> Self {
        Self { snapshot, files: BTreeMap::new() }
    }

    pub fn has(&self, path: &str) -> bool {
        self.files.contains_key(path) || self.snapshot.has(Side::Head, path)
    }

    /// The draft with all of the edits, or why one of them is refused.
    pub fn edited(&self, edits: &[FileEdit]) -> Result<Result<Self, DraftError>> {
        let mut draft = self.clone();
        for edit in edits {
            let refused = |cause| Ok(Err(DraftError { path: one_line(edit.path()), cause }));
            let path = match draft.writable_path(edit.path()) {
                Ok(path) => path,
                Err(cause) => return refused(cause),
            };
            let bytes = draft.bytes(&path)?;
            if bytes.is_none() && draft.has(&path) {
                return refused(FileError::Unreadable);
            }
            let bytes = match apply(self.snapshot, &path, bytes, edit) {
                Ok(bytes) => bytes,
                Err(cause) => return refused(cause),
            };
            if self.snapshot.bytes(Side::Head, &path)?.as_ref() == Some(&bytes) {
                draft.files.remove(&path);
            } else {
                draft.files.insert(path, bytes);
            }
        }
        Ok(Ok(draft))
    }

    pub fn changes_since(&self, earlier: &Self) -> Result<Vec<ChangedFile>> {
        let mut changes = Vec::new();
        for path in self.files.keys().merge(earlier.files.keys()).dedup() {
            if self.files.get(path) != earlier.files.get(path) {
                let (before, after) = (earlier.shown(path)?, self.shown(path)?);
                changes.push(ChangedFile { path: path.clone(), before, after });
            }
        }
        Ok(changes)
    }

    pub fn diff_since(&self, earlier: &Self) -> Result<String> {
        Ok(self.changes_since(earlier)?.iter().map(ChangedFile::diff).collect())
    }

    /// A file as models see it. It is empty if there is none.
    pub fn shown(&self, path: &str) -> Result<String> {
        Ok(shown(self.snapshot, path, &self.bytes(path)?.unwrap_or_default()))
    }

    fn bytes(&self, path: &str) -> Result<Option<Vec<u8>>> {
        match self.files.get(path) {
            Some(bytes) => Ok(Some(bytes.clone())),
            None => self.snapshot.bytes(Side::Head, path),
        }
    }

    /// The path as git spells it, if a file may be written there.
    fn writable_path(&self, path: &str) -> Result<String, FileError> {
        let path = paths::confined(path).filter(|path| !path.contains(char::is_control));
        let path = path.ok_or(FileError::Outside)?;
        if paths::is_credential_file(&path) {
            return Err(FileError::Credentials);
        }
        if self.has(&path) {
            return Ok(path);
        }
        let mut parents = path.match_indices('/').map(|(at, _)| &path[..at]);
        if let Some(parent) = parents.find(|parent| self.has(parent)) {
            return Err(FileError::BelowNonFolder(parent.to_owned()));
        }
        let folder = format!("{path}/");
        let mut all = self.snapshot.paths(Side::Head).chain(self.files.keys().map(String::as_str));
        if all.any(|other| other.starts_with(&folder)) {
            return Err(FileError::Folder);
        }
        match self.snapshot.repository.ignores(&path) {
            Ok(false) => Ok(path),
            Ok(true) => Err(FileError::Ignored),
            Err(_) => Err(FileError::BelowLink),
        }
    }
}

fn shown(snapshot: &Snapshot, path: &str, bytes: &[u8]) -> String {
    snapshot.masked(path, &decode(bytes)).replace("\r\n", "\n")
}

fn apply(
    snapshot: &Snapshot,
    path: &str,
    bytes: Option<Vec<u8>>,
    edit: &FileEdit,
) -> Result<Vec<u8>, FileError> {
    let (exists, bytes) = (bytes.is_some(), bytes.unwrap_or_default());
    let edited = match edit {
        FileEdit::Replace(Edit { old, new, .. }) => match shown::replace(path, &bytes, old, new) {
            Ok(edited) => edited,
            Err(_) if !exists => return Err(FileError::Missing),
            Err(_) if old.is_empty() => return Err(FileError::Exists),
            Err(why) => return Err(why.into()),
        },
        FileEdit::Rewrite(Rewrite { seen, written, .. }) => {
            let written = written.as_ref().ok_or(FileError::Removed)?;
            if shown(snapshot, path, &bytes) != seen.replace("\r\n", "\n") {
                return Err(EditError::Stale.into());
            }
            shown::rewrite(path, &bytes, seen, written)?
        }
    };
    let masks = |bytes: &[u8]| memchr::memmem::find_iter(bytes, MASK_START).count();
    if masks(&edited) > masks(&bytes) {
        return Err(FileError::MaskedSecret);
    }
    Ok(edited)
}
