//! The open findings as marks on the head's lines, which the formats of CI services share.

use super::wording;
use crate::base::text::Span;
use crate::domain::change::Side;
use crate::domain::finding::{Finding, Severity};
use crate::domain::report::Report;
use crate::render::words;

pub struct Mark<'a> {
    pub finding: &'a Finding,
    pub level: Level,
    /// Empty for a criterion that is about no file.
    pub file: &'a str,
    /// Absent for a whole file, and for code that the change removed.
    pub lines: Option<Span>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Level {
    /// The finding blocks.
    Error,
    Warning,
    Note,
}

/// The marks of a report. Those that block come first.
pub fn of(report: &Report) -> impl Iterator<Item = Mark<'_>> {
    report.findings.iter().filter(|finding| finding.standing.is_open()).map(|finding| {
        let level = match finding.severity {
            _ if report.gate.blocks(finding) => Level::Error,
            Severity::P3 => Level::Note,
            _ => Level::Warning,
        };
        let mut places = [&finding.place].into_iter().chain(&finding.caused_by);
        let on_head = places.find(|place| place.side == Side::Head);
        let lines = on_head.filter(|place| place.line > 0).map(|place| place.span());
        Mark { finding, level, file: &on_head.unwrap_or(&finding.place).file, lines }
    })
}

impl Mark<'_> {
    pub fn title(&self) -> String {
        let Finding { severity, title, .. } = self.finding;
        format!("{severity} {}: {title}", words::status(self.finding))
    }

    /// The title, the claim, the proof and the fix.
    pub fn paragraphs(&self) -> impl Iterator<Item = String> {
        let detail = wording::detail(self.finding);
        let proof = self.finding.proof.as_ref().filter(|_| self.finding.is_proven());
        let proof = proof.map(|proof| format!("Proof: `{}`; {}.", proof.command, proof.reason));
        let fix = wording::fix(self.finding).map(|fix| format!("Fix: {fix}"));
        let detail = (!detail.is_empty()).then(|| format!("Claim: {detail}"));
        [self.title()].into_iter().chain(detail).chain(proof).chain(fix)
    }

    /// The place for a service that needs one. It falls back on the first line, and on the root.
    pub fn required_place(&self) -> (&str, Span) {
        (if self.file.is_empty() { "." } else { self.file }, self.lines.unwrap_or(Span::line(1)))
    }
}
