//! The page of `gainsay synthesize`.

use itertools::Itertools;
use serde_json::json;

use super::wording;
use crate::commands::review::formats::adverse::{Item, Level, Synthesis};
use crate::domain::finding::Support;
use crate::render::html::{Card, Masthead, Tone, render};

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
        reason: wording::counts(synthesis),
        notes: vec!["No citation was checked, and no code was run.".to_owned()],
        facts: Vec::new(),
    };
    let reviewers = wording::reviewers(synthesis);
    let reviewers = reviewers.map(|[name, verdict, summary]| (name, verdict, Tone::Plain, summary));
    let sections = wording::groups(synthesis).into_iter().map(|(heading, items)| {
        (heading, items.into_iter().map(|item| (card(item), item)).collect_vec())
    });
    let context = json!({"reviewers": reviewers.collect_vec(), "unused": synthesis.unused, "sections": sections.collect_vec()});
    render(("synthesis", include_str!("synthesis.html")), &[], masthead, context)
}

fn card(item: &Item) -> Card<'_> {
    Card {
        severity: item.severity.to_string(),
        title: &item.title,
        standing: item.confidence.to_string(),
        tone: if item.confidence == Support::Disputed { Tone::Warn } else { Tone::Plain },
        file: item.file.as_deref().unwrap_or_default(),
        place: wording::place(item).unwrap_or_default(),
        tags: vec![format!("from {}", item.reporters.join(", "))],
        is_open: item.severity == Level::Critical,
        ..Card::default()
    }
}
