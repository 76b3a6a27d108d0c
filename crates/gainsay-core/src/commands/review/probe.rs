//! Probes: a model writes scripts that show behaviour, and a reader judges where the sides differ.

use itertools::Itertools;
use serde::Serialize;
use serde_json::json;

use super::answers::{Probe, Probes, Review};
use super::ask::{Task, ask};
use super::candidate::Submission;
use super::cite::cite_all;
use super::context::ReviewContext;
use super::notes::Need;
use super::read::reader_task;
use super::roles::PROBER;
use crate::engine::{Engine, Flow, together};
use crate::evidence::reproduction;
use crate::evidence::reproduction::Comparison;

const PROBES_PER_ROUND: usize = 4;

/// A probe that has run, as the templates show it.
#[derive(Serialize)]
struct ProbeResult {
    #[serde(flatten)]
    probe: Probe,
    result: String,
    #[serde(skip)]
    comparison: Comparison,
}

pub async fn probe(cx: &ReviewContext<'_>) -> Flow<Vec<Submission>> {
    if cx.sandbox.is_err() {
        return Ok(Vec::new());
    }
    let found = together((0..cx.packets.len()).map(|packet| probe_packet(cx, packet))).await?;
    Ok(found.into_iter().flatten().collect())
}

async fn probe_packet(cx: &ReviewContext<'_>, packet: usize) -> Flow<Vec<Submission>> {
    let mut earlier: Vec<ProbeResult> = Vec::new();
    let mut found: Vec<Submission> = Vec::new();
    for round in 1..=cx.roster.probe_rounds {
        let context = json!({"most": PROBES_PER_ROUND, "earlier": earlier});
        let task = Task {
            template: "probe",
            context,
            round,
            ..Task::new(PROBER, packet, "writes probes")
        };
        let Ok(Probes { probes, .. }) = ask(cx, task, Need::Required).await? else { break };
        let probes = probes.into_iter().take(PROBES_PER_ROUND);
        earlier = together(probes.map(|probe| run_probe(cx.engine, probe))).await?;

        let differs = |result: &&ProbeResult| matches!(result.comparison, Comparison::Differs(_));
        let differences = earlier.iter().filter(differs).collect_vec();
        if !differences.is_empty() {
            let role = cx.roster.first_reader();
            let known = found.iter().map(|submission| &submission.finding.title).collect_vec();
            let mut task = reader_task(cx, role, packet, "reads what the probes show");
            task.round = round + 1;
            task.context["differences"] = json!(differences);
            task.context["known"] = json!(known);
            task.context["lists_differences"] = json!(false);
            let Ok(review) = ask::<Review>(cx, task, Need::Required).await? else { break };
            found.extend(cite_all(&cx.engine.snapshot, review.findings, role, packet)?);
        }
        if earlier.iter().all(|result| result.comparison == Comparison::Same) {
            break;
        }
    }
    Ok(found)
}

async fn run_probe(engine: &Engine, probe: Probe) -> Flow<ProbeResult> {
    let comparison = reproduction::compare(engine, &probe.files, &probe.command).await?;
    Ok(ProbeResult { probe, result: comparison.to_string(), comparison })
}
