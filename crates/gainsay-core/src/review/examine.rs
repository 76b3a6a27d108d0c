//! Cross-examination: who is asked what, and in which round. `domain::standing` says what follows.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use serde_json::json;

use super::answers::{Examination, Replies, Reply, Response};
use super::docket::{Entry, Submission, prose};
use super::minutes::Need;
use super::{Proceeding, Task};
use crate::domain::change::Side;
use crate::domain::citation::Place;
use crate::domain::finding::{Exchange, Finding, Standing, Turn};
use crate::domain::merge::fold_duplicate;
use crate::domain::paths;
use crate::domain::standing::{self, Challenge, Sequel};
use crate::domain::text::Span;
use crate::engine::{Flow, both, together};
use crate::error::Result;

/// What one examiner is asked about one packet.
struct Sitting<'a> {
    role: &'static str,
    packet: usize,
    entries: Vec<&'a mut Entry>,
}

/// The challenges that a round leaves for reporters to answer, by the finding's number.
type Challenges = BTreeMap<u32, Challenge>;

impl Proceeding<'_> {
    pub(super) async fn examine(&self, docket: &mut Vec<Entry>) -> Flow<()> {
        let Some(examiner) = self.roster.examiner else { return Ok(()) };
        let is_new = |entry: &Entry| {
            matches!(entry.finding.standing, Standing::Unexamined | Standing::Proven)
        };
        let mut due: BTreeSet<_> =
            docket.iter().filter(|it| is_new(it)).map(|it| it.finding.number()).collect();

        // The round after the last reply only examines what was corrected in it.
        for round in 1..=self.roster.reply_rounds + 1 {
            let (challenges, submissions) = self.sit(docket, &due, examiner, round).await?;
            let mut added = self.merge(docket, submissions)?;
            let replies = async {
                match round <= self.roster.reply_rounds {
                    true => self.hear_replies(docket, &challenges, round).await,
                    false => Ok(BTreeMap::new()),
                }
            };
            let (sequels, ()) = both(replies, self.admit(&mut added)).await?;

            let corrected = |entry: &&mut Entry| {
                sequels.get(&entry.finding.number()) == Some(&Sequel::Corrected)
            };
            self.establish(docket.iter_mut().filter(corrected).collect()).await?;
            let goes_on = |sequel| {
                sequel == Sequel::Corrected
                    || sequel == Sequel::Contested && round < self.roster.reply_rounds
            };
            due = sequels
                .iter()
                .filter(|&(_, &sequel)| goes_on(sequel))
                .map(|(&number, _)| number)
                .collect();
            due.extend(added.iter().map(|entry| entry.finding.number()));
            docket.append(&mut added);
        }
        fold_duplicates(docket);
        Ok(())
    }

    /// One round of examination. In the first, the examiner also looks for what was missed.
    async fn sit(
        &self,
        docket: &mut [Entry],
        due: &BTreeSet<u32>,
        examiner: &'static str,
        round: u32,
    ) -> Flow<(Challenges, Vec<Submission>)> {
        let mut sittings: BTreeMap<_, Vec<_>> = BTreeMap::new();
        let read = self.minutes().read.clone();
        if round == 1 {
            sittings.extend(read.iter().map(|&packet| ((packet, examiner), Vec::new())));
        }
        for entry in docket
            .iter_mut()
            .filter(|it| due.contains(&it.finding.number()) && read.contains(&it.packet))
        {
            let mut examiners = [examiner].into_iter().chain(self.roster.second_examiner);
            let stranger = examiners.find(|role| !entry.finding.is_reported_by(role));
            if let Some(role) = stranger.filter(|_| entry.finding.standing.is_open()) {
                sittings.entry((entry.packet, role)).or_default().push(entry);
            }
        }
        let sittings =
            sittings.into_iter().map(|((packet, role), entries)| Sitting { role, packet, entries });
        let results = together(sittings.map(|sitting| self.hold(sitting, round))).await?;
        let (challenges, added): (Vec<_>, Vec<_>) = results.into_iter().unzip();
        Ok((challenges.into_iter().flatten().collect(), added.into_iter().flatten().collect()))
    }

    async fn hold(&self, sitting: Sitting<'_>, round: u32) -> Flow<(Challenges, Vec<Submission>)> {
        let Sitting { role, packet, mut entries } = sitting;
        let findings = entries.iter().map(|entry| &entry.finding).collect_vec();
        let activity =
            if findings.is_empty() { "looks for what was missed" } else { "examines the findings" };
        let mut task =
            Task { round, ..Task::new(role, packet, activity) }.about("examine", &findings);
        task.context["messages"] = json!(self.messages);
        task.context["seeks_misses"] = json!(round == 1);
        task.focus.take_if(|_| round == 1);
        let Ok(Examination { responses, added }) = self.ask(task, Need::Required).await? else {
            return Ok(Default::default());
        };

        let mut challenges = Challenges::new();
        let mut responses = responses.into_iter().into_group_map_by(|response| response.finding);
        for entry in &mut entries {
            let number = entry.finding.number();
            let responses = responses.remove(&number).unwrap_or_default();
            entry.duplicate_of =
                responses.iter().find_map(|it| it.duplicate_of).or(entry.duplicate_of);
            let exchanges =
                responses.into_iter().map(|it| self.objection(it, role, round, &entry.finding));
            let exchanges = exchanges.collect::<Result<_>>()?;
            let challenge =
                standing::examine(&mut entry.finding, exchanges, |it| self.states_intent(it));
            let answerable =
                |it: &Challenge| *it != Challenge::Concern || self.roster.replies_to_concerns;
            challenges.extend(challenge.filter(answerable).map(|challenge| (number, challenge)));
        }
        self.note_strays(role, responses.into_keys());
        Ok((challenges, self.submit(added, role, packet)?))
    }

    async fn hear_replies(
        &self,
        docket: &mut [Entry],
        challenges: &Challenges,
        round: u32,
    ) -> Flow<BTreeMap<u32, Sequel>> {
        let can_reply =
            |entry: &Entry| self.roster.roles().any(|role| role == entry.finding.reporters[0]);
        let challenged = docket
            .iter_mut()
            .filter(|it| challenges.contains_key(&it.finding.number()) && can_reply(it));
        let lanes =
            super::by_reporter(challenged).map(|((packet, role), mut entries)| async move {
                let findings = entries.iter().map(|entry| &entry.finding).collect_vec();
                let task =
                    Task { round, ..Task::new(&role, packet, "replies") }.about("reply", &findings);
                let replies = self.ask::<Replies>(task, Need::Optional).await?;
                let replies = replies.into_iter().flat_map(|replies| replies.responses);
                let mut replies: BTreeMap<_, _> =
                    replies.map(|reply| (reply.finding, reply)).collect();

                let mut sequels = Vec::new();
                for Entry { finding, .. } in entries.iter_mut().map(|entry| &mut **entry) {
                    let number = finding.number();
                    if let Some(reply) = replies.remove(&number) {
                        sequels.push((
                            number,
                            self.take_reply(finding, challenges[&number], reply, round)?,
                        ));
                    }
                }
                self.note_strays(&role, replies.into_keys());
                Ok(sequels)
            });
        Ok(together(lanes).await?.into_iter().flatten().collect())
    }

    fn objection(
        &self,
        response: Response,
        role: &str,
        round: u32,
        finding: &Finding,
    ) -> Result<Exchange> {
        let Response { stance, ground, reason, citations, severity, .. } = response;
        Ok(Exchange {
            role: role.to_owned(),
            round,
            turn: Turn::Examine { stance, ground },
            reason: prose(&reason),
            citations: self.checked(citations, finding.reproduction.as_ref())?,
            severity: severity.filter(|&proposed| proposed != finding.severity),
        })
    }

    fn take_reply(
        &self,
        finding: &mut Finding,
        challenge: Challenge,
        reply: Reply,
        round: u32,
    ) -> Result<Sequel> {
        let role = finding.reporters[0].clone();
        let correction = reply.corrected.map(|claim| self.cite(claim, &role)).transpose()?;
        let exchange = Exchange {
            role,
            round,
            turn: Turn::Reply { action: reply.action },
            reason: prose(&reply.reason),
            citations: self.checked(reply.citations, finding.reproduction.as_ref())?,
            severity: reply.severity,
        };
        Ok(standing::reply(
            finding,
            challenge,
            exchange,
            correction.filter(|it| it.standing.stands()),
        ))
    }

    /// Whether the change wrote these lines, in a doc, a changelog or a test.
    fn states_intent(&self, place: &Place) -> bool {
        let file = self.change.file(place.side, &place.file);
        let in_rust_tests = || {
            let source = self.engine.snapshot.source(Side::Head, &place.file).ok().flatten();
            source.is_some_and(|it| {
                it.text.slice(Span { first: 1, last: place.line }).contains("#[test]")
            })
        };
        place.side == Side::Head
            && file.is_some_and(|file| file.changes(Side::Head, place.span()))
            && (paths::is_document(&place.file) || paths::is_test(&place.file) || in_rust_tests())
    }

    fn note_strays(&self, role: &str, numbers: impl Iterator<Item = u32>) {
        let note = |number| {
            format!(
                "the {role}'s response to F{number} was ignored: it was not asked about such a finding"
            )
        };
        self.minutes().limitations.extend(numbers.map(note));
    }
}

fn fold_duplicates(docket: &mut [Entry]) {
    let positions: BTreeMap<_, _> =
        docket.iter().enumerate().map(|(at, it)| (it.finding.number(), at)).collect();
    for at in 0..docket.len() {
        if let Some(&original) = docket[at].duplicate_of.and_then(|number| positions.get(&number))
            && let Ok([duplicate, original]) = docket.get_disjoint_mut([at, original])
        {
            fold_duplicate(&mut duplicate.finding, &mut original.finding);
        }
    }
}
