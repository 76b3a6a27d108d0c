//! A fix report for a terminal: each fix with its diff, where they went, and the outcome last.

use std::fmt::Write;

use anstyle::{AnsiColor, Style};

use super::{BOLD, DIM, GREEN, Page, RED, YELLOW};
use crate::domain::fix::{FixOutcome, FixReport, Repair, Status};
use crate::domain::text::{count, one_line, printable};
use crate::render::{fix, wording};

const SHOWN_DIFF_LINES: usize = 60;

pub fn report(report: &FixReport, width: usize) -> String {
    let mut page = Page { text: String::new(), width };
    page.fixes(report);
    for (cycle, number) in report.cycles.iter().zip(1..) {
        let findings = cycle.findings.iter().cloned();
        let nothing = cycle.findings.is_empty().then(|| "nothing to fix".to_owned());
        page.list(&fix::cycle(number, cycle), findings.chain(nothing));
        cycle.fix.iter().for_each(|next| page.fixes(next));
    }
    page.list("Left", report.left.iter().cloned());
    let style = if report.outcome == FixOutcome::Escalated { YELLOW } else { GREEN };
    let (label, verdict) = (fix::label(report), fix::verdict(report));
    let _ = writeln!(page.text, "{style}{label}{style:#}{BOLD}: {verdict}{BOLD:#}");
    let pushed = report.pushed_to.as_ref().map(|remote| format!("Pushed to {remote}"));
    for line in report.rounds().flat_map(fix::delivery).chain(pushed) {
        let _ = writeln!(page.text, "  {}", printable(&line).replace('\n', "\n    "));
    }
    let (source, usage) = (one_line(&report.source), wording::spending(report.usage));
    let _ = writeln!(page.text, "{DIM}  run {}, for {source}; {usage}{DIM:#}", report.run);
    page.text
}

impl Page {
    fn fixes(&mut self, report: &FixReport) {
        report.fixes.iter().for_each(|fix| self.repair(fix));
        for (heading, items) in fix::lists(report) {
            self.list(heading, items.into_iter());
        }
    }

    fn repair(&mut self, repair: &Repair) {
        let Repair { id, title, severity, status, .. } = repair;
        let style = match status {
            Status::Fixed => GREEN,
            Status::Untested | Status::Skipped => YELLOW,
            Status::Escalated => RED,
        };
        let [id, title, place] = [id, title, &fix::place(repair)].map(|it| one_line(it));
        let mut lines = vec![
            format!(
                "{style}{status} {severity}[{id}]{style:#}{BOLD}: {title}{BOLD:#} {DIM}({place}){DIM:#}"
            ),
            self.wrapped(&repair.reason, "  "),
        ];
        let failed = repair.attempts.iter().filter(|it| it.failure.is_some()).map(fix::attempt);
        lines.extend(
            fix::evidence(repair).into_iter().chain(failed).map(|it| self.wrapped(&it, "  = ")),
        );
        let diff = printable(&repair.diff);
        lines.extend(diff.lines().take(SHOWN_DIFF_LINES).map(diff_line));
        if let more @ 1.. = diff.lines().count().saturating_sub(SHOWN_DIFF_LINES) {
            lines.push(format!("  {DIM}| and {}{DIM:#}", count(more, "more line")));
        }
        let _ = writeln!(self.text, "{}\n", lines.join("\n"));
    }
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
