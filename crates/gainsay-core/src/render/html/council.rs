//! The page of a council: its advice, and then its debate.

use itertools::Itertools;
use serde_json::{Value, json};

use super::{Card, Masthead, Tone, UNFOLDED, cost, render};
use crate::domain::council::{Advice, Fix, Message, MessageKind, Recommendation, Verification};
use crate::domain::text::count;
use crate::render::council;

pub fn page(it: &Recommendation) -> String {
    let verified = it.fixes.iter().filter(|fix| fix.status == Verification::Verified).count();
    let masthead = Masthead {
        command: "council".to_owned(),
        run: &it.run,
        tone: match it.outcome {
            Advice::For => Tone::Good,
            Advice::Conditional => Tone::Warn,
            Advice::Against => Tone::Bad,
        },
        verdict: it.outcome.to_string(),
        reason: it.summary.clone(),
        notes: Vec::new(),
        facts: vec![
            ("Debate", count(it.transcript.len(), "message"), council::proceedings(it)),
            ("Members", it.members.len().to_string(), format!("{} failed", it.absences.len())),
            ("Fixes", it.fixes.len().to_string(), format!("{verified} verified")),
            cost(it.usage),
        ],
    };
    let rounds = it.transcript.chunk_by(|one, next| one.round == next.round);
    let rounds = rounds.map(|round| (round[0].round, round.iter().map(turn).collect_vec()));
    let members = it.members.iter().map(|member| {
        let has_failed = it.absences.iter().any(|absence| absence.role == member.role);
        let (status, tone) =
            if has_failed { ("failed", Tone::Bad) } else { ("seated", Tone::Plain) };
        (&member.role, status, tone, format!("`{}`", member.model))
    });
    let fixes = it.fixes.iter().enumerate().map(|(at, fix)| (card(fix, at < UNFOLDED), fix));
    let context = json!({
        "council": {"motion": it.motion, "reasoning": it.reasoning},
        "advice": council::advice(it),
        "fixes": fixes.collect_vec(),
        "record": council::record(it),
        "rounds": rounds.collect_vec(),
        "members": members.collect_vec(),
    });
    render("council", masthead, context)
}

fn card(fix: &Fix, is_open: bool) -> Card<'_> {
    Card {
        id: &fix.id,
        severity: fix.severity.to_string(),
        title: &fix.title,
        standing: fix.status.to_string().to_lowercase(),
        tone: if fix.status == Verification::Verified { Tone::Good } else { Tone::Plain },
        file: fix.place().map_or("", |place| &place.file),
        place: fix.place().map(council::place).unwrap_or_default(),
        tags: vec![fix.category.to_string()],
        is_open,
        has_fallen: false,
    }
}

fn turn(message: &Message) -> Value {
    let tone = match message.kind {
        MessageKind::CriticalDiscovery | MessageKind::Unsubstantiated => Tone::Bad,
        MessageKind::Objection | MessageKind::Rebuttal | MessageKind::Probe => Tone::Warn,
        MessageKind::Concession | MessageKind::Satisfied => Tone::Good,
        _ => Tone::Plain,
    };
    let to = message.to.as_ref().map_or(String::new(), |to| format!(" to {to}"));
    json!([
        message,
        format!("{}{to}", message.kind),
        tone,
        council::conceded(message).collect_vec()
    ])
}
