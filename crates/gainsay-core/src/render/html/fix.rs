//! The page of `gainsay fix`.

use itertools::Itertools;
use serde_json::{Value, json};

use super::{Card, Masthead, Tone, UNFOLDED, cost, listing, render};
use crate::domain::fix::{FixOutcome, FixReport, Repair, Status};
use crate::render::fix;

pub fn page(report: &FixReport) -> String {
    let end = report.rounds().filter_map(|round| round.delivery.commit.as_ref()).last();
    let commits =
        format!("{:.7}{}", report.start, end.map_or(String::new(), |it| format!("..{it:.7}")));
    let masthead = Masthead {
        command: "fix".to_owned(),
        run: &report.run,
        tone: if report.outcome == FixOutcome::Escalated { Tone::Warn } else { Tone::Good },
        verdict: fix::label(report),
        reason: fix::verdict(report),
        notes: fix::deliveries(report),
        facts: vec![("Commits", commits, format!("for {}", report.source)), cost(report.usage)],
    };
    let cycles = report.cycles.iter().zip(1..).map(|(cycle, number)| {
        let fix = cycle.fix.as_deref().map(round);
        json!({"heading": fix::cycle(number, cycle), "findings": fix::found(cycle), "fix": fix})
    });
    let context =
        json!({"left": report.left, "first": round(report), "cycles": cycles.collect_vec()});
    render("fix", masthead, context)
}

fn round(report: &FixReport) -> Value {
    let fixes = report.fixes.iter().enumerate().map(|(at, it)| repair(it, at < UNFOLDED));
    json!({"fixes": fixes.collect_vec(), "lists": fix::lists(report)})
}

fn repair(repair: &Repair, is_open: bool) -> Value {
    let card = Card {
        severity: repair.severity.to_string(),
        title: &repair.title,
        standing: repair.status.to_string().to_lowercase(),
        tone: match repair.status {
            Status::Fixed => Tone::Good,
            Status::Untested | Status::Skipped => Tone::Warn,
            Status::Escalated => Tone::Bad,
        },
        file: &repair.file,
        place: fix::place(repair),
        // An id may come again in a later cycle, so it cannot be an anchor.
        tags: [repair.id.clone()].into_iter().chain(fix::evidence(repair)).collect(),
        is_open,
        ..Card::default()
    };
    let others = repair.attempts.iter().filter(|attempt| !attempt.chosen).map(|attempt| {
        let (diff, output) = (listing::of_diff(&attempt.diff), fix::output(attempt));
        json!({"heading": fix::attempt(attempt), "summary": attempt.summary, "diff": diff, "output": output})
    });
    let diff = listing::of_diff(&repair.diff);
    json!({"card": card, "reason": repair.reason, "test": repair.test, "diff": diff, "others": others.collect_vec()})
}
