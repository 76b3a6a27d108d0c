//! The page of `gainsay synthesize`.

use itertools::Itertools;
use serde_json::json;

use super::{Card, Masthead, Tone, render};
use crate::domain::finding::Support;
use crate::domain::synthesis::{Item, Level, Synthesis};
use crate::render::adverse;

pub fn page(synthesis: &Synthesis) -> String {
    let masthead = Masthead {
        command: "synthesis".to_owned(),
        run: "",
        tone: match synthesis.consensus_score {
            ..0.0 => Tone::Bad,
            0.0 => Tone::Warn,
            _ => Tone::Good,
        },
        verdict: synthesis.consensus_label.clone(),
        reason: adverse::counts(synthesis),
        notes: vec!["No citation was checked, and no code was run.".to_owned()],
        facts: Vec::new(),
    };
    let reviewers = adverse::reviewers(synthesis);
    let reviewers = reviewers.map(|[name, verdict, summary]| (name, verdict, Tone::Plain, summary));
    let sections = adverse::groups(synthesis).into_iter().map(|(heading, items)| {
        (heading, items.into_iter().map(|item| (card(item), item)).collect_vec())
    });
    let context = json!({"reviewers": reviewers.collect_vec(), "sections": sections.collect_vec()});
    render("synthesis", masthead, context)
}

fn card(item: &Item) -> Card<'_> {
    Card {
        severity: item.severity.to_string(),
        title: &item.title,
        standing: item.confidence.to_string(),
        tone: if item.confidence == Support::Disputed { Tone::Warn } else { Tone::Plain },
        file: item.file.as_deref().unwrap_or_default(),
        place: adverse::place(item).unwrap_or_default(),
        tags: vec![format!("from {}", item.reporters.join(", "))],
        is_open: item.severity == Level::Critical,
        ..Card::default()
    }
}
