//! The rounds of a debate: who speaks when, and what enters the transcript.

use itertools::Itertools;
use serde_json::json;

use super::Sitting;
use super::answers::{Id, Moderation, Outcome, Query, Questioning, Speech};
use super::seats::{ARBITER, Bench, QUESTIONER, Seat};
use crate::domain::council::{Message, MessageKind};
use crate::domain::text::{clip, squeeze};
use crate::engine::{Flow, both, together};
use crate::error::Result;

/// How many probes, or clarifications, one turn may add.
const MAX_QUERIES: usize = 2;
const GIST_BYTES: usize = 200;
const LINE_BYTES: usize = 130;

#[derive(Clone, Copy, PartialEq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
enum Turn {
    Study,
    Argument,
    Closing,
}

type Speeches<'a> = Vec<(&'a Seat, Speech)>;

impl<'a> Sitting<'a> {
    pub(super) async fn debate(&mut self) -> Flow<()> {
        let (agenda, rounds) = (self.agenda, self.agenda.proposal.rounds.get());
        while self.round < rounds && !self.converged {
            self.round += 1;
            // Advocates read the code alone as they open, and critics do so meanwhile.
            let studies = self.round == 1 && agenda.is_code();
            let students = agenda.bench(Bench::Critic).filter(|_| studies);
            let meanwhile = both(self.hear(students, Turn::Study), self.question(false));
            let advocates = self.hear(agenda.bench(Bench::Advocate), Turn::Argument);
            let (speeches, (notes, questioning)) = both(advocates, meanwhile).await?;
            self.notes = notes.into_iter().map(|(seat, note)| (seat.name.clone(), note)).collect();
            self.enter_speeches(speeches, Turn::Argument)?;
            self.enter_all(questioning)?;

            let speeches = self.hear(agenda.bench(Bench::Critic), Turn::Argument).await?;
            self.enter_speeches(speeches, Turn::Argument)?;
            // Nothing can repeat itself in the first round, and the last ends anyway.
            if (2..rounds).contains(&self.round) {
                self.moderate().await?;
            }
        }
        let summaries = self.hear(agenda.seats.iter(), Turn::Closing).await?;
        self.enter_speeches(summaries, Turn::Closing)?;
        let closures = self.question(true).await?;
        Ok(self.enter_all(closures)?)
    }

    /// These debaters speak at once, and none hears the others.
    async fn hear(&self, seats: impl Iterator<Item = &'a Seat>, turn: Turn) -> Flow<Speeches<'a>> {
        let activity = &match turn {
            Turn::Study => "reads the code".to_owned(),
            Turn::Argument => format!("speaks in round {}", self.round),
            Turn::Closing => "sums up".to_owned(),
        };
        let speak = async |seat: &'a Seat| {
            let unheard = self.transcript.iter().rev().take_while(|it| it.speaker != seat.name);
            let questions = unheard.filter(|it| it.to.as_ref() == Some(&seat.name));
            let context = json!({
                "seat": seat,
                "turn": turn,
                "focus": seat.focus(),
                "angle": seat.angle(),
                "colleagues": turn == Turn::Argument && self.agenda.bench(seat.bench).count() > 1,
                "notes": self.notes.get(&seat.name).filter(|_| turn == Turn::Argument),
                "questions": questions.map(|it| it.id).sorted().collect_vec(),
            });
            Ok(self.ask(&seat.name, activity, context).await?.map(|speech| (seat, speech)))
        };
        Ok(together(seats.map(&speak)).await?.into_iter().flatten().collect())
    }

    /// The questioner reads the last whole round, and closes the probes that could be answered.
    async fn question(&self, is_over: bool) -> Flow<Vec<Message>> {
        let is_due = |probe: &&Message| {
            let mut later = self.transcript[probe.id as usize..].iter();
            probe.kind == MessageKind::Probe
                && probe.closure(&self.transcript).is_none()
                && later.any(|message| probe.to.as_ref() == Some(&message.speaker))
        };
        let due = self.transcript.iter().filter(is_due).map(|probe| probe.id).collect_vec();
        if self.transcript.is_empty() || is_over && due.is_empty() {
            return Ok(Vec::new());
        }
        let round = self.round - 1;
        let turn =
            if is_over { "closes the probes".into() } else { format!("reads round {round}") };
        let context = json!({"due": due, "is_over": is_over, "round": round});
        let Some(Questioning { closed, probes }) = self.ask(QUESTIONER, &turn, context).await?
        else {
            return Ok(Vec::new());
        };
        let closed = closed.into_iter().filter(|it| due.contains(&it.probe.0));
        let closures = closed.unique_by(|it| it.probe.0).map(|closure| Message {
            speaker: QUESTIONER.to_owned(),
            kind: match closure.outcome {
                Outcome::Satisfied => MessageKind::Satisfied,
                Outcome::Unsubstantiated => MessageKind::Unsubstantiated,
                Outcome::OutOfScope => MessageKind::OutOfScope,
            },
            replies_to: vec![closure.probe.0],
            gist: closure.reason,
            ..Message::default()
        });
        let probes = self.queries(QUESTIONER, MessageKind::Probe, probes);
        Ok(closures.chain(probes.into_iter().filter(|_| !is_over)).collect())
    }

    async fn moderate(&mut self) -> Flow<()> {
        let turn = format!("weighs round {}", self.round);
        let mut messages = Vec::new();
        if let Some(moderation) = self.ask::<Moderation>(ARBITER, &turn, json!({})).await? {
            self.converged = moderation.converged;
            let ruling = if self.converged { "The debate ends." } else { "The debate goes on." };
            messages = self.queries(ARBITER, MessageKind::Clarification, moderation.clarifications);
            messages.push(Message {
                speaker: ARBITER.to_owned(),
                kind: MessageKind::Ruling,
                gist: ruling.to_owned(),
                text: moderation.reason,
                ..Message::default()
            });
        }
        Ok(self.enter_all(messages)?)
    }

    /// Each query goes to the debater whose message it is about.
    fn queries(&self, speaker: &str, kind: MessageKind, queries: Vec<Query>) -> Vec<Message> {
        let message = |query: Query| {
            Some(Message {
                speaker: speaker.to_owned(),
                kind,
                to: Some(self.argument(query.message)?.speaker.clone()),
                replies_to: vec![query.message.0],
                gist: query.claim,
                text: query.question,
                ..Message::default()
            })
        };
        queries.into_iter().filter_map(message).take(MAX_QUERIES).collect()
    }

    /// The debater's message with this id.
    pub(super) fn argument(&self, Id(id): Id) -> Option<&Message> {
        self.transcript.get((id as usize).checked_sub(1)?).filter(|it| it.is_argument())
    }

    fn enter_speeches(&mut self, speeches: Speeches, turn: Turn) -> Result<()> {
        let mut messages = Vec::new();
        for (seat, speech) in speeches {
            let cited = speech.citations.iter().filter(|it| !it.quote.trim().is_empty());
            let cited = cited.filter(|_| self.agenda.is_code());
            let located: Vec<_> = cited.map(|it| self.engine.snapshot.locate(it)).try_collect()?;
            let (citations, false_quotes) = located.into_iter().partition_result();
            let gist = if speech.gist.trim().is_empty() { &speech.text } else { &speech.gist };
            let heard = 1..=self.transcript.len() as u32;
            messages.push(Message {
                speaker: seat.name.clone(),
                kind: match speech.kind {
                    MessageKind::CriticalDiscovery => speech.kind,
                    _ if turn == Turn::Closing => MessageKind::Summary,
                    // A debater cannot pose as the questioner or the arbiter.
                    kind if kind >= MessageKind::Summary => MessageKind::Position,
                    kind => kind,
                },
                replies_to: speech
                    .replies_to
                    .iter()
                    .map(|id| id.0)
                    .filter(|id| heard.contains(id))
                    .collect(),
                gist: clip(&squeeze(gist), GIST_BYTES).into_owned(),
                text: speech.text,
                citations,
                false_quotes,
                concedes: speech.concedes,
                ..Message::default()
            });
        }
        self.enter_all(messages)
    }

    /// Ends a turn: numbers its messages, and tells the user of those that are new.
    fn enter_all(&mut self, messages: Vec<Message>) -> Result<()> {
        self.roll_call()?;
        for message in messages {
            let id = self.transcript.len() as u32 + 1;
            let message = Message { id, round: self.round, ..message };
            if self.engine.remember(&format!("told-{id}"), &true)? {
                let line = format!("{}: {}", message.heading(), squeeze(&message.gist));
                self.engine.notify(clip(&line, LINE_BYTES).into_owned());
            }
            self.transcript.push(message);
        }
        Ok(())
    }
}
