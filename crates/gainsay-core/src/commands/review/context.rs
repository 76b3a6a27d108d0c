//! What the steps of one review share.

use std::sync::{Mutex, MutexGuard};

use itertools::Itertools;

use super::notes::Notes;
use super::pack::{Packet, pack};
use super::roster::{Roster, RosterInput};
use super::rules::{self, Rule};
use super::steering;
use crate::base::secrets;
use crate::base::text::clip;
use crate::domain::change::{Change, Treatment};
use crate::domain::proof::LEFT_FOR_LATER;
use crate::domain::report::ChangeType;
use crate::domain::steering::Steering;
use crate::engine::{Engine, Flow, NotRun, SandboxFacts};
use crate::evidence::reproduction::Tries;
use crate::model::Profile;
use crate::settings::Settings;
use crate::snapshot::Snapshot;

const ANOTHER_MACHINE: &str = "It runs later, on another machine, and you will not see its output. \
    Count on the project's declared dependencies and on the programs that its own tests need, and on \
    nothing else. There is no network.";

pub struct ReviewContext<'a> {
    pub engine: &'a Engine,
    /// The change as readers get it.
    pub change: &'a Change,
    pub settings: &'a Settings,
    pub change_type: ChangeType,
    pub design_heavy: bool,
    pub roster: Roster,
    pub packets: Vec<Packet>,
    pub rules: Vec<Rule>,
    /// The ticket, the description and the commit messages. Roles that hunt defects see none.
    pub statements: Vec<String>,
    /// As much of it as the models have room for.
    pub steering: Steering,
    /// What the sandbox offers, or why no code runs.
    pub sandbox: Result<SandboxFacts, NotRun>,
    pub tries: Tries<'a>,
    notes: Mutex<Notes>,
}

impl<'a> ReviewContext<'a> {
    /// Chooses the roster, and packs the change to fit the smallest of its models.
    pub async fn prepare(
        engine: &'a Engine,
        change: &'a Change,
        settings: &'a Settings,
        steering: &Steering,
    ) -> Flow<Self> {
        let snapshot = &engine.snapshot;
        let input = RosterInput::new(snapshot, change, settings);
        let roster = Roster { has_ticket: steering.ticket.is_some(), ..Roster::choose(&input)? };
        let models = roster.roles().filter_map(|role| engine.chosen_models.model_for(role));
        let room =
            models.map(|model| model.profile().packet_bytes).min().unwrap_or(Profile::FULL_PACKET);

        let to_read = change.files.iter().filter(|file| file.treatment == Treatment::Read);
        let paths = to_read.map(|file| file.path.as_str()).collect_vec();
        let (rules, cut_rules) = rules::collect(snapshot, &settings.rules, &paths, room / 5)?;
        let rule_bytes: usize = rules.iter().map(|rule| rule.text.len()).sum();
        let (steering, cut_ticket) = steering::fit(steering, room);
        let ticket = steering.ticket.as_ref().map(|text| format!("The ticket:\n\n{text}"));
        let packets =
            pack(snapshot, change, room - rule_bytes - ticket.as_ref().map_or(0, String::len))?;

        let mut notes = Notes { limitations: cut_rules.into_iter().collect(), ..Notes::default() };
        notes.gaps.extend(cut_ticket);
        let mut sandbox = Err(NotRun::because("there is nothing to read"));
        if !packets.is_empty() {
            sandbox = if settings.proves_later() {
                Err(NotRun::because(LEFT_FOR_LATER))
            } else {
                engine.sandbox_facts().await?
            };
            notes.limitations.extend(match &sandbox {
                Ok(facts) => facts.limitations.clone(),
                Err(why) => vec![format!("no code was run: {why}")],
            });
        }

        Ok(Self {
            engine,
            change,
            settings,
            change_type: input.change_type,
            design_heavy: input.design_heavy,
            roster,
            packets,
            rules,
            statements: last_statements(snapshot, room / 10).into_iter().chain(ticket).collect(),
            steering,
            sandbox,
            tries: Tries::new(engine, settings),
            notes: notes.into(),
        })
    }

    /// What a reproduction will find where it runs, if reproductions are wanted.
    pub fn environment(&self) -> Option<&str> {
        match &self.sandbox {
            Ok(facts) => Some(facts.description.trim()),
            Err(_) => self.settings.proves_later().then_some(ANOTHER_MACHINE),
        }
    }

    /// Whether models may run code while they work.
    pub fn offers_tries(&self) -> bool {
        self.sandbox.is_ok() && self.engine.can_hide_secrets()
    }

    pub fn notes(&self) -> MutexGuard<'_, Notes> {
        self.notes.lock().expect("no holder panics")
    }
}

/// The last statements that fit in `room` bytes, masked. None gets more than half of the room.
fn last_statements(snapshot: &Snapshot, room: usize) -> Vec<String> {
    let mut statements = Vec::new();
    let mut used = 0;
    for statement in snapshot.pinned.statements().iter().rev() {
        let statement = clip(statement, room / 2);
        used += statement.len();
        if used >= room {
            break;
        }
        statements.push(secrets::mask(&statement).into_owned());
    }
    statements.reverse();
    statements
}
