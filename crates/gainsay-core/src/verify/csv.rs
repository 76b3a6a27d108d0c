//! Reads a table as people save it, one row at a time. Where a count is in doubt, it says why.
//!
//! The `csv` crate accepts any input, so there a stray quote swallows rows without a word.

use std::io::{self, BufRead, BufReader, Read};

use encoding_rs_io::DecodeReaderBytes;
use itertools::Itertools;

use super::some_of;
use crate::domain::text::count;

const DELIMITERS: [u8; 4] = *b",;\t|";
const SAMPLE_BYTES: u64 = 64 << 10;
const MAX_ROW_BYTES: usize = 4 << 20;

/// What the claim says about the file. The rest is found out.
#[derive(Clone, Copy, Default)]
pub struct Layout {
    pub delimiter: Option<u8>,
    /// The line that the header is on, or 0 if there is none.
    pub header_line: Option<u64>,
}

struct Rows<R> {
    bytes: io::Bytes<R>,
    delimiter: u8,
    line: u64,
    after_return: bool,
}

#[derive(Clone)]
struct Row {
    line: u64,
    last_line: u64,
    cells: Vec<String>,
    /// The number of cells, without the empty ones at the end.
    width: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Quoting {
    Plain,
    Open,
    Closed,
}

/// Hands over each data row's cell in `column` (or the first), and says how the file was read.
pub fn read(
    input: impl Read,
    layout: Layout,
    column: &str,
    mut take: impl FnMut(&str),
) -> Result<String, String> {
    let (mut input, mut sample) = (DecodeReaderBytes::new(input), Vec::new());
    input.by_ref().take(SAMPLE_BYTES).read_to_end(&mut sample).map_err(|it| it.to_string())?;
    if sample.contains(&0) {
        return Err("it is not text; a workbook has to be saved as CSV".to_owned());
    }
    let (delimiter, width) = shape(&sample, layout.delimiter);
    let mut rows = Rows::new(BufReader::new(sample.as_slice().chain(input)), delimiter);

    let is_above = |row: &Row| match layout.header_line {
        Some(line) => row.line < line,
        // Padded to two cells, a title looks like a header with an unnamed column.
        None => {
            row.width == 1 && width > 1 && (width > 2 || row.cells.len() == 1)
                || row.cells[0].starts_with("sep=")
        }
    };
    let Some(first) = rows.find(|row| !row.as_ref().is_ok_and(is_above)).transpose()? else {
        return Err("it has no header and no rows".to_owned());
    };
    let has_header = layout.header_line != Some(0);
    let index = if column.is_empty() { 0 } else { first.position(column, has_header)? };
    let mut rows = rows.peekable();
    if layout.header_line.is_none() {
        first.check_is_header(rows.peek().and_then(|next| next.as_ref().ok()))?;
    }
    for row in (!has_header).then(|| Ok(first.clone())).into_iter().chain(rows) {
        let row = row?;
        row.check_against(&first, layout)?;
        take(row.cells.get(index).map_or("", String::as_str));
    }
    let header = match has_header {
        true => format!("the header is on line {}: {}", first.line, some_of(&first.cells)),
        false => "there is no header".to_owned(),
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

impl Row {
    fn position(&self, column: &str, has_header: bool) -> Result<usize, String> {
        let by_number = column.parse::<usize>().ok().filter(|_| !has_header);
        let by_number = by_number.filter(|number| (1..=self.cells.len()).contains(number));
        match self.cells.iter().positions(|cell| has_header && cell == column).collect_vec()[..] {
            [index] => Ok(index),
            [] => by_number.map(|number| number - 1).ok_or_else(|| {
                format!(
                    "it has no column `{column}`; line {} has {}",
                    self.line,
                    some_of(&self.cells)
                )
            }),
            _ => Err(format!("it has more than one column `{column}`")),
        }
    }

    fn check_is_header(&self, next: Option<&Self>) -> Result<(), String> {
        let is_number = |cell: &String| cell.starts_with(|c: char| c.is_ascii_digit());
        let is_data = is_number(&self.cells[0]) || self.cells.iter().any(|it| it.contains('@'));
        let stands_apart = next.is_some_and(|next| next.line > self.last_line + 1);
        let is_title = self.cells[0].starts_with('#') && self.cells[0].len() > 1 && self.width == 1
            || stands_apart && (self.width == 1 || self.cells.iter().any(is_number));
        match is_data || is_title {
            true => Err(self.doubt("it looks like data or a title")),
            false => Ok(()),
        }
    }

    fn check_against(&self, first: &Self, layout: Layout) -> Result<(), String> {
        let (line, has_header) = (self.line, layout.header_line != Some(0));
        let names_too_few = self.width > first.width && layout.header_line.is_none();
        let is_total = ["total", "totals", "sum", "grand total"].iter().any(|word| {
            layout.header_line.is_none()
                && self.cells[0].trim_end_matches(':').eq_ignore_ascii_case(word)
        });
        if self.width > first.cells.len() || self.cells.len() < first.width {
            let [own, usual] = [self, first].map(|row| count(row.cells.len(), "field"));
            Err(format!(
                "line {line} has {own} and line {} has {usual}: a row is broken, or one is a title \
                 or a footer; `header_line` and `delimiter` say how to read the file",
                first.line
            ))
        } else if names_too_few {
            Err(first.doubt(&format!("it names fewer columns than line {line} fills")))
        } else if has_header && self.cells == first.cells {
            Err(format!("line {line} repeats the header"))
        } else if is_total && self.cells.iter().any(String::is_empty) {
            Err(format!("line {line} looks like a total; set `header_line` to count it as a row"))
        } else {
            Ok(())
        }
    }

    fn doubt(&self, why: &str) -> String {
        let line = self.line;
        format!("line {line} may not be the header, as {why}; set `header_line`, to 0 for none")
    }
}

impl<R: BufRead> Rows<R> {
    fn new(input: R, delimiter: u8) -> Self {
        Self { bytes: input.bytes(), delimiter, line: 1, after_return: false }
    }

    /// The next row, which may be empty, and whether the file ends with it.
    fn row(&mut self) -> Result<(Row, bool), String> {
        let mut row = Row { line: self.line, last_line: self.line, cells: Vec::new(), width: 0 };
        let (mut cell, mut quoting, mut size) = (Vec::new(), Quoting::Plain, 0);
        let stray =
            |line| format!("a quote in the row on line {line} is not closed where it should be");
        loop {
            let byte = self.bytes.next().transpose().map_err(|error| error.to_string())?;
            if std::mem::replace(&mut self.after_return, byte == Some(b'\r')) && byte == Some(b'\n')
            {
                continue;
            }
            let ends_line = matches!(byte, None | Some(b'\r' | b'\n'));
            row.last_line = self.line;
            self.line += u64::from(ends_line);
            size += 1;
            match (quoting, byte) {
                _ if size > MAX_ROW_BYTES => {
                    return Err(format!(
                        "the row on line {} is over 4 MiB, or has an open quote",
                        row.line
                    ));
                }
                (Quoting::Open, None) => return Err(stray(row.line)),
                (Quoting::Open, Some(b'"')) => quoting = Quoting::Closed,
                (Quoting::Open, Some(byte)) => cell.push(if ends_line { b'\n' } else { byte }),
                _ if ends_line || byte == Some(self.delimiter) => {
                    row.cells.push(String::from_utf8_lossy(cell.trim_ascii()).into_owned());
                    if !cell.trim_ascii().is_empty() {
                        row.width = row.cells.len();
                    }
                    if ends_line {
                        return Ok((row, byte.is_none()));
                    }
                    cell.clear();
                    quoting = Quoting::Plain;
                }
                (Quoting::Closed, Some(b'"')) => {
                    cell.push(b'"');
                    quoting = Quoting::Open;
                }
                (Quoting::Closed, Some(b' ')) => {}
                (Quoting::Closed, _) => return Err(stray(row.line)),
                (_, Some(b'"')) if cell.trim_ascii().is_empty() => quoting = Quoting::Open,
                (_, byte) => cell.extend(byte),
            }
        }
    }
}

impl<R: BufRead> Iterator for Rows<R> {
    type Item = Result<Row, String>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            match self.row() {
                Ok((row, true)) if row.width == 0 => return None,
                Ok((row, false)) if row.width == 0 => {}
                row => return Some(row.map(|(row, _)| row)),
            }
        }
    }
}

#[cfg(test)]
mod tests;
