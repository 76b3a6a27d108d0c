//! Three lanes read apart, review each other once, and vote.

use super::{Rules, standard};
use crate::domain::report::Report;
use crate::domain::tally::Tally;
use crate::repo::Target;
use crate::review::roster::{COSTS, Case, Examiners, Roster};

const QUORUM: usize = 2;

pub const RULES: Rules = Rules {
    roster,
    conclude,
    targets: &[Target::Uncommitted, Target::Unmerged, Target::Everything],
    ..standard::RULES
};

fn roster(_: &Case) -> Roster {
    Roster {
        quorum: Some(QUORUM),
        examiners: Examiners::Peers,
        prover_cap: 12,
        unprovable: COSTS,
        ..Roster::of(&["auditor", "adversary", "pragmatist"])
    }
}

/// A lone voice is no panel, and its vote would read as unanimous.
fn conclude(report: &mut Report) {
    let tally = Tally::of(report.voters().map(|voice| voice.verdict));
    if tally.voters >= QUORUM {
        report.label = tally.label();
        report.tally = Some(tally);
    }
}
