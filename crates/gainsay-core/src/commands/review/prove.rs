//! Runs each reproduction, and asks the prover for one where it is missing or proves nothing.

use itertools::Itertools;

use super::answers::Attempt;
use super::ask::{Task, ask};
use super::candidate::Candidate;
use super::cite::{clean_text, reword};
use super::context::ReviewContext;
use super::notes::Need;
use super::roles::PROVER;
use super::triage::triage;
use crate::base::error::Result;
use crate::base::text::count;
use crate::domain::finding::{Finding, Severity};
use crate::domain::proof::{Conclusion, NOT_RUN, Proof};
use crate::engine::{Flow, together};
use crate::evidence::reproduction;

/// How many reproductions of one finding are run.
const ATTEMPTS: u32 = 2;

pub async fn prove(cx: &ReviewContext<'_>, candidates: &mut [&mut Candidate]) -> Flow<()> {
    if let Ok(sandbox) = &cx.sandbox {
        let mut runs = Vec::new();
        for candidate in candidates.iter_mut() {
            runs.push(reproduction::try_out(cx.engine, cx.change, sandbox, &mut candidate.finding));
        }
        together(runs).await?;
    }
    if cx.environment().is_some() {
        let mut calls = Vec::new();
        for candidate in choose_for_prover(cx, candidates)? {
            calls.push(ask_prover(cx, candidate));
        }
        together(calls).await?;
    }
    for Candidate { finding, .. } in candidates {
        if cx.settings.proves_later() {
            leave_for_later(finding);
        }
        let why = finding.proof.as_ref().and_then(|proof| proof.reason.strip_prefix(NOT_RUN));
        if let Some(why) = why
            && need_of_proof(cx, finding)? == Need::Required
        {
            let note = format!("the reproduction of {} could not be run: {why}", finding.id);
            cx.notes().gaps.insert(note);
        }
    }
    Ok(())
}

/// The unproven P0 to P2 findings, worst first, as far as the prover's cap allows.
fn choose_for_prover<'c>(
    cx: &ReviewContext,
    candidates: &'c mut [&mut Candidate],
) -> Result<Vec<&'c mut Candidate>> {
    let mut chosen = candidates
        .iter_mut()
        .map(|candidate| &mut **candidate)
        .filter(|Candidate { finding, .. }| {
            is_unproven(finding)
                && (cx.sandbox.is_ok() || finding.reproduction.is_none())
                && finding.severity != Severity::P3
                && !cx.roster.unprovable.contains(&finding.kind)
        })
        .sorted_by_key(|candidate| candidate.finding.severity)
        .collect_vec();
    let untried = chosen.split_off(reserve_prover(cx, chosen.len()));
    if !untried.is_empty() {
        let needs: Vec<_> =
            untried.iter().map(|candidate| need_of_proof(cx, &candidate.finding)).try_collect()?;
        let need = if needs.contains(&Need::Required) { Need::Required } else { Need::Optional };
        let left = count(untried.len(), "finding");
        let note = format!("the prover's cap was reached, with {left} left untried");
        cx.notes().add_omission(need, note);
    }
    Ok(chosen)
}

async fn ask_prover(cx: &ReviewContext<'_>, candidate: &mut Candidate) -> Flow<()> {
    let Candidate { finding, packet, .. } = candidate;
    let made = u32::from(finding.reproduction.is_some());
    let need = need_of_proof(cx, finding)?;
    for round in made + 1..=ATTEMPTS {
        let activity = format!("writes a reproduction of {}", finding.id);
        let task = Task { round, ..Task::new(PROVER, *packet, &activity) };
        let Ok(attempt) = ask::<Attempt>(cx, task.about("prove", &[&*finding]), need).await? else {
            break;
        };
        let Some(reproduction) = attempt.reproduction else {
            let reason =
                format!("the prover wrote no reproduction: {}", clean_text(&attempt.reason));
            finding.proof.get_or_insert(Proof::untried(reason));
            break;
        };
        finding.reproduction = Some(reproduction);
        let Ok(sandbox) = &cx.sandbox else { break };
        reproduction::try_out(cx.engine, cx.change, sandbox, finding).await?;
        if !is_unproven(finding) {
            if let Some(correction) = attempt.corrected {
                reword(finding, &correction);
            }
            break;
        }
    }
    Ok(())
}

/// Examiners are shown a reproduction as a part of its proof, and may fault it before it has run.
fn leave_for_later(finding: &mut Finding) {
    if let Some(reproduction) = &finding.reproduction {
        finding.proof = Some(Proof {
            command: reproduction.command.clone(),
            expect: reproduction.expect.clone(),
            ..Proof::untried("its reproduction has not been run yet".to_owned())
        });
    }
}

/// The outcome needs the prover if a serious finding would count only with a proof.
fn need_of_proof(cx: &ReviewContext, finding: &Finding) -> Result<Need> {
    let gate = cx.settings.gate();
    let least = gate.fail_on.0.map_or(Severity::P1, |least| least.max(Severity::P1));
    let mut unproven = finding.clone();
    triage(cx, &mut unproven)?;
    let would_pass = gate.proven_only || !unproven.standing.stands();
    let is_needed = finding.severity.is_at_least(least) && would_pass;
    Ok(if is_needed { Need::Required } else { Need::Optional })
}

/// Takes up to `wanted` findings off the prover's cap, and returns how many it took.
fn reserve_prover(cx: &ReviewContext, wanted: usize) -> usize {
    let mut notes = cx.notes();
    let granted = wanted.min(cx.roster.prover_cap - notes.sent_to_prover);
    notes.sent_to_prover += granted;
    granted
}

fn is_unproven(finding: &Finding) -> bool {
    finding.proof.as_ref().is_none_or(|proof| proof.conclusion == Conclusion::NotProven)
}
