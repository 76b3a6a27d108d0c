//! A fix report for a terminal: each fix with its diff, where they went, and the outcome last.

use std::fmt::Write;

use anstyle::{AnsiColor, Style};

use super::wording;
use crate::base::text::{count, one_line, printable};
use crate::commands::fix::report::{FixOutcome, FixReport, Repair};
use crate::render::html::Tone;
use crate::render::phrases;
use crate::render::terminal::{BOLD, DIM, GREEN, Page, RED, YELLOW};

const SHOWN_DIFF_LINES: usize = 60;

pub fn report(report: &FixReport, width: usize) -> String {
    let mut page = Page::new(width);
    write_round(&mut page, report);
    for (cycle, number) in report.cycles.iter().zip(1..) {
        page.list(&wording::cycle(report, number, cycle), wording::found(cycle).into_iter());
        if let Some(next) = &cycle.fix {
            write_round(&mut page, next);
        }
    }
    page.list("Left to you", report.left.iter().cloned());
    let style = if report.outcome == FixOutcome::Escalated { YELLOW } else { GREEN };
    let (label, verdict) = (wording::label(report), wording::verdict(report));
    let _ = writeln!(page.text, "{style}{label}{style:#}{BOLD}: {verdict}{BOLD:#}");
    for line in wording::deliveries(report) {
        let _ = writeln!(page.text, "  {}", printable(&line).replace('\n', "\n    "));
    }
    let (source, usage) = (one_line(&report.source), phrases::spending(report.usage));
    let _ = writeln!(page.text, "{DIM}  run {}, for {source}; {usage}{DIM:#}", report.run);
    page.text + &wording::next_steps(report).terminal()
}

fn write_round(page: &mut Page, report: &FixReport) {
    for repair in &report.fixes {
        write_repair(page, report, repair);
    }
    for (heading, items) in wording::lists(report) {
        page.list(heading, items.into_iter());
    }
}

fn write_repair(page: &mut Page, round: &FixReport, repair: &Repair) {
    let Repair { id, title, severity, .. } = repair;
    let (status, tone) = wording::status(round, repair);
    let status = status.to_uppercase();
    let style = match tone {
        Tone::Good => GREEN,
        Tone::Warn | Tone::Plain => YELLOW,
        Tone::Bad => RED,
    };
    let [id, title, place] = [id, title, &wording::place(repair)].map(|text| one_line(text));
    let mut lines = vec![
        format!(
            "{style}{status} {severity}[{id}]{style:#}{BOLD}: {title}{BOLD:#} {DIM}({place}){DIM:#}"
        ),
        page.wrapped(&repair.reason, "  "),
    ];
    let failed =
        repair.attempts.iter().filter(|attempt| attempt.failure.is_some()).map(wording::attempt);
    lines.extend(
        wording::evidence(repair).into_iter().chain(failed).map(|note| page.wrapped(&note, "  = ")),
    );
    let diff = printable(&repair.diff);
    lines.extend(diff.lines().take(SHOWN_DIFF_LINES).map(diff_line));
    if let more @ 1.. = diff.lines().count().saturating_sub(SHOWN_DIFF_LINES) {
        lines.push(format!("  {DIM}| and {}{DIM:#}", count(more, "more line")));
    }
    let _ = writeln!(page.text, "{}\n", lines.join("\n"));
}

fn diff_line(line: &str) -> String {
    let style = match line.as_bytes() {
        [b'+', b'+', b'+', ..] | [b'-', b'-', b'-', ..] | [b'@', ..] => DIM,
        [b'+', ..] => AnsiColor::Green.on_default(),
        [b'-', ..] => AnsiColor::Red.on_default(),
        _ => Style::new(),
    };
    format!("  {DIM}|{DIM:#} {style}{line}{style:#}")
}
