//! The default: few readers, a proof for each claim, and one critic.

use super::{Rules, committee};
use crate::commands::review::roster::{ADVISORY_KINDS, Concerns, Examiners, Roster, RosterInput};
use crate::settings::Depth;

pub const RULES: Rules = Rules { roster, conclude: |_| {}, targets: &[] };

fn roster(input: &RosterInput) -> Roster {
    match input.settings.depth.unwrap_or_default() {
        Depth::Quick => Roster::of(&["reader"]),
        Depth::Normal => Roster {
            on_call: Some("adversary"),
            examiners: Examiners::Critic { is_examined: false },
            reply_rounds: input.rounds_or(1),
            ..Roster::of(&["reader"])
        },
        Depth::Deep => Roster {
            examiners: Examiners::Critic { is_examined: true },
            reply_rounds: input.rounds_or(5),
            concerns: Concerns::Answered,
            probe_rounds: 2,
            prover_cap: 24,
            unprovable: ADVISORY_KINDS,
            ..Roster::of(&[&["auditor", "adversary"], committee::specialists(input).0].concat())
        },
    }
}
