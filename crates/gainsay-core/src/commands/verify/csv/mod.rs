//! Reads a table as people save it, one row at a time. Where a count is in doubt, it says why.
//!
//! The `csv` crate accepts any input, so with it a stray quote would silently swallow rows.

mod rows;

use std::io::{self, BufReader, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;
use itertools::Itertools;

use self::rows::{Row, Rows};
use super::some_of;
use crate::base::text::count;

const DELIMITERS: [u8; 4] = *b",;\t|";
const TOTAL_LABELS: [&str; 4] = ["total", "totals", "sum", "grand total"];
const SAMPLE_BYTES: u64 = 64 << 10;

/// What the claim says about the file. The rest is found out.
#[derive(Clone, Copy, Default)]
pub struct Layout {
    pub delimiter: Option<u8>,
    /// The line that the header is on, or 0 if there is none.
    pub header_line: Option<u64>,
}

/// Why a table cannot be counted with confidence. Each bare number is a line.
#[derive(Debug, thiserror::Error)]
pub enum TableError {
    #[error("it is not text in UTF-8; a workbook or UTF-16 has to be saved as such CSV")]
    NotText,
    #[error("it has no header and no rows")]
    Empty,
    #[error("it has no column `{column}`; line {line} has {cells}")]
    NoColumn { column: String, line: u64, cells: String },
    #[error("it has more than one column `{0}`")]
    RepeatedColumn(String),
    #[error("line {line} may not be the header, as {why}; set `header_line`, to 0 for none")]
    DoubtfulHeader { line: u64, why: String },
    #[error(
        "line {line} has {fields} and line {first_line} has {first_fields}: a row is broken, or \
         one is a title or a footer; `header_line` and `delimiter` say how to read the file"
    )]
    UnevenRow { line: u64, fields: String, first_line: u64, first_fields: String },
    #[error("line {0} repeats the header")]
    RepeatedHeader(u64),
    #[error("line {0} looks like a total; set `header_line` to count it as a row")]
    Total(u64),
    #[error("a quote in the row on line {0} is not closed where it should be")]
    StrayQuote(u64),
    #[error("the row on line {0} is over 4 MiB, or has an open quote")]
    RowTooLong(u64),
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// Passes each data row's cell in `column`, or its first, to `take`, and says how the file was read.
pub fn read(
    input: impl Read,
    layout: Layout,
    column: &str,
    mut take: impl FnMut(&str),
) -> Result<String, TableError> {
    let mut input =
        DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(input);
    let mut sample = Vec::new();
    input.by_ref().take(SAMPLE_BYTES).read_to_end(&mut sample)?;
    if sample.contains(&0) {
        return Err(TableError::NotText);
    }
    let (delimiter, width) = shape(&sample, layout.delimiter);
    let mut rows = Rows::new(BufReader::new(sample.as_slice().chain(input)), delimiter);

    let is_above_header = |row: &Row| match layout.header_line {
        Some(line) => row.line < line,
        // Padded to two cells, a title looks like a header with an unnamed column.
        None => {
            row.width == 1 && width > 1 && (width > 2 || row.cells.len() == 1)
                || row.cells[0].starts_with("sep=")
        }
    };
    let Some(first) = rows.find(|row| !row.as_ref().is_ok_and(is_above_header)).transpose()? else {
        return Err(TableError::Empty);
    };
    let has_header = layout.header_line != Some(0);
    let index = if column.is_empty() { 0 } else { column_index(&first, column, has_header)? };
    let mut rows = rows.peekable();
    if layout.header_line.is_none() {
        check_header(&first, rows.peek().and_then(|next| next.as_ref().ok()))?;
    }
    for row in (!has_header).then(|| Ok(first.clone())).into_iter().chain(rows) {
        let row = row?;
        check_row(&row, &first, layout)?;
        take(row.cells.get(index).map_or("", String::as_str));
    }
    let header = if has_header {
        format!("the header is on line {}: {}", first.line, some_of(&first.cells))
    } else {
        "there is no header".to_owned()
    };
    Ok(format!(
        "{header}\nfields are separated by {:?}; empty rows do not count",
        delimiter as char
    ))
}

/// The delimiter that gives the most rows the same number of cells, and how many those rows fill.
fn shape(sample: &[u8], given: Option<u8>) -> (u8, usize) {
    let named = sample.strip_prefix(b"sep=").and_then(|rest| rest.first().copied());
    let candidates = given.or(named).map_or(DELIMITERS.to_vec(), |delimiter| vec![delimiter]);
    let measure = |&delimiter: &u8| {
        let rows = Rows::new(sample, delimiter).map_while(Result::ok).collect_vec();
        let sizes = rows.iter().map(|row| row.cells.len()).filter(|&size| size > 1).counts();
        let (alike, size) = sizes.into_iter().map(|(size, rows)| (rows, size)).max()?;
        let filled =
            rows.iter().filter(|row| row.cells.len() == size).map(|row| row.width).max()?;
        // A few values with a comma in them do not make the rows before them titles.
        let is_table = 2 * alike >= rows.len();
        Some(((alike, size), delimiter, if is_table { filled } else { 1 }))
    };
    let best = candidates.iter().rev().filter_map(measure).max_by_key(|(score, ..)| *score);
    best.map_or((candidates[0], 1), |(_, delimiter, width)| (delimiter, width))
}

/// A column is named by its heading or, in a table with no header, by its number from 1.
fn column_index(first: &Row, column: &str, has_header: bool) -> Result<usize, TableError> {
    let index = if has_header {
        let named = first.cells.iter().positions(|cell| cell == column);
        named.at_most_one().map_err(|_| TableError::RepeatedColumn(column.to_owned()))?
    } else {
        let number = column.parse::<usize>().ok();
        number.filter(|number| (1..=first.cells.len()).contains(number)).map(|number| number - 1)
    };
    index.ok_or_else(|| TableError::NoColumn {
        column: column.to_owned(),
        line: first.line,
        cells: some_of(&first.cells),
    })
}

/// Refuses a first row that looks like data or a title.
fn check_header(row: &Row, next: Option<&Row>) -> Result<(), TableError> {
    let is_number = |cell: &String| cell.starts_with(|c: char| c.is_ascii_digit());
    let is_data = is_number(&row.cells[0]) || row.cells.iter().any(|cell| cell.contains('@'));
    let stands_apart = next.is_some_and(|next| next.line > row.last_line + 1);
    let is_title = row.cells[0].starts_with('#') && row.cells[0].len() > 1 && row.width == 1
        || stands_apart && (row.width == 1 || row.cells.iter().any(is_number));
    if is_data || is_title {
        let why = "it looks like data or a title".to_owned();
        return Err(TableError::DoubtfulHeader { line: row.line, why });
    }
    Ok(())
}

/// Refuses a row that does not fit the first, or that may not be data.
fn check_row(row: &Row, first: &Row, layout: Layout) -> Result<(), TableError> {
    let (line, has_header) = (row.line, layout.header_line != Some(0));
    let is_header_guessed = layout.header_line.is_none();
    let label = row.cells[0].trim_end_matches(':');
    let is_total = TOTAL_LABELS.iter().any(|total| label.eq_ignore_ascii_case(total));
    if row.width > first.cells.len() || row.cells.len() < first.width {
        let [fields, first_fields] = [row, first].map(|row| count(row.cells.len(), "field"));
        Err(TableError::UnevenRow { line, fields, first_line: first.line, first_fields })
    } else if is_header_guessed && row.width > first.width {
        let why = format!("it names fewer columns than line {line} fills");
        Err(TableError::DoubtfulHeader { line: first.line, why })
    } else if has_header && row.cells == first.cells {
        Err(TableError::RepeatedHeader(line))
    } else if is_header_guessed && is_total && row.cells.iter().any(String::is_empty) {
        Err(TableError::Total(line))
    } else {
        Ok(())
    }
}

#[cfg(test)]
mod tests;
