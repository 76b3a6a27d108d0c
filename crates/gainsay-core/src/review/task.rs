//! Turns what a step wants of a role into a question: the shared part first, and the role last.

use itertools::Itertools;
use serde_json::{Value, json};

use super::minutes::Need;
use super::{PROMPTS, Proceeding};
use crate::domain::finding::Finding;
use crate::engine::{Flow, Question, Silence};
use crate::model::Topic;
use crate::model::answer::Answer;

/// Up to this size, sending the whole packet again costs less than losing the cached prefix.
const SMALL_PACKET_BYTES: usize = 40_000;
const MAX_OTHER_FILES: usize = 60;

pub struct Task<'a> {
    pub role: &'a str,
    pub packet: usize,
    pub activity: &'a str,
    pub round: u32,
    pub template: &'a str,
    pub context: Value,
    pub topics: Vec<Topic>,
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
        let topic = |Finding { id, title, place, .. }: &&Finding| Topic {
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

impl Proceeding<'_> {
    /// A reader's task, with its brief.
    pub(super) fn reading<'a>(&self, role: &'a str, packet: usize, activity: &'a str) -> Task<'a> {
        let context = json!({
            "role": self.roster.reader(role),
            "messages": self.messages,
            "type": self.case.change_type,
            "design_heavy": self.case.design_heavy,
            "layers": self.roster.remit.as_ref().map(|remit| remit.layers),
            "votes": self.roster.quorum.is_some(),
        });
        Task { context, ..Task::new(role, packet, activity) }
    }

    /// Asks, and notes in the minutes whether the role answered.
    pub(super) async fn ask<A: Answer>(
        &self,
        task: Task<'_>,
        need: Need,
    ) -> Flow<Result<A, Silence>> {
        let role = task.role;
        let answer = self.engine.ask(self.question(task)).await?;
        match &answer {
            Ok(_) => self.minutes().note_answer(role),
            Err(silence) => self.minutes().note_silence(role, need, silence),
        }
        Ok(answer)
    }

    pub(super) fn question(&self, task: Task) -> Question {
        let activity = match self.packets.len() {
            1 => task.activity.to_owned(),
            all => format!("{} (part {} of {all})", task.activity, task.packet + 1),
        };
        Question {
            role: task.role.to_owned(),
            round: task.round,
            shared: self.shared_prompt(task.packet, task.focus.as_deref()),
            task: PROMPTS.render(task.template, task.context),
            findings: task.topics,
            activity,
        }
    }

    fn shared_prompt(&self, packet: usize, focus: Option<&[String]>) -> String {
        let packet = &self.packets[packet];
        let focus = focus.filter(|_| packet.bytes() > SMALL_PACKET_BYTES);
        let shown =
            packet.sections.iter().filter(|it| focus.is_none_or(|paths| paths.contains(&it.path)));
        let paths: std::collections::HashSet<_> =
            shown.clone().map(|it| it.path.as_str()).collect();

        let others = self.change.files.iter().filter(|file| !paths.contains(file.path.as_str()));
        let mut other_files =
            others.take(MAX_OTHER_FILES).map(|file| file.path.clone()).collect_vec();
        let unlisted = self.change.files.len() - paths.len() - other_files.len();
        other_files.extend((unlisted > 0).then(|| format!("and {unlisted} more")));
        let context = json!({
            "environment": self.conditions.as_ref().ok().map(|conditions| conditions.description.trim()),
            "rules": self.rules.iter().filter(|rule| rule.applies_to(packet.paths())).collect_vec(),
            "language": self.case.settings.language.as_deref().map(str::trim),
            "other_files": other_files,
            "listing": shown.map(|section| section.text.as_str()).collect::<String>(),
        });
        PROMPTS.render("shared", context)
    }
}
