//! Keeps track of members who fail, and decides whether the council can go on without them.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::CouncilSetup;
use super::recommendation::Absence;
use super::seats::{ARBITER, Team};
use crate::base::error::{Error, ErrorKind, Result};
use crate::engine::Engine;

#[derive(Default)]
pub struct Failures {
    /// The members and stand-ins who have dropped out, by name.
    pub absences: BTreeMap<String, Absence>,
    /// Why nobody can be asked, such as a spent budget. That is no member's failure.
    pub halt: Option<String>,
    /// A note on each answer that referred twice to something that is not there.
    pub bad_references: BTreeSet<String>,
}

impl Failures {
    /// Who can still play a role. A stand-in has no model of its own, and so gets the usual one.
    pub fn players(&self, setup: &CouncilSetup, role: &str) -> Vec<String> {
        let stand_in = setup.proposal.supervised.then(|| format!("{role}-STAND-IN"));
        let players = [role.to_owned()].into_iter().chain(stand_in);
        players.filter(|player| !self.absences.contains_key(player)).collect()
    }

    pub fn is_gone(&self, setup: &CouncilSetup, role: &str) -> bool {
        self.players(setup, role).is_empty()
    }

    /// Stores who has dropped out, or fails if a whole team or the arbiter has.
    ///
    /// If it fails, it stores nothing, so that `resume` asks those members again.
    pub fn end_turn(&self, engine: &Engine, setup: &CouncilSetup) -> Result<()> {
        if let Some(why) = &self.halt {
            return Err(no_recommendation(why));
        }
        if let Some(lost) = self.lost_part(setup) {
            let describe = |absence: &Absence| format!("\n{}: {}", absence.role, absence.reason);
            let reasons = self.absences.values().map(describe).join("");
            return Err(no_recommendation(&format!("no {lost} is left{reasons}"))
                .with_hint(format!("`gainsay resume {}` goes on from here", engine.run)));
        }
        for absence in self.absences.values() {
            engine.remember(&absence_key(&absence.role), absence)?;
        }
        Ok(())
    }

    /// The absences as the recommendation lists them.
    pub fn listed_absences(&self, setup: &CouncilSetup) -> Vec<Absence> {
        let listed = |absence: &Absence| {
            let role = absence.role.as_str();
            let replaced = setup.roles().contains(role) && !self.is_gone(setup, role);
            Absence { replaced, ..absence.clone() }
        };
        self.absences.values().map(listed).collect()
    }

    /// The first of advocate, critic and arbiter that nobody is left to play.
    fn lost_part(&self, setup: &CouncilSetup) -> Option<String> {
        for team in [Team::Advocate, Team::Critic] {
            if setup.team(team).all(|seat| self.is_gone(setup, &seat.name)) {
                return Some(team.to_string());
            }
        }
        self.is_gone(setup, ARBITER).then(|| "arbiter".to_owned())
    }
}

/// The journal's key for a member's [`Absence`].
pub fn absence_key(role: &str) -> String {
    format!("absence-{role}")
}

pub fn no_recommendation(why: &str) -> Error {
    Error::new(ErrorKind::Incomplete, format!("no recommendation: {why}"))
}
