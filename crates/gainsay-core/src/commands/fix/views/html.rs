//! The page of `gainsay fix`.

use itertools::Itertools;
use serde_json::{Value, json};

use super::wording;
use crate::commands::fix::report::{FixOutcome, FixReport, Repair};
use crate::render::html::{Card, Masthead, Tone, UNFOLDED, cost, listing, render};

pub fn page(report: &FixReport) -> String {
    let end = report.rounds().filter_map(|round| round.delivery.commit.as_ref()).last();
    let commits =
        format!("{:.7}{}", report.start, end.map_or(String::new(), |end| format!("..{end:.7}")));
    let masthead = Masthead {
        command: "fix".to_owned(),
        run: &report.run,
        tone: if report.outcome == FixOutcome::Escalated { Tone::Warn } else { Tone::Good },
        verdict: wording::label(report),
        reason: wording::verdict(report),
        notes: wording::deliveries(report),
        facts: vec![("Commits", commits, format!("for {}", report.source)), cost(report.usage)],
    };
    let cycles = report.cycles.iter().zip(1..).map(|(cycle, number)| {
        let fix = cycle.fix.as_deref().map(round);
        json!({"heading": wording::cycle(report, number, cycle), "findings": wording::found(cycle), "fix": fix})
    });
    let context =
        json!({"left": report.left, "first": round(report), "cycles": cycles.collect_vec()});
    render(("fix", include_str!("fix.html")), &[], masthead, context)
}

fn round(report: &FixReport) -> Value {
    let fixes = report.fixes.iter().enumerate().map(|(at, fix)| repair(report, fix, at < UNFOLDED));
    json!({"fixes": fixes.collect_vec(), "lists": wording::lists(report)})
}

fn repair(round: &FixReport, repair: &Repair, is_open: bool) -> Value {
    let (status, tone) = wording::status(round, repair);
    let card = Card {
        severity: repair.severity.to_string(),
        title: &repair.title,
        standing: status.to_owned(),
        tone,
        file: &repair.file,
        place: wording::place(repair),
        // An id may come again in a later cycle, so it cannot be an anchor.
        tags: [repair.id.clone()].into_iter().chain(wording::evidence(repair)).collect(),
        is_open,
        ..Card::default()
    };
    let others = repair.attempts.iter().filter(|attempt| !attempt.chosen).map(|attempt| {
        let (diff, output) = (listing::of_diff(&attempt.diff), wording::output(attempt));
        json!({"heading": wording::attempt(attempt), "summary": attempt.summary, "diff": diff, "output": output})
    });
    let diff = listing::of_diff(&repair.diff);
    json!({"card": card, "reason": repair.reason, "test": repair.test, "diff": diff, "others": others.collect_vec()})
}
