//! A page of tables and lists, for a terminal or as Markdown.

use anstyle::Style;
use itertools::Itertools;
use textwrap::core::display_width;

use super::markdown::escape::{cell, prose};
use crate::domain::text::{one_line, squeeze};

const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();

/// Each has a heading, and is left out if it is empty.
pub enum Block {
    /// With the names of its columns, and its rows.
    Table(&'static str, Vec<String>, Vec<Vec<String>>),
    /// Each item with its depth.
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
    let block = |block: &Block| match block {
        Block::Table(heading, header, rows) => {
            let rows = [header].into_iter().chain(rows);
            let rows =
                rows.map(|row| row.iter().map(|it| one_line(it)).collect_vec()).collect_vec();
            let widest =
                |column| rows.iter().map(|row| display_width(&row[column] as &String)).max();
            let widths = (0..header.len()).filter_map(widest).collect_vec();
            let mut lines = rows.iter().map(|row| {
                let padded = row.iter().zip(&widths).map(|(text, width)| {
                    format!("  {text}{}", " ".repeat(width - display_width(text)))
                });
                padded.collect::<String>().trim_end().to_owned()
            });
            let header = lines.next().unwrap_or_default();
            format!("{BOLD}{heading}{BOLD:#}\n{DIM}{header}{DIM:#}\n{}\n", lines.join("\n"))
        }
        Block::List(heading, items) => {
            let mut lines = items.iter().map(|(depth, text)| {
                let [first, rest] = [2, 4].map(|indent| " ".repeat(indent + depth * 4));
                let options = textwrap::Options::new(width).break_words(false);
                let options = options.word_splitter(textwrap::WordSplitter::NoHyphenation);
                let text = one_line(&squeeze(text));
                textwrap::fill(&text, options.initial_indent(&first).subsequent_indent(&rest))
            });
            format!("{BOLD}{heading}{BOLD:#}\n{}\n", lines.join("\n"))
        }
    };
    blocks.iter().filter(|it| it.is_shown()).map(block).join("\n")
}

pub fn markdown(blocks: &[Block]) -> String {
    let row = |row: &Vec<String>| format!("| {} |\n", row.iter().map(|it| cell(it)).join(" | "));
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
    blocks.iter().filter(|it| it.is_shown()).map(block).join("\n")
}
