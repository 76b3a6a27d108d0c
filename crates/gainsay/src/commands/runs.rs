//! `gainsay runs`, `show` and `answer`.

use std::io;

use gainsay_core::program::{read_at_most, render_fix, render_transcript, reproduction_script};
use gainsay_core::{Error, Format, Result, RunState};
use jiff::tz::TimeZone;

use crate::args::{FormatArgs, ShowArgs};
use crate::browser;
use crate::context::Context;
use crate::exit::Exit;
use crate::output::{BOLD, DIM, indented, note, print, print_json, width};

const MAX_ANSWER_MEGABYTES: u64 = 16;

pub fn list(args: &FormatArgs, context: &Context) -> Result<Exit> {
    let runs = context.project()?.runs()?;
    if args.format == Some(Format::Json) {
        return print_json(&runs).map(|()| Exit::Success);
    }
    for run in &runs {
        let time = run.used_at.to_zoned_datetime(TimeZone::system()).strftime("%F %R").to_string();
        print(&format!(
            "{BOLD}{}{BOLD:#}  {DIM}{time}{DIM:#}  {:<16} {:>3} open  {:.7}..{:.7}  {}{}\n",
            run.run,
            run.outcome,
            run.open_findings,
            run.base,
            run.head,
            if run.description.starts_with(&run.command) {
                String::new()
            } else {
                format!("{} of ", run.command)
            },
            indented(&run.description),
        ))?;
    }
    note(&match runs.first() {
        Some(latest) => format!(
            "\"open\" counts the findings that are left. `gainsay show {}` prints a run's report.",
            latest.run
        ),
        None => "there is no run yet; start one with `gainsay review`".to_owned(),
    });
    Ok(Exit::Success)
}

pub fn show(args: ShowArgs, context: &Context) -> Result<Exit> {
    let project = context.project()?;
    let (run, finding) = match (args.run, args.finding) {
        (Some(name), None) if is_finding(&name) => (None, Some(name)),
        names => names,
    };
    let (run, output) = (run.as_deref(), &args.output);
    let show_as = |run: &str, render: &dyn Fn(Format) -> String| {
        output.write_files(run, context, render)?;
        if args.open {
            browser::open(&render(Format::Html), &context.environment)
        } else {
            print(&render(output.format()))
        }
    };
    if let Some(finding) = finding {
        let report = project.report(run)?;
        let finding = report.finding(&finding)?;
        let no_script =
            || Error::input(format!("{} has no script that can be written out", finding.id));
        if args.script {
            print(&reproduction_script(finding).ok_or_else(no_script)?)?
        } else {
            show_as(&report.run, &|format| format.finding(&report, finding, width()))?
        }
    } else if args.script {
        return Err(
            Error::input("--script needs a finding").with_hint("as in `gainsay show F1 --script`")
        );
    } else {
        match project.state(run)? {
            RunState::Recommended(recommendation) => {
                output.check_council_formats()?;
                show_as(&recommendation.run, &|format| {
                    render_transcript(format, &recommendation, width())
                })?;
            }
            RunState::Finished(report) if args.open => {
                show_as(&report.run, &|format| format.report(&report, width()))?;
            }
            RunState::Fixed(report) if args.open => {
                show_as(&report.run, &|format| render_fix(format, &report, width()))?
            }
            state => _ = output.present(&state, "gainsay", context)?,
        }
    }
    // Showing a report is no gate, so it succeeds whatever the report says.
    Ok(Exit::Success)
}

/// Whether a name is a finding's id. A run's id may start with `f` too, but is longer.
pub fn is_finding(name: &str) -> bool {
    name.starts_with('F') || name.starts_with('f') && name.len() <= 3
}

pub fn answer(run: &str, request: &str, context: &Context) -> Result<Exit> {
    let answer = read_answer()?;
    let waiting = context.project()?.answer(run, request, &answer)?;
    note(&match waiting.requests.len() {
        0 => {
            format!("taken; whoever began the run can go on with `gainsay resume {}`", waiting.run)
        }
        left => format!("taken; {left} more to answer"),
    });
    Ok(Exit::Success)
}

/// A host's answer, from standard input.
pub fn read_answer() -> Result<Vec<u8>> {
    read_at_most(io::stdin(), MAX_ANSWER_MEGABYTES, "the answer")
}
