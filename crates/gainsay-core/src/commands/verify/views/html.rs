//! The page of a verification: a review's page, with its own masthead and the criteria.

use serde_json::{Value, json};

use super::wording;
use crate::commands::review::formats::html as review;
use crate::domain::criterion::{Criterion, Showing};
use crate::domain::report::Report;
use crate::render::html::{Card, Masthead, Tone, render};
use crate::render::{phrases, words};

pub fn page(report: &Report) -> String {
    // A criterion's card stands for its finding too.
    let mut rest = report.clone();
    rest.findings.retain(|finding| wording::criterion_of(report, finding).is_none());
    let mut context = review::context(&rest, &[]);
    context["criteria"] = report.criteria.iter().map(|each| criterion(report, each)).collect();
    let template = ("verification", include_str!("verification.html"));
    render(template, &[review::REPORT, review::FINDING], masthead(report), context)
}

pub fn masthead(report: &Report) -> Masthead<'_> {
    let label = report.label.trim_start_matches("VERDICT: ");
    let (verdict, issue) = label.split_once(": ").unzip();
    let (met, binding) = wording::score(report);
    Masthead {
        command: "verification".to_owned(),
        verdict: verdict.unwrap_or(label).replace('_', " "),
        reason: format!("criteria met: {met} of {binding}"),
        notes: Vec::from_iter(issue.map(str::to_owned)),
        ..review::masthead(report)
    }
}

fn criterion(report: &Report, criterion: &Criterion) -> Value {
    let (subject, finding) = (wording::subject(criterion), wording::finding_of(report, criterion));
    let card = Card {
        id: &criterion.id,
        title: &subject,
        standing: words::showing(criterion.result).to_owned(),
        tone: match criterion.result {
            Showing::Met => Tone::Good,
            Showing::Asserted => Tone::Plain,
            result if result.requests_changes() => Tone::Bad,
            _ => Tone::Warn,
        },
        place: finding.map(|finding| phrases::place(&finding.place)).unwrap_or_default(),
        tags: finding
            .map(|it| it.id.clone())
            .into_iter()
            .chain([criterion.output.clone()])
            .collect(),
        is_open: finding.is_some(),
        ..Card::default()
    };
    json!({
        "card": card,
        "criterion": criterion,
        "source": wording::source(criterion),
        "basis": wording::basis(criterion),
    })
}
