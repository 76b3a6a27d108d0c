//! Cross-examination: who is asked what, and in which round. `domain::standing` says what follows.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use serde_json::json;

use super::answers::{Examination, Replies, Reply, Response};
use super::docket::{Entry, Submission, fold_duplicates, prose};
use super::minutes::Need;
use super::roster::{Concerns, Examiners};
use super::{Proceeding, Task};
use crate::domain::change::Side;
use crate::domain::citation::Place;
use crate::domain::finding::{Exchange, Finding, Standing, Turn};
use crate::domain::paths;
use crate::domain::standing::{self, Challenge, Sequel};
use crate::domain::text::{Span, count};
use crate::engine::{Flow, both, together};
use crate::error::Result;

/// What examiners said in one round.
#[derive(Default)]
pub struct Hearing {
    /// By the finding's number.
    pub exchanges: BTreeMap<u32, Vec<Exchange>>,
    pub duplicates: BTreeMap<u32, u32>,
    pub added: Vec<Submission>,
}

/// The challenges that a round leaves for reporters to answer, by the finding's number.
type Challenges = BTreeMap<u32, Challenge>;

impl Proceeding<'_> {
    pub(super) async fn examine(&self, docket: &mut Vec<Entry>) -> Flow<()> {
        let is_new = |entry: &Entry| {
            matches!(entry.finding.standing, Standing::Unexamined | Standing::Proven)
        };
        let mut due: BTreeSet<_> =
            docket.iter().filter(|it| is_new(it)).map(|it| it.finding.number()).collect();

        // The round after the last reply is for what was corrected in it, and for a closing word.
        let last_contest = self.roster.reply_rounds + u32::from(self.roster.examiner_closes);
        for round in 1..=self.roster.reply_rounds + 1 {
            let (challenges, submissions) = self.sit(docket, &due, round).await?;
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
                sequel == Sequel::Corrected || sequel == Sequel::Contested && round < last_contest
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

    /// An examiner's task. In the first round, it also looks for what was missed.
    pub(super) fn examination<'a>(
        &self,
        role: &'a str,
        packet: usize,
        findings: &[&Finding],
        round: u32,
    ) -> Task<'a> {
        let activity =
            if findings.is_empty() { "looks for what was missed" } else { "examines the findings" };
        let mut task =
            Task { round, ..Task::new(role, packet, activity) }.about("examine", findings);
        if self.roster.examiners == Examiners::Peers {
            task.context["role"] = json!(self.roster.reader(role));
        }
        task.context["charge"] = json!(self.roster.charge);
        task.context["messages"] = json!(self.messages);
        task.context["seeks_misses"] = json!(round == 1);
        task.focus.take_if(|_| round == 1);
        task
    }

    /// Puts each task to its examiner, and checks what they cite. No finding is changed yet.
    pub(super) async fn hear(
        &self,
        sittings: Vec<(Task<'_>, Vec<&Finding>)>,
        need: Need,
    ) -> Flow<Hearing> {
        let lanes = sittings.into_iter().map(|(task, findings)| async move {
            let seat = (task.role, task.packet, task.round);
            Ok((seat, findings, self.ask::<Examination>(task, need).await?))
        });
        let mut hearing = Hearing::default();
        for ((role, packet, round), findings, answer) in together(lanes).await? {
            let Ok(Examination { responses, added }) = answer else { continue };
            let mut responses = responses.into_iter().into_group_map_by(|it| it.finding);
            for finding in findings {
                let number = finding.number();
                // An entry, even an empty one, shows that an examiner has answered.
                let exchanges = hearing.exchanges.entry(number).or_default();
                for response in responses.remove(&number).unwrap_or_default() {
                    if let Some(original) = response.duplicate_of {
                        hearing.duplicates.entry(number).or_insert(original);
                    }
                    exchanges.push(self.objection(response, role, round, finding)?);
                }
            }
            self.note_strays(role, responses.into_keys());
            hearing.added.extend(self.submit(added, role, packet)?);
        }
        Ok(hearing)
    }

    /// One round of examination.
    async fn sit(
        &self,
        docket: &mut [Entry],
        due: &BTreeSet<u32>,
        round: u32,
    ) -> Flow<(Challenges, Vec<Submission>)> {
        let read = self.minutes().read.clone();
        let sittings = read.iter().flat_map(|(&packet, readers)| {
            let here = docket.iter().filter(|it| it.packet == packet).map(|it| &it.finding);
            let settled = here
                .clone()
                .filter(|it| it.standing == Standing::PreExisting && it.proof.is_some());
            let settled = settled.map(|it| &it.title).collect_vec();
            let open = here.filter(|it| due.contains(&it.number()) && it.standing.is_open());
            let mut sittings = self.sittings(packet, readers, &open.collect_vec(), round);
            for (task, _) in &mut sittings {
                task.context["settled"] = json!(settled);
            }
            sittings
        });
        // Peers examine each other, so no finding depends on any one of them.
        let among_peers = self.roster.examiners == Examiners::Peers;
        let need = if among_peers { Need::Optional } else { Need::Required };
        let mut hearing = self.hear(sittings.collect(), need).await?;

        let mut challenges = Challenges::new();
        for Entry { finding, duplicate_of, .. } in docket {
            let number = finding.number();
            *duplicate_of = hearing.duplicates.remove(&number).or(*duplicate_of);
            let exchanges = hearing.exchanges.remove(&number).unwrap_or_default();
            let challenge = standing::examine(finding, exchanges, |it| self.states_intent(it));
            let is_closing = self.roster.examiner_closes && round > self.roster.reply_rounds;
            if is_closing && challenge == Some(Challenge::Evidence) {
                let rounds = count(round as usize, "round");
                finding.reason = format!("it is still contested after {rounds}");
            }
            let answerable = |it: &Challenge| {
                *it != Challenge::Concern || self.roster.concerns != Concerns::Noted
            };
            challenges.extend(challenge.filter(answerable).map(|challenge| (number, challenge)));
        }
        Ok((challenges, hearing.added))
    }

    /// Who examines which of a packet's findings. Nobody examines their own.
    fn sittings<'a>(
        &'a self,
        packet: usize,
        readers: &'a [String],
        findings: &[&'a Finding],
        round: u32,
    ) -> Vec<(Task<'a>, Vec<&'a Finding>)> {
        let seekers = self.roster.seekers(&readers.iter().map(String::as_str).collect_vec());
        let mut sittings = Vec::new();
        for role in seekers {
            let (own, others): (Vec<_>, Vec<_>) =
                findings.iter().copied().partition(|finding| finding.is_reported_by(role));
            if self.roster.examiners == (Examiners::Critic { is_examined: true }) {
                let reader = self.roster.first_reader();
                let added = own.iter().copied().filter(|it| !it.is_reported_by(reader));
                let added = added.collect_vec();
                if !added.is_empty() {
                    sittings.push((self.examination(reader, packet, &added, round), added));
                }
            }
            if round == 1 || !others.is_empty() {
                let mut task = self.examination(role, packet, &others, round);
                task.context["own"] = json!(own);
                sittings.push((task, others));
            }
        }
        sittings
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
                let mut task =
                    Task { round, ..Task::new(&role, packet, "replies") }.about("reply", &findings);
                task.context["must_cite"] =
                    json!(self.roster.concerns == Concerns::AnsweredWithCode);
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
        mut reply: Reply,
        round: u32,
    ) -> Result<Sequel> {
        let role = finding.reporters[0].clone();
        let correction = reply.corrected.take().map(|claim| self.cite(claim, &role)).transpose()?;
        let correction = correction.filter(|it| it.standing.stands());
        let exchange = self.rejoinder(reply, &role, round, finding)?;
        let must_cite =
            challenge == Challenge::Concern && self.roster.concerns == Concerns::AnsweredWithCode;
        Ok(match must_cite && exchange.citations.is_empty() && correction.is_none() {
            true => standing::bare_reply(finding, exchange),
            false => standing::reply(finding, challenge, exchange, correction),
        })
    }

    pub(super) fn rejoinder(
        &self,
        reply: Reply,
        role: &str,
        round: u32,
        finding: &Finding,
    ) -> Result<Exchange> {
        Ok(Exchange {
            role: role.to_owned(),
            round,
            turn: Turn::Reply { action: reply.action },
            reason: prose(&reply.reason),
            citations: self.checked(reply.citations, finding.reproduction.as_ref())?,
            severity: reply.severity,
        })
    }

    /// Whether the change wrote these lines, in a doc, a changelog or a test.
    pub(super) fn states_intent(&self, place: &Place) -> bool {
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

    pub(super) fn note_strays(&self, role: &str, numbers: impl Iterator<Item = u32>) {
        let note = |number| {
            format!(
                "the {role}'s response to F{number} was ignored: it was not asked about such a finding"
            )
        };
        self.minutes().limitations.extend(numbers.map(note));
    }
}
