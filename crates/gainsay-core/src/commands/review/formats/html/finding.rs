//! What `finding.html` shows of a finding.

use itertools::Itertools;
use serde_json::{Value, json};

use crate::commands::review::discussion;
use crate::commands::review::formats::wording;
use crate::domain::finding::{Exchange, Finding, Standing, Turn};
use crate::domain::judge::Gate;
use crate::domain::proof::Behaviour;
use crate::render::html::{Card, Tone, listing};
use crate::render::{phrases, words};

pub fn context(finding: &Finding, gate: Gate, is_open: bool) -> Value {
    let runs = finding.proof.iter().flat_map(wording::runs).map(|(side, result, run)| {
        let tone = match run.behaviour {
            Behaviour::Passes => Tone::Good,
            Behaviour::FailsAsClaimed => Tone::Bad,
            Behaviour::FailsOtherwise | Behaviour::Inconclusive => Tone::Warn,
        };
        (side, result, tone, run.output.trim_end())
    });
    let edits = finding.reproduction.iter().flat_map(|it| &it.edits).map(listing::of_edit);
    json!({
        "finding": finding,
        "card": card(finding, gate, is_open),
        "listings": listing::of_finding(finding),
        "is_proven": finding.is_proven(),
        "runs": runs.collect_vec(),
        "turns": finding.exchanges.iter().map(turn).collect_vec(),
        "ruling": wording::unsaid_reason(finding).filter(|_| finding.standing.is_open()),
        "consensus": wording::consensus(finding),
        "replies": discussion::views::exchange(finding, true),
        "detail": wording::detail(finding),
        "lenience": wording::why_not_blocking(gate, finding),
        "fix": wording::fix(finding),
        "edits": edits.collect_vec(),
    })
}

fn card(finding: &Finding, gate: Gate, is_open: bool) -> Card<'_> {
    let Finding { id, title, standing, place, .. } = finding;
    let has_fallen = !standing.is_open();
    let tags = [
        Some(finding.kind.to_string()),
        finding.history.filter(|_| !has_fallen).map(|history| history.to_string()),
        (!finding.reporters.is_empty())
            .then(|| format!("from {}", words::roles(&finding.reporters))),
        gate.blocks(finding).then(|| "blocks".to_owned()),
        has_fallen.then(|| wording::status_reason(finding)),
    ];
    Card {
        id,
        severity: finding.severity.to_string(),
        title,
        standing: words::status(finding).to_owned(),
        tone: match standing {
            _ if gate.blocks(finding) => Tone::Bad,
            Standing::Disputed => Tone::Warn,
            Standing::Fixed => Tone::Good,
            _ => Tone::Plain,
        },
        file: &place.file,
        place: phrases::place(place),
        tags: tags.into_iter().flatten().collect(),
        is_open,
        has_fallen,
    }
}

fn turn(exchange: &Exchange) -> (&Exchange, String, String, Tone) {
    let tone = match exchange.turn {
        turn if turn.is_objection() => Tone::Warn,
        Turn::Examine { .. } => Tone::Good,
        _ => Tone::Plain,
    };
    (exchange, words::role(&exchange.role), wording::act(exchange), tone)
}
