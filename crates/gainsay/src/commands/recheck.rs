//! `gainsay recheck`.

use gainsay_core::program::{self, NextSteps, Recheck, RecheckState};
use gainsay_core::{Format, Result};

use crate::args::RecheckArgs;
use crate::context::Context;
use crate::exit::Exit;
use crate::output::{BOLD, GREEN, RED, indented, print, print_json};
use crate::{interruptible, progress};

const OUTPUT_LINES: usize = 8;

pub async fn recheck(args: RecheckArgs, context: &Context) -> Result<Exit> {
    let project = context.project()?;
    let work = program::recheck(
        &project,
        args.run.as_deref(),
        args.sandbox.into_settings(),
        progress::observer(),
    );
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
    } else if any(RecheckState::NotRun) || any(RecheckState::Unproven) {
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
            RecheckState::Unproven => (RED, "cannot tell"),
        };
        text += &format!("{style}{words}{style:#}: {} {}\n", finding.id, indented(&finding.title));
        if finding.state == RecheckState::Unproven {
            text += "  It has no proof to run.\n";
        } else if finding.state != RecheckState::Fixed {
            let output =
                finding.observation.as_ref().map(|run| &run.output).or(finding.reason.as_ref());
            let lines: Vec<_> = output.into_iter().flat_map(|output| output.lines()).collect();
            let tail = lines[lines.len().saturating_sub(OUTPUT_LINES)..].join("\n");
            text += &format!("  {}\n", indented(&format!("$ {}\n{tail}", finding.command)));
        }
    }
    let fixed =
        recheck.findings.iter().filter(|finding| finding.state == RecheckState::Fixed).count();
    text += &match recheck.findings.len() {
        0 => format!("run {} has no proven finding to recheck\n", recheck.run),
        all => format!("{BOLD}{fixed} of {all} fixed{BOLD:#} (run {})\n", recheck.run),
    };
    text + &next_steps(recheck).terminal()
}

fn next_steps(Recheck { run, findings, .. }: &Recheck) -> NextSteps {
    let mut steps = NextSteps::default();
    let first = |state| findings.iter().find(|finding| finding.state == state);
    if let Some(failing) = first(RecheckState::Open).or(first(RecheckState::Broken)) {
        steps.advise("Fix what still fails, and recheck again.");
        steps.offer(format!("show {run} {}", failing.id), "shows the finding, with its proof");
    }
    if first(RecheckState::NotRun).is_some() {
        steps.offer("doctor", "shows whether code can run here");
    }
    let effect = match first(RecheckState::Unproven) {
        Some(_) => "has a model judge what has no proof",
        None => "reviews what you have changed since",
    };
    steps.offer(format!("review --since {run}"), effect);
    steps
}
