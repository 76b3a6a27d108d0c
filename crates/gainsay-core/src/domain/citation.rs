//! A quote from a file, and the search that decides whether it is really there.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::change::Side;
use crate::base::lenient;
use crate::base::text::{Span, Text, squeeze};

/// The file name in a quote from the ticket, the description or a commit message.
pub const DESCRIPTION: &str = "(description)";

// A quote as a model gives it. Doc comments on answer types become part of the schema.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Citation {
    /// Relative to the repository's root.
    #[serde(default, deserialize_with = "lenient::or_default")]
    #[schemars(!default)]
    pub file: String,
    #[serde(default, deserialize_with = "lenient::number")]
    #[schemars(!default)]
    pub line: u32,
    /// Copied exactly from the file.
    #[serde(default, deserialize_with = "lenient::or_default")]
    #[schemars(!default)]
    pub quote: String,
    #[serde(default, deserialize_with = "lenient::word_or_default")]
    pub side: Side,
}

/// A quote that was looked up. Only a discarded finding has one that was not found.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Place {
    pub file: String,
    pub line: u32,
    pub end_line: u32,
    pub side: Side,
    pub quote: String,
}

impl Place {
    /// A file as a whole, which need not exist.
    pub(crate) fn whole(file: &str) -> Self {
        Self { file: file.to_owned(), line: 0, end_line: 0, side: Side::Head, quote: String::new() }
    }

    pub(crate) fn span(&self) -> Span {
        Span { first: self.line, last: self.end_line }
    }

    pub(crate) fn overlaps(&self, other: &Self) -> bool {
        (&self.file, self.side) == (&other.file, other.side) && self.span().overlaps(other.span())
    }
}

/// A file's words, prepared so that quotes are found whatever their indentation and line ends.
#[derive(Debug)]
pub struct QuoteIndex {
    words: String,
    /// Where each line that is not blank starts in `words`, and its number.
    lines: Vec<(usize, u32)>,
}

impl QuoteIndex {
    pub fn new(text: &Text) -> Self {
        let mut index = Self { words: String::new(), lines: Vec::new() };
        for (number, line) in text.lines().filter(|(_, line)| !line.trim().is_empty()) {
            index.lines.push((index.words.len(), number));
            index.words.extend(line.split_whitespace().flat_map(|word| [word, " "]));
        }
        index
    }

    /// The occurrence of a quote that is nearest to the line where it was said to be.
    pub fn find(&self, quote: &str, near: u32) -> Option<Span> {
        let quote = squeeze(quote);
        if quote.is_empty() {
            return None;
        }
        // Matches do not overlap, so an earlier one could hide the one at the stated line.
        let stated = self.lines.iter().find(|&&(_, line)| line >= near).map_or(0, |&(at, _)| at);
        let from_stated = self.words[stated..].find(&quote).map(|at| stated + at);
        (from_stated.into_iter().chain(self.words.match_indices(&quote).map(|(at, _)| at)))
            .map(|start| (start, start + quote.len()))
            .filter(|&(start, end)| !self.splits_a_word(start) && !self.splits_a_word(end))
            .map(|(start, end)| Span { first: self.line_at(start), last: self.line_at(end - 1) })
            .min_by_key(|span| near.clamp(span.first, span.last).abs_diff(near))
    }

    /// Whether an offset lies within a word: `limit > 1` must not be found in `limit > 10`.
    fn splits_a_word(&self, at: usize) -> bool {
        let in_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
        self.words[..at].ends_with(in_word) && self.words[at..].starts_with(in_word)
    }

    fn line_at(&self, offset: usize) -> u32 {
        self.lines[self.lines.partition_point(|&(start, _)| start <= offset) - 1].1
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::domain::samples::seeded;

    fn find(quote: &str, near: u32) -> Option<(u32, u32)> {
        let text = Text::new("def f(n):\r\n\tif n > 10:\r\n\r\n\t\treturn n\r\n\treturn n");
        QuoteIndex::new(&text).find(quote, near).map(|span| (span.first, span.last))
    }

    #[test]
    fn indentation_and_line_ends_do_not_matter() {
        assert_eq!(find("  if n > 10:\n    return n\n", 2), Some((2, 4)));
    }

    #[test]
    fn wrong_line_is_corrected_to_the_nearest_occurrence() {
        assert_eq!(find("return n", 1), Some((4, 4)));
        assert_eq!(find("return n", 90), Some((5, 5)));
    }

    #[test]
    fn altered_or_empty_quote_is_not_found() {
        assert_eq!([find("n > 1", 2), find("n >= 10", 2), find(" \n", 2)], [None; 3]);
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn every_line_is_found_where_it_stands(content in r"([a-cé(){} \t]|\r\n|\n){0,80}") {
            let text = Text::new(content);
            let index = QuoteIndex::new(&text);
            for (number, line) in text.lines().filter(|(_, line)| !line.trim().is_empty()) {
                prop_assert_eq!(index.find(line, number), Some(Span::line(number)));
            }
        }
    }
}
