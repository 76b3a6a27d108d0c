//! Standard output and standard error. Colour goes only to a terminal, and never under `NO_COLOR`.

use std::fs;
use std::io::{self, IsTerminal, Write};
use std::path::Path;

use anstyle::{AnsiColor, Style};
use gainsay_core::{Error, Format, Recommendation, Result, RunState, Waiting, printable};

use crate::args::OutputArgs;
use crate::context::cannot;
use crate::exit::Exit;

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

/// A line on standard error.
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

/// Asks at the terminal. With none, the answer is no.
pub fn confirm(question: &str) -> bool {
    matches!(ask(&format!("{question} [y/N]")).as_deref(), Some("y" | "Y" | "yes"))
}

/// A line from the person at the terminal, if there is one.
pub fn ask(question: &str) -> Option<String> {
    if !io::stdin().is_terminal() || !io::stderr().is_terminal() {
        return None;
    }
    let _ = write!(anstream::stderr(), "{question} ");
    Some(io::stdin().lines().next()?.ok()?.trim().to_owned())
}

pub fn width() -> usize {
    terminal_size::terminal_size_of(io::stdout())
        .map_or(100, |(width, _)| MAX_WIDTH.min(width.0.into()))
}

/// Fails unless a file could be made there.
pub fn check_file(path: &Path) -> Result<()> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
    match path.is_dir() || folder.is_some_and(|folder| !folder.is_dir()) {
        true => Err(Error::input(format!(
            "cannot write {}: it is not a file in an existing folder",
            path.display()
        ))),
        false => Ok(()),
    }
}

impl OutputArgs {
    pub fn format(&self) -> Format {
        self.standard.format.unwrap_or_default()
    }

    /// Finds a mistyped folder before anything has been spent.
    pub fn check(&self) -> Result<()> {
        self.files().try_for_each(|(path, _)| check_file(path))
    }

    /// Prints where a run stands. `command` is how to call gainsay for the run's repository.
    pub fn present(&self, state: &RunState, command: &str) -> Result<Exit> {
        match state {
            RunState::Finished(report) => {
                let is_brief = report.is_verification() && self.out.is_some();
                print(&match is_brief
                    && matches!(self.format(), Format::Terminal | Format::Markdown)
                {
                    true => gainsay_core::verification_summary(report),
                    false => self.format().report(report, width()),
                })?;
                self.write_files(&report.run, |format| format.report(report, width()))?;
                Ok(report.outcome.into())
            }
            RunState::Recommended(it) => self.present_council(it, Format::recommendation),
            RunState::Fixed(report) => {
                self.check_fix_formats()?;
                print(&self.format().fix(report, width()))?;
                self.write_files(&report.run, |format| format.fix(report, width()))?;
                Ok(report.outcome.into())
            }
            RunState::Drafted(path) => {
                note(&format!("wrote {}; edit it, then pass it to --claims", path.display()));
                Ok(Exit::Success)
            }
            RunState::Waiting(waiting) if self.format() == Format::Json => {
                print_json(waiting).map(|()| Exit::Waiting)
            }
            RunState::Waiting(waiting) => {
                print(&instructions(waiting, command, &self.file_flags())).map(|()| Exit::Waiting)
            }
        }
    }

    pub fn check_council_formats(&self) -> Result<()> {
        let mut formats = self.files().map(|(_, format)| format).chain([self.format()]);
        match formats.find(|it| ![Format::Terminal, Format::Markdown, Format::Json].contains(it)) {
            Some(format) => Err(Error::input(format!("a council has no {format} format"))
                .with_hint("use terminal, markdown or json")),
            None => Ok(()),
        }
    }

    pub fn check_fix_formats(&self) -> Result<()> {
        self.check_council_formats()
    }

    pub fn present_council(
        &self,
        it: &Recommendation,
        render: fn(Format, &Recommendation, usize) -> String,
    ) -> Result<Exit> {
        self.check_council_formats()?;
        print(&render(self.format(), it, width()))?;
        self.write_files(&it.run, |format| render(format, it, width())).map(|()| Exit::Success)
    }

    fn write_files(&self, run: &str, render: impl Fn(Format) -> String) -> Result<()> {
        self.files().try_for_each(|(path, format)| {
            let hint = format!("nothing is lost: `gainsay show {run}` has the report");
            fs::write(path, render(format))
                .map_err(|error| cannot("write", path, &error).with_hint(hint))?;
            note(&format!("wrote {}", path.display()));
            Ok(())
        })
    }

    /// The flags that `resume` needs in order to write the same files.
    fn file_flags(&self) -> String {
        let flag = |(path, format): (&Path, Format)| {
            let name =
                if format == Format::Markdown { "out".to_owned() } else { format!("{format}-out") };
            format!(" --{name} {}", shell_words::quote(&path.to_string_lossy()))
        };
        self.files().map(flag).collect()
    }

    pub fn files(&self) -> impl Iterator<Item = (&Path, Format)> {
        let files = [
            (&self.out, Format::Markdown),
            (&self.json_out, Format::Json),
            (&self.html_out, Format::Html),
        ];
        files.into_iter().filter_map(|(path, format)| Some((path.as_deref()?, format)))
    }
}

fn instructions(waiting: &Waiting, command: &str, flags: &str) -> String {
    let run = &waiting.run;
    let mut text = match waiting.requests.len() {
        0 => format!("{BOLD}WAITING{BOLD:#}: every request of run {run} is answered.\n"),
        _ => format!(
            "{BOLD}WAITING{BOLD:#}: run {run} needs answers. Give each request to a fresh context.\n"
        ),
    };
    for request in &waiting.requests {
        let path = request.path.display();
        text += &format!("\n  {path}\n    {command} answer {run} {} < answer.json\n", request.id);
    }
    text + &format!("\nThen: {command} resume {run}{flags}\n")
}
