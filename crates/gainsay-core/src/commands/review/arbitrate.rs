//! Brings readers' findings together, and puts their conflicts to an arbiter.
//!
//! `conflict` says what a conflict is, and what a ruling or a reply does to one.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use serde_json::json;

use super::answers::Replies;
use super::ask::{Task, ask};
use super::candidate::Candidate;
use super::conflict::{self, Ruling};
use super::context::ReviewContext;
use super::examine::{Assignment, ExaminerAnswers, ask_examiners};
use super::merge::{fold_duplicates, merge};
use super::notes::Need;
use super::pipeline::vet;
use super::reply::{Challenges, ask_reporters, by_finding, checked_reply};
use super::roles::ARBITER;
use crate::domain::convergence::{Consensus, Convergence};
use crate::domain::finding::Finding;
use crate::engine::{Flow, together};

/// Findings, by their numbers.
type Numbers = BTreeSet<u32>;

pub async fn arbitrate(cx: &ReviewContext<'_>, candidates: &mut Vec<Candidate>) -> Flow<()> {
    if cx.roster.reply_rounds > 0 {
        join_duplicates(cx, candidates).await?;
    }
    let verified = cx.notes().verified_correct.clone();
    let mut conflicts = Numbers::new();
    for Candidate { finding, positions, .. } in candidates.iter_mut() {
        if positions.open_conflict(finding, &verified) {
            conflicts.insert(finding.number());
        }
    }

    let (mut open, mut rounds) = (conflicts.clone(), 0);
    while !open.is_empty() && rounds < cx.roster.reply_rounds {
        rounds += 1;
        let sent_back = ask_for_rulings(cx, candidates, &open, rounds).await?;
        open = reconsider(cx, candidates, &sent_back, rounds).await?;
    }

    let mut summary = Convergence { rounds, ..Convergence::default() };
    for Candidate { finding, positions, .. } in among(candidates, &conflicts) {
        match positions.close_conflict(finding) {
            Consensus::Unresolved => summary.unresolved += 1,
            _ => summary.conflicts_resolved += 1,
        }
    }
    cx.notes().convergence = Some(summary);
    Ok(())
}

/// Readers seldom give one defect the same title, and code cannot tell that they mean the same.
async fn join_duplicates(cx: &ReviewContext<'_>, candidates: &mut Vec<Candidate>) -> Flow<()> {
    let open =
        candidates.iter().filter(|candidate| candidate.finding.standing.is_open()).collect_vec();
    let mut close = Numbers::new();
    for candidate in &open {
        let mut in_packet = open.iter().filter(|other| other.packet == candidate.packet);
        if in_packet.any(|other| other.finding.may_repeat(&candidate.finding)) {
            close.insert(candidate.number());
        }
    }
    let step = ("duplicates", "joins reports of one defect");
    let answers = ask_arbiter(cx, candidates, &close, step, 1, Need::Optional).await?;
    for candidate in candidates.iter_mut() {
        candidate.duplicate_of = answers.duplicates.get(&candidate.number()).copied();
    }
    fold_duplicates(candidates);
    Ok(())
}

/// Returns the conflicts that the arbiter was shown, and did not rule on.
async fn ask_for_rulings(
    cx: &ReviewContext<'_>,
    candidates: &mut Vec<Candidate>,
    open: &Numbers,
    round: u32,
) -> Flow<Numbers> {
    let step = ("arbitrate", "rules on conflicts");
    let mut answers = ask_arbiter(cx, candidates, open, step, round, Need::Required).await?;
    let (mut sent_back, mut clearances) = (Numbers::new(), Challenges::new());
    for Candidate { finding, .. } in among(candidates, open) {
        let number = finding.number();
        let Some(responses) = answers.exchanges.remove(&number) else { continue };
        match conflict::rule(finding, responses) {
            Ruling::Withheld => sent_back.extend([number]),
            Ruling::Provisional(challenge) => clearances.extend([(number, challenge)]),
            Ruling::Final => {}
        }
    }
    ask_reporters(cx, candidates, &clearances, round).await?;
    Ok(sent_back)
}

/// Makes one call for each packet. Findings that the arbiter adds unasked are kept.
async fn ask_arbiter(
    cx: &ReviewContext<'_>,
    candidates: &mut Vec<Candidate>,
    numbers: &Numbers,
    (template, activity): (&str, &str),
    round: u32,
    need: Need,
) -> Flow<ExaminerAnswers> {
    let mut packets: BTreeMap<_, Vec<&Finding>> = BTreeMap::new();
    for candidate in candidates.iter().filter(|it| numbers.contains(&it.number())) {
        packets.entry(candidate.packet).or_default().push(&candidate.finding);
    }
    let mut assignments = Vec::new();
    for (packet, findings) in packets {
        let task = Task { round, ..Task::new(ARBITER, packet, activity) };
        let mut task = task.about(template, &findings);
        task.context["messages"] = json!(cx.statements);
        assignments.push(Assignment { task, findings });
    }
    let mut answers = ask_examiners(cx, assignments, need).await?;
    let mut added = merge(cx.engine, candidates, std::mem::take(&mut answers.added))?;
    vet(cx, &mut added).await?;
    candidates.append(&mut added);
    Ok(answers)
}

/// Asks each reader in a conflict again. Returns the conflicts that changed and still remain.
async fn reconsider(
    cx: &ReviewContext<'_>,
    candidates: &mut [Candidate],
    open: &Numbers,
    round: u32,
) -> Flow<Numbers> {
    let mut calls = Vec::new();
    for (packet, role) in (0..cx.packets.len()).cartesian_product(&cx.roster.reader_roles) {
        let is_party = |candidate: &&Candidate| {
            candidate.packet == packet
                && open.contains(&candidate.number())
                && candidate.positions.held_by(&role.name).is_some()
        };
        let conflicts = candidates.iter().filter(is_party).collect_vec();
        if conflicts.is_empty() {
            continue;
        }
        let findings = conflicts.iter().map(|candidate| &candidate.finding).collect_vec();
        let positions: BTreeMap<_, _> = conflicts
            .iter()
            .map(|conflict| (&conflict.finding.id, conflict.positions.held_by(&role.name)))
            .collect();
        let task = Task { round, ..Task::new(&role.name, packet, "reconsiders") };
        let mut task = task.about("reconsider", &findings);
        task.context["role"] = json!(role);
        task.context["positions"] = json!(positions);
        let asked: Numbers = findings.iter().map(|finding| finding.number()).collect();
        calls.push(async move {
            Ok((&role.name, asked, ask::<Replies>(cx, task, Need::Optional).await?))
        });
    }

    let mut moved = Numbers::new();
    for (role, asked, replies) in together(calls).await? {
        let mut replies = by_finding(replies.ok());
        for Candidate { finding, positions, .. } in among(candidates, &asked) {
            let Some(mut reply) = replies.remove(&finding.number()) else { continue };
            reply.severity = reply.corrected.as_ref().map(|it| it.severity).or(reply.severity);
            let exchange = checked_reply(&cx.engine.snapshot, reply, role, round, finding)?;
            if positions.reconsider(finding, exchange) {
                moved.insert(finding.number());
            }
        }
        cx.notes().add_unasked(role, replies.into_keys());
    }
    let remaining = among(candidates, &moved).filter(|it| it.positions.are_in_conflict());
    Ok(remaining.map(|candidate| candidate.number()).collect())
}

fn among<'a>(
    candidates: &'a mut [Candidate],
    numbers: &Numbers,
) -> impl Iterator<Item = &'a mut Candidate> {
    candidates.iter_mut().filter(|candidate| numbers.contains(&candidate.number()))
}
