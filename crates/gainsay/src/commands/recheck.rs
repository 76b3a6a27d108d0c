//! `gainsay recheck`.

use gainsay_core::program::{Recheck, RecheckState};
use gainsay_core::{Format, Result};

use crate::args::RecheckArgs;
use crate::context::Context;
use crate::exit::Exit;
use crate::output::{BOLD, GREEN, RED, indented, print, print_json};
use crate::{interruptible, progress};

const OUTPUT_LINES: usize = 8;

pub async fn recheck(args: RecheckArgs, context: &Context) -> Result<Exit> {
    let project = context.project()?;
    let work =
        project.recheck(args.run.as_deref(), args.sandbox.into_settings(), progress::observer());
    let Some(recheck) = interruptible(work).await.transpose()? else {
        return Ok(Exit::Interrupted);
    };
    match args.output.format {
        Some(Format::Json) => print_json(&recheck)?,
        _ => print(&describe(&recheck))?,
    }
    let any = |state| recheck.findings.iter().any(|finding| finding.state == state);
    Ok(if any(RecheckState::Open) || any(RecheckState::Broken) {
        Exit::NotReady
    } else if any(RecheckState::NotRun) {
        Exit::Incomplete
    } else {
        Exit::Success
    })
}

fn describe(recheck: &Recheck) -> String {
    let mut text = String::new();
    for finding in &recheck.findings {
        let (style, words) = match finding.state {
            RecheckState::Fixed => (GREEN, "fixed"),
            RecheckState::Open => (RED, "still fails"),
            RecheckState::Broken => (RED, "fails in another way"),
            RecheckState::NotRun => (RED, "could not be run"),
        };
        text += &format!("{style}{words}{style:#}: {} {}\n", finding.id, indented(&finding.title));
        if finding.state != RecheckState::Fixed {
            let output =
                finding.observation.as_ref().map(|run| &run.output).or(finding.reason.as_ref());
            let lines: Vec<_> = output.into_iter().flat_map(|output| output.lines()).collect();
            let tail = lines[lines.len().saturating_sub(OUTPUT_LINES)..].join("\n");
            text += &format!("  {}\n", indented(&format!("$ {}\n{tail}", finding.command)));
        }
    }
    let fixed =
        recheck.findings.iter().filter(|finding| finding.state == RecheckState::Fixed).count();
    text + &match recheck.findings.len() {
        0 => format!("run {} has no proven finding to recheck\n", recheck.run),
        all => format!("{BOLD}{fixed} of {all} fixed{BOLD:#} (run {})\n", recheck.run),
    }
}
