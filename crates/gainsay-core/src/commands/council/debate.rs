//! The rounds of a debate: who speaks when, and what enters the transcript.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde_json::json;

use super::answers::{Moderation, Outcome, Query, Questioning, Speech};
use super::ask::ask;
use super::context::CouncilContext;
use super::recommendation::{Message, MessageKind};
use super::references::Reference;
use super::seats::{ARBITER, QUESTIONER, Seat, Team};
use super::transcript::Transcript;
use crate::base::error::Result;
use crate::base::text::{clip, squeeze};
use crate::engine::{Flow, both, together};

/// How many probes, or clarifications, one turn may add.
const MAX_QUERIES: usize = 2;
const GIST_BYTES: usize = 200;

/// What a debater is asked to do.
#[derive(Clone, Copy, PartialEq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
enum Phase {
    Study,
    Argument,
    Closing,
}

/// What debaters said, by their names.
type Speeches = Vec<(String, Speech)>;

/// Fills the transcript. Returns whether the arbiter ended the debate early.
pub async fn debate(cx: &mut CouncilContext<'_>) -> Flow<bool> {
    let (setup, rounds) = (cx.setup, cx.setup.proposal.rounds.get());
    let advocates = setup.team(Team::Advocate).collect_vec();
    let critics = setup.team(Team::Critic).collect_vec();
    let no_notes = BTreeMap::new();
    let mut converged = false;
    while cx.transcript.round < rounds && !converged {
        cx.transcript.round += 1;
        // While the advocates open, each critic reads the code alone and takes notes.
        let studying = if cx.transcript.round == 1 && setup.is_code() { &critics[..] } else { &[] };
        let meanwhile = both(speak(cx, studying, Phase::Study, &no_notes), question(cx, false));
        let arguments = speak(cx, &advocates, Phase::Argument, &no_notes);
        let (speeches, (notes, questioning)) = both(arguments, meanwhile).await?;
        add_speeches(cx, speeches, Phase::Argument)?;
        end_turn(cx, questioning)?;

        let notes = BTreeMap::from_iter(notes);
        let speeches = speak(cx, &critics, Phase::Argument, &notes).await?;
        add_speeches(cx, speeches, Phase::Argument)?;
        // Nothing can repeat itself in the first round, and the last ends anyway.
        if (2..rounds).contains(&cx.transcript.round) {
            converged = moderate(cx).await?;
        }
    }
    let everyone = setup.seats.iter().collect_vec();
    let summaries = speak(cx, &everyone, Phase::Closing, &no_notes).await?;
    add_speeches(cx, summaries, Phase::Closing)?;
    let closures = question(cx, true).await?;
    end_turn(cx, closures)?;
    Ok(converged)
}

/// These debaters speak at once, and none hears the others. Each is shown its own `notes`.
async fn speak(
    cx: &CouncilContext<'_>,
    seats: &[&Seat],
    phase: Phase,
    notes: &BTreeMap<String, Speech>,
) -> Flow<Speeches> {
    let activity = match phase {
        Phase::Study => "reads the code".to_owned(),
        Phase::Argument => format!("speaks in round {}", cx.transcript.round),
        Phase::Closing => "sums up".to_owned(),
    };
    let mut calls = Vec::new();
    for seat in seats {
        let latest_first = cx.transcript.messages.iter().rev();
        let unanswered = latest_first
            .take_while(|message| message.speaker != seat.name)
            .filter(|message| message.to.as_ref() == Some(&seat.name));
        let context = json!({
            "seat": seat,
            "turn": phase,
            "focus": seat.focus(),
            "angle": seat.angle(),
            "colleagues": phase == Phase::Argument && cx.setup.team(seat.team).count() > 1,
            "notes": notes.get(&seat.name),
            "questions": unanswered.map(|message| message.id).sorted().collect_vec(),
        });
        calls.push(ask::<Speech>(cx, &seat.name, &activity, context, []));
    }
    let speeches = together(calls).await?;
    let named = seats.iter().zip(speeches);
    Ok(named.filter_map(|(seat, speech)| Some((seat.name.clone(), speech?))).collect())
}

/// The questioner reads the last whole round, and closes the probes that could be answered.
async fn question(cx: &CouncilContext<'_>, is_over: bool) -> Flow<Vec<Message>> {
    let messages = &cx.transcript.messages;
    let is_due = |probe: &&Message| {
        let mut later = messages[probe.id as usize..].iter();
        probe.kind == MessageKind::Probe
            && probe.closure(messages).is_none()
            && later.any(|message| probe.to.as_ref() == Some(&message.speaker))
    };
    let due = messages.iter().filter(is_due).map(|probe| probe.id).collect_vec();
    if messages.is_empty() || is_over && due.is_empty() {
        return Ok(Vec::new());
    }
    let round = cx.transcript.round - 1;
    let activity =
        if is_over { "closes the probes".into() } else { format!("reads round {round}") };
    let context = json!({"due": due, "is_over": is_over, "round": round});
    let open = due.iter().copied().map(Reference::Probe);
    let Some(Questioning { closed, probes }) =
        ask(cx, QUESTIONER, &activity, context, open).await?
    else {
        return Ok(Vec::new());
    };
    let closed = closed.into_iter().filter(|closure| due.contains(&closure.probe.0));
    let closures = closed.unique_by(|closure| closure.probe.0).map(|closure| Message {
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
    let mut said = closures.collect_vec();
    if !is_over {
        said.extend(address(&cx.transcript, QUESTIONER, MessageKind::Probe, probes));
    }
    Ok(said)
}

/// The arbiter weighs a round. Returns whether it ends the debate.
async fn moderate(cx: &mut CouncilContext<'_>) -> Flow<bool> {
    let activity = format!("weighs round {}", cx.transcript.round);
    let Some(Moderation { reason, converged, clarifications }) =
        ask(cx, ARBITER, &activity, json!({}), []).await?
    else {
        end_turn(cx, Vec::new())?;
        return Ok(false);
    };
    let mut said = address(&cx.transcript, ARBITER, MessageKind::Clarification, clarifications);
    said.push(Message {
        speaker: ARBITER.to_owned(),
        kind: MessageKind::Ruling,
        gist: if converged { "The debate ends." } else { "The debate goes on." }.to_owned(),
        text: reason,
        ..Message::default()
    });
    end_turn(cx, said)?;
    Ok(converged)
}

/// Addresses each query to the debater whose message it is about.
fn address(
    transcript: &Transcript,
    speaker: &str,
    kind: MessageKind,
    queries: Vec<Query>,
) -> Vec<Message> {
    let message = |query: Query| {
        Some(Message {
            speaker: speaker.to_owned(),
            kind,
            to: Some(transcript.argument(query.message)?.speaker.clone()),
            replies_to: vec![query.message.0],
            gist: query.claim,
            text: query.question,
            ..Message::default()
        })
    };
    queries.into_iter().filter_map(message).take(MAX_QUERIES).collect()
}

/// Checks the quotes of each speech, and ends the turn.
fn add_speeches(cx: &mut CouncilContext, speeches: Speeches, phase: Phase) -> Result<()> {
    let heard = 1..=cx.transcript.messages.len() as u32;
    let mut messages = Vec::new();
    for (speaker, speech) in speeches {
        let (mut citations, mut false_quotes) = (Vec::new(), Vec::new());
        for citation in &speech.citations {
            if cx.setup.is_code() && !citation.quote.trim().is_empty() {
                match cx.engine.snapshot.locate(citation)? {
                    Ok(place) => citations.push(place),
                    Err(why) => false_quotes.push(why.to_string()),
                }
            }
        }
        let gist = if speech.gist.trim().is_empty() { &speech.text } else { &speech.gist };
        let replies_to = speech.replies_to.iter().map(|id| id.0).filter(|id| heard.contains(id));
        messages.push(Message {
            speaker,
            kind: match speech.kind {
                MessageKind::CriticalDiscovery => speech.kind,
                _ if phase == Phase::Closing => MessageKind::Summary,
                // A debater cannot pose as the questioner or the arbiter.
                kind if kind >= MessageKind::Summary => MessageKind::Position,
                kind => kind,
            },
            replies_to: replies_to.collect(),
            gist: clip(&squeeze(gist), GIST_BYTES).into_owned(),
            text: speech.text,
            citations,
            false_quotes,
            concedes: speech.concedes,
            ..Message::default()
        });
    }
    end_turn(cx, messages)
}

/// A turn's messages enter the transcript only if the council can go on after it.
fn end_turn(cx: &mut CouncilContext, messages: Vec<Message>) -> Result<()> {
    cx.failures().end_turn(cx.engine, cx.setup)?;
    cx.transcript.add(cx.engine, messages)
}
