//! A file's text as models get it, and their edits of it carried back to its bytes.

use itertools::{Itertools, izip};

use super::notebook::{Cell, Notebook};
use crate::base::encoding::{SPELLED, decode, encode_like, has_stray_bytes};
use crate::domain::edit;
use crate::ecosystem;

/// Why an edit is refused. It reads on from the file's name.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum EditError {
    #[error("has the old text {0} times, and not once")]
    Occurrences(usize),
    #[error("is not UTF-8, so `{0}` cannot be written in it; use an escape, or spell its bytes")]
    UnknownEncoding(char),
    #[error("is a notebook, in which only the code of the cells can be edited")]
    BeyondCells,
    #[error("is not the text that was edited")]
    Stale,
}

/// A file with its secrets masked and, if it is a notebook, without outputs. No line moves.
pub fn text(path: &str, unmasked: &str, mask: impl Fn(&str, &str) -> String) -> String {
    let Some(notebook) = Notebook::parse(path, unmasked) else { return mask(path, unmasked) };
    let masked = |cell: &Cell| {
        mask(if cell.is_code() { ecosystem::NOTEBOOK_CELL } else { "cell.md" }, &cell.code)
    };
    notebook.bare_with_code(notebook.cells().iter().map(masked))
}

/// The file with the one occurrence of `old` replaced. In a notebook, both are code or both JSON.
pub fn replace(path: &str, file: &[u8], old: &str, new: &str) -> Result<Vec<u8>, EditError> {
    let replace_in = |text: &str| {
        let edited = edit::replace(text.as_bytes(), old, new).map_err(EditError::Occurrences)?;
        Ok(String::from_utf8(edited).expect("it is made of whole characters"))
    };
    let text = decode(file);
    let Some(notebook) = Notebook::parse(path, &text) else {
        return saved(file, &replace_in(&text)?);
    };
    let edited = notebook.cells().iter().map(|cell| replace_in(&cell.code)).collect_vec();
    let times = edited.iter().map(|result| match result {
        Err(EditError::Occurrences(times)) => *times,
        _ => 1,
    });
    let json = match times.sum() {
        0 => replace_in(&text)?,
        1 => notebook.with_code(
            izip!(edited, notebook.cells()).map(|(new, cell)| new.unwrap_or(cell.code.clone())),
        ),
        times => return Err(EditError::Occurrences(times)),
    };
    Notebook::parse(path, &json).ok_or(EditError::BeyondCells)?;
    saved(file, &json)
}

/// The file with the lines that differ between `seen`, which is how it was shown, and `written`.
pub fn rewrite(path: &str, file: &[u8], seen: &str, written: &str) -> Result<Vec<u8>, EditError> {
    let splice = |text: &str, seen: &str, written: &str| {
        let spliced = edit::splice(text.as_bytes(), seen.as_bytes(), written.as_bytes());
        spliced.and_then(|bytes| String::from_utf8(bytes).ok()).ok_or(EditError::Stale)
    };
    let text = decode(file);
    let Some(notebook) = Notebook::parse(path, &text) else {
        return saved(file, &splice(&text, seen, written)?);
    };
    // Cell by cell, so that outputs survive an editor that lays the JSON out anew.
    let like_cells = |json| {
        let other = Notebook::parse(path, json);
        other
            .filter(|other| other.cells().len() == notebook.cells().len())
            .ok_or(EditError::BeyondCells)
    };
    let (seen, written) = (like_cells(seen)?, like_cells(written)?);
    let code = izip!(notebook.cells(), seen.cells(), written.cells())
        .map(|(cell, seen, written)| splice(&cell.code, &seen.code, &written.code));
    saved(file, &notebook.with_code(code.collect::<Result<Vec<_>, _>>()?))
}

/// A character in UTF-8 would spoil a file in another encoding, and nobody knows which it has.
fn saved(file: &[u8], edited: &str) -> Result<Vec<u8>, EditError> {
    if has_stray_bytes(file) {
        let beyond_ascii = |text: &str| {
            SPELLED.replace_all(text, "").chars().filter(|c| !c.is_ascii()).unique().collect_vec()
        };
        let known = std::collections::HashSet::<char>::from_iter(beyond_ascii(&decode(file)));
        if let Some(new) = beyond_ascii(edited).into_iter().find(|c| !known.contains(c)) {
            return Err(EditError::UnknownEncoding(new));
        }
    }
    Ok(encode_like(file, edited))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::snapshot::notebook::tests::sample;

    #[test]
    fn edit_keeps_the_files_encoding() {
        let edit = |file, new| replace("a.py", file, "caf⟦E9⟧ = 1", new);
        let file = b"# \xd6\xd0\r\ncaf\xe9 = 1\r\n";
        assert_eq!(edit(file, "caf⟦E9⟧ = 2").unwrap(), b"# \xd6\xd0\r\ncaf\xe9 = 2\r\n");
        assert_eq!(edit(file, "café = 2"), Err(EditError::UnknownEncoding('é')));
        assert_eq!(edit(b"caf\xe8 = 1", ""), Err(EditError::Occurrences(0)));
        assert_eq!(replace("a.ps1", b"\xff\xfea\0\n\0", "a", "é").unwrap(), b"\xff\xfe\xe9\0\n\0");
        let rewritten = rewrite("a.py", b"caf\xe9(1)\n", "caf⟦E9⟧(1)\n", "caf⟦E9⟧(2)\n");
        assert_eq!(rewritten.unwrap(), b"caf\xe9(2)\n");
    }

    #[test]
    fn edit_of_a_notebook_changes_its_code_and_keeps_its_outputs() {
        let file = sample(&["a = \"x\"\nb()", "b()"], 2);
        let expected = Ok(sample(&["a = \"y\"\nb()", "b()"], 2).into_bytes());
        let edit = |old, new| replace("a.ipynb", file.as_bytes(), old, new);
        assert_eq!(edit("\"x\"\nb", "\"y\"\nb"), expected);
        assert_eq!(edit(r#"\"x\""#, r#"\"y\""#), expected);
        assert_eq!(edit("b()", ""), Err(EditError::Occurrences(2)));
        assert_eq!(edit(r#"\"x\""#, "\""), Err(EditError::BeyondCells));

        let seen = text("a.ipynb", &file, |_, code| code.to_owned());
        let laid_out_anew = seen.replace(r#"\"x"#, r#"\"y"#).replace('\n', "");
        assert_eq!(rewrite("a.ipynb", file.as_bytes(), &seen, &laid_out_anew), expected);
    }
}
