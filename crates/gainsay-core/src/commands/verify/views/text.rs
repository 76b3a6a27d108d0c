//! A verification, for people and for scripts that read its first or last line.
//!
//! Those two lines are the verdict. No other starts with text from a ticket, a file or a model.

use itertools::Itertools;

use super::wording::{basis, criterion_of, finding_of, next_steps, score, source, subject};
use crate::base::text::{count, printable, squeeze};
use crate::commands::review::formats::wording;
use crate::domain::criterion::{Criterion, Showing};
use crate::domain::finding::Finding;
use crate::domain::report::Report;
use crate::render::{markdown, phrases, words};

/// How a format makes foreign text inert.
pub struct Escaping {
    prose: fn(&str) -> String,
    code: fn(&str) -> String,
    block: fn(&str) -> String,
}

pub const PLAIN: Escaping = Escaping {
    prose: |text| squeeze(&printable(text)),
    code: |text| format!("`{}`", squeeze(&printable(text))),
    block: |text| printable(text).split('\n').map(|line| format!("  | {line}")).join("\n"),
};

pub const MARKDOWN: Escaping = Escaping {
    prose: markdown::prose,
    code: markdown::code,
    block: |text| markdown::block(&text.split('\n').map(|line| format!("| {line}")).join("\n")),
};

/// The verdict, and a line about it.
pub fn verification_summary(report: &Report) -> String {
    framed(report, &[PLAIN.overview(report)])
}

impl Escaping {
    pub fn report(&self, report: &Report) -> String {
        let Self { prose, code, block } = self;
        let open = report.findings.iter().filter(|finding| finding.standing.is_open());
        let set_aside = report.findings.iter().filter(|finding| !finding.standing.is_open());
        let evidence = report.criteria.iter().filter(|criterion| !criterion.evidence.is_empty());
        let evidence = evidence.map(|criterion| {
            format!("For {}:\n\n{}\n", prose(&criterion.id), block(&criterion.evidence))
        });
        let checks = report.checks.iter().map(|check| {
            let command =
                check.command.iter().map(|command| format!(" ({})", code(command))).join("");
            let line = check.output.lines().next().unwrap_or_default();
            format!("- {}{command}: {}; {}", prose(&check.name), check.status, prose(line))
        });
        let blocked =
            report.criteria.iter().filter(|criterion| criterion.result == Showing::Blocked);
        let notes = blocked.map(|it| &it.output).chain(&report.gaps).chain(&report.limitations);
        let sections: [(_, Vec<_>); 7] = [
            ("Findings", open.map(|finding| self.finding(report, finding)).collect()),
            (
                "Criteria",
                report.criteria.iter().map(|criterion| self.criterion(report, criterion)).collect(),
            ),
            ("Evidence", evidence.collect()),
            ("Other checks", checks.collect()),
            ("Set aside", set_aside.map(|finding| self.finding(report, finding)).collect()),
            ("Limitations", notes.unique().map(|note| format!("- {}", prose(note))).collect()),
            ("Next", next_steps(report).sentences().map(|step| format!("- {step}")).collect()),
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
            "Criteria met: {met} of {binding}, with {}, at commit {} ({}){}. Run {}: {}.",
            count(open, "finding"),
            report.target.head,
            (self.prose)(&report.target.description),
            wording::tested(report).map_or(String::new(), |tested| format!("; {tested}")),
            report.run,
            phrases::spending(report.usage),
        )
    }

    fn finding(&self, report: &Report, finding: &Finding) -> String {
        let Self { prose, code, .. } = self;
        let Finding { id, severity, place, .. } = finding;
        let place = phrases::place(place);
        let place = if place.is_empty() { place } else { format!(" at {}", code(&place)) };
        let status = words::status(finding);
        let mut lines =
            vec![format!("- {id} {severity} {status}{place}: {}", prose(&finding.title))];
        match criterion_of(report, finding) {
            Some(criterion) => lines.extend(self.check(criterion)),
            None => lines.push(prose(&wording::detail(finding))),
        }
        if let Some((proof, head)) =
            finding.proof.as_ref().and_then(|proof| Some((proof, proof.head.as_ref()?)))
        {
            let key = head.output.lines().find(|line| line.contains(&proof.expect));
            lines.push(format!("{}: {}", code(&proof.command), prose(key.unwrap_or(&head.ending))));
        }
        lines.extend(finding.exchanges.iter().map(|exchange| {
            prose(&format!("the {}: {}", wording::speaker(exchange), exchange.reason))
        }));
        lines.iter().filter(|line| !line.is_empty()).join("\n  - ")
    }

    /// A criterion that has a finding only points to it.
    fn criterion(&self, report: &Report, criterion: &Criterion) -> String {
        let lead =
            format!("- {} {}", (self.prose)(&criterion.id), words::showing(criterion.result));
        if let Some(finding) = finding_of(report, criterion) {
            return format!("{lead}: see {}", finding.id);
        }
        let heading = format!("{lead}: {}", (self.prose)(&subject(criterion)));
        [heading].into_iter().chain(self.check(criterion)).join("\n  - ")
    }

    /// What was asserted, what was run, and what that showed.
    fn check(&self, criterion: &Criterion) -> impl Iterator<Item = String> {
        let Self { prose, code, .. } = self;
        let Criterion { asserted, check, command, commit, output, .. } = criterion;
        let (source, basis) = (source(criterion), basis(criterion));
        let lines = [
            (!asserted.is_empty()).then(|| format!("{source}: \"{}\"", prose(asserted))),
            (!command.is_empty()).then(|| format!("{check}: {}", code(command))),
            Some(format!("{basis} at {commit:.12}: {}", prose(output))),
        ];
        lines.into_iter().flatten()
    }
}

/// Puts the verdict first and last. The body is altered, so that a search finds no other verdict.
fn framed(report: &Report, parts: &[String]) -> String {
    let body = parts.join("\n\n").replace("VERDICT:", "verdict:");
    format!("{0}\n\n{body}\n\n{0}\n", report.label)
}
