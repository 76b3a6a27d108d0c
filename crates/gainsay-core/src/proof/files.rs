//! The files that a model asks for, checked before anything is written.

use std::collections::BTreeMap;

use crate::domain::change::Side;
use crate::domain::proof::{Edit, NewFile};
use crate::domain::{edit, paths};
use crate::error::Result;
use crate::repo::Snapshot;

pub type Files = BTreeMap<String, Vec<u8>>;

/// A script's files, or why they are refused.
pub fn new_files(snapshot: &Snapshot, files: &[NewFile]) -> Result<Files, String> {
    let checked = |NewFile { path, content }: &NewFile| {
        let path =
            paths::confined(path).ok_or(format!("`{path}` is not a path within the repository"))?;
        if snapshot.has(Side::Head, &path) || snapshot.has(Side::Base, &path) {
            return Err(format!("it would replace `{path}`, a tracked file"));
        }
        Ok((path, content.clone().into_bytes()))
    };
    files.iter().map(checked).collect()
}

/// The head's files as the suggested edits leave them, or why the edits are refused.
pub fn edited_files(snapshot: &Snapshot, edits: &[Edit]) -> Result<Result<Files, String>> {
    let mut files = Files::new();
    for edit in edits {
        let path =
            paths::confined(&edit.path).filter(|path| !paths::is_test(path)).unwrap_or_default();
        let Some(bytes) = files.remove(&path).or(snapshot.bytes(Side::Head, &path)?) else {
            return Ok(Err(format!("`{}` is a test, or not a tracked file", edit.path)));
        };
        match edit::replace(&bytes, &edit.old, &edit.new) {
            Ok(edited) => files.insert(path, edited),
            Err(times) => return Ok(Err(format!("the old text occurs {times} times in `{path}`"))),
        };
    }
    Ok(Ok(files))
}
