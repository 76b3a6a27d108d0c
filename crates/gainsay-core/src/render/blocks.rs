//! A page of tables and lists, for a terminal or as Markdown.

use itertools::Itertools;
use textwrap::core::display_width;

use super::markdown::{cell, prose};
use super::terminal::{BOLD, DIM};
use crate::base::text::{one_line, squeeze};

/// A part of a page, under its heading. An empty block is left out.
pub enum Block {
    /// The heading, the names of the columns, and the rows.
    Table(&'static str, Vec<String>, Vec<Vec<String>>),
    /// The heading, and each item with its depth.
    List(&'static str, Vec<(usize, String)>),
}

impl Block {
    fn is_shown(&self) -> bool {
        match self {
            Self::Table(_, _, rows) => !rows.is_empty(),
            Self::List(_, items) => !items.is_empty(),
        }
    }
}

pub fn terminal(blocks: &[Block], width: usize) -> String {
    let section = |block: &Block| {
        let (heading, body) = match block {
            Block::Table(heading, header, rows) => (heading, terminal_table(header, rows)),
            Block::List(heading, items) => (heading, terminal_list(items, width)),
        };
        format!("{BOLD}{heading}{BOLD:#}\n{body}\n")
    };
    blocks.iter().filter(|block| block.is_shown()).map(section).join("\n")
}

fn terminal_table(header: &[String], rows: &[Vec<String>]) -> String {
    let cells = |row: &[String]| row.iter().map(|text| one_line(text)).collect_vec();
    let header = cells(header);
    let rows = rows.iter().map(|row| cells(row)).collect_vec();
    let widest =
        |column: usize| rows.iter().chain([&header]).map(|row| display_width(&row[column])).max();
    let widths = (0..header.len()).filter_map(widest).collect_vec();
    let line = |row: &Vec<String>| {
        let padded = row
            .iter()
            .zip(&widths)
            .map(|(text, width)| format!("  {text}{}", " ".repeat(width - display_width(text))));
        padded.collect::<String>().trim_end().to_owned()
    };
    format!("{DIM}{}{DIM:#}\n{}", line(&header), rows.iter().map(line).join("\n"))
}

fn terminal_list(items: &[(usize, String)], width: usize) -> String {
    let item = |(depth, text): &(usize, String)| {
        let [first, rest] = [2, 4].map(|indent| " ".repeat(indent + depth * 4));
        let options = textwrap::Options::new(width)
            .break_words(false)
            .word_splitter(textwrap::WordSplitter::NoHyphenation)
            .initial_indent(&first)
            .subsequent_indent(&rest);
        textwrap::fill(&one_line(&squeeze(text)), options)
    };
    items.iter().map(item).join("\n")
}

pub fn markdown(blocks: &[Block]) -> String {
    let row =
        |row: &Vec<String>| format!("| {} |\n", row.iter().map(|text| cell(text)).join(" | "));
    let block = |block: &Block| match block {
        Block::Table(heading, header, rows) => {
            let (rule, rows) = ("|---".repeat(header.len()), rows.iter().map(row).join(""));
            format!("## {heading}\n\n{}{rule}|\n{rows}", row(header))
        }
        Block::List(heading, items) => {
            let mut items = items
                .iter()
                .map(|(depth, text)| format!("{}- {}\n", "  ".repeat(*depth), prose(text)));
            format!("## {heading}\n\n{}", items.join(""))
        }
    };
    blocks.iter().filter(|block| block.is_shown()).map(block).join("\n")
}
