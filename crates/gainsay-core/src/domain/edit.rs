//! Applies a model's edit to a file's bytes. Models see no carriage returns, and write none.

use imara_diff::{Algorithm, BasicLineDiffPrinter, Diff, InternedInput, UnifiedDiffConfig};
use itertools::Itertools;
use memchr::memmem;

use super::change::Hunk;

/// Replaces the one occurrence of `old`, or tells how many there are.
pub fn replace(bytes: &[u8], old: &str, new: &str) -> Result<Vec<u8>, usize> {
    let (seen, old) = (with_plain_ends(bytes), with_plain_ends(old.as_bytes()));
    let at = memmem::find(&seen, &old).ok_or(0_usize)?;
    if memmem::rfind(&seen, &old) != Some(at) {
        // Two occurrences may overlap.
        return Err(memmem::find_iter(&seen, &old).count().max(2));
    }
    let edited = [&seen[..at], new.as_bytes(), &seen[at + old.len()..]].concat();
    Ok(splice(bytes, &seen, &edited).expect("dropping carriage returns keeps the lines"))
}

/// Carries the lines that differ between `seen` and `edited` over to the file that was seen.
///
/// Every other line keeps its bytes, masked or not, and a new line ends as its neighbour does.
/// Returns `None` if `seen` does not have the file's lines.
pub fn splice(bytes: &[u8], seen: &[u8], edited: &[u8]) -> Option<Vec<u8>> {
    let (seen, edited) = (with_plain_ends(seen), with_plain_ends(edited));
    let (old, new) = (lines(bytes), lines(&edited));
    if old.len() != lines(&seen).len() {
        return None;
    }
    let (mut spliced, mut kept) = (Vec::with_capacity(bytes.len()), 0);
    for Hunk { removed, added } in Hunk::between(&seen, &edited) {
        let start = removed.start as usize - 1;
        spliced.extend(old[kept..start].concat());
        let neighbour = old.iter().take(start + 1).rfind(|line| line.ends_with(b"\n"));
        let uses_crlf = neighbour.is_some_and(|line| line.ends_with(b"\r\n"));
        for line in &new[added.start as usize - 1..added.end as usize - 1] {
            match line.strip_suffix(b"\n").filter(|_| uses_crlf) {
                Some(text) => spliced.extend([text, b"\r\n"].concat()),
                None => spliced.extend(*line),
            }
        }
        kept = removed.end as usize - 1;
    }
    spliced.extend(old[kept..].concat());
    Some(spliced)
}

/// The hunks of a unified diff, to be read and not applied.
pub fn unified(before: &str, after: &str) -> String {
    let input = InternedInput::new(before, after);
    let mut diff = Diff::compute(Algorithm::Histogram, &input);
    diff.postprocess_lines(&input);
    let printer = BasicLineDiffPrinter(&input.interner);
    diff.unified_diff(&printer, UnifiedDiffConfig::default(), &input).to_string()
}

fn lines(bytes: &[u8]) -> Vec<&[u8]> {
    bytes.split_inclusive(|&byte| byte == b'\n').collect_vec()
}

fn with_plain_ends(bytes: &[u8]) -> Vec<u8> {
    let is_kept = |&(at, _): &(usize, &u8)| !bytes[at..].starts_with(b"\r\n");
    bytes.iter().enumerate().filter(is_kept).map(|(_, &byte)| byte).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::domain::samples;

    #[test]
    fn edit_applies_once_and_keeps_line_ends() {
        let edit = |bytes: &[u8], old| replace(bytes, old, "x\ny");
        assert_eq!(edit(b"\xff\r\na\r\nb\r\n", "a\nb"), Ok(b"\xff\r\nx\r\ny\r\n".to_vec()));
        assert_eq!(edit(b"1\r\n2\na\n3\r\nb", "a"), Ok(b"1\r\n2\nx\ny\n3\r\nb".to_vec()));
        assert_eq!(edit(b"1\r\nb", "b"), Ok(b"1\r\nx\r\ny".to_vec()));
        assert_eq!(
            [edit(b"a a", "a"), edit(b"aaa", "aa"), edit(b"b", "a")],
            [Err(2), Err(2), Err(0)]
        );
    }

    #[test]
    fn masked_lines_keep_their_bytes() {
        let spliced =
            splice(b"key = 1234\r\nb\r\n", b"key = [masked]\nb\n", b"key = [masked]\nc\n");
        assert_eq!(spliced, Some(b"key = 1234\r\nc\r\n".to_vec()));
        assert_eq!(splice(b"a\nb\n", b"[masked]\n", b"c\n"), None);
    }

    proptest! {
        #![proptest_config(samples::seeded())]

        #[test]
        fn a_file_with_carriage_returns_is_edited_like_one_without(
            text in "x\n[ab\n]{0,20}", old in "[ab\n]{1,3}", new in "[abc\n]{0,5}",
        ) {
            let crlf = |bytes: &[u8]| String::from_utf8_lossy(bytes).replace('\n', "\r\n").into_bytes();
            let plain = replace(text.as_bytes(), &old, &new);
            if let Ok(edited) = &plain {
                prop_assert_eq!(edited, &text.replacen(&old, &new, 1).into_bytes());
            }
            prop_assert_eq!(replace(&crlf(text.as_bytes()), &old, &new), plain.map(|it| crlf(&it)));
        }
    }
}
