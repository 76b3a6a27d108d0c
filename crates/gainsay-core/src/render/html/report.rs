//! The page of a review or a verification.

use itertools::Itertools;
use serde_json::{Value, json};

use super::finding::described;
use super::{Card, Fact, Masthead, Tone, UNFOLDED, cost, render};
use crate::domain::criterion::{Criterion, Showing};
use crate::domain::finding::{Finding, Standing};
use crate::domain::judge::Outcome;
use crate::domain::report::{CheckStatus, Reading, Report, VoiceStatus};
use crate::domain::text::count;
use crate::render::{verification, wording};

/// Of several findings that block or escalate, this many are named at the top.
const INDEXED: usize = 8;

pub fn page(report: &Report) -> String {
    let gate = report.gate;
    let grave = report.findings.iter().filter(|it| gate.blocks(it) || gate.escalates(it));
    // A verification leads with its criteria, which most of its findings only repeat.
    let grave = grave.filter(|_| !report.is_verification()).take(INDEXED).collect_vec();
    let is_open = |it: &Finding| grave.iter().take(UNFOLDED).any(|grave| grave.id == it.id);
    let section = |(heading, findings): (_, Vec<&Finding>)| {
        let cards = findings.iter().map(|it| described(it, gate, is_open(it)));
        json!({
            "heading": heading,
            "is_folded": findings.iter().all(|it| it.standing > Standing::Intended),
            "findings": cards.collect_vec(),
        })
    };
    let context = json!({
        "index": (grave.len() > 1).then_some(&grave),
        "gaps": report.gaps,
        "criteria": report.criteria.iter().map(criterion).collect_vec(),
        "sections": wording::sections(report).into_iter().map(section).collect_vec(),
        "lists": [
            ("Questions", &report.questions),
            ("Verified correct", &report.verified_correct),
            ("Limitations", &report.limitations),
        ],
        "tables": [
            ("Checks", checks(report), false),
            ("Voices", voices(report), false),
            ("Coverage", files(report), report.coverage.complete),
        ],
    });
    render("report", masthead(report), context)
}

pub fn of_finding(report: &Report, finding: &Finding) -> String {
    let section =
        json!({"heading": "Finding", "findings": [described(finding, report.gate, true)]});
    render("report", masthead(report), json!({"sections": [section]}))
}

fn masthead(report: &Report) -> Masthead<'_> {
    let mut masthead = Masthead {
        command: format!("{} review", report.protocol),
        run: &report.run,
        tone: match report.outcome {
            Outcome::Ready | Outcome::ReadyWithFixes => Tone::Good,
            Outcome::Escalated | Outcome::Incomplete => Tone::Warn,
            Outcome::NotReady => Tone::Bad,
        },
        verdict: report.outcome.label(),
        reason: wording::verdict(report),
        notes: wording::of_protocol(report).into_iter().chain(wording::since(report)).collect(),
        facts: facts(report),
    };
    if report.is_verification() {
        let label = report.label.trim_start_matches("VERDICT: ");
        let (verdict, issue) = label.split_once(": ").unzip();
        let (met, binding) = verification::score(report);
        masthead.command = "verification".to_owned();
        masthead.verdict = verdict.unwrap_or(label).replace('_', " ");
        masthead.reason = format!("criteria met: {met} of {binding}");
        masthead.notes = Vec::from_iter(issue.map(str::to_owned));
    }
    masthead
}

fn facts(report: &Report) -> Vec<Fact> {
    let Report { target, gate, .. } = report;
    let checks = |status| report.checks.iter().filter(|check| check.status == status).count();
    let blocking = report.findings.iter().filter(|finding| gate.blocks(finding)).collect_vec();
    let blocking = match blocking.len() {
        0 => "no finding".to_owned(),
        1..=5 => blocking.iter().map(|finding| &finding.id).join(", "),
        many => count(many, "finding"),
    };
    let rule = gate.fail_on.0.map_or("no severity blocks".to_owned(), |least| {
        format!("{least} or worse{}", if gate.proven_only { ", if proven" } else { "" })
    });
    let coverage = (!report.coverage.files.is_empty()).then(|| {
        ("Coverage", wording::coverage(report), count(target.changed_lines, "changed line"))
    });
    let facts = [
        Some(("Commits", format!("`{}`", wording::commits(report)), target.description.clone())),
        Some(("Blocking", blocking, rule)),
        coverage,
        (!report.checks.is_empty()).then(|| {
            let [passed, failed, skipped] =
                [CheckStatus::Passed, CheckStatus::Failed, CheckStatus::Skipped].map(checks);
            ("Checks", format!("{passed} passed, {failed} failed"), format!("{skipped} skipped"))
        }),
        Some(cost(report.usage)),
    ];
    facts.into_iter().flatten().collect()
}

fn criterion(criterion: &Criterion) -> Value {
    let card = Card {
        id: &criterion.id,
        title: &criterion.text,
        standing: criterion.result.to_string(),
        tone: match criterion.result {
            Showing::Met => Tone::Good,
            Showing::Asserted => Tone::Plain,
            result if result.requests_changes() => Tone::Bad,
            _ => Tone::Warn,
        },
        tags: vec![criterion.output.clone()],
        ..Card::default()
    };
    json!({
        "card": card,
        "criterion": criterion,
        "source": verification::source(criterion),
        "basis": verification::basis(criterion),
    })
}

fn checks(report: &Report) -> Value {
    let rows = report.checks.iter().map(|check| {
        let tone = match check.status {
            CheckStatus::Passed => Tone::Good,
            CheckStatus::Failed => Tone::Bad,
            CheckStatus::Skipped => Tone::Plain,
        };
        let command = check.command.iter().map(|command| format!("`{command}`\n")).join("");
        json!([check.name, check.status, tone, command + &check.output])
    });
    rows.collect()
}

fn voices(report: &Report) -> Value {
    let rows = report.voices.iter().map(|voice| {
        let (status, tone) = match (voice.status, voice.verdict) {
            (VoiceStatus::Failed, _) => (voice.status.to_string(), Tone::Bad),
            (_, Some(vote)) => (format!("votes {vote}"), Tone::Plain),
            (status, None) => (status.to_string(), Tone::Plain),
        };
        json!([format!("{} ({})", voice.role, voice.model), status, tone, voice.summary])
    });
    rows.collect()
}

fn files(report: &Report) -> Value {
    let files = report.coverage.files.iter().sorted_by_key(|file| file.status != Reading::Unread);
    let rows = files.map(|file| {
        let tone = match file.status {
            Reading::Read => Tone::Good,
            Reading::Skipped => Tone::Plain,
            Reading::Unread => Tone::Bad,
        };
        let reason = file.reason.as_deref().unwrap_or_default();
        json!([file.path, file.status, tone, reason])
    });
    rows.collect()
}
