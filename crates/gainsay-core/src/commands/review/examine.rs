//! Cross-examination: who is asked what, and in which round. `standing` says what follows.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use serde_json::json;

use super::answers::Examination;
use super::ask::{Task, ask};
use super::candidate::{Candidate, Submission};
use super::cite::cite_all;
use super::context::ReviewContext;
use super::merge::{fold_duplicates, merge};
use super::notes::Need;
use super::objection::ObjectionChecker;
use super::pipeline::{prove_and_triage, vet};
use super::reply::{Challenges, ask_reporters};
use super::roles::ARBITER;
use super::roster::{Concerns, Examiners};
use super::standing::{self, Challenge, Sequel};
use crate::base::text::count;
use crate::domain::finding::{Exchange, Finding, Standing};
use crate::domain::proof::Conclusion;
use crate::engine::{Flow, both, together};

/// One call to an examiner, with the findings that it is asked about.
pub struct Assignment<'a> {
    pub task: Task<'a>,
    pub findings: Vec<&'a Finding>,
}

/// What examiners said in one round. The maps are keyed by the finding's number.
#[derive(Default)]
pub struct ExaminerAnswers {
    /// An entry, even an empty one, shows that an examiner has answered.
    pub exchanges: BTreeMap<u32, Vec<Exchange>>,
    pub duplicates: BTreeMap<u32, u32>,
    pub added: Vec<Submission>,
}

/// Examiners and reporters take turns. What examiners find themselves joins the candidates.
pub async fn examine(cx: &ReviewContext<'_>, candidates: &mut Vec<Candidate>) -> Flow<()> {
    let mut due: BTreeSet<_> = candidates
        .iter()
        .filter(|it| matches!(it.finding.standing, Standing::Unexamined | Standing::Proven))
        .map(Candidate::number)
        .collect();

    // The round after the last reply is for what was corrected in it, and for a closing word.
    let reply_rounds = cx.roster.reply_rounds;
    let last_contest = reply_rounds + u32::from(cx.roster.examiner_closes);
    for round in 1..=reply_rounds + 1 {
        let (challenges, submissions) = examine_once(cx, candidates, &due, round).await?;
        let mut added = merge(cx.engine, candidates, submissions)?;
        let replies = async {
            if round <= reply_rounds {
                ask_reporters(cx, candidates, &challenges, round).await
            } else {
                Ok(BTreeMap::new())
            }
        };
        let (sequels, ()) = both(replies, vet(cx, &mut added)).await?;

        let corrected = candidates
            .iter_mut()
            .filter(|candidate| sequels.get(&candidate.number()) == Some(&Sequel::Corrected))
            .collect();
        prove_and_triage(cx, corrected).await?;

        due = added.iter().map(Candidate::number).collect();
        for (number, sequel) in sequels {
            if sequel == Sequel::Corrected || sequel == Sequel::Contested && round < last_contest {
                due.insert(number);
            }
        }
        candidates.append(&mut added);
    }
    fold_duplicates(candidates);
    Ok(())
}

/// Deals with what only a critic can settle: rewritten tests, and findings of an earlier review.
///
/// A roster in which no role examines every finding gains a critic for these. A rewritten test that
/// still has no answer is left to a person.
pub async fn examine_leftovers(
    cx: &mut ReviewContext<'_>,
    candidates: &mut Vec<Candidate>,
) -> Flow<()> {
    if matches!(cx.roster.examiners, Examiners::Nobody | Examiners::Arbiter) {
        let mut due = candidates.extract_if(.., |it| needs_a_critic(&it.finding)).collect_vec();
        if !due.is_empty() {
            let critic = Examiners::Critic { is_examined: false };
            let usual = std::mem::replace(&mut cx.roster.examiners, critic);
            cx.roster.reply_rounds = 1;
            examine(cx, &mut due).await?;
            cx.roster.examiners = usual;
        }
        candidates.append(&mut due);
    }
    for Candidate { finding, was_examined, .. } in candidates {
        if finding.needs_a_ruling() && !*was_examined {
            finding.leave_to_a_person();
        }
    }
    Ok(())
}

/// In the first round, an examiner also looks for what was missed.
pub fn examiner_task<'a>(
    cx: &ReviewContext,
    role: &'a str,
    packet: usize,
    findings: &[&Finding],
    round: u32,
) -> Task<'a> {
    let activity =
        if findings.is_empty() { "looks for what was missed" } else { "examines the findings" };
    let mut task = Task { round, ..Task::new(role, packet, activity) }.about("examine", findings);
    if cx.roster.examiners == Examiners::Peers {
        task.context["role"] = json!(cx.roster.reader(role));
    }
    task.context["charge"] = json!(cx.roster.examiner_brief);
    task.context["messages"] = json!(cx.statements);
    if round == 1 {
        seek_misses(cx, &mut task);
    }
    task
}

/// The search takes in the whole packet, and starts from the reader's list of differences.
fn seek_misses(cx: &ReviewContext, task: &mut Task) {
    task.context["seeks_misses"] = json!(true);
    task.context["list"] = json!(cx.notes().differences.get(&task.packet));
    task.context["marks_differences"] = json!(task.round == 1);
    task.focus = None;
}

/// Asks each examiner, and checks what it cites. No finding is changed yet.
pub async fn ask_examiners(
    cx: &ReviewContext<'_>,
    assignments: Vec<Assignment<'_>>,
    need: Need,
) -> Flow<ExaminerAnswers> {
    let mut all = ExaminerAnswers::default();
    if assignments.is_empty() {
        return Ok(all);
    }
    let (mut asked, mut calls) = (Vec::new(), Vec::new());
    for Assignment { task, findings } in assignments {
        asked.push((task.role, task.packet, task.round, findings));
        calls.push(ask::<Examination>(cx, task, need));
    }
    let answers = together(calls).await?;

    let snapshot = &cx.engine.snapshot;
    let checker = ObjectionChecker::new(snapshot, cx.change, &cx.statements)?;
    for ((role, packet, round, findings), answer) in asked.into_iter().zip(answers) {
        let Ok(Examination { responses, added, asked_for, .. }) = answer else { continue };
        // An arbiter is shown no list.
        if let Some(asked_for) = asked_for.filter(|_| round == 1 && role != ARBITER)
            && let Some(list) = cx.notes().differences.get_mut(&packet)
        {
            list.mark(asked_for, &checker)?;
        }
        let mut responses = responses.into_iter().into_group_map_by(|it| it.finding);
        for finding in findings {
            let number = finding.number();
            let exchanges = all.exchanges.entry(number).or_default();
            for response in responses.remove(&number).unwrap_or_default() {
                if let Some(original) = response.duplicate_of {
                    all.duplicates.entry(number).or_insert(original);
                }
                exchanges.push(checker.check(response, role, round, finding)?);
            }
        }
        cx.notes().add_unasked(role, responses.into_keys());
        all.added.extend(cite_all(snapshot, added, role, packet)?);
    }
    Ok(all)
}

/// The examiners' half of a round. Returns what reporters must answer, and what examiners added.
async fn examine_once(
    cx: &ReviewContext<'_>,
    candidates: &mut [Candidate],
    due: &BTreeSet<u32>,
    round: u32,
) -> Flow<(Challenges, Vec<Submission>)> {
    let roster = &cx.roster;
    let read = cx.notes().read.clone();
    let mut assignments = Vec::new();
    for (&packet, readers) in &read {
        let in_packet = candidates.iter().filter(|it| it.packet == packet);
        let findings = in_packet.map(|it| &it.finding).collect_vec();
        assignments.extend(assign(cx, packet, readers, &findings, due, round));
    }
    // Peers examine each other, so no finding depends on any one of them.
    let need = if roster.examiners == Examiners::Peers { Need::Optional } else { Need::Required };
    let mut answers = ask_examiners(cx, assignments, need).await?;

    let is_closing = roster.examiner_closes && round > roster.reply_rounds;
    let mut challenges = Challenges::new();
    for Candidate { finding, duplicate_of, was_examined, .. } in candidates {
        let number = finding.number();
        *duplicate_of = answers.duplicates.remove(&number).or(*duplicate_of);
        let exchanges = answers.exchanges.remove(&number);
        *was_examined |= exchanges.is_some();
        let Some(challenge) = standing::examine(finding, exchanges.unwrap_or_default()) else {
            continue;
        };
        if is_closing && challenge == Challenge::Evidence {
            let rounds = count(round as usize, "round");
            finding.reason = format!("it is still contested after {rounds}");
        }
        if challenge != Challenge::Concern || roster.concerns != Concerns::Noted {
            challenges.insert(number, challenge);
        }
    }
    Ok((challenges, answers.added))
}

/// Decides who examines which of a packet's findings. Nobody examines their own.
fn assign<'a>(
    cx: &'a ReviewContext,
    packet: usize,
    readers: &'a [String],
    findings: &[&'a Finding],
    due: &BTreeSet<u32>,
    round: u32,
) -> Vec<Assignment<'a>> {
    // Examiners are told which findings a run has shown to be old, and which only look old.
    let (settled, leads): (Vec<&Finding>, Vec<&Finding>) = findings
        .iter()
        .filter(|finding| finding.standing == Standing::PreExisting)
        .partition(|finding| {
            finding.proof.as_ref().is_some_and(|proof| proof.conclusion == Conclusion::PreExisting)
        });
    let assignment = |role: &'a str, findings: Vec<&'a Finding>| {
        let mut task = examiner_task(cx, role, packet, &findings, round);
        task.context["settled"] = json!(settled);
        task.context["leads"] = json!(leads);
        Assignment { task, findings }
    };

    let mut assignments = Vec::new();
    for role in cx.roster.examiners_of(&readers.iter().map(String::as_str).collect_vec()) {
        let (own, others): (Vec<&Finding>, Vec<&Finding>) = findings
            .iter()
            .filter(|finding| due.contains(&finding.number()) && finding.standing.is_open())
            .partition(|finding| finding.is_reported_by(role));
        if cx.roster.examiners == (Examiners::Critic { is_examined: true }) {
            let reader = cx.roster.first_reader();
            let added = own.iter().copied().filter(|it| !it.is_reported_by(reader)).collect_vec();
            if !added.is_empty() {
                assignments.push(assignment(reader, added));
            }
        }
        // A miss that proves real shows that the first search had more to find.
        let seeks_siblings =
            round == 2 && own.iter().any(|it| it.is_proven() && it.reporters[0] == role);
        if round == 1 || seeks_siblings || !others.is_empty() {
            let mut of_others = assignment(role, others);
            of_others.task.context["own"] = json!(own);
            if seeks_siblings {
                let open = findings.iter().filter(|finding| finding.standing.is_open());
                of_others.task.context["reported"] = json!(open.collect_vec());
                seek_misses(cx, &mut of_others.task);
            }
            assignments.push(of_others);
        }
    }
    assignments
}

fn needs_a_critic(finding: &Finding) -> bool {
    let is_reopened = finding.history.is_some() && finding.standing == Standing::Unexamined;
    is_reopened || finding.needs_a_ruling() && finding.standing == Standing::Proven
}
