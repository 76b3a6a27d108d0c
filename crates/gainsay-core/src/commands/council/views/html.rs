//! The page of a council: its advice, and then its debate.

use itertools::Itertools;
use serde_json::{Value, json};

use super::wording;
use crate::base::text::count;
use crate::commands::council::recommendation::{
    Advice, Fix, Message, MessageKind, Recommendation, Verification,
};
use crate::render::html::{Card, Masthead, Tone, UNFOLDED, cost, render};

pub fn page(recommendation: &Recommendation) -> String {
    let verified =
        recommendation.fixes.iter().filter(|fix| fix.status == Verification::Verified).count();
    let masthead = Masthead {
        command: "council".to_owned(),
        run: &recommendation.run,
        tone: match recommendation.outcome {
            Advice::For => Tone::Good,
            Advice::Conditional => Tone::Warn,
            Advice::Against => Tone::Bad,
        },
        verdict: recommendation.outcome.to_string(),
        reason: recommendation.summary.clone(),
        notes: Vec::new(),
        facts: vec![
            (
                "Debate",
                count(recommendation.transcript.len(), "message"),
                wording::debate_summary(recommendation),
            ),
            (
                "Members",
                recommendation.members.len().to_string(),
                format!("{} failed", recommendation.absences.len()),
            ),
            ("Fixes", recommendation.fixes.len().to_string(), format!("{verified} verified")),
            cost(recommendation.usage),
        ],
    };
    let rounds = recommendation.transcript.chunk_by(|one, next| one.round == next.round);
    let rounds = rounds.map(|round| (round[0].round, round.iter().map(turn).collect_vec()));
    let members = recommendation.members.iter().map(|member| {
        let has_failed = recommendation.absences.iter().any(|absence| absence.role == member.role);
        let (status, tone) =
            if has_failed { ("failed", Tone::Bad) } else { ("seated", Tone::Plain) };
        (&member.role, status, tone, format!("`{}`", member.model))
    });
    let fixes =
        recommendation.fixes.iter().enumerate().map(|(at, fix)| (card(fix, at < UNFOLDED), fix));
    let context = json!({
        "council": {"motion": recommendation.motion, "reasoning": recommendation.reasoning},
        "advice": wording::advice(recommendation),
        "fixes": fixes.collect_vec(),
        "record": wording::record(recommendation),
        "rounds": rounds.collect_vec(),
        "members": members.collect_vec(),
    });
    render(("council", include_str!("council.html")), &[], masthead, context)
}

fn card(fix: &Fix, is_open: bool) -> Card<'_> {
    Card {
        id: &fix.id,
        severity: fix.severity.to_string(),
        title: &fix.title,
        standing: fix.status.to_string().to_lowercase(),
        tone: if fix.status == Verification::Verified { Tone::Good } else { Tone::Plain },
        file: fix.place().map_or("", |place| &place.file),
        place: fix.place().map(wording::place).unwrap_or_default(),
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
        wording::conceded(message).collect_vec()
    ])
}
