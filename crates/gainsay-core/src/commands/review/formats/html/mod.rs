//! The page of a review.

mod finding;

use itertools::Itertools;
use serde_json::{Value, json};

use super::{differences, wording};
use crate::base::text::count;
use crate::commands::review::checks::suite;
use crate::domain::finding::{Finding, Standing};
use crate::domain::judge::Outcome;
use crate::domain::report::{CheckStatus, Reading, Report, VoiceStatus};
use crate::render::html::{Fact, Masthead, Template, Tone, UNFOLDED, cost, render};
use crate::render::words;

/// The most findings that the top of the page names.
const MAX_INDEXED: usize = 8;

pub const REPORT: Template = ("report", include_str!("report.html"));
pub const FINDING: Template = ("finding", include_str!("finding.html"));

pub fn report(report: &Report) -> String {
    let grave = report.findings.iter().filter(|finding| wording::is_grave(report.gate, finding));
    let context = context(report, &grave.take(MAX_INDEXED).collect_vec());
    render(REPORT, &[FINDING], masthead(report), context)
}

/// What `report.html` shows. The `grave` findings are named at the top, and start unfolded.
pub fn context(report: &Report, grave: &[&Finding]) -> Value {
    let gate = report.gate;
    let is_open =
        |finding: &Finding| grave.iter().take(UNFOLDED).any(|grave| grave.id == finding.id);
    let section = |(heading, findings): (_, Vec<&Finding>)| {
        let cards =
            findings.iter().map(|finding| finding::context(finding, gate, is_open(finding)));
        json!({
            "heading": heading,
            "is_folded": findings.iter().all(|finding| finding.standing > Standing::Intended),
            "findings": cards.collect_vec(),
        })
    };
    json!({
        "index": (grave.len() > 1).then_some(grave),
        "gaps": report.gaps,
        "sections": wording::sections(report).into_iter().map(section).collect_vec(),
        "lists": [
            ("Questions", &report.questions),
            (wording::RULED_OUT, &report.verified_correct),
            ("Limitations", &wording::limitations(report)),
        ],
        "key": words::key(&report.findings),
        "tables": [
            (differences::HEADING, differences::html(report), false),
            ("Checks", checks(report), false),
            ("Reviewers", voices(report), false),
            ("Files", files(report), report.coverage.complete),
        ],
    })
}

/// A page with only this finding.
pub fn finding(report: &Report, finding: &Finding, masthead: Masthead) -> String {
    let section =
        json!({"heading": "Finding", "findings": [finding::context(finding, report.gate, true)]});
    render(REPORT, &[FINDING], masthead, json!({"sections": [section]}))
}

pub fn masthead(report: &Report) -> Masthead<'_> {
    Masthead {
        command: format!("{} review", report.protocol),
        run: &report.run,
        tone: match report.outcome {
            Outcome::Ready | Outcome::ReadyWithFixes => Tone::Good,
            Outcome::Escalated | Outcome::Incomplete => Tone::Warn,
            Outcome::NotReady => Tone::Bad,
        },
        verdict: report.outcome.label(),
        reason: wording::verdict(report),
        notes: report
            .overview
            .iter()
            .cloned()
            .chain(wording::protocol_lines(report))
            .chain(wording::since(report))
            .collect(),
        facts: facts(report),
    }
}

fn facts(report: &Report) -> Vec<Fact> {
    let Report { target, gate, .. } = report;
    let blocking = report.findings.iter().filter(|finding| gate.blocks(finding)).collect_vec();
    let blocking = match blocking.len() {
        0 => "no finding".to_owned(),
        1..=5 => blocking.iter().map(|finding| &finding.id).join(", "),
        many => count(many, "finding"),
    };
    let rule = gate.fail_on.0.map_or("no severity blocks".to_owned(), |least| {
        format!("{least} or worse{}", if gate.proven_only { ", if proven" } else { "" })
    });
    let coverage = (!report.coverage.files.is_empty())
        .then(|| ("Files", wording::coverage(report), count(target.changed_lines, "changed line")));
    let facts = [
        Some(("Commits", format!("`{}`", wording::commits(report)), target.description.clone())),
        Some(("Blocking", blocking, rule)),
        coverage,
        (!report.checks.is_empty()).then(|| tests(report)),
        Some(cost(report.usage)),
    ];
    facts.into_iter().flatten().collect()
}

/// What the tests did. The other checks are counted apart, so that none passes for a test.
fn tests(report: &Report) -> Fact {
    let (suites, others): (Vec<_>, Vec<_>) =
        report.checks.iter().partition(|check| check.name == suite::NAME);
    let tested = wording::tested(report)
        .unwrap_or_else(|| suites.iter().map(|check| check.status).dedup().join(", "));
    let statuses = others.iter().map(|check| check.status.to_string()).sorted().dedup_with_count();
    let others =
        statuses.map(|(number, status)| format!("{} {status}", count(number, "other check")));
    (
        "Tests",
        if tested.is_empty() { "not run".to_owned() } else { tested },
        others.format(", ").to_string(),
    )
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
