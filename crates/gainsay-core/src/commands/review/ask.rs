//! Asks a role. The part of the prompt that roles share comes first, so that it can be cached.

use std::collections::HashSet;

use itertools::Itertools;
use serde_json::{Value, json};

use super::PROMPTS;
use super::context::ReviewContext;
use super::notes::Need;
use crate::domain::finding::Finding;
use crate::engine::{Flow, NoAnswer, Question};
use crate::model::FindingRef;
use crate::model::answer::Answer;

/// Up to this size, sending the whole packet again costs less than losing the cached prefix.
const SMALL_PACKET_BYTES: usize = 40_000;
const MAX_OTHER_FILES: usize = 60;

/// What a step wants of one role about one packet.
pub struct Task<'a> {
    pub role: &'a str,
    pub packet: usize,
    /// What the progress display says that the role is doing.
    pub activity: &'a str,
    pub round: u32,
    pub template: &'a str,
    /// The values for the template.
    pub context: Value,
    pub topics: Vec<FindingRef>,
    /// The files that matter, if the rest of a large packet may be left out.
    pub focus: Option<Vec<String>>,
}

impl<'a> Task<'a> {
    pub fn new(role: &'a str, packet: usize, activity: &'a str) -> Self {
        let (context, topics) = (json!({}), Vec::new());
        Self { role, packet, activity, round: 1, template: "review", context, topics, focus: None }
    }

    /// The same task, about some findings. Templates show no reporter's name.
    pub fn about(self, template: &'a str, findings: &[&Finding]) -> Self {
        let topic = |Finding { id, title, place, .. }: &&Finding| FindingRef {
            id: id.clone(),
            title: title.clone(),
            file: place.file.clone(),
            line: place.line,
        };
        let places =
            findings.iter().flat_map(|finding| finding.caused_by.iter().chain([&finding.place]));
        Self {
            template,
            context: json!({"findings": findings}),
            topics: findings.iter().map(topic).collect(),
            focus: Some(places.map(|place| place.file.clone()).collect()),
            ..self
        }
    }
}

/// Asks the role, and notes whether it answered.
pub async fn ask<A: Answer>(
    cx: &ReviewContext<'_>,
    task: Task<'_>,
    need: Need,
) -> Flow<Result<A, NoAnswer>> {
    let role = task.role;
    let (tool, arrivals) = cx.engine.try_tool();
    let asked = cx.engine.ask_with::<A>(question(cx, task), cx.offers_tries().then_some(&tool));
    let mut answer = tokio::select! {
        answer = asked => answer?,
        never = cx.tries.serve(arrivals) => never,
    };
    match &mut answer {
        Ok(answer) => {
            let unusable = answer.unusable().map_or(&[][..], |parts| parts);
            cx.notes().add_answer(role, unusable);
        }
        Err(no_answer) => cx.notes().add_no_answer(role, need, no_answer),
    }
    Ok(answer)
}

pub fn question(cx: &ReviewContext, task: Task) -> Question {
    let activity = match cx.packets.len() {
        1 => task.activity.to_owned(),
        all => format!("{} (part {} of {all})", task.activity, task.packet + 1),
    };
    Question {
        role: task.role.to_owned(),
        round: task.round,
        shared: shared_prompt(cx, task.packet, task.focus.as_deref()),
        task: PROMPTS.render(task.template, task.context),
        findings: task.topics,
        activity,
    }
}

fn shared_prompt(cx: &ReviewContext, packet: usize, focus: Option<&[String]>) -> String {
    let packet = &cx.packets[packet];
    let focus = focus.filter(|_| packet.bytes() > SMALL_PACKET_BYTES);
    let shown = packet
        .sections
        .iter()
        .filter(|section| focus.is_none_or(|paths| paths.contains(&section.path)));
    let paths: HashSet<_> = shown.clone().map(|it| it.path.as_str()).collect();

    let others = cx.change.files.iter().filter(|file| !paths.contains(file.path.as_str()));
    let mut other_files = others.take(MAX_OTHER_FILES).map(|file| file.path.clone()).collect_vec();
    let unlisted = cx.change.files.len() - paths.len() - other_files.len();
    if unlisted > 0 {
        other_files.push(format!("and {unlisted} more"));
    }
    let context = json!({
        "environment": cx.environment(),
        "tries": cx.offers_tries(),
        "rules": cx.rules.iter().filter(|rule| rule.applies_to(packet.paths())).collect_vec(),
        "language": cx.settings.language.as_deref().map(str::trim),
        "other_files": other_files,
        "listing": shown.map(|section| section.text.as_str()).collect::<String>(),
    });
    PROMPTS.render("shared", context) + &super::steering::prompt(&cx.steering, packet)
}
