//! Each reader reads each packet, and reports what it finds.

use itertools::Itertools;
use serde_json::json;

use super::answers::Review;
use super::ask::{Task, ask};
use super::candidate::Submission;
use super::cite::cite_all;
use super::context::ReviewContext;
use super::differences::DifferenceList;
use super::notes::Need;
use crate::engine::{Flow, NoAnswer, together};
use crate::model::answer::Answer;

pub async fn read(cx: &ReviewContext<'_>) -> Flow<Vec<Submission>> {
    // With a quorum, the review depends on no single reader.
    let need = if cx.roster.quorum.is_some() { Need::Optional } else { Need::Required };
    let (mut readers, mut calls) = (Vec::new(), Vec::new());
    for (number, packet) in cx.packets.iter().enumerate() {
        for role in cx.roster.readers_of(packet) {
            readers.push((role, number));
            calls.push(read_packet(cx, role, number, need));
        }
    }
    let answers = together(calls).await?;

    let mut submissions = Vec::new();
    for ((role, packet), answer) in readers.into_iter().zip(answers) {
        match answer {
            Ok(review) => {
                cx.notes().add_review(role, packet, &review, need);
                submissions.extend(cite_all(&cx.engine.snapshot, review.findings, role, packet)?);
            }
            Err(no_answer) => cx.notes().add_unread(role, packet, &no_answer),
        }
    }
    if let Some(quorum) = cx.roster.quorum {
        cx.notes().check_quorum(quorum);
    }
    Ok(submissions)
}

/// A reader whose list of differences passes over some hunks is sent back to them, once.
async fn read_packet(
    cx: &ReviewContext<'_>,
    role: &str,
    number: usize,
    need: Need,
) -> Flow<Result<Review, NoAnswer>> {
    let mut review = match ask::<Review>(cx, reader_task(cx, role, number, "reads"), need).await? {
        Ok(review) if role == cx.roster.first_reader() && !review.is_void() => review,
        other => return Ok(other),
    };
    let packet = &cx.packets[number];
    let Some(mut list) = DifferenceList::of(&review, packet) else { return Ok(Ok(review)) };

    let (hunks, starts): (Vec<_>, Vec<_>) = list.passed_over(packet).into_iter().unzip();
    if !hunks.is_empty() {
        let mut task = reader_task(cx, role, number, "reads what it passed over");
        task.round = 2;
        task.focus = Some(starts.iter().map(|start| start.path.clone()).collect());
        task.context["passed_over"] = json!(hunks);
        task.context["reported"] = json!(review.findings.iter().map(|it| &it.title).collect_vec());
        if let Ok(more) = ask::<Review>(cx, task, need).await? {
            list.extend(&more, packet);
            review.verdict = review.verdict.max(more.verdict.filter(|_| !more.is_void()));
            review.findings.extend(more.findings);
            review.questions.extend(more.questions);
        }
    }
    cx.notes().add_differences(role, number, packet, list, need);
    Ok(Ok(review))
}

pub fn reader_task<'a>(
    cx: &ReviewContext,
    role: &'a str,
    packet: usize,
    activity: &'a str,
) -> Task<'a> {
    let context = json!({
        "role": cx.roster.reader(role),
        "messages": cx.statements,
        "type": cx.change_type,
        "design_heavy": cx.design_heavy,
        "layers": cx.roster.scope.as_ref().map(|scope| scope.layers),
        "lists_differences": role == cx.roster.first_reader(),
        "hunks": cx.packets[packet].hunks.len(),
        "votes": cx.roster.quorum.is_some(),
    });
    Task { context, ..Task::new(role, packet, activity) }
}
