//! A page of sections and wrapped prose for a terminal, and its colours.

use std::fmt::Write;

use anstyle::{AnsiColor, Style};
use itertools::Itertools;

use crate::base::text::printable;

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const RED: Style = AnsiColor::BrightRed.on_default().bold();
pub const YELLOW: Style = AnsiColor::Yellow.on_default().bold();
pub const GREEN: Style = AnsiColor::BrightGreen.on_default().bold();

pub struct Page {
    pub text: String,
    /// The width in columns.
    width: usize,
}

impl Page {
    pub fn new(width: usize) -> Self {
        Self { text: String::new(), width }
    }

    pub fn list(&mut self, heading: &str, items: impl Iterator<Item = String>) {
        let lines = items.map(|item| self.wrapped(&item, "  - ")).collect_vec();
        self.section(heading, &lines);
    }

    pub fn section(&mut self, heading: &str, lines: &[String]) {
        if !lines.is_empty() {
            let _ = writeln!(self.text, "{BOLD}{heading}{BOLD:#}\n{}\n", lines.join("\n"));
        }
    }

    /// Wraps text after `lead`. Every line is indented, so that no text can pose as the verdict.
    pub fn wrapped(&self, text: &str, lead: &str) -> String {
        let indent = " ".repeat(lead.len());
        let options = wrapping(self.width).initial_indent(lead).subsequent_indent(&indent);
        textwrap::fill(&printable(text), options)
    }
}

/// The options that wrap prose at spaces only, so that paths and commands stay whole.
pub fn wrapping<'a>(width: usize) -> textwrap::Options<'a> {
    let options = textwrap::Options::new(width.max(40)).break_words(false);
    options
        .word_separator(textwrap::WordSeparator::AsciiSpace)
        .word_splitter(textwrap::WordSplitter::NoHyphenation)
}
