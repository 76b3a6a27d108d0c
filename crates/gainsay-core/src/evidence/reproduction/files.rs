//! The files that a model asks for, checked before anything is written.

use std::collections::BTreeMap;

use crate::base::encoding::decode;
use crate::base::error::Result;
use crate::base::paths;
use crate::domain::change::{Hunk, Side};
use crate::domain::citation::Place;
use crate::domain::proof::{Edit, NewFile};
use crate::ecosystem;
use crate::snapshot::{Snapshot, shown};

pub type Files = BTreeMap<String, Vec<u8>>;

/// Why a model's files or edits are refused.
#[derive(Debug, thiserror::Error)]
pub enum FilesError {
    #[error("`{0}` is not a path within the repository")]
    Outside(String),
    #[error("it would replace `{0}`, a tracked file")]
    Tracked(String),
    #[error("`{0}` is a test, or not a tracked file")]
    NotEditable(String),
    #[error("`{0}` {1}")]
    BadEdit(String, shown::EditError),
}

/// A script's files, or why they are refused.
pub fn new_files(snapshot: &Snapshot, files: &[NewFile]) -> Result<Files, FilesError> {
    let checked = |NewFile { path, content }: &NewFile| {
        let path = paths::confined(path).ok_or_else(|| FilesError::Outside(path.clone()))?;
        if snapshot.has(Side::Head, &path) || snapshot.has(Side::Base, &path) {
            return Err(FilesError::Tracked(path));
        }
        Ok((path, content.clone().into_bytes()))
    };
    files.iter().map(checked).collect()
}

/// The head's files as the suggested edits leave them, or why the edits are refused.
pub fn edited_files(snapshot: &Snapshot, edits: &[Edit]) -> Result<Result<Files, FilesError>> {
    let mut files = Files::new();
    for edit in edits {
        let path = paths::confined(&edit.path)
            .filter(|path| !ecosystem::is_test(path))
            .unwrap_or_default();
        let Some(bytes) = files.remove(&path).or(snapshot.bytes(Side::Head, &path)?) else {
            return Ok(Err(FilesError::NotEditable(edit.path.clone())));
        };
        match shown::replace(&path, &bytes, &edit.old, &edit.new) {
            Ok(edited) => files.insert(path, edited),
            Err(error) => return Ok(Err(FilesError::BadEdit(path, error))),
        };
    }
    Ok(Ok(files))
}

/// The head's lines that an edit alters or, where it only inserts, the quoted ones beside the gap.
pub fn mended_lines(snapshot: &Snapshot, edit: &Edit) -> Result<Vec<Place>> {
    let path = paths::confined(&edit.path).unwrap_or_default();
    let (Some(bytes), Some(source)) =
        (snapshot.bytes(Side::Head, &path)?, snapshot.source(Side::Head, &path)?)
    else {
        return Ok(Vec::new());
    };
    let Ok(edited) = shown::replace(&path, &bytes, &edit.old, &edit.new) else {
        return Ok(Vec::new());
    };
    let mended = |hunk: &Hunk| {
        let lines = hunk.place(Side::Base);
        let quoted =
            source.find_quote(&edit.old, lines.first).filter(|quote| quote.overlaps(lines));
        let quoted = quoted.unwrap_or(lines);
        let (line, end_line) = (lines.first.max(quoted.first), lines.last.min(quoted.last));
        Place { line, end_line, ..Place::whole(&path) }
    };
    Ok(Hunk::between(&*decode(&bytes), &*decode(&edited)).iter().map(mended).collect())
}
