//! Asks a model about the delivery.

use itertools::Itertools;
use serde_json::{Value, json};

use super::{PROMPTS, VerifyContext};
use crate::domain::change::Action;
use crate::engine::{Flow, NoAnswer, Question};
use crate::model::answer::Answer;

/// The role that writes claims.
pub const CLAIM_WRITER: &str = "clerk";
/// The role that answers a `judgement` claim.
pub const JUDGE: &str = "judge";

const MAX_FILES: usize = 200;

/// Every role is shown the changed files. The claim writer is also told which checks there are.
pub async fn ask<A: Answer>(
    context: &VerifyContext<'_>,
    role: &str,
    template: &str,
    values: Value,
    activity: &str,
) -> Flow<Result<A, NoAnswer>> {
    let VerifyContext { engine, change, .. } = context;
    let files = change.files.iter().take(MAX_FILES).map(|file| match &file.action {
        Action::Added => format!("{} (new)", file.path),
        Action::Deleted => format!("{} (deleted)", file.path),
        Action::Modified => file.path.clone(),
        Action::Renamed { from } => format!("{} (was {from})", file.path),
    });
    let more = change.files.len().saturating_sub(MAX_FILES);
    let mut shared = PROMPTS.render("shared", json!({"files": files.collect_vec(), "more": more}));
    if role == CLAIM_WRITER {
        let environment = engine.sandbox_facts().await?.ok().map(|facts| facts.description);
        shared += &PROMPTS.render("checks", json!({"environment": environment}));
    }
    let question = Question {
        role: role.to_owned(),
        round: 1,
        shared,
        task: PROMPTS.render(template, values),
        findings: Vec::new(),
        activity: activity.to_owned(),
    };
    engine.ask(question).await
}
