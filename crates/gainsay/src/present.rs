//! Shows a run in the format, and writes it to the files, that the flags ask for.

use std::path::Path;

use gainsay_core::program::{
    count, holds_a_council, holds_a_fix, render_answers, render_fix, render_recommendation,
    render_setup, verification_summary,
};
use gainsay_core::{Error, Format, Result, RunState, Waiting};
use strum::VariantNames;

use crate::args::OutputArgs;
use crate::context::Context;
use crate::exit::Exit;
use crate::output::{BOLD, note, print, print_json, width};

/// Fails unless a file could be made there.
pub fn check_file(path: &Path) -> Result<()> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
    if path.is_dir() || folder.is_some_and(|folder| !folder.is_dir()) {
        return Err(Error::input(format!(
            "cannot write {}: it is not a file in an existing folder",
            path.display()
        )));
    }
    Ok(())
}

pub fn write_file(path: &Path, text: &str, context: &Context) -> Result<()> {
    context.write(path, text)?;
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
    pub fn present(&self, state: &RunState, command: &str, context: &Context) -> Result<Exit> {
        match state {
            RunState::Finished(report) => {
                let is_prose = matches!(self.format(), Format::Terminal | Format::Markdown);
                if report.is_verification() && self.out.is_some() && is_prose {
                    print(&verification_summary(report))?;
                } else if self.format() == Format::Terminal
                    && let Some(answers) = render_answers(report, width())
                {
                    print(&answers)?;
                } else {
                    print(&self.format().report(report, width()))?;
                }
                self.write_files(&report.run, context, |format| format.report(report, width()))?;
                Ok(report.outcome.into())
            }
            RunState::Recommended(recommendation) => {
                self.check_council_formats()?;
                print(&render_recommendation(self.format(), recommendation, width()))?;
                self.write_files(&recommendation.run, context, |format| {
                    render_recommendation(format, recommendation, width())
                })?;
                Ok(Exit::Success)
            }
            RunState::Fixed(report) => {
                self.check_fix_formats()?;
                print(&render_fix(self.format(), report, width()))?;
                self.write_files(&report.run, context, |format| {
                    render_fix(format, report, width())
                })?;
                Ok(report.outcome.into())
            }
            RunState::SetUp(setup) => {
                match self.format() {
                    Format::Json => print_json(setup)?,
                    _ => print(&render_setup(setup))?,
                }
                Ok(if setup.works() { Exit::Success } else { Exit::Incomplete })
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
        self.check_formats("a council", holds_a_council)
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
        self.check_formats("a fix", holds_a_fix)
    }

    pub fn write_files(
        &self,
        run: &str,
        context: &Context,
        render: impl Fn(Format) -> String,
    ) -> Result<()> {
        self.files().try_for_each(|(path, format)| {
            let hint = format!("nothing is lost: `gainsay show {run}` has the report");
            write_file(path, &render(format), context).map_err(|error| error.with_hint(hint))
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
        requests => format!(
            "{BOLD}WAITING{BOLD:#}: run {run} needs {}. With `--model host`, gainsay calls no model \
            itself.\nGive each prompt file to a model in a new conversation, and pass the JSON that it \
            replies\nwith to the command below it, on standard input.\n",
            count(requests, "answer")
        ),
    };
    for request in &waiting.requests {
        text += &format!("\n  prompt: {}\n", request.prompt_file.display());
        text += &format!("  answer: {command} answer {run} {}\n", request.id);
    }
    text + &format!("\nThen: {command} resume {run}{flags}\n")
}
