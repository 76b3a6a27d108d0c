//! The report for a terminal: what blocks in full, the rest a line each, and the verdict last.

pub mod council;
mod diagnostic;
pub mod fix;

use std::fmt::{Display, Write};

use anstyle::{AnsiColor, Style};
use itertools::Itertools;

use super::wording;
use crate::domain::finding::{Finding, Standing, Support};
use crate::domain::judge::Outcome;
use crate::domain::report::{CheckStatus, Reading, Report, VoiceStatus};
use crate::domain::since::History;
use crate::domain::text::{one_line, printable};

const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();
const RED: Style = AnsiColor::BrightRed.on_default().bold();
const YELLOW: Style = AnsiColor::Yellow.on_default().bold();
const GREEN: Style = AnsiColor::BrightGreen.on_default().bold();

/// Of a list that can be as long as the change, this many are shown.
const LISTED: usize = 8;

pub fn report(report: &Report, width: usize) -> String {
    let mut page = Page { text: String::new(), width };
    let is_grave =
        |finding: &&Finding| report.gate.blocks(finding) || report.gate.escalates(finding);
    let rest = || report.findings.iter().filter(|finding| !is_grave(finding));
    for finding in report.findings.iter().filter(is_grave) {
        let _ = writeln!(page.text, "{}\n", diagnostic::render(report, finding, width, false));
    }
    if report.tally.is_some() {
        for (heading, findings) in wording::sections(report) {
            page.findings(heading, findings.into_iter().filter(|it| it.standing.is_open()));
        }
    } else {
        page.findings("Not blocking", rest().filter(|it| it.standing.is_open()));
    }
    page.findings("Fixed", rest().filter(|it| it.standing == Standing::Fixed));
    page.findings(
        "Behaviour changed on purpose",
        rest().filter(|it| it.standing == Standing::Intended),
    );
    page.findings(
        "There before this change",
        rest().filter(|it| it.standing == Standing::PreExisting),
    );
    page.findings("Set aside", rest().filter(|it| it.standing > Standing::Intended));

    page.list(
        "Checks",
        report.checks.iter().filter(|it| it.status != CheckStatus::Skipped).map(|check| {
            let failed = if check.status == CheckStatus::Failed { " (failed)" } else { "" };
            format!("{}{failed}: {}", check.name, check.output.lines().next().unwrap_or_default())
        }),
    );
    page.list("Since the earlier run", since(report));
    page.list("Questions", report.questions.iter().cloned());
    if report.convergence.is_some() {
        page.list("Verified correct", report.verified_correct.iter().cloned());
    }
    page.list("Not read", files_not_read(report));
    page.list("Limitations", report.limitations.iter().cloned());
    page.list("Missing from this review", report.gaps.iter().cloned());
    page.verdict(report);
    page.text
}

pub fn finding_in_full(report: &Report, finding: &Finding, width: usize) -> String {
    diagnostic::render(report, finding, width, true) + "\n"
}

fn since(report: &Report) -> impl Iterator<Item = String> {
    let with = |history| {
        let open = report.findings.iter().filter(|it| it.standing.is_open());
        let ids = open.filter(|it| it.history == Some(history)).map(|it| &it.id).join(", ");
        (!ids.is_empty()).then(|| format!("{history}: {ids}"))
    };
    [wording::since(report), with(History::New), with(History::Open)].into_iter().flatten()
}

/// One line for each reason, with the files that it applies to.
fn files_not_read(report: &Report) -> impl Iterator<Item = String> {
    let files = report.coverage.files.iter().filter(|file| file.status != Reading::Read);
    let groups = files.into_group_map_by(|file| file.reason.clone().unwrap_or_default());
    groups.into_iter().sorted_by(|a, b| a.0.cmp(&b.0)).map(|(reason, files)| {
        let more = files.len().saturating_sub(LISTED);
        let names = files.iter().take(LISTED).map(|file| one_line(&file.path)).join(", ");
        let names = if more == 0 { names } else { format!("{names} and {more} more") };
        // A gap is spelled out once, below.
        match report.gaps.iter().any(|gap| gap.contains(&reason)) {
            true => names,
            false => format!("{names}: {reason}"),
        }
    })
}

struct Page {
    text: String,
    width: usize,
}

impl Page {
    fn findings<'a>(&mut self, heading: &str, findings: impl Iterator<Item = &'a Finding>) {
        let lines = findings.map(|finding| {
            let Finding { id, severity, standing, .. } = finding;
            let style = if standing.is_open() { YELLOW } else { BOLD };
            let (title, place) =
                (one_line(&finding.title), one_line(&wording::place(&finding.place)));
            let mut line = format!(
                "  {style}{severity} {standing}[{id}]{style:#}: {title} {DIM}({place}){DIM:#}"
            );
            if !standing.is_open() {
                let commit = finding.proof.as_ref().and_then(|proof| proof.introduced_by.as_ref());
                let since = commit.map_or(String::new(), |commit| format!(", since {commit}"));
                let reason = self.wrapped(&format!("{}{since}", finding.reason), "    ");
                line += &format!("\n{DIM}{reason}{DIM:#}");
            }
            line
        });
        let lines = lines.collect_vec();
        self.section(heading, &lines);
    }

    fn list(&mut self, heading: &str, items: impl Iterator<Item = String>) {
        let lines = items.map(|item| self.wrapped(&item, "  - ")).collect_vec();
        self.section(heading, &lines);
    }

    fn section(&mut self, heading: &str, lines: &[String]) {
        if !lines.is_empty() {
            let _ = writeln!(self.text, "{BOLD}{heading}{BOLD:#}\n{}\n", lines.join("\n"));
        }
    }

    /// Every line is indented, so that no text can pose as the verdict.
    fn wrapped(&self, text: &str, lead: &str) -> String {
        let indent = " ".repeat(lead.len());
        let options =
            diagnostic::wrapping(self.width).initial_indent(lead).subsequent_indent(&indent);
        textwrap::fill(&printable(text), options)
    }

    fn verdict(&mut self, report: &Report) {
        let style = match report.outcome {
            Outcome::Ready | Outcome::ReadyWithFixes => GREEN,
            Outcome::Escalated | Outcome::Incomplete => YELLOW,
            Outcome::NotReady => RED,
        };
        let (outcome, run) = (report.outcome.label(), one_line(&report.run));
        let _ = writeln!(
            self.text,
            "{style}{outcome}{style:#}{BOLD}: {}{BOLD:#}",
            wording::verdict(report)
        );
        for line in wording::of_protocol(report) {
            let _ = writeln!(self.text, "  {}", one_line(&line));
        }
        if report.tally.is_some() {
            self.digest(report);
        }
        let facts = [wording::commits(report), wording::coverage(report), wording::usage(report)];
        let _ = writeln!(self.text, "{DIM}  run {run}; {}{DIM:#}", facts.join("; "));
    }

    /// How many findings are open, by severity and by support, and the worst three.
    fn digest(&mut self, report: &Report) {
        let open = report.findings.iter().filter(|finding| finding.standing.is_open());
        let open = open.sorted_by_key(|finding| (finding.severity, finding.standing)).collect_vec();
        if !open.is_empty() {
            let severities = counted(open.iter().map(|finding| finding.severity));
            let groups = counted(open.iter().map(|finding| finding.support));
            let _ = writeln!(self.text, "  {severities}; {groups}");
        }
        for Finding { id, severity, title, .. } in open.iter().take(3) {
            let _ = writeln!(self.text, "  {} {severity}: {}", one_line(id), one_line(title));
        }
        let choice = |words: &str, is_in: fn(Support) -> bool| {
            let ids =
                open.iter().filter(|it| is_in(it.support)).map(|it| one_line(&it.id)).join(", ");
            (!ids.is_empty()).then(|| format!("fix {words} ({ids}), "))
        };
        let choices = choice("the cross-validated", |it| it == Support::CrossValidated)
            .into_iter()
            .chain(choice("all but the disputed", |it| it != Support::Disputed));
        if !open.is_empty() {
            let _ = writeln!(self.text, "  Next: {}show one, or stop here.", choices.format(""));
        }
    }
}

/// Such as "2 P1, 1 P3".
fn counted(items: impl Iterator<Item = impl Ord + Display>) -> String {
    items.sorted().dedup_with_count().map(|(number, item)| format!("{number} {item}")).join(", ")
}

pub fn next_steps(report: &Report) -> String {
    let mut steps = Vec::new();
    let open = || report.findings.iter().filter(|finding| finding.standing.is_open());
    if report.voices.iter().any(|voice| voice.status == VoiceStatus::Failed) {
        steps.push(("resume".to_owned(), "asks again for what is missing"));
    }
    if report.tally.is_some() {
        steps.push(("show --format markdown".to_owned(), "prints the whole report"));
    }
    if let Some(first) = report.findings.first() {
        steps.push((format!("show {}", first.id), "shows one finding in full"));
    }
    if open().any(|finding| finding.standing.stands()) {
        steps.push(("fix".to_owned(), "mends what stands, test first"));
    }
    if report.tally.is_some() && open().any(|finding| finding.support == Support::CrossValidated) {
        steps.push(("fix --only cross-validated".to_owned(), "mends what several reported"));
    }
    if report.tally.is_some() && open().any(|finding| finding.support == Support::Disputed) {
        steps.push(("fix --only undisputed".to_owned(), "leaves out what was challenged"));
    }
    if open().any(|finding| finding.is_proven() && finding.reproduction.is_some()) {
        steps.push(("recheck".to_owned(), "runs the proofs again once you have made a fix"));
    }
    if let Some(first) = open().next() {
        steps.push((format!("dismiss {} --reason \"…\"", first.id), "stops raising it"));
    }
    let width = steps.iter().map(|(command, _)| command.chars().count()).fold(24, usize::max);
    let line = |(command, effect)| format!("  {BOLD}gainsay {command:<width$}{BOLD:#} {effect}\n");
    steps.into_iter().map(line).collect()
}
