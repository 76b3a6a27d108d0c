//! What a review would ask, and what that would cost, without asking anything.

use super::answers::{Examination, Probes, Review};
use super::ask::{Task, question};
use super::context::ReviewContext;
use super::cost::{Estimate, PlannedCalls};
use super::examine::examiner_task;
use super::read::reader_task;
use super::roles::PROBER;
use super::ticket::ticket_task;
use crate::domain::change::Change;
use crate::domain::steering::Steering;
use crate::engine::{Engine, Flow, SandboxFacts};
use crate::model::answer::Answer;
use crate::model::{USUAL_ANSWER_TOKENS, expected_tokens};
use crate::settings::Settings;

/// The calls that are made whatever is found. `engine` must be one that runs no code.
pub async fn estimate(
    engine: &Engine,
    change: &Change,
    settings: &Settings,
    steering: &Steering,
) -> Flow<Estimate> {
    let mut cx = ReviewContext::prepare(engine, change, settings, steering).await?;
    let runs_code = settings.sandbox_options().is_some();
    if runs_code {
        cx.sandbox = Ok(SandboxFacts::default());
    }
    let roster = &cx.roster;
    let mut calls = Vec::new();
    for (number, packet) in cx.packets.iter().enumerate() {
        let readers = roster.readers_of(packet);
        for role in &readers {
            calls.extend(plan::<Review>(&cx, reader_task(&cx, role, number, "")));
        }
        if runs_code && roster.probe_rounds > 0 {
            let task = Task { template: "probe", ..Task::new(PROBER, number, "") };
            calls.extend(plan::<Probes>(&cx, task));
        }
        for role in roster.examiners_of(&readers) {
            let task = examiner_task(&cx, role, number, &[], 1);
            calls.extend(plan::<Examination>(&cx, task));
        }
    }
    calls.extend(ticket_task(&cx).and_then(|task| plan::<Review>(&cx, task)));
    Ok(Estimate::of(cx.packets.len(), calls))
}

fn plan<A: Answer>(cx: &ReviewContext, task: Task) -> Option<PlannedCalls> {
    let profile = cx.engine.chosen_models.model_for(task.role)?.profile();
    let question = question(cx, task);
    let input_tokens = expected_tokens(question.prompt_bytes::<A>());
    let output_tokens = USUAL_ANSWER_TOKENS;
    Some(PlannedCalls {
        role: question.role,
        model: profile.name.clone(),
        calls: 1,
        input_tokens,
        output_tokens,
        cost_usd: profile
            .price
            .map(|price| price.of_input(input_tokens) + price.of_output(output_tokens)),
    })
}
