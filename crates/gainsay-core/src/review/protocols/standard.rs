//! The default: few readers, a proof for each claim, and one critic.

use super::{Rules, committee};
use crate::domain::finding::Severity;
use crate::review::roster::{COSTS, Case, Concerns, Examiners, Roster};
use crate::settings::Depth;

pub const RULES: Rules = Rules { roster, conclude: |_| {}, fail_on: Severity::P1, targets: &[] };

fn roster(case: &Case) -> Roster {
    match case.settings.depth.unwrap_or_default() {
        Depth::Quick => Roster::of(&["reader"]),
        Depth::Normal => Roster {
            on_call: Some("adversary"),
            examiners: Examiners::Critic { is_examined: false },
            reply_rounds: case.rounds_or(1),
            ..Roster::of(&["reader"])
        },
        Depth::Deep => Roster {
            examiners: Examiners::Critic { is_examined: true },
            reply_rounds: case.rounds_or(5),
            concerns: Concerns::Answered,
            probe_rounds: 2,
            prover_cap: 24,
            unprovable: COSTS,
            ..Roster::of(&[&["auditor", "adversary"], committee::seats(case).0].concat())
        },
    }
}
