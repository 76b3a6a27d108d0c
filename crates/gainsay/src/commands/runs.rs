//! `gainsay runs`, `show` and `answer`.

use std::io;

use gainsay_core::{Error, Format, Result, RunState, reproduction_script};
use jiff::tz::TimeZone;

use crate::args::{FormatArgs, ShowArgs};
use crate::browser;
use crate::context::{Context, read_at_most};
use crate::exit::Exit;
use crate::output::{BOLD, DIM, indented, note, print, print_json, width};

pub const MAX_ANSWER_MEGABYTES: u64 = 16;

pub fn list(args: &FormatArgs, context: &Context) -> Result<Exit> {
    let runs = context.project()?.runs()?;
    if args.format == Some(Format::Json) {
        return print_json(&runs).map(|()| Exit::Success);
    }
    if runs.is_empty() {
        note("there is no run yet; start one with `gainsay review`");
    }
    for run in runs {
        let time = run.used_at.to_zoned_datetime(TimeZone::system()).strftime("%F %R").to_string();
        print(&format!(
            "{BOLD}{}{BOLD:#}  {DIM}{time}{DIM:#}  {:<16} {:>3} open  {:.7}..{:.7}  {}\n",
            run.run,
            run.outcome,
            run.open_findings,
            run.base,
            run.head,
            indented(&run.description),
        ))?;
    }
    Ok(Exit::Success)
}

pub fn show(args: ShowArgs, context: &Context) -> Result<Exit> {
    let project = context.project()?;
    let (run, finding) = match (args.run, args.finding) {
        (Some(name), None) if is_finding(&name) => (None, Some(name)),
        names => names,
    };
    let (run, output) = (run.as_deref(), &args.output);
    let deliver = |run: &str, render: &dyn Fn(Format) -> String| {
        output.write_files(run, render)?;
        match args.open {
            true => browser::open(&render(Format::Html), &context.environment),
            false => print(&render(output.format())),
        }
    };
    if let Some(finding) = finding {
        let report = project.report(run)?;
        let finding = report.finding(&finding)?;
        let no_script =
            || Error::input(format!("{} has no reproduction that can be written out", finding.id));
        match args.script {
            true => print(&reproduction_script(finding).ok_or_else(no_script)?)?,
            false => deliver(&report.run, &|format| format.finding(&report, finding, width()))?,
        }
    } else if args.script {
        return Err(
            Error::input("--script needs a finding").with_hint("as in `gainsay show F1 --script`")
        );
    } else {
        match project.state(run)? {
            RunState::Recommended(it) => {
                output.check_council_formats()?;
                deliver(&it.run, &|format| format.transcript(&it, width()))?;
            }
            RunState::Finished(it) if args.open => {
                deliver(&it.run, &|format| format.report(&it, width()))?;
            }
            RunState::Fixed(it) if args.open => {
                deliver(&it.run, &|format| format.fix(&it, width()))?
            }
            state => _ = output.present(&state, "gainsay")?,
        }
    }
    // Showing a report is no gate, so it succeeds whatever the report says.
    Ok(Exit::Success)
}

/// A run's id is hexadecimal too, but is not shortened to so few characters.
pub fn is_finding(name: &str) -> bool {
    name.starts_with('F') || name.starts_with('f') && name.len() <= 3
}

pub fn answer(run: &str, request: &str, context: &Context) -> Result<Exit> {
    let answer = read_at_most(io::stdin(), MAX_ANSWER_MEGABYTES, "the answer")?;
    let waiting = context.project()?.answer(run, request, &answer)?;
    note(&match waiting.requests.len() {
        0 => {
            format!("taken; whoever began the run can go on with `gainsay resume {}`", waiting.run)
        }
        left => format!("taken; {left} more to answer"),
    });
    Ok(Exit::Success)
}
