//! A verification, for people and for scripts that read its first or last line.
//!
//! Those two lines are the verdict. No other starts with text from a ticket, a file or a model.

use itertools::Itertools;

use super::markdown::escape;
use super::wording;
use crate::domain::criterion::{Basis, Criterion, Showing, Source};
use crate::domain::finding::Finding;
use crate::domain::report::Report;
use crate::domain::text::{count, printable, squeeze};

/// How a format makes foreign text inert.
pub struct Manner {
    prose: fn(&str) -> String,
    code: fn(&str) -> String,
    block: fn(&str) -> String,
}

pub const PLAIN: Manner = Manner {
    prose: |text| squeeze(&printable(text)),
    code: |text| format!("`{}`", squeeze(&printable(text))),
    block: |text| printable(text).split('\n').map(|line| format!("  | {line}")).join("\n"),
};

pub const MARKDOWN: Manner = Manner {
    prose: escape::prose,
    code: escape::code,
    block: |text| escape::block(&text.split('\n').map(|line| format!("| {line}")).join("\n")),
};

/// The verdict, and a line about it.
pub fn summary(report: &Report) -> String {
    framed(report, &[PLAIN.overview(report)])
}

impl Manner {
    pub fn report(&self, report: &Report) -> String {
        let Self { prose, code, block } = self;
        let open = report.findings.iter().filter(|finding| finding.standing.is_open());
        let fallen = report.findings.iter().filter(|finding| !finding.standing.is_open());
        let evidence = report.criteria.iter().filter(|criterion| !criterion.evidence.is_empty());
        let evidence =
            evidence.map(|it| format!("For {}:\n\n{}\n", prose(&it.id), block(&it.evidence)));
        let checks = report.checks.iter().map(|check| {
            let command = check.command.iter().map(|it| format!(" ({})", code(it))).join("");
            let line = check.output.lines().next().unwrap_or_default();
            format!("- {}{command}: {}; {}", prose(&check.name), check.status, prose(line))
        });
        let blocked = report.criteria.iter().filter(|it| it.result == Showing::Blocked);
        let notes = blocked.map(|it| &it.output).chain(&report.gaps).chain(&report.limitations);
        let sections: [(_, Vec<_>); 6] = [
            ("Findings", open.map(|it| self.finding(it)).collect()),
            ("Criteria", report.criteria.iter().map(|it| self.criterion(it)).collect()),
            ("Evidence", evidence.collect()),
            ("Other checks", checks.collect()),
            ("Set aside", fallen.map(|it| self.finding(it)).collect()),
            ("Limitations", notes.unique().map(|note| format!("- {}", prose(note))).collect()),
        ];
        let sections = sections.iter().filter(|(_, items)| !items.is_empty());
        let sections =
            sections.map(|(name, items)| format!("## {name}\n\n{}", items.join("\n").trim_end()));
        framed(report, &[self.overview(report)].into_iter().chain(sections).collect_vec())
    }

    fn overview(&self, report: &Report) -> String {
        let (met, binding) = score(report);
        let open = report.findings.iter().filter(|finding| finding.standing.is_open()).count();
        format!(
            "Criteria met: {met} of {binding}, with {}, at commit {} ({}). Run {}: {}.",
            count(open, "finding"),
            report.target.head,
            (self.prose)(&report.target.description),
            report.run,
            wording::usage(report),
        )
    }

    fn finding(&self, finding: &Finding) -> String {
        let Self { prose, code, .. } = self;
        let Finding { id, severity, standing, place, .. } = finding;
        let place = wording::place(place);
        let place = if place.is_empty() { place } else { format!(" at {}", code(&place)) };
        let mut lines =
            vec![format!("- {id} {severity} {standing}{place}: {}", prose(&finding.title))];
        lines.push(prose(&finding.detail));
        if let Some((proof, head)) =
            finding.proof.as_ref().and_then(|it| Some((it, it.head.as_ref()?)))
        {
            let key = head.output.lines().find(|line| line.contains(&proof.expect));
            lines.push(format!("{}: {}", code(&proof.command), prose(key.unwrap_or(&head.ending))));
        }
        lines.extend(
            finding
                .exchanges
                .iter()
                .map(|it| prose(&format!("the {}: {}", wording::speaker(it), it.reason))),
        );
        lines.iter().filter(|line| !line.is_empty()).join("\n  - ")
    }

    fn criterion(&self, criterion: &Criterion) -> String {
        let Self { prose, code, .. } = self;
        let Criterion { id, text, asserted, check, command, commit, result, .. } = criterion;
        let mut lines = vec![format!("- {} {result}: {}", prose(id), prose(text))];
        let (source, basis) = (source(criterion), basis(criterion));
        lines.extend((!asserted.is_empty()).then(|| format!("{source}: \"{}\"", prose(asserted))));
        lines.extend((!command.is_empty()).then(|| format!("{check}: {}", code(command))));
        lines.push(format!("{basis} at {commit:.12}: {}", prose(&criterion.output)));
        lines.join("\n  - ")
    }
}

/// How many criteria are met, and how many there are to meet.
pub fn score(report: &Report) -> (usize, usize) {
    let binding = report.criteria.iter().filter(|it| it.result != Showing::Asserted);
    (binding.clone().filter(|it| it.result == Showing::Met).count(), binding.count())
}

pub fn source(criterion: &Criterion) -> &'static str {
    match criterion.source {
        Source::Ticket => "the ticket asks",
        Source::Report => "the builder asserts",
        Source::Claims => "asserted",
    }
}

pub fn basis(criterion: &Criterion) -> String {
    match criterion.basis {
        Basis::Asserted => "not reproduced".to_owned(),
        Basis::Judged => "judged by a model".to_owned(),
        basis => basis.to_string(),
    }
}

/// A script that searches the whole output finds only the real verdict, too.
fn framed(report: &Report, parts: &[String]) -> String {
    let body = parts.join("\n\n").replace("VERDICT:", "verdict:");
    format!("{0}\n\n{body}\n\n{0}\n", report.label)
}
