//! What a review would ask, and what that would cost, without asking anything.

use super::answers::{Examination, Probes, Review};
use super::roles::PROBER;
use super::{Proceeding, Task};
use crate::domain::change::Change;
use crate::domain::estimate::{Estimate, PlannedCalls};
use crate::engine::{Conditions, Engine, Flow};
use crate::model::answer::Answer;
use crate::model::{USUAL_ANSWER_TOKENS, expected_tokens};
use crate::settings::Settings;

/// The calls that are made whatever is found. `engine` must be one that runs no code.
pub async fn estimate(engine: &Engine, change: &Change, settings: &Settings) -> Flow<Estimate> {
    let mut proceeding = Proceeding::open(engine, change, settings).await?;
    let runs_code = settings.sandbox_options().is_some();
    if runs_code {
        proceeding.conditions = Ok(Conditions::default());
    }
    let roster = &proceeding.roster;
    let mut calls = Vec::new();
    for (number, packet) in proceeding.packets.iter().enumerate() {
        let readers = roster.readers_of(packet);
        for role in &readers {
            calls.extend(proceeding.plan::<Review>(proceeding.reading(role, number, "")));
        }
        if runs_code && roster.probe_rounds > 0 {
            let task = Task { template: "probe", ..Task::new(PROBER, number, "") };
            calls.extend(proceeding.plan::<Probes>(task));
        }
        for role in roster.seekers(&readers) {
            let task = proceeding.examination(role, number, &[], 1);
            calls.extend(proceeding.plan::<Examination>(task));
        }
    }
    Ok(Estimate::of(proceeding.packets.len(), calls))
}

impl Proceeding<'_> {
    fn plan<A: Answer>(&self, task: Task) -> Option<PlannedCalls> {
        let profile = self.engine.lineup.model_for(task.role)?.profile();
        let question = self.question(task);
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
                .map(|it| it.of_input(input_tokens) + it.of_output(output_tokens)),
        })
    }
}
