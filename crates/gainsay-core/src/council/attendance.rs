//! Asks members, and decides whether the council can go on without those who fail.

use std::collections::BTreeMap;
use std::sync::MutexGuard;

use itertools::Itertools;
use serde_json::{Value, json};

use super::seats::{ARBITER, Bench, VERIFIER};
use super::{PROMPTS, Sitting};
use crate::domain::council::Absence;
use crate::engine::{Flow, Question, Silence};
use crate::error::{Error, ErrorKind, Result};
use crate::model::answer::Answer;

const SUPERVISED_RETRIES: usize = 2;

#[derive(Default)]
pub struct Attendance {
    absences: BTreeMap<String, Absence>,
    /// Why nobody can be asked, such as a spent budget. That is no member's failure.
    halt: Option<String>,
}

impl Sitting<'_> {
    /// The answer of a role or of its stand-in. A [`Self::roll_call`] must follow.
    ///
    /// `turn` says what the role is doing, and tells this call from its others.
    pub(super) async fn ask<A: Answer>(
        &self,
        role: &str,
        turn: &str,
        mut context: Value,
    ) -> Flow<Option<A>> {
        let Self { engine, agenda, round, .. } = self;
        context["transcript"] = json!(self.transcript);
        context["round"] = context.get("round").cloned().unwrap_or(json!(round));
        context["rounds"] = json!(agenda.proposal.rounds);
        context["is_code"] = json!(agenda.is_code());
        context["is_change"] = json!(agenda.is_change);
        let task = PROMPTS.render(&A::STEP.to_string(), context);
        let shared = match role {
            VERIFIER => PROMPTS.render("verifier", json!({})),
            _ => self.brief.text.clone(),
        };
        let retries = if agenda.proposal.supervised { SUPERVISED_RETRIES } else { 0 };

        for role in self.players(role) {
            // An answer now would change every later question, and waste what those cost.
            let mut absence = engine.recall(&key(&role))?.filter(|it: &Absence| it.turn == turn);
            for _ in 0..if absence.is_none() { 1 + retries } else { 0 } {
                let question = Question {
                    role: role.clone(),
                    round: *round,
                    shared: shared.clone(),
                    task: task.clone(),
                    findings: Vec::new(),
                    activity: turn.to_owned(),
                };
                match engine.ask(question).await? {
                    Ok(answer) => return Ok(Some(answer)),
                    Err(Silence::Failed(reason)) => {
                        let (role, turn) = (role.clone(), turn.to_owned());
                        absence = Some(Absence { role, turn, reason, replaced: false });
                    }
                    Err(silence) => {
                        self.attendance().halt = Some(silence.to_string());
                        return Ok(None);
                    }
                }
            }
            self.attendance().absences.extend(absence.map(|absence| (role, absence)));
        }
        Ok(None)
    }

    /// Ends a turn. If a side or the arbiter is gone the run stops, and `resume` asks them again.
    pub(super) fn roll_call(&self) -> Result<()> {
        let is_empty = |bench| self.agenda.bench(bench).all(|seat| self.is_gone(&seat.name));
        let lost = [Bench::Advocate, Bench::Critic].into_iter().find(|&bench| is_empty(bench));
        let lost =
            lost.map(|it| it.to_string()).or(self.is_gone(ARBITER).then(|| "arbiter".into()));
        let Attendance { absences, halt } = &*self.attendance();
        let stop = |why| Error::new(ErrorKind::Incomplete, format!("no recommendation: {why}"));
        if let Some(why) = halt {
            return Err(stop(why.clone()));
        }
        if let Some(lost) = lost {
            let reasons = absences.values().map(|it| format!("\n{}: {}", it.role, it.reason));
            let hint = format!("`gainsay resume {}` goes on from here", self.engine.run);
            return Err(stop(format!("no {lost} is left{}", { reasons }.join(""))).with_hint(hint));
        }
        absences.values().try_for_each(|it| self.engine.remember(&key(&it.role), it).map(drop))
    }

    pub(super) fn is_gone(&self, role: &str) -> bool {
        self.players(role).is_empty()
    }

    pub(super) fn absences(&self) -> Vec<Absence> {
        let absences = self.attendance().absences.clone().into_values();
        let is_held = |role: &str| self.agenda.roles().contains(role) && !self.is_gone(role);
        absences.map(|it| Absence { replaced: is_held(&it.role), ..it }).collect()
    }

    fn attendance(&self) -> MutexGuard<'_, Attendance> {
        self.attendance.lock().expect("no holder panics")
    }

    /// Who can still play a role. A stand-in has no model of its own, and so gets the usual one.
    fn players(&self, role: &str) -> Vec<String> {
        let stand_in = self.agenda.proposal.supervised.then(|| format!("{role}-STAND-IN"));
        let players = [role.to_owned()].into_iter().chain(stand_in);
        players.filter(|player| !self.attendance().absences.contains_key(player)).collect()
    }
}

fn key(role: &str) -> String {
    format!("absence-{role}")
}
