//! Standard output and standard error. Colour goes only to a terminal, and never under `NO_COLOR`.

use std::io::{self, IsTerminal, Write};

use anstyle::{AnsiColor, Style};
use gainsay_core::program::printable;
use gainsay_core::{Error, Result};

use crate::context::cannot;

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const RED: Style = AnsiColor::BrightRed.on_default().bold();
pub const GREEN: Style = AnsiColor::BrightGreen.on_default().bold();

const MAX_WIDTH: usize = 110;

pub fn print(text: &str) -> Result<()> {
    match anstream::stdout().lock().write_all(text.as_bytes()) {
        // Whoever closed the pipe has seen enough, and the exit code still holds.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(cannot("write to", "standard output".as_ref(), &error))
        }
        _ => Ok(()),
    }
}

pub fn print_json(value: &impl serde::Serialize) -> Result<()> {
    print(&(serde_json::to_string_pretty(value).map_err(Error::input)? + "\n"))
}

/// Prints a line on standard error.
pub fn note(text: &str) {
    let _ = writeln!(anstream::stderr(), "{}", indented(text));
}

pub fn error(error: &Error) {
    let _ = writeln!(anstream::stderr(), "{RED}error{RED:#}: {}", indented(&error.to_string()));
    if let Some(hint) = error.hint() {
        let _ = writeln!(anstream::stderr(), "{BOLD}hint{BOLD:#}: {}", indented(hint));
    }
}

/// Text that may come from anywhere, made unable to steer the terminal or to start a line.
pub fn indented(text: &str) -> String {
    printable(text.trim_end()).replace('\n', "\n  ")
}

/// Asks a yes-or-no question. With no terminal, the answer is no.
pub fn confirm(question: &str) -> bool {
    matches!(ask(&format!("{question} [y/N]")).as_deref(), Some("y" | "Y" | "yes"))
}

/// Whether a person is at the terminal.
pub fn is_interactive() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

/// A line from the person at the terminal, if there is one.
pub fn ask(question: &str) -> Option<String> {
    if !is_interactive() {
        return None;
    }
    let _ = write!(anstream::stderr(), "{question} ");
    Some(io::stdin().lines().next()?.ok()?.trim().to_owned())
}

pub fn width() -> usize {
    terminal_size::terminal_size_of(io::stdout())
        .map_or(100, |(width, _)| MAX_WIDTH.min(width.0.into()))
}
