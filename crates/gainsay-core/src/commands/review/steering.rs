//! Takes `--focus` and `--ticket`, and puts the focus and the lessons into prompts.

use itertools::Itertools;
use serde_json::json;

use super::PROMPTS;
use super::pack::Packet;
use crate::base::error::{Error, Result};
use crate::base::text::clip;
use crate::domain::steering::Steering;
use crate::engine::planned_run::PlannedRun;

pub const MAX_FOCUS_BYTES: usize = 2000;
pub const MAX_TICKET_BYTES: usize = 50_000;

/// A person's text as it is stored: within its limit, with plain line ends, and with no secret.
pub fn accept(run: &PlannedRun, name: &str, text: &str, limit: usize) -> Result<String> {
    let text = text.trim().replace("\r\n", "\n").replace('\r', "\n");
    if text.is_empty() {
        return Err(Error::input(format!("the {name} is empty")));
    }
    if text.len() > limit {
        let why = format!("the {name} has {} bytes, and the limit is {limit}", text.len());
        return Err(Error::input(why).with_hint("keep only what matters to this change"));
    }
    let mut secrets = run.project.environment.secrets();
    secrets.learn_all(run.snapshot.known_secrets());
    Ok(secrets.mask(&text))
}

/// What fits beside a packet of `room` bytes, and a gap if a part of the ticket does not.
pub fn fit(steering: &Steering, room: usize) -> (Steering, Option<String>) {
    let ticket_room = room / 4;
    let gap = steering.ticket.as_ref().filter(|ticket| ticket.len() > ticket_room).map(|_| {
        format!("the model has room for only the first {ticket_room} bytes of the ticket")
    });
    let mut used = 0;
    let lessons = steering.lessons.iter().take_while(|lesson| {
        used += lesson.title.len() + lesson.reason.len();
        used <= room / 20
    });
    let fitted = Steering {
        focus: steering.focus.clone(),
        ticket: steering.ticket.as_ref().map(|ticket| clip(ticket, ticket_room).into_owned()),
        lessons: lessons.cloned().collect(),
    };
    (fitted, gap)
}

/// What every role reads after the packet. The ticket is no part of it, as it may reassure.
pub fn prompt(steering: &Steering, packet: &Packet) -> String {
    let lessons = steering.lessons.iter();
    let lessons = lessons
        .filter(|lesson| lesson.file.is_empty() || packet.paths().any(|path| path == lesson.file));
    PROMPTS.render("steering", json!({"focus": steering.focus, "lessons": lessons.collect_vec()}))
}
