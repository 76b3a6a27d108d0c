//! The readers' step, and the second chance for a grave finding whose quote was not found.

use itertools::Itertools;

use super::answers::Replies;
use super::docket::{Entry, Submission};
use super::minutes::Need;
use super::{Proceeding, Task};
use crate::domain::claim::{Claim, Reaction};
use crate::domain::finding::{Severity, Standing};
use crate::engine::{Flow, together};
use crate::error::Result;

impl Proceeding<'_> {
    pub(super) async fn read(&self) -> Flow<Vec<Submission>> {
        let seats = self.packets.iter().enumerate().flat_map(|(number, packet)| {
            self.roster.readers_of(packet).into_iter().map(move |role| (number, role))
        });
        let seats = seats.collect_vec();
        let need = if self.roster.quorum.is_some() { Need::Optional } else { Need::Required };
        let answers = together(
            seats.iter().map(|&(packet, role)| self.ask(self.reading(role, packet, "reads"), need)),
        );

        let mut submissions = Vec::new();
        for (&(packet, role), answer) in seats.iter().zip(answers.await?) {
            match answer {
                Ok(review) => {
                    self.minutes().note_review(role, packet, &review);
                    submissions.extend(self.submit(review.findings, role, packet)?);
                }
                Err(silence) => self.minutes().note_unread(role, packet, &silence),
            }
        }
        if let Some(quorum) = self.roster.quorum {
            self.minutes().note_attendance(quorum);
        }
        Ok(submissions)
    }

    pub(super) fn submit(
        &self,
        claims: Vec<Claim>,
        role: &str,
        packet: usize,
    ) -> Result<Vec<Submission>> {
        claims
            .into_iter()
            .map(|claim| Ok(Submission { finding: self.cite(claim, role)?, packet }))
            .collect()
    }

    /// Sends each P0 and P1 whose quote was not found back to its reporter, once.
    pub(super) async fn send_back(&self, entries: &mut [Entry]) -> Flow<()> {
        let uncited = entries.iter_mut().filter(|Entry { finding, .. }| {
            finding.standing == Standing::Discarded && finding.severity.is_at_least(Severity::P1)
        });
        let lanes = super::by_reporter(uncited).map(|((packet, role), mut entries)| async move {
            let findings = entries.iter().map(|entry| &entry.finding).collect_vec();
            let task =
                Task::new(&role, packet, "corrects its citations").about("recite", &findings);
            let replies = self.ask::<Replies>(task, Need::Optional).await?;
            for reply in replies.into_iter().flat_map(|replies| replies.responses) {
                let entry =
                    entries.iter_mut().find(|entry| entry.finding.number() == reply.finding);
                if let (Some(entry), Some(claim)) = (entry, reply.corrected)
                    && reply.action != Reaction::Withdraw
                {
                    entry.finding.replace_with(self.cite(claim, &role)?);
                }
            }
            Ok(())
        });
        together(lanes).await.map(drop)
    }
}
