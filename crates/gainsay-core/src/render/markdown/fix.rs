//! A fix report as Markdown, with every attempt.

use itertools::Itertools;

use super::escape::{block, cell, code, prose};
use crate::domain::fix::{FixReport, Repair};
use crate::render::{fix, wording};

pub fn report(report: &FixReport) -> String {
    let mut parts = vec![
        format!("# {}: {}", fix::label(report), fix::verdict(report)),
        format!(
            "Run {}, for {}; {}.",
            report.run,
            code(&report.source),
            wording::spending(report.usage)
        ),
    ];
    parts.extend(report.pushed_to.as_ref().map(|remote| format!("Pushed to {}.", code(remote))));
    parts.extend(list("Left", &report.left));
    parts.extend(round(report));
    for (cycle, number) in report.cycles.iter().zip(1..) {
        parts.push(format!("## {}", fix::cycle(number, cycle)));
        parts.extend((!cycle.findings.is_empty()).then(|| items(&cycle.findings)));
        parts.extend(cycle.fix.iter().flat_map(|next| round(next)));
    }
    parts.join("\n\n") + "\n"
}

/// What is added to a council's recommendation when its fixes break a test.
pub fn regression(heading: &str, report: &FixReport) -> String {
    let fixes = report.mended().map(|fix| prose(&fix.id)).join(", ");
    let caused = items(&report.caused);
    format!("\n## {heading}\n\nNothing was applied. With {fixes}, this newly fails:\n\n{caused}\n")
}

fn round(report: &FixReport) -> Vec<String> {
    let mut parts = fix::delivery(report).iter().map(|line| prose(line)).collect_vec();
    let row = |fix: &Repair| {
        let test =
            fix.test.as_ref().map_or("none".to_owned(), |test| format!("`{}`", test.command));
        let [id, title, test] = [&fix.id, &fix.title, &test].map(|it| cell(it));
        format!(
            "| {id} {} | {title} | {test} | {} | {} |",
            fix.severity,
            fix.attempts.len(),
            fix.status
        )
    };
    if !report.fixes.is_empty() {
        let rows = report.fixes.iter().map(row).join("\n");
        parts.push(format!(
            "| Finding | Title | Test | Attempts | Status |\n|---|---|---|---|---|\n{rows}"
        ));
    }
    parts.extend(report.fixes.iter().flat_map(repair));
    parts.extend(fix::lists(report).iter().filter_map(|(heading, items)| list(heading, items)));
    parts
}

fn repair(repair: &Repair) -> Vec<String> {
    let Repair { id, title, status, reason, test, diff, .. } = repair;
    let mut parts = vec![
        format!("### {} {status}: {}", prose(id), prose(title)),
        format!("{}: {}", code(&fix::place(repair)), prose(reason)),
        items(&fix::evidence(repair)),
    ];
    parts.extend(
        test.as_ref().map(|test| format!("The test, before the fix:\n\n{}", block(&test.red))),
    );
    for attempt in repair.attempts.iter().filter(|attempt| !attempt.chosen) {
        parts.push(format!("**{}** {}", prose(&fix::attempt(attempt)), prose(&attempt.summary)));
        let output =
            attempt.failure.as_ref().and_then(|it| it.split_once('\n')).map_or("", |it| it.1);
        parts.extend([&attempt.diff, output].into_iter().filter(|it| !it.is_empty()).map(block));
    }
    parts.extend((!diff.is_empty()).then(|| format!("The change:\n\n{}", block(diff))));
    parts.retain(|part| !part.is_empty());
    parts
}

fn list(heading: &str, lines: &[String]) -> Option<String> {
    (!lines.is_empty()).then(|| format!("### {heading}\n\n{}", items(lines)))
}

fn items(lines: &[String]) -> String {
    lines.iter().map(|line| format!("- {}", prose(line))).join("\n")
}
