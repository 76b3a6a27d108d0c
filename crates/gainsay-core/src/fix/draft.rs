//! The head with some files changed. It exists only in memory, and refuses unsafe edits.

use std::collections::BTreeMap;

use itertools::Itertools;

use crate::domain::change::{Hunk, Side};
use crate::domain::proof::Edit;
use crate::domain::secrets::{self, MASK};
use crate::domain::text::{decode, one_line};
use crate::domain::{edit, paths};
use crate::engine::Rewrite;
use crate::error::Result;
use crate::repo::Snapshot;

#[derive(Clone)]
pub struct Draft<'a> {
    snapshot: &'a Snapshot,
    /// Those that differ from the head.
    pub files: BTreeMap<String, Vec<u8>>,
}

#[derive(Clone)]
pub enum Alteration {
    /// By a model.
    Edit(Edit),
    /// By a builder.
    Rewrite(Rewrite),
}

/// A file that differs between two drafts, as models see it.
pub struct Revision {
    pub path: String,
    pub before: String,
    pub after: String,
}

impl Alteration {
    pub fn path(&self) -> &str {
        match self {
            Self::Edit(Edit { path, .. }) | Self::Rewrite(Rewrite { path, .. }) => {
                path.trim_start_matches("./")
            }
        }
    }
}

impl Revision {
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

    /// The draft with all of the alterations, or why one of them is refused.
    pub fn altered(&self, alterations: &[Alteration]) -> Result<Result<Self, String>> {
        let mut draft = self.clone();
        for alteration in alterations {
            let refused = |why| Ok(Err(format!("`{}` {why}", one_line(alteration.path()))));
            let path = match draft.admit(alteration.path()) {
                Ok(path) => path,
                Err(why) => return refused(why),
            };
            let bytes = draft.bytes(&path)?;
            if bytes.is_none() && draft.has(&path) {
                return refused("is a link, a submodule or too large".to_owned());
            }
            match apply(&path, bytes, alteration) {
                Ok(bytes) if self.snapshot.bytes(Side::Head, &path)?.as_ref() == Some(&bytes) => {
                    draft.files.remove(&path)
                }
                Ok(bytes) => draft.files.insert(path, bytes),
                Err(why) => return refused(why),
            };
        }
        Ok(Ok(draft))
    }

    pub fn revisions_since(&self, earlier: &Self) -> Result<Vec<Revision>> {
        let paths = self.files.keys().merge(earlier.files.keys()).dedup();
        let revision = |path: &String| {
            Ok(Revision {
                path: path.clone(),
                before: earlier.shown(path)?,
                after: self.shown(path)?,
            })
        };
        paths
            .filter(|&path| self.files.get(path) != earlier.files.get(path))
            .map(revision)
            .collect()
    }

    pub fn diff_since(&self, earlier: &Self) -> Result<String> {
        Ok(self.revisions_since(earlier)?.iter().map(Revision::diff).collect())
    }

    /// A file as models see it. It is empty if there is none.
    pub fn shown(&self, path: &str) -> Result<String> {
        Ok(shown(path, &self.bytes(path)?.unwrap_or_default()))
    }

    fn bytes(&self, path: &str) -> Result<Option<Vec<u8>>> {
        match self.files.get(path) {
            Some(bytes) => Ok(Some(bytes.clone())),
            None => self.snapshot.bytes(Side::Head, path),
        }
    }

    /// The path as git spells it, if a file may be written there.
    fn admit(&self, path: &str) -> Result<String, String> {
        let path = paths::confined(path).filter(|path| !path.contains(char::is_control));
        let path = path.ok_or("is outside the repository, or within `.git`")?;
        if paths::is_credential_file(&path) {
            return Err("holds credentials".to_owned());
        }
        if self.has(&path) {
            return Ok(path);
        }
        if let Some(above) =
            path.match_indices('/').map(|(at, _)| &path[..at]).find(|it| self.has(it))
        {
            return Err(format!("goes through `{above}`, which is a link, a submodule or a file"));
        }
        let folder = format!("{path}/");
        let mut all = self.snapshot.paths(Side::Head).chain(self.files.keys().map(String::as_str));
        if all.any(|other| other.starts_with(&folder)) {
            return Err("is a folder".to_owned());
        }
        match self.snapshot.repository.ignores(&path) {
            Ok(false) => Ok(path),
            Ok(true) => Err("is ignored by git".to_owned()),
            Err(_) => Err("goes through a link".to_owned()),
        }
    }
}

fn shown(path: &str, bytes: &[u8]) -> String {
    secrets::mask_file(path, &decode(bytes)).replace("\r\n", "\n")
}

fn apply(path: &str, bytes: Option<Vec<u8>>, alteration: &Alteration) -> Result<Vec<u8>, String> {
    let masks = |bytes: &[u8]| memchr::memmem::find_iter(bytes, MASK).count();
    let (exists, bytes) = (bytes.is_some(), bytes.unwrap_or_default());
    let edited = match alteration {
        Alteration::Edit(Edit { old, new, .. }) => {
            edit::replace(&bytes, old, new).map_err(|times| match (exists, old.is_empty()) {
                (false, _) => "does not exist; an empty `old` makes a file".to_owned(),
                (true, true) => "exists already".to_owned(),
                (true, false) => format!("has the old text {times} times, and not once"),
            })?
        }
        Alteration::Rewrite(Rewrite { seen, written, .. }) => {
            let written = written.as_ref().ok_or("was removed, or is no longer a text file")?;
            let is_as_seen = shown(path, &bytes) == seen.replace("\r\n", "\n");
            let spliced = edit::splice(&bytes, seen.as_bytes(), written.as_bytes());
            spliced.filter(|_| is_as_seen).ok_or("is not the text that was edited")?
        }
    };
    match masks(&edited) > masks(&bytes) {
        true => Err(format!("would get `{MASK}` in place of a secret")),
        false => Ok(edited),
    }
}
