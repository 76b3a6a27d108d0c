//! Puts findings to the test, and asks the prover where a reproduction is missing or proves nothing.

use itertools::Itertools;

use super::answers::Attempt;
use super::docket::{Entry, prose};
use super::minutes::Need;
use super::roles::PROVER;
use super::{Proceeding, Task};
use crate::domain::finding::Severity;
use crate::domain::proof::{Conclusion, Proof};
use crate::domain::text::count;
use crate::engine::{Conditions, Flow, together};
use crate::proof;

/// How many reproductions of one finding are run.
const ATTEMPTS: u32 = 2;

impl Proceeding<'_> {
    /// Proves and triages findings that have just been cited.
    pub(super) async fn establish(&self, mut entries: Vec<&mut Entry>) -> Flow<()> {
        entries.retain(|entry| entry.finding.standing.stands());
        if let Ok(conditions) = &self.conditions {
            let own = entries.iter_mut().map(|entry| async {
                proof::try_out(self.engine, self.change, conditions, &mut entry.finding).await
            });
            together(own).await?;
            self.call_prover(&mut entries, conditions).await?;
        }
        for entry in entries {
            self.triage(&mut entry.finding)?;
        }
        Ok(())
    }

    async fn call_prover(&self, entries: &mut [&mut Entry], conditions: &Conditions) -> Flow<()> {
        let wanting = entries
            .iter_mut()
            .filter(|entry| is_unsettled(entry) && entry.finding.severity != Severity::P3)
            .filter(|entry| !self.roster.unprovable.contains(&entry.finding.kind));
        let mut wanting = wanting.sorted_by_key(|entry| entry.finding.severity).collect_vec();
        let granted = self.take_prover_turns(wanting.len());
        if granted < wanting.len() {
            let left = count(wanting.len() - granted, "finding");
            self.minutes()
                .limitations
                .insert(format!("the prover's cap was reached, with {left} left untried"));
        }
        wanting.truncate(granted);
        together(wanting.into_iter().map(|entry| self.prove(entry, conditions))).await.map(drop)
    }

    async fn prove(&self, entry: &mut Entry, conditions: &Conditions) -> Flow<()> {
        let made = u32::from(entry.finding.reproduction.is_some());
        for round in made + 1..=ATTEMPTS {
            let activity = format!("writes a reproduction of {}", entry.finding.id);
            let task = Task { round, ..Task::new(PROVER, entry.packet, &activity) };
            let Ok(attempt) =
                self.ask::<Attempt>(task.about("prove", &[&entry.finding]), Need::Optional).await?
            else {
                break;
            };
            let Some(reproduction) = attempt.reproduction else {
                let reason =
                    format!("the prover wrote no reproduction: {}", prose(&attempt.reason));
                entry.finding.proof.get_or_insert(Proof::untried(reason));
                break;
            };
            entry.finding.reproduction = Some(reproduction);
            proof::try_out(self.engine, self.change, conditions, &mut entry.finding).await?;
            if !is_unsettled(entry) {
                break;
            }
        }
        Ok(())
    }

    fn take_prover_turns(&self, wanted: usize) -> usize {
        let mut minutes = self.minutes();
        let granted = wanted.min(self.roster.prover_cap - minutes.prover_turns);
        minutes.prover_turns += granted;
        granted
    }
}

fn is_unsettled(entry: &Entry) -> bool {
    entry.finding.proof.as_ref().is_none_or(|proof| proof.conclusion == Conclusion::NotProven)
}
