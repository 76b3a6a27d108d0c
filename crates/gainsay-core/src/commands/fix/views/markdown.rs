//! A fix report as Markdown, with every attempt.

use itertools::Itertools;

use super::wording;
use crate::commands::fix::report::{FixReport, Repair};
use crate::render::markdown::{block, cell, code, prose};
use crate::render::phrases;

pub fn report(report: &FixReport) -> String {
    let mut parts = vec![
        format!("# {}: {}", wording::label(report), wording::verdict(report)),
        format!("{}{}; {}.", byline(report), code(&report.source), phrases::spending(report.usage)),
    ];
    parts.extend(wording::deliveries(report).iter().map(|line| prose(line)));
    parts.extend(list("Left to you", &report.left));
    parts.extend(round(report));
    for (cycle, number) in report.cycles.iter().zip(1..) {
        parts.push(format!("## {}", wording::cycle(report, number, cycle)));
        parts.push(items(&wording::found(cycle)));
        parts.extend(cycle.fix.iter().flat_map(|next| round(next)));
    }
    parts.join("\n\n") + "\n"
}

/// The start of the line that names the run.
pub fn byline(report: &FixReport) -> String {
    format!("Run {}, for ", report.run)
}

/// What is added to a council's recommendation when its fixes break a test.
pub fn regression_section(heading: &str, report: &FixReport) -> String {
    let part = |fix: &Repair| {
        format!(
            "{}: {}. This newly fails:\n\n{}",
            prose(&fix.id),
            prose(&fix.reason),
            items(&fix.caused)
        )
    };
    format!("\n## {heading}\n\n{}\n", report.held_back().map(part).join("\n\n"))
}

fn round(report: &FixReport) -> Vec<String> {
    let mut parts = Vec::new();
    let row = |fix: &Repair| {
        let test =
            fix.test.as_ref().map_or("none".to_owned(), |test| format!("`{}`", test.command));
        let [id, title, test] = [&fix.id, &fix.title, &test].map(|text| cell(text));
        format!(
            "| {id} {} | {title} | {test} | {} | {} |",
            fix.severity,
            wording::attempts(fix),
            wording::status(report, fix).0.to_uppercase()
        )
    };
    if !report.fixes.is_empty() {
        let rows = report.fixes.iter().map(row).join("\n");
        parts.push(format!(
            "| Finding | Title | Test | Attempts | Status |\n|---|---|---|---|---|\n{rows}"
        ));
    }
    parts.extend(report.fixes.iter().flat_map(|fix| repair(report, fix)));
    parts.extend(wording::lists(report).iter().filter_map(|(heading, items)| list(heading, items)));
    parts
}

fn repair(round: &FixReport, repair: &Repair) -> Vec<String> {
    let Repair { id, title, reason, test, diff, .. } = repair;
    let status = wording::status(round, repair).0.to_uppercase();
    let mut parts = vec![
        format!("### {} {status}: {}", prose(id), prose(title)),
        format!("{}: {}", code(&wording::place(repair)), prose(reason)),
        items(&wording::evidence(repair)),
    ];
    parts.extend(
        test.as_ref().map(|test| format!("The test, before the fix:\n\n{}", block(&test.red))),
    );
    for attempt in repair.attempts.iter().filter(|attempt| !attempt.chosen) {
        parts.push(format!(
            "**{}** {}",
            prose(&wording::attempt(attempt)),
            prose(&attempt.summary)
        ));
        let output = wording::output(attempt);
        parts
            .extend([&attempt.diff, output].into_iter().filter(|text| !text.is_empty()).map(block));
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
