//! Numbers a packet's hunks of code, so that a reader can be held to account for each.

use std::fmt::Write;

use crate::base::paths;
use crate::ecosystem;

/// As in git, changed lines with no more than this between them are one hunk.
const MAX_GAP_ROWS: usize = 6;

/// Where a numbered hunk starts.
#[derive(Clone, Debug, PartialEq)]
pub struct HunkStart {
    pub path: String,
    pub line: u32,
}

/// Whether a change to this file can alter what the product does, as code or as its settings.
pub fn has_behaviour(path: &str) -> bool {
    !(ecosystem::is_test(path) || paths::is_inert(path) || ecosystem::is_lock_file(path))
}

/// Puts a row such as `[hunk 3]` above each hunk of a section, and adds the hunk to `starts`.
pub fn number(path: &str, section: &str, starts: &mut Vec<HunkStart>) -> String {
    let mut numbered = String::with_capacity(section.len());
    // The unchanged rows since the last changed one. A heading ends a hunk too.
    let mut gap = None;
    for row in section.split_inclusive('\n') {
        if let Some(changed) = row.strip_prefix(['+', '-']) {
            if gap.is_none_or(|rows| rows > MAX_GAP_ROWS) {
                let line = changed.split_whitespace().next().and_then(|line| line.parse().ok());
                starts.push(HunkStart { path: path.to_owned(), line: line.unwrap_or(0) });
                let _ = writeln!(numbered, "[hunk {}]", starts.len());
            }
            gap = Some(0);
        } else {
            gap = gap.filter(|_| row.starts_with(' ')).map(|rows| rows + 1);
        }
        numbered += row;
    }
    numbered
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hunk_ends_at_a_long_gap_or_at_the_next_definition() {
        let gap = |rows| "     5 | same\n".repeat(rows);
        let section = format!(
            "@@ f\n-    1 | a\n+    1 | [hunk 9]\n{}+    8 | b\n{}-   16 | c\n@@ g\n+   17 | d\n",
            gap(6),
            gap(7)
        );
        let mut starts = Vec::new();
        let numbered = number("a.py", &section, &mut starts);
        assert_eq!(Vec::from_iter(starts.iter().map(|start| start.line)), [1, 16, 17]);
        assert!(numbered.ends_with("[hunk 2]\n-   16 | c\n@@ g\n[hunk 3]\n+   17 | d\n"));
    }
}
