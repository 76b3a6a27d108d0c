//! Brings readers' findings together, and puts their conflicts to an arbiter.
//!
//! `domain::convergence` says what a conflict is, and what a ruling or a reply does to one.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use serde_json::json;

use super::answers::Replies;
use super::docket::{Entry, fold_duplicates};
use super::examine::Hearing;
use super::minutes::Need;
use super::roles::ARBITER;
use super::{Proceeding, Task};
use crate::domain::convergence::{self, Consensus, Convergence};
use crate::domain::finding::Finding;
use crate::engine::{Flow, together};

/// Findings, by their numbers.
type Numbers = BTreeSet<u32>;

impl Proceeding<'_> {
    pub(super) async fn arbitrate(&self, docket: &mut Vec<Entry>) -> Flow<()> {
        if self.roster.reply_rounds > 0 {
            self.join_duplicates(docket).await?;
        }
        let verified = self.minutes().verified_correct.clone();
        let mut conflicts = Numbers::new();
        for Entry { finding, positions, .. } in docket.iter_mut() {
            if positions.open_conflict(finding, &verified) {
                conflicts.insert(finding.number());
            }
        }

        let (mut open, mut rounds) = (conflicts.clone(), 0);
        while !open.is_empty() && rounds < self.roster.reply_rounds {
            rounds += 1;
            let sent_back = self.seek_rulings(docket, &open, rounds).await?;
            open = self.reconsider(docket, &sent_back, rounds).await?;
        }

        let mut summary = Convergence { rounds, ..Convergence::default() };
        for Entry { finding, positions, .. } in among(docket, &conflicts) {
            match positions.close_conflict(finding) {
                Consensus::Unresolved => summary.unresolved += 1,
                _ => summary.conflicts_resolved += 1,
            }
        }
        self.minutes().convergence = Some(summary);
        Ok(())
    }

    /// Readers seldom give one defect the same title, and code cannot tell that they mean the same.
    async fn join_duplicates(&self, docket: &mut Vec<Entry>) -> Flow<()> {
        let open = docket.iter().filter(|entry| entry.finding.standing.is_open()).collect_vec();
        let has_neighbour = |entry: &&&Entry| {
            open.iter().any(|it| it.packet == entry.packet && it.finding.may_repeat(&entry.finding))
        };
        let close = open.iter().filter(has_neighbour).map(|it| it.finding.number()).collect();
        let step = ("duplicates", "joins reports of one defect");
        let hearing = self.ask_arbiter(docket, &close, step, 1, Need::Optional).await?;
        for entry in docket.iter_mut() {
            entry.duplicate_of = hearing.duplicates.get(&entry.finding.number()).copied();
        }
        fold_duplicates(docket);
        Ok(())
    }

    /// Returns the conflicts that the arbiter heard, and did not rule on.
    async fn seek_rulings(
        &self,
        docket: &mut Vec<Entry>,
        open: &Numbers,
        round: u32,
    ) -> Flow<Numbers> {
        let step = ("arbitrate", "rules on conflicts");
        let mut hearing = self.ask_arbiter(docket, open, step, round, Need::Required).await?;
        let mut sent_back = Numbers::new();
        for Entry { finding, .. } in among(docket, open) {
            if let Some(responses) = hearing.exchanges.remove(&finding.number())
                && !convergence::rule(finding, responses, |place| self.states_intent(place))
            {
                sent_back.insert(finding.number());
            }
        }
        Ok(sent_back)
    }

    /// One call for each packet. What the arbiter adds, though it is not asked to, is not lost.
    async fn ask_arbiter(
        &self,
        docket: &mut Vec<Entry>,
        numbers: &Numbers,
        (template, activity): (&str, &str),
        round: u32,
        need: Need,
    ) -> Flow<Hearing> {
        let mut packets: BTreeMap<_, Vec<&Finding>> = BTreeMap::new();
        for entry in docket.iter().filter(|it| numbers.contains(&it.finding.number())) {
            packets.entry(entry.packet).or_default().push(&entry.finding);
        }
        let sittings = packets.into_iter().map(|(packet, findings)| {
            let task = Task { round, ..Task::new(ARBITER, packet, activity) };
            (task.about(template, &findings), findings)
        });
        let mut hearing = self.hear(sittings.collect(), need).await?;
        let mut added = self.merge(docket, std::mem::take(&mut hearing.added))?;
        self.admit(&mut added).await?;
        docket.append(&mut added);
        Ok(hearing)
    }

    /// Asks every party again. Returns the conflicts that remain, and in which something has moved.
    async fn reconsider(&self, docket: &mut [Entry], open: &Numbers, round: u32) -> Flow<Numbers> {
        let mut lanes = Vec::new();
        for (packet, role) in (0..self.packets.len()).cartesian_product(&self.roster.cast) {
            let is_party = |entry: &&Entry| {
                entry.packet == packet
                    && open.contains(&entry.finding.number())
                    && entry.positions.held_by(&role.name).is_some()
            };
            let entries = docket.iter().filter(is_party).collect_vec();
            if entries.is_empty() {
                continue;
            }
            let findings = entries.iter().map(|entry| &entry.finding).collect_vec();
            let positions: BTreeMap<_, _> = entries
                .iter()
                .map(|it| (&it.finding.id, it.positions.held_by(&role.name)))
                .collect();
            let task = Task { round, ..Task::new(&role.name, packet, "reconsiders") };
            let mut task = task.about("reconsider", &findings);
            task.context["role"] = json!(role);
            task.context["positions"] = json!(positions);
            let asked: Numbers = findings.iter().map(|finding| finding.number()).collect();
            lanes.push(async move {
                Ok((&role.name, asked, self.ask::<Replies>(task, Need::Optional).await?))
            });
        }

        let mut moved = Numbers::new();
        for (role, asked, replies) in together(lanes).await? {
            let replies = replies.into_iter().flat_map(|replies| replies.responses);
            let mut replies: BTreeMap<_, _> = replies.map(|it| (it.finding, it)).collect();
            for Entry { finding, positions, .. } in among(docket, &asked) {
                let Some(mut reply) = replies.remove(&finding.number()) else { continue };
                reply.severity = reply.corrected.as_ref().map(|it| it.severity).or(reply.severity);
                let exchange = self.rejoinder(reply, role, round, finding)?;
                if positions.reconsider(finding, exchange) {
                    moved.insert(finding.number());
                }
            }
            self.note_strays(role, replies.into_keys());
        }
        let remaining = among(docket, &moved).filter(|it| it.positions.are_in_conflict());
        Ok(remaining.map(|entry| entry.finding.number()).collect())
    }
}

fn among<'a>(docket: &'a mut [Entry], numbers: &Numbers) -> impl Iterator<Item = &'a mut Entry> {
    docket.iter_mut().filter(|entry| numbers.contains(&entry.finding.number()))
}
