//! Splits bytes into rows and cells, and refuses a quote that is not closed where it should be.

use std::io::{self, BufRead};

use super::TableError;
use crate::base::encoding::{composed, spell};

const MAX_ROW_BYTES: usize = 4 << 20;

/// The rows of a table, without the empty ones.
pub struct Rows<R> {
    bytes: io::Bytes<R>,
    delimiter: u8,
    line: u64,
    after_return: bool,
}

#[derive(Clone)]
pub struct Row {
    pub line: u64,
    pub last_line: u64,
    pub cells: Vec<String>,
    /// The number of cells, without the empty ones at the end.
    pub width: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Quoting {
    Plain,
    Open,
    Closed,
}

impl<R: BufRead> Rows<R> {
    pub fn new(input: R, delimiter: u8) -> Self {
        Self { bytes: input.bytes(), delimiter, line: 1, after_return: false }
    }

    /// The next row, which may be empty, and whether the file ends with it.
    fn row(&mut self) -> Result<(Row, bool), TableError> {
        let mut row = Row { line: self.line, last_line: self.line, cells: Vec::new(), width: 0 };
        let (mut cell, mut quoting, mut size) = (Vec::new(), Quoting::Plain, 0);
        loop {
            let byte = self.bytes.next().transpose()?;
            let follows_return = std::mem::replace(&mut self.after_return, byte == Some(b'\r'));
            if follows_return && byte == Some(b'\n') {
                continue;
            }
            let ends_line = matches!(byte, None | Some(b'\r' | b'\n'));
            row.last_line = self.line;
            self.line += u64::from(ends_line);
            size += 1;
            match (quoting, byte) {
                _ if size > MAX_ROW_BYTES => return Err(TableError::RowTooLong(row.line)),
                (Quoting::Open, None) => return Err(TableError::StrayQuote(row.line)),
                (Quoting::Open, Some(b'"')) => quoting = Quoting::Closed,
                (Quoting::Open, Some(byte)) => cell.push(if ends_line { b'\n' } else { byte }),
                _ if ends_line || byte == Some(self.delimiter) => {
                    row.cells.push(composed(spell(&cell).trim()).into_owned());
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
                (Quoting::Closed, _) => return Err(TableError::StrayQuote(row.line)),
                (_, Some(b'"')) if cell.trim_ascii().is_empty() => quoting = Quoting::Open,
                (_, byte) => cell.extend(byte),
            }
        }
    }
}

impl<R: BufRead> Iterator for Rows<R> {
    type Item = Result<Row, TableError>;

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
