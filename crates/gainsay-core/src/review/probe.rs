//! Probes: a model writes scripts that show behaviour, and a reader judges where the sides differ.

use itertools::Itertools;
use serde::Serialize;
use serde_json::json;

use super::answers::{Probe, Probes, Review};
use super::docket::Submission;
use super::minutes::Need;
use super::roles::PROBER;
use super::{Proceeding, Task};
use crate::engine::{Flow, together};
use crate::proof::{self, Comparison};

const PROBES_PER_ROUND: usize = 4;

#[derive(Clone, Serialize)]
struct Tried {
    #[serde(flatten)]
    probe: Probe,
    result: String,
    #[serde(skip)]
    comparison: Comparison,
}

impl Proceeding<'_> {
    pub(super) async fn probe(&self) -> Flow<Vec<Submission>> {
        let packets = if self.conditions.is_ok() { self.packets.len() } else { 0 };
        let found = together((0..packets).map(|packet| self.probe_packet(packet))).await?;
        Ok(found.into_iter().flatten().collect())
    }

    async fn probe_packet(&self, packet: usize) -> Flow<Vec<Submission>> {
        let mut earlier: Vec<Tried> = Vec::new();
        let mut found: Vec<Submission> = Vec::new();
        for round in 1..=self.roster.probe_rounds {
            let context = json!({"most": PROBES_PER_ROUND, "earlier": earlier});
            let task = Task {
                template: "probe",
                context,
                round,
                ..Task::new(PROBER, packet, "writes probes")
            };
            let Ok(Probes { probes }) = self.ask(task, Need::Required).await? else { break };
            earlier =
                together(probes.into_iter().take(PROBES_PER_ROUND).map(|it| self.try_probe(it)))
                    .await?;

            let differs = |tried: &&Tried| matches!(tried.comparison, Comparison::Differs(_));
            let differences = earlier.iter().filter(differs).collect_vec();
            if !differences.is_empty() {
                let role = self.roster.first_reader();
                let known = found.iter().map(|submission| &submission.finding.title).collect_vec();
                let mut task = self.reading(role, packet, "reads what the probes show");
                task.round = round + 1;
                task.context["differences"] = json!(differences);
                task.context["known"] = json!(known);
                let Ok(review) = self.ask::<Review>(task, Need::Required).await? else { break };
                found.extend(self.submit(review.findings, role, packet)?);
            }
            if earlier.iter().all(|tried| tried.comparison == Comparison::Same) {
                break;
            }
        }
        Ok(found)
    }

    async fn try_probe(&self, probe: Probe) -> Flow<Tried> {
        let comparison = proof::compare(self.engine, &probe.files, &probe.command).await?;
        Ok(Tried { probe, result: comparison.to_string(), comparison })
    }
}
