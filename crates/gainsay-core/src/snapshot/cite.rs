//! Checks quotes against the pinned commits.

use super::files::{Snapshot, Source};
use super::notebook;
use crate::base::error::Result;
use crate::base::paths;
use crate::base::secrets::{MASK, untagged};
use crate::base::text::{Span, clip, squeeze};
use crate::domain::change::{Change, Side};
use crate::domain::citation::{Citation, Place};
use crate::domain::diff;
use crate::domain::finding::{Excerpt, Finding};

const EXCERPT_CONTEXT: u32 = 2;
const EXCERPT_LINES: usize = 24;
const EXCERPT_LINE_BYTES: usize = 400;

/// Why a quote was not found.
#[derive(Clone, Debug, thiserror::Error)]
pub enum QuoteError {
    #[error("it names no file or quotes no code")]
    Empty,
    #[error("`{0}` is not a path within the repository")]
    OutsideRepository(String),
    #[error("the {side} has no text file `{file}`")]
    NoSuchFile { side: Side, file: String },
    #[error("the quote is not in `{file}` on the {side}")]
    NotInFile { side: Side, file: String },
}

impl Snapshot {
    /// Where a quote really is, or why it is nowhere.
    pub fn locate(&self, citation: &Citation) -> Result<Result<Place, QuoteError>> {
        let Citation { file, side, .. } = citation;
        if file.trim().is_empty() || citation.quote.trim().is_empty() {
            return Ok(Err(QuoteError::Empty));
        }
        let Some(file) = paths::confined(file) else {
            return Ok(Err(QuoteError::OutsideRepository(file.clone())));
        };
        // A deleted file can only be meant on the base.
        let side = if self.has(Side::Head, &file) || !self.has(Side::Base, &file) {
            *side
        } else {
            Side::Base
        };
        Ok(match self.source(side, &file)? {
            None => Err(QuoteError::NoSuchFile { side, file }),
            Some(source) => {
                source.locate(side, citation).ok_or(QuoteError::NotInFile { side, file })
            }
        })
    }

    /// A whole line as a place, for a finding that code makes.
    pub fn place(&self, side: Side, path: &str, line: u32) -> Result<Place> {
        let source = self.source(side, path)?;
        let quote = source.as_ref().map_or("", |source| source.text.line(line).trim());
        let quote = clip(quote, EXCERPT_LINE_BYTES).into_owned();
        Ok(Place { file: path.to_owned(), line, end_line: line, side, quote })
    }

    /// Gives a finding what follows from its place: its definition, excerpt and fingerprint.
    pub fn anchor(&self, finding: &mut Finding) -> Result<()> {
        let Some(source) = self.source(finding.place.side, &finding.place.file)? else {
            return Ok(());
        };
        let span = finding.place.span();
        finding.definition =
            source.outline().around(span).next().map(|definition| definition.full_name.clone());
        let code = untagged(&source.text.slice(span)).into_owned();
        let secrets =
            if code.contains(MASK) { self.traces_at(&finding.place)? } else { String::new() };
        finding.take_fingerprint(&(code + &secrets));

        let shown = span.widened(EXCERPT_CONTEXT);
        let text = source.text.slice(shown);
        let lines: Vec<_> = text
            .split('\n')
            .take(EXCERPT_LINES)
            .map(|line| clip(line, EXCERPT_LINE_BYTES))
            .collect();
        finding.excerpt = Some(Excerpt { first_line: shown.first, text: lines.join("\n") });
        Ok(())
    }

    /// Gives each finding the part of the change that lies around its place, and around its cause.
    pub fn add_diffs(&self, findings: &mut [Finding], change: &Change) -> Result<()> {
        let around = |place: &Place| -> Result<_> {
            let Some(file) = change.file(place.side, &place.file) else { return Ok(Vec::new()) };
            let (base, head) = (self.side_of(file, Side::Base)?, self.side_of(file, Side::Head)?);
            let mut lines = diff::around(place, file, &base.text, &head.text);
            // Most blank lines of a notebook stand for its outputs.
            lines.retain(|line| head.script.is_none() || !line.text.is_empty());
            Ok(lines)
        };
        // Only a finding whose quote was found has an excerpt.
        for finding in findings.iter_mut().filter(|finding| finding.excerpt.is_some()) {
            finding.diff = around(&finding.place)?;
            finding.cause_diff = finding.caused_by.as_ref().map_or(Ok(Vec::new()), around)?;
        }
        Ok(())
    }

    /// The lines of the function that holds a place.
    pub fn function_around(&self, place: &Place) -> Result<Option<Span>> {
        let source = self.source(place.side, &place.file)?;
        Ok(source.and_then(|source| Some(source.outline().function_around(place.span())?.span)))
    }
}

impl Source {
    pub fn locate(&self, side: Side, citation: &Citation) -> Option<Place> {
        let find = |quote: String| Some((self.find_quote(&quote, citation.line)?, quote));
        // In the copy that an agent reads, a notebook's code is within JSON strings.
        let from_json = || notebook::unescaped(&citation.quote).filter(|_| self.script.is_some());
        let (span, quote) = find(citation.quote.clone()).or_else(|| find(from_json()?))?;
        let quote = quote.trim();
        let quote = self.as_indented(span, quote).unwrap_or_else(|| quote.to_owned());
        Some(Place { file: self.path.clone(), line: span.first, end_line: span.last, side, quote })
    }

    /// A quote of several lines that starts with the first of them, as the file lays it out.
    fn as_indented(&self, span: Span, quote: &str) -> Option<String> {
        let lines = (span.len() > 1).then(|| self.text.slice(span))?;
        let length = quote.chars().filter(|c| !c.is_whitespace()).count();
        let (at, last) =
            lines.char_indices().filter(|(_, c)| !c.is_whitespace()).nth(length - 1)?;
        let start = &lines[..at + last.len_utf8()];
        (squeeze(start) == squeeze(quote)).then(|| start.to_owned())
    }
}
