//! Specialists chosen by the type of change, strict triage, and an arbiter for their conflicts.

use itertools::Itertools;

use super::{Rules, standard};
use crate::commands::review::roster::{ADVISORY_KINDS, Examiners, Roster, RosterInput};
use crate::commands::review::triage::Layer::{Alternatives, Change, Effects};
use crate::commands::review::triage::{Layer, ScopeLimits};
use crate::domain::change::Side;
use crate::domain::convergence::{Confidence, Consensus};
use crate::domain::report::{ChangeType, Report};
use crate::snapshot::change_type;

pub const RULES: Rules = Rules { roster, conclude, ..standard::RULES };

/// The readers for this type of change, and what they may raise.
pub fn specialists(input: &RosterInput) -> (&'static [&'static str], &'static [Layer]) {
    let (all, no_alternatives) = (&[Change, Effects, Alternatives], &[Change, Effects]);
    match input.change_type {
        _ if input.design_heavy => (&["design", "regression", "security"], all),
        ChangeType::Feature => (&["design", "correctness", "security", "test-coverage"], all),
        ChangeType::Bugfix => (&["root-cause", "regression", "correctness"], no_alternatives),
        ChangeType::Refactor => (&["behavior", "design", "test-coverage"], no_alternatives),
        ChangeType::Performance => (&["perf", "correctness", "regression"], no_alternatives),
        ChangeType::Chore => (&["regression", "security"], no_alternatives),
        ChangeType::Docs => (&["correctness", "design"], &[Change]),
        ChangeType::Test => (&["test-coverage", "correctness"], no_alternatives),
    }
}

fn roster(input: &RosterInput) -> Roster {
    let (roles, layers) = specialists(input);
    // Whatever its authors call it, changed code may be wrong.
    let correctness = change_type::changes_code(input.change).then_some("correctness");
    let roles = roles.iter().copied().chain(correctness).unique().collect_vec();
    let tracked = [Side::Base, Side::Head].into_iter().flat_map(|side| input.snapshot.paths(side));
    Roster {
        scope: Some(ScopeLimits::new(layers, input.change, tracked)),
        examiners: Examiners::Arbiter,
        reply_rounds: input.rounds_or(2),
        prover_cap: 12,
        unprovable: ADVISORY_KINDS,
        ..Roster::of(&roles)
    }
}

fn conclude(report: &mut Report) {
    for finding in &mut report.findings {
        finding.consensus.get_or_insert(Consensus::among(finding.reporters.len()));
        finding.confidence = Some(Confidence::in_finding(finding));
    }
    report.confidence = Some(Confidence::in_report(report));
}
