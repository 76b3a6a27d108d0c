//! The files that a model asks for, checked before anything is written.

use std::collections::BTreeMap;

use crate::domain::change::Side;
use crate::domain::paths;
use crate::domain::proof::{Edit, NewFile};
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
        match apply(&bytes, edit) {
            Ok(edited) => files.insert(path, edited),
            Err(times) => return Ok(Err(format!("the old text occurs {times} times in `{path}`"))),
        };
    }
    Ok(Ok(files))
}

/// Replaces the one occurrence of the old text, or tells how many there are.
fn apply(bytes: &[u8], edit: &Edit) -> Result<Vec<u8>, usize> {
    // Models see no carriage returns, so they write none.
    let uses_crlf = memchr::memmem::find(bytes, b"\r\n").is_some() && !edit.old.contains('\r');
    let [old, new] = [&edit.old, &edit.new]
        .map(|it| if uses_crlf { it.replace('\n', "\r\n") } else { it.clone() });
    match memchr::memmem::find_iter(bytes, &old).collect::<Vec<_>>()[..] {
        [at] => Ok([&bytes[..at], new.as_bytes(), &bytes[at + old.len()..]].concat()),
        ref all => Err(all.len()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn edit_applies_once_and_keeps_line_ends() {
        let edit = |old: &str| Edit { path: "a".into(), old: old.into(), new: "x\ny".into() };
        assert_eq!(apply(b"\xff\r\na\r\nb\r\n", &edit("a\nb")), Ok(b"\xff\r\nx\r\ny\r\n".to_vec()));
        assert_eq!([apply(b"a a", &edit("a")), apply(b"b", &edit("a"))], [Err(2), Err(0)]);
    }
}
