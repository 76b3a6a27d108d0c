//! Text with numbered lines, and the small things that every layer does to text.

use std::borrow::Cow;
use std::ops::Range;

use itertools::Itertools;
use regex::Regex;

pub use super::encoding::decode;

/// A run of lines, counted from 1, with both ends included.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Span {
    pub first: u32,
    pub last: u32,
}

impl Span {
    pub fn line(line: u32) -> Self {
        Self { first: line, last: line }
    }

    pub fn lines(self) -> impl Iterator<Item = u32> + Clone {
        self.first..=self.last
    }

    pub fn len(self) -> u32 {
        self.last - self.first + 1
    }

    pub fn contains(self, other: Self) -> bool {
        self.first <= other.first && other.last <= self.last
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.first <= other.last && other.first <= self.last
    }

    pub fn joined(self, other: Self) -> Self {
        Self { first: self.first.min(other.first), last: self.last.max(other.last) }
    }

    pub fn widened(self, lines: u32) -> Self {
        Self { first: self.first.saturating_sub(lines).max(1), last: self.last + lines }
    }
}

/// A file's text. As in git, only a line feed ends a line.
#[derive(Debug, Default)]
pub struct Text {
    content: String,
    line_starts: Vec<usize>,
}

impl Text {
    pub fn new(content: impl Into<String>) -> Self {
        let content: String = content.into();
        let after_breaks = content.match_indices('\n').map(|(at, _)| at + 1);
        let line_starts = [0].into_iter().chain(after_breaks).filter(|&at| at < content.len());
        Self { line_starts: line_starts.collect(), content }
    }

    pub fn as_str(&self) -> &str {
        &self.content
    }

    pub fn line_count(&self) -> u32 {
        self.line_starts.len() as u32
    }

    /// A line without its ending. Past the end of the file it is empty.
    pub fn line(&self, number: u32) -> &str {
        self.content[self.byte_range(number)].trim_end_matches(['\n', '\r'])
    }

    pub fn lines(&self) -> impl Iterator<Item = (u32, &str)> {
        (1..=self.line_count()).map(|number| (number, self.line(number)))
    }

    /// The lines of a span, joined by line feeds.
    pub fn slice(&self, span: Span) -> String {
        (span.first..=span.last.min(self.line_count())).map(|number| self.line(number)).join("\n")
    }

    /// The number of the line that holds a byte.
    pub fn line_at(&self, offset: usize) -> u32 {
        self.line_starts.partition_point(|&start| start <= offset) as u32
    }

    fn byte_range(&self, number: u32) -> Range<usize> {
        let start = |index| self.line_starts.get(index).copied().unwrap_or(self.content.len());
        (number as usize).checked_sub(1).map_or(0..0, |index| start(index)..start(index + 1))
    }
}

/// The runs of letters and digits.
pub fn words(text: &str) -> impl Iterator<Item = &str> + Clone {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())
}

/// The words of a text, with single spaces between them.
pub fn squeeze(text: &str) -> String {
    text.split_whitespace().join(" ")
}

/// Whether a word stands in a text, and not only as part of a longer one.
pub fn has_word(text: &str, word: &str) -> bool {
    let in_word = |c: char| c.is_alphanumeric() || c == '_';
    text.match_indices(word).any(|(at, _)| {
        !text[..at].ends_with(in_word) && !text[at + word.len()..].starts_with(in_word)
    })
}

/// A regular expression that is written in the source.
pub fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the patterns in the source are valid")
}

/// A pattern for names in code, in which `\w` takes all that is not ASCII, and `\b` none of it.
///
/// Unicode's own classes make a pattern many times slower to compile.
pub fn name_pattern(source: &str) -> Regex {
    pattern(&source.replace(r"\w", r"[[:word:][:^ascii:]]").replace(r"\b", r"(?-u:\b)"))
}

/// The start of a text, with an ellipsis if it had more than `limit` bytes.
pub fn clip(text: &str, limit: usize) -> Cow<'_, str> {
    if text.len() <= limit {
        return text.into();
    }
    format!("{}…", &text[..text.floor_char_boundary(limit)]).into()
}

/// A command's output within about `limit` bytes: mostly its end, where failures are summed up.
pub fn abridge(text: &str, limit: usize) -> Cow<'_, str> {
    if text.len() <= limit {
        return text.into();
    }
    let start = text.floor_char_boundary(limit / 4);
    let end = text.ceil_char_boundary(text.len() - limit * 3 / 4);
    format!("{}\n[… {} bytes left out …]\n{}", &text[..start], end - start, &text[end..]).into()
}

/// Whether a character would steer a terminal, reorder text or fake a line break.
pub fn steers(c: char) -> bool {
    (c.is_control() && c != '\n' && c != '\t')
        || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Spells out the characters that [steer](steers).
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(steers) {
        return text.into();
    }
    let spell = |c: char| if steers(c) { c.escape_unicode().to_string() } else { c.to_string() };
    text.replace("\r\n", "\n").chars().map(spell).collect::<String>().into()
}

/// A name or a title that is safe to show within a line.
pub fn one_line(text: &str) -> String {
    printable(text).replace('\n', "\\n")
}

/// `1 file`, `2 files`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn line_ends_do_not_change_line_numbers() {
        for content in ["a\n\nc\n", "a\r\n\r\nc\r\n", "a\n\nc"] {
            let text = Text::new(content);
            assert_eq!(text.lines().collect_vec(), [(1, "a"), (2, ""), (3, "c")]);
            assert_eq!(text.line_at(content.find('c').unwrap()), 3);
            assert_eq!((text.line(0), text.line(4)), ("", ""));
        }
    }

    #[test]
    fn escapes_and_direction_marks_are_spelled_out() {
        assert_eq!(printable("a\x1b[2J\u{202e}\rb\r\n"), "a\\u{1b}[2J\\u{202e}\\u{d}b\n");
    }

    #[test]
    fn shortening_keeps_whole_characters() {
        assert_eq!(clip("ééé", 3), "é…");
        assert_eq!(abridge(&"é".repeat(20), 9), "é\n[… 32 bytes left out …]\nééé");
    }
}
