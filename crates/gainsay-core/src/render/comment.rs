//! The short form, for a pull request: the verdict, a table, and the rulings on what is grave.

use itertools::Itertools;

use super::markdown::escape::{cell, code, prose};
use super::{Forms, markdown, verification, wording};
use crate::domain::finding::{Finding, Severity, Turn};
use crate::domain::report::Report;
use crate::domain::text::count;

pub(super) const FORMS: Forms = Forms {
    finding: markdown::FORMS.finding,
    synthesis: markdown::FORMS.synthesis,
    ..Forms::of(|it, _| report(it))
};

/// The findings come worst first, and those past this many are only counted.
const MAX_ROWS: usize = 25;

fn report(report: &Report) -> String {
    if report.is_verification() {
        return verification::MARKDOWN.report(report);
    }
    let mut page = vec![format!("## {}: {}", report.outcome.label(), wording::verdict(report))];
    page.extend(wording::of_protocol(report).iter().map(|line| prose(line)));
    page.extend(report.gaps.iter().map(|gap| format!("**Missing:** {}", prose(gap))));

    let (mut listed, mut rest): (Vec<_>, Vec<_>) =
        report.findings.iter().partition(|finding| finding.standing.is_open());
    listed.sort_by_key(|finding| finding.severity);
    rest.extend(listed.split_off(listed.len().min(MAX_ROWS)));
    if !listed.is_empty() {
        let rows = listed.iter().map(|finding| row(finding)).join("\n");
        page.push(format!(
            "| | Finding | Where | Standing | Action |\n|---|---|---|---|---|\n{rows}"
        ));
    }
    let (grave, lesser): (Vec<_>, Vec<_>) =
        listed.into_iter().partition(|finding| finding.severity.is_at_least(Severity::P1));
    page.extend(grave.into_iter().map(ruling));

    let standings = rest.iter().map(|finding| finding.standing).sorted().dedup_with_count();
    let others = (!lesser.is_empty()).then(|| count(lesser.len(), "lesser finding"));
    let mut others =
        others.into_iter().chain(standings.map(|(number, it)| format!("{number} {it}")));
    let others = Some(others.join(", ")).filter(|others| !others.is_empty());
    page.extend(others.map(|others| format!("The full report has the rest: {others}.")));
    page.push(format!(
        "{}, {}. Run {}.",
        code(&wording::commits(report)),
        wording::coverage(report),
        code(&report.run)
    ));
    page.join("\n\n") + "\n"
}

fn row(finding: &Finding) -> String {
    let Finding { id, severity, standing, disposition, .. } = finding;
    let consensus = finding.consensus.map_or(String::new(), |it| format!(", {it}"));
    format!(
        "| {} {severity} | {} | {} | {standing}{consensus} | {disposition} |",
        cell(id),
        cell(&finding.title),
        cell(&format!("`{}`", wording::place(&finding.place))),
    )
}

/// What is wrong, why it has its standing, and an examiner's last word on it.
fn ruling(finding: &Finding) -> String {
    let Finding { id, severity, standing, .. } = finding;
    let mut parts = vec![format!("**{} {severity}.** {}", prose(id), prose(&finding.detail))];
    let reason =
        if finding.is_proven() { Some(&*finding.reason) } else { wording::ruling(finding) };
    parts.extend(reason.map(|reason| format!("- {standing}: {}.", prose(reason))));
    let last = finding.exchanges.iter().rfind(|it| matches!(it.turn, Turn::Examine { .. }));
    parts.extend(
        last.map(|it| format!("- The {}: {}", prose(&wording::speaker(it)), prose(&it.reason))),
    );
    parts.extend(finding.fix.iter().map(|fix| format!("- Fix: {}", prose(fix))));
    parts.join("\n")
}
