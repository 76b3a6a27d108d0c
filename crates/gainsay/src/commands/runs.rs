//! `gainsay runs`, `show` and `answer`.

use std::io;

use gainsay_core::{Error, Format, Result, RunState, reproduction_script};
use jiff::tz::TimeZone;

use crate::args::{FormatArgs, ShowArgs};
use crate::context::{Context, read_at_most};
use crate::exit::Exit;
use crate::output::{BOLD, DIM, indented, note, print, print_json, width};

const MAX_ANSWER_MEGABYTES: u64 = 16;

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
    let Some(finding) = finding else {
        if args.script {
            return Err(Error::input("--script needs a finding")
                .with_hint("as in `gainsay show F1 --script`"));
        }
        // Showing a report is no gate, so it succeeds whatever the report says.
        match project.state(run.as_deref())? {
            RunState::Recommended(it) => args.output.present_council(&it, Format::transcript)?,
            state => args.output.present(&state, "gainsay")?,
        };
        return Ok(Exit::Success);
    };

    let report = project.report(run.as_deref())?;
    let finding = report.finding(&finding)?;
    let no_script =
        || Error::input(format!("{} has no reproduction that can be written out", finding.id));
    print(&match args.script {
        true => reproduction_script(finding).ok_or_else(no_script)?,
        false => args.output.format().finding(&report, finding, width()),
    })?;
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
        0 => format!("taken; now run `gainsay resume {}`", waiting.run),
        left => format!("taken; {left} more to answer"),
    });
    Ok(Exit::Success)
}
