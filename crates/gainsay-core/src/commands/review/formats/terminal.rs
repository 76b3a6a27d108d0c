//! The report for a terminal: what is grave in full, the rest a line each, and the verdict last.

use std::fmt::{Display, Write};

use itertools::Itertools;

use super::{diagnostic, differences, wording};
use crate::base::text::one_line;
use crate::domain::finding::{Finding, Standing};
use crate::domain::judge::Outcome;
use crate::domain::report::{CheckStatus, Reading, Report};
use crate::domain::since::History;
use crate::render::terminal::{BOLD, DIM, GREEN, Page, RED, YELLOW};
use crate::render::{phrases, words};

/// The most file names that one line lists.
const MAX_LISTED_FILES: usize = 8;

pub fn report(report: &Report, width: usize) -> String {
    let mut page = Page::new(width);
    differences::terminal_opening(&mut page, report);
    let is_shown_in_full = |finding: &&Finding| wording::is_grave(report.gate, finding);
    let rest = || report.findings.iter().filter(|finding| !is_shown_in_full(finding));
    for finding in report.findings.iter().filter(is_shown_in_full) {
        let _ = writeln!(page.text, "{}\n", diagnostic::render(report, finding, width, false));
    }
    let is_open = |finding: &&Finding| finding.standing.is_open();
    if report.tally.is_some() {
        for (heading, findings) in wording::sections(report) {
            list_findings(&mut page, heading, findings.into_iter().filter(is_open));
        }
    } else {
        list_findings(&mut page, "Not blocking", rest().filter(is_open));
    }
    for (heading, standing) in [
        ("Fixed", Standing::Fixed),
        ("Behaviour changed on purpose", Standing::Intended),
        ("There before this change", Standing::PreExisting),
    ] {
        list_findings(&mut page, heading, rest().filter(|finding| finding.standing == standing));
    }
    let set_aside = rest().filter(|finding| finding.standing > Standing::Intended);
    list_findings(&mut page, "Set aside", set_aside);
    differences::terminal(&mut page, report);

    let checks = report.checks.iter().filter(|check| check.status != CheckStatus::Skipped);
    let checks = checks.map(|check| {
        let failed = if check.status == CheckStatus::Failed { " (failed)" } else { "" };
        format!("{}{failed}: {}", check.name, check.output.lines().next().unwrap_or_default())
    });
    page.list("Checks", checks);
    page.list("Since the earlier run", since(report));
    page.list("Questions", report.questions.iter().cloned());
    if report.convergence.is_some() {
        page.list(wording::RULED_OUT, report.verified_correct.iter().cloned());
    }
    page.list(
        "Not read",
        files_not_read(report).filter(|_| !report.is_check() || !report.coverage.complete),
    );
    page.list("Limitations", wording::limitations(report).into_iter());
    page.list("Missing from this review", report.gaps.iter().cloned());
    let key = words::key(&report.findings);
    let key = key.iter().map(|term| format!("{DIM}{}{DIM:#}", page.wrapped(term, "  ")));
    page.section("Key", &key.collect_vec());
    verdict(&mut page, report);
    page.text
}

pub fn finding(report: &Report, finding: &Finding, width: usize) -> String {
    diagnostic::render(report, finding, width, true) + "\n"
}

fn since(report: &Report) -> impl Iterator<Item = String> {
    let with = |history| {
        let open = report.findings.iter().filter(|finding| finding.standing.is_open());
        let ids =
            open.filter(|finding| finding.history == Some(history)).map(|it| &it.id).join(", ");
        (!ids.is_empty()).then(|| format!("{history}: {ids}"))
    };
    [wording::since(report), with(History::New), with(History::Open)].into_iter().flatten()
}

/// One line for each reason, with the files that it applies to.
fn files_not_read(report: &Report) -> impl Iterator<Item = String> {
    let files = report.coverage.files.iter().filter(|file| file.status != Reading::Read);
    let groups = files.into_group_map_by(|file| file.reason.clone().unwrap_or_default());
    groups.into_iter().sorted_by(|a, b| a.0.cmp(&b.0)).map(|(reason, files)| {
        let more = files.len().saturating_sub(MAX_LISTED_FILES);
        let names = files.iter().take(MAX_LISTED_FILES).map(|file| one_line(&file.path)).join(", ");
        let names = if more == 0 { names } else { format!("{names} and {more} more") };
        // A gap is spelled out once, below.
        if report.gaps.iter().any(|gap| gap.contains(&reason)) {
            names
        } else {
            format!("{names}: {reason}")
        }
    })
}

fn list_findings<'a>(page: &mut Page, heading: &str, findings: impl Iterator<Item = &'a Finding>) {
    let lines = findings.map(|finding| {
        let Finding { id, severity, standing, .. } = finding;
        let style = if standing.is_open() { YELLOW } else { BOLD };
        let (title, place) = (one_line(&finding.title), one_line(&phrases::place(&finding.place)));
        let status = words::status(finding);
        let mut line =
            format!("  {style}{severity} {status}[{id}]{style:#}: {title} {DIM}({place}){DIM:#}");
        if !standing.is_open() {
            let commit = finding.proof.as_ref().and_then(|proof| proof.introduced_by.as_ref());
            let since = commit.map_or(String::new(), |commit| format!(", since {commit}"));
            let reason =
                page.wrapped(&format!("{}{since}", wording::status_reason(finding)), "    ");
            line += &format!("\n{DIM}{reason}{DIM:#}");
        }
        line
    });
    let lines = lines.collect_vec();
    page.section(heading, &lines);
}

fn verdict(page: &mut Page, report: &Report) {
    let style = match report.outcome {
        Outcome::Ready | Outcome::ReadyWithFixes => GREEN,
        Outcome::Escalated | Outcome::Incomplete => YELLOW,
        Outcome::NotReady => RED,
    };
    let (outcome, run) = (report.outcome.label(), one_line(&report.run));
    let _ = writeln!(
        page.text,
        "{style}{outcome}{style:#}{BOLD}: {}{BOLD:#}",
        wording::verdict(report)
    );
    for line in wording::protocol_lines(report) {
        let _ = writeln!(page.text, "{}", page.wrapped(&one_line(&line), "  "));
    }
    if report.tally.is_some() {
        open_findings_summary(page, report);
    }
    let facts =
        [wording::commits(report), wording::coverage(report), phrases::spending(report.usage)];
    let _ = writeln!(page.text, "{DIM}  run {run}; {}{DIM:#}", facts.join("; "));
}

/// Writes how many findings are open, by severity and by support, and the worst three.
fn open_findings_summary(page: &mut Page, report: &Report) {
    let open = report.findings.iter().filter(|finding| finding.standing.is_open());
    let open = open.sorted_by_key(|finding| (finding.severity, finding.standing)).collect_vec();
    if !open.is_empty() {
        let severities = counted(open.iter().map(|finding| finding.severity));
        let groups = counted(open.iter().map(|finding| finding.support));
        let _ = writeln!(page.text, "  {severities}; {groups}");
    }
    for Finding { id, severity, title, .. } in open.iter().take(3) {
        let _ = writeln!(page.text, "  {} {severity}: {}", one_line(id), one_line(title));
    }
}

/// Such as "2 P1, 1 P3".
fn counted(items: impl Iterator<Item = impl Ord + Display>) -> String {
    items.sorted().dedup_with_count().map(|(number, item)| format!("{number} {item}")).join(", ")
}
