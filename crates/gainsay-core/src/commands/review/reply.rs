//! Reporters answer the objections to their findings.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde_json::json;

use super::answers::{Replies, Reply};
use super::ask::{Task, ask};
use super::candidate::{Candidate, by_reporter};
use super::cite::{cite, clean_text, locate};
use super::context::ReviewContext;
use super::notes::Need;
use super::roster::Concerns;
use super::standing::{self, Challenge, Sequel};
use crate::base::error::Result;
use crate::domain::finding::{Exchange, Finding, Turn};
use crate::engine::{Flow, together};
use crate::snapshot::Snapshot;

/// The challenges that a round leaves for reporters to answer, by the finding's number.
pub type Challenges = BTreeMap<u32, Challenge>;

/// Returns what follows from each reply, by the finding's number.
pub async fn ask_reporters(
    cx: &ReviewContext<'_>,
    candidates: &mut [Candidate],
    challenges: &Challenges,
    round: u32,
) -> Flow<BTreeMap<u32, Sequel>> {
    // A check cannot reply.
    let challenged = candidates.iter_mut().filter(|candidate| {
        challenges.contains_key(&candidate.number())
            && cx.roster.roles().any(|role| role == candidate.reporter())
    });
    let mut calls = Vec::new();
    for ((packet, role), group) in by_reporter(challenged) {
        calls.push(ask_reporter(cx, role, packet, group, challenges, round));
    }
    Ok(together(calls).await?.into_iter().flatten().collect())
}

/// A reply as the finding keeps it, with only the citations that are found.
pub fn checked_reply(
    snapshot: &Snapshot,
    reply: Reply,
    role: &str,
    round: u32,
    finding: &Finding,
) -> Result<Exchange> {
    let find = |citation| locate(snapshot, citation, finding.reproduction.as_ref());
    Ok(Exchange {
        role: role.to_owned(),
        round,
        turn: Turn::Reply { action: reply.action },
        reason: clean_text(&reply.reason),
        citations: reply.citations.into_iter().map(find).flatten_ok().try_collect()?,
        severity: reply.severity,
    })
}

/// The replies in an answer, by the finding's number.
pub fn by_finding(answer: Option<Replies>) -> BTreeMap<u32, Reply> {
    let replies = answer.into_iter().flat_map(|replies| replies.responses);
    replies.map(|reply| (reply.finding, reply)).collect()
}

async fn ask_reporter(
    cx: &ReviewContext<'_>,
    role: String,
    packet: usize,
    candidates: Vec<&mut Candidate>,
    challenges: &Challenges,
    round: u32,
) -> Flow<Vec<(u32, Sequel)>> {
    let findings = candidates.iter().map(|it| &it.finding).collect_vec();
    let clearances = findings
        .iter()
        .filter(|finding| matches!(challenges[&finding.number()], Challenge::Clearance(_)))
        .map(|finding| &finding.id)
        .collect_vec();
    let mut task = Task { round, ..Task::new(&role, packet, "replies") }.about("reply", &findings);
    task.context["must_cite"] = json!(cx.roster.concerns == Concerns::AnsweredWithCode);
    task.context["clearances"] = json!(clearances);
    task.context["messages"] = json!(cx.statements);
    let mut replies = by_finding(ask(cx, task, Need::Optional).await?.ok());

    let mut sequels = Vec::new();
    for Candidate { finding, .. } in candidates {
        let number = finding.number();
        if let Some(reply) = replies.remove(&number) {
            sequels.push((number, apply(cx, finding, challenges[&number], reply, round)?));
        }
    }
    cx.notes().add_unasked(&role, replies.into_keys());
    Ok(sequels)
}

fn apply(
    cx: &ReviewContext,
    finding: &mut Finding,
    challenge: Challenge,
    mut reply: Reply,
    round: u32,
) -> Result<Sequel> {
    let snapshot = &cx.engine.snapshot;
    let role = finding.reporters[0].clone();
    let correction = reply.corrected.take().map(|claim| cite(snapshot, claim, &role));
    let correction = correction.transpose()?.filter(|corrected| corrected.standing.stands());
    let exchange = checked_reply(snapshot, reply, &role, round, finding)?;
    let must_cite =
        challenge == Challenge::Concern && cx.roster.concerns == Concerns::AnsweredWithCode;
    if must_cite && exchange.citations.is_empty() && correction.is_none() {
        Ok(standing::bare_reply(finding, exchange))
    } else {
        Ok(standing::reply(finding, challenge, exchange, correction))
    }
}
