//! A path or a glob as people type it, on any system.

use itertools::Itertools;

use crate::base::text::one_line;

/// Why a pattern could never match what was meant. Each case holds the pattern.
#[derive(Debug, thiserror::Error)]
pub enum PatternError {
    #[error(
        "`{0}` has a control character, which is what a backslash makes between double quotes; \
         write / between folders"
    )]
    ControlCharacter(String),
    #[error("`{0}` starts with !, but a pattern cannot be negated")]
    Negated(String),
}

/// The pattern with slashes between its folders.
///
/// A backslash stays only where it escapes punctuation, in a pattern that is not from Windows.
pub fn with_slashes(pattern: &str) -> Result<String, PatternError> {
    if pattern.contains(char::is_control) {
        return Err(PatternError::ControlCharacter(one_line(pattern).replace('\t', r"\t")));
    }
    if pattern.starts_with('!') {
        return Err(PatternError::Negated(pattern.to_owned()));
    }
    let may_escape = pattern.contains('/') || pattern.contains(r"\]") || pattern.starts_with('\\');
    let slashed = pattern.char_indices().map(|(at, c)| {
        let escapes = || may_escape && pattern[at + 1..].starts_with(|c| "*?[]{}!# ".contains(c));
        if c == '\\' && !escapes() { '/' } else { c }
    });
    Ok(slashed.dedup_by(|&one, &next| one == '/' && next == '/').collect())
}
