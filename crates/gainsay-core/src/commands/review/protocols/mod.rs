//! The protocols. Each is a file that says who takes part in the one pipeline, and by which rules.

mod committee;
mod duel;
mod panel;
mod standard;

use super::conflict;
use super::roster::{Roster, RosterInput};
use crate::domain::report::Report;
use crate::git::Target;
use crate::settings::Protocol;

pub fn rules(protocol: Protocol) -> Rules {
    match protocol {
        Protocol::Standard => standard::RULES,
        Protocol::Panel => panel::RULES,
        Protocol::Committee => committee::RULES,
        Protocol::Duel => duel::RULES,
    }
}

/// Puts the last touches to a report that has been judged. It leaves the outcome alone.
pub fn conclude(protocol: Protocol, report: &mut Report) {
    conflict::strike_clearances(report);
    (rules(protocol).conclude)(report);
}

pub struct Rules {
    pub(super) roster: fn(&RosterInput) -> Roster,
    /// Adds the protocol's own words to a report that has been judged. It leaves the outcome alone.
    conclude: fn(&mut Report),
    /// If the user names no target, the first of these that is not empty replaces the usual one.
    pub targets: &'static [Target],
}
