//! Specialists chosen by the type of change, strict triage, and an arbiter for their conflicts.

use super::{Rules, standard};
use crate::domain::change::Side;
use crate::domain::convergence::{Confidence, Consensus};
use crate::domain::finding::Severity;
use crate::domain::report::{ChangeType, Report};
use crate::domain::triage::Layer::{self, Alternatives, Change, Effects};
use crate::domain::triage::Remit;
use crate::review::roster::{COSTS, Case, Examiners, Roster};

pub const RULES: Rules = Rules { roster, conclude, fail_on: Severity::P0, ..standard::RULES };

/// The roles for a change, and what they may raise.
pub fn seats(case: &Case) -> (&'static [&'static str], &'static [Layer]) {
    let (all, no_alternatives) = (&[Change, Effects, Alternatives], &[Change, Effects]);
    match case.change_type {
        _ if case.design_heavy => (&["design", "regression", "security"], all),
        ChangeType::Feature => (&["design", "correctness", "security", "test-coverage"], all),
        ChangeType::Bugfix => (&["root-cause", "regression", "correctness"], no_alternatives),
        ChangeType::Refactor => (&["behavior", "design", "test-coverage"], no_alternatives),
        ChangeType::Performance => (&["perf", "correctness", "regression"], no_alternatives),
        ChangeType::Chore => (&["regression", "security"], no_alternatives),
        ChangeType::Docs => (&["correctness", "design"], &[Change]),
        ChangeType::Test => (&["test-coverage", "correctness"], no_alternatives),
    }
}

fn roster(case: &Case) -> Roster {
    let (roles, layers) = seats(case);
    let tracked = [Side::Base, Side::Head].into_iter().flat_map(|side| case.snapshot.paths(side));
    Roster {
        remit: Some(Remit::new(layers, case.change, tracked)),
        examiners: Examiners::Arbiter,
        reply_rounds: case.rounds_or(2),
        prover_cap: 12,
        unprovable: COSTS,
        ..Roster::of(roles)
    }
}

fn conclude(report: &mut Report) {
    for finding in &mut report.findings {
        finding.consensus.get_or_insert(Consensus::among(finding.reporters.len()));
        finding.confidence = Some(Confidence::in_finding(finding));
    }
    report.confidence = Some(Confidence::in_report(report));
}
