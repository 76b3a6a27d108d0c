//! Three readers work apart, review each other once, and vote.

use super::Rules;
use crate::commands::review::roster::{ADVISORY_KINDS, Examiners, Roster, RosterInput};
use crate::domain::report::Report;
use crate::domain::tally::Tally;
use crate::git::Target;

const QUORUM: usize = 2;

pub const RULES: Rules = Rules {
    roster,
    conclude,
    targets: &[Target::Uncommitted, Target::Unmerged, Target::Everything],
};

fn roster(_: &RosterInput) -> Roster {
    Roster {
        quorum: Some(QUORUM),
        examiners: Examiners::Peers,
        prover_cap: 12,
        unprovable: ADVISORY_KINDS,
        ..Roster::of(&["auditor", "adversary", "pragmatist"])
    }
}

/// A single vote is not tallied, because it would read as unanimous.
fn conclude(report: &mut Report) {
    let tally = Tally::of(report.voters().map(|voice| voice.verdict));
    if tally.voters >= QUORUM {
        report.label = tally.label();
        report.tally = Some(tally);
    }
}
