//! Asks a member of the council. If the member fails, its stand-in is asked.

use serde_json::{Value, json};

use super::PROMPTS;
use super::context::CouncilContext;
use super::failures::absence_key;
use super::recommendation::Absence;
use super::references::{self, Known, Reference, Referring};
use super::seats::VERIFIER;
use crate::engine::{Flow, Halt, NoAnswer, Question};

const SUPERVISED_RETRIES: usize = 2;

/// The answer of a role or of its stand-in. The caller must then call `Failures::end_turn`.
///
/// `activity` says what the role is doing, and tells this call from its others. `listed` is what
/// its answer may refer to beside the transcript.
pub async fn ask<A: Referring>(
    cx: &CouncilContext<'_>,
    role: &str,
    activity: &str,
    mut context: Value,
    listed: impl IntoIterator<Item = Reference>,
) -> Flow<Option<A>> {
    let CouncilContext { engine, setup, transcript, .. } = cx;
    context["transcript"] = json!(transcript.messages);
    context["round"] = context.get("round").cloned().unwrap_or(json!(transcript.round));
    context["rounds"] = json!(setup.proposal.rounds);
    context["is_code"] = json!(setup.is_code());
    context["is_change"] = json!(setup.is_change);
    let task = PROMPTS.render(&A::STEP.to_string(), context);
    let shared = match role {
        VERIFIER => PROMPTS.render("verifier", json!({})),
        _ => cx.brief.text.clone(),
    };
    let mut known = Known::from_iter(listed);
    for message in &transcript.messages {
        known.insert(Reference::Message(message.id));
        if message.is_argument() {
            known.insert(Reference::Argument(message.id));
        }
    }
    let retries = if setup.proposal.supervised { SUPERVISED_RETRIES } else { 0 };

    let players = cx.failures().players(setup, role);
    for player in players {
        // A player who missed this turn before a resume is not asked again. An answer now would
        // change every later question, and waste what those cost.
        let stored: Option<Absence> = engine.recall(&absence_key(&player))?;
        if let Some(absence) = stored.filter(|absence| absence.turn == activity) {
            cx.failures().absences.insert(player, absence);
            continue;
        }
        let question = |correction: &str| Question {
            role: player.clone(),
            round: transcript.round,
            shared: shared.clone(),
            task: task.clone() + correction,
            findings: Vec::new(),
            activity: activity.to_owned(),
        };
        let mut reason = String::new();
        for _ in 0..=retries {
            match ask_and_check_references(cx, question, &known).await? {
                Ok(answer) => return Ok(Some(answer)),
                Err(NoAnswer::Failed(why)) => reason = why,
                Err(no_answer) => {
                    cx.failures().halt = Some(no_answer.to_string());
                    return Ok(None);
                }
            }
        }
        let (role, turn) = (player.clone(), activity.to_owned());
        cx.failures().absences.insert(player, Absence { role, turn, reason, replaced: false });
    }
    Ok(None)
}

/// Sends an answer back once if it refers to what is not there. A host's is refused at once.
///
/// If the second answer does so too, the rest of it is still used, and the mistake is reported.
async fn ask_and_check_references<A: Referring>(
    cx: &CouncilContext<'_>,
    question: impl Fn(&str) -> Question,
    known: &Known,
) -> Flow<Result<A, NoAnswer>> {
    let Question { role, activity, .. } = question("");
    let ask = async |correction: &str| {
        let answer = cx.engine.ask::<A>(question(correction)).await;
        if let Err(Halt::Waiting) = answer {
            for request in cx.engine.pending().iter().filter(|it| it.role == role) {
                cx.engine.remember(&references::key(&request.id), known)?;
            }
        }
        answer
    };
    let fault_in = |answer: &Result<A, NoAnswer>| answer.as_ref().ok()?.dangling(known);
    let first = ask("").await?;
    let Some(fault) = fault_in(&first) else { return Ok(first) };
    let correction =
        format!("\nYour last answer was refused: {fault}. Give the whole answer again.\n");
    let second = ask(&correction).await?;
    if let Some(fault) = fault_in(&second) {
        let note = format!("A part of an answer was refused twice ({role} {activity}): {fault}.");
        cx.failures().bad_references.insert(note);
    }
    Ok(second)
}
