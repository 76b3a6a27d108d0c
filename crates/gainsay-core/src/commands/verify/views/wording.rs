//! The phrases that every format of a verification shares.

use crate::domain::criterion::{Basis, Criterion, Showing, Source};
use crate::domain::finding::Finding;
use crate::domain::judge::Outcome;
use crate::domain::report::Report;
use crate::render::next::NextSteps;

/// What a criterion is about. A claim that states none has only its command, such as `true`.
pub fn subject(Criterion { text, check, command, .. }: &Criterion) -> String {
    if text == command.trim() { format!("the {check} claim `{text}`") } else { text.clone() }
}

/// The open finding that reports a criterion's failure. The two are shown as one.
pub fn finding_of<'a>(report: &'a Report, criterion: &Criterion) -> Option<&'a Finding> {
    report.findings.iter().find(|finding| is_about(finding, criterion))
}

pub fn criterion_of<'a>(report: &'a Report, finding: &Finding) -> Option<&'a Criterion> {
    report.criteria.iter().find(|criterion| is_about(finding, criterion))
}

fn is_about(finding: &Finding, criterion: &Criterion) -> bool {
    finding.standing.is_open() && criterion.finding.as_ref() == Some(&finding.id)
}

pub fn next_steps(report: &Report) -> NextSteps {
    let mut steps = NextSteps::default();
    let has = |result| report.criteria.iter().any(|criterion| criterion.result == result);
    match report.outcome {
        Outcome::Ready | Outcome::ReadyWithFixes => steps.advise("The work can be accepted."),
        Outcome::Incomplete => steps.advise("Supply what the limitations name, and verify again."),
        _ => {}
    }
    if has(Showing::Void) || has(Showing::Unchecked) {
        steps.advise("Give each criterion a check that can fail, in the file for `--claims`.");
    }
    if has(Showing::NeedsPerson) {
        steps.advise("Check by hand what only a person can, and verify again with `--attest ID`.");
    }
    let gate = report.gate;
    if report.findings.iter().any(|finding| gate.escalates(finding)) {
        steps.advise("Decide each disputed finding: have it fixed, or dismiss it.");
    }
    let is_defect =
        |finding: &Finding| gate.blocks(finding) && criterion_of(report, finding).is_none();
    if has(Showing::NotMet) || report.findings.iter().any(is_defect) {
        steps.advise("Send this report to whoever did the work, and verify their next commit.");
        steps.offer(format!("fix {}", report.run), "has a model fix the findings, test first");
    }
    steps
}

/// How many criteria are met, and how many there are to meet.
pub fn score(report: &Report) -> (usize, usize) {
    let binding = report.criteria.iter().filter(|criterion| criterion.result != Showing::Asserted);
    (binding.clone().filter(|criterion| criterion.result == Showing::Met).count(), binding.count())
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
