//! Shows a run in the format, and writes it to the files, that the flags ask for.

use std::fs;
use std::path::Path;

use gainsay_core::program::verification_summary;
use gainsay_core::{Error, Format, Result, RunState, Waiting};
use strum::VariantNames;

use crate::args::OutputArgs;
use crate::context::cannot;
use crate::exit::Exit;
use crate::output::{BOLD, note, print, print_json, width};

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

pub fn write_file(path: &Path, text: &str) -> Result<()> {
    fs::write(path, text).map_err(|error| cannot("write", path, &error))?;
    note(&format!("wrote {}", path.display()));
    Ok(())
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
                    true => verification_summary(report),
                    false => self.format().report(report, width()),
                })?;
                self.write_files(&report.run, |format| format.report(report, width()))?;
                Ok(report.outcome.into())
            }
            RunState::Recommended(it) => {
                self.check_council_formats()?;
                print(&self.format().recommendation(it, width()))?;
                self.write_files(&it.run, |format| format.recommendation(it, width()))?;
                Ok(Exit::Success)
            }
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
            _ => unreachable!("the library is of the same version, and has no other state"),
        }
    }

    pub fn check_council_formats(&self) -> Result<()> {
        self.check_formats("a council", Format::holds_a_council)
    }

    /// Refuses the formats that cannot hold a kind of result.
    pub fn check_formats(&self, result: &str, holds: fn(Format) -> bool) -> Result<()> {
        let mut formats = self.files().map(|(_, format)| format).chain([self.format()]);
        let Some(format) = formats.find(|&format| !holds(format)) else { return Ok(()) };
        let others = Format::VARIANTS.iter().copied().filter(|name| name.parse().is_ok_and(holds));
        Err(Error::input(format!("{result} has no {format} format"))
            .with_hint(format!("use one of {}", Vec::from_iter(others).join(", "))))
    }

    pub fn check_fix_formats(&self) -> Result<()> {
        self.check_formats("a fix", Format::holds_a_fix)
    }

    pub fn write_files(&self, run: &str, render: impl Fn(Format) -> String) -> Result<()> {
        self.files().try_for_each(|(path, format)| {
            let hint = format!("nothing is lost: `gainsay show {run}` has the report");
            write_file(path, &render(format)).map_err(|error| error.with_hint(hint))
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
            (&self.sarif_out, Format::Sarif),
        ];
        files.into_iter().filter_map(|(path, format)| Some((path.as_deref()?, format)))
    }
}

fn instructions(waiting: &Waiting, command: &str, flags: &str) -> String {
    let run = &waiting.run;
    let mut text = match waiting.requests.len() {
        0 => format!("{BOLD}WAITING{BOLD:#}: every request of run {run} is answered.\n"),
        _ => format!(
            "{BOLD}WAITING{BOLD:#}: run {run} needs answers. Give each prompt to a fresh context, and \
            the JSON\nthat it answers with to the command below it, on standard input.\n"
        ),
    };
    for request in &waiting.requests {
        text += &format!("\n  prompt: {}\n", request.prompt_file.display());
        text += &format!("  answer: {command} answer {run} {}\n", request.id);
    }
    text + &format!("\nThen: {command} resume {run}{flags}\n")
}
