//! SARIF 2.1.0, within what GitHub's code scanning takes.

use std::collections::HashMap;

use itertools::Itertools;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::marks::{self, Level, Mark};
use super::wording;
use crate::base::text::{clip, count, printable, squeeze};
use crate::domain::finding::{Finding, Kind};
use crate::domain::report::Report;
use crate::render;

/// The most results that GitHub keeps of one run.
const MAX_RESULTS: usize = 5000;
/// GitHub takes 10 MB after compression, so this much fits whatever it holds.
const MAX_RESULT_BYTES: usize = 9_000_000;
const MAX_PARAGRAPH_BYTES: usize = 2000;
const MAX_GAPS: usize = 20;

const ESCAPED_IN_URI: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

pub fn report(report: &Report) -> String {
    render::json(&log(report))
}

fn log(report: &Report) -> Value {
    let marks = marks::of(report).collect_vec();
    let (mut seen, mut bytes) = (HashMap::new(), 0);
    let results = marks.iter().take(MAX_RESULTS).map(|mark| {
        let occurrence = seen.entry(&mark.finding.fingerprint).and_modify(|times| *times += 1);
        result(mark, *occurrence.or_insert(1))
    });
    let results = results.take_while(|result| {
        bytes += result.to_string().len();
        bytes <= MAX_RESULT_BYTES
    });
    let results = results.collect_vec();

    let left_out = (results.len() < marks.len()).then(|| {
        let rest = count(marks.len() - results.len(), "more finding");
        format!("There is no room for {rest}. The JSON report has them all.")
    });
    let unread = (!report.coverage.complete).then(|| "A changed file was not read.".to_owned());
    let notices = report.gaps.iter().take(MAX_GAPS).chain(&unread).chain(&left_out);
    let notices = notices.map(|text| json!({"level": "warning", "message": {"text": plain(text)}}));
    let kinds = marks.iter().map(|mark| mark.finding.kind).unique_by(Kind::to_string);
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {
                "name": "gainsay",
                "semanticVersion": env!("CARGO_PKG_VERSION"),
                "rules": kinds.map(rule).collect_vec(),
            }},
            "invocations": [{
                "executionSuccessful": report.is_whole(),
                "toolExecutionNotifications": notices.collect_vec(),
            }],
            "results": results,
            "properties": {
                "run": report.run,
                "outcome": report.outcome,
                "verdict": format!("{}: {}", report.outcome.label(), wording::verdict(report)),
                "base": report.target.base,
                "head": report.target.head,
            },
        }],
    })
}

/// `occurrence` tells apart the findings that share a fingerprint.
fn result(mark: &Mark, occurrence: u32) -> Value {
    let Finding { id, fingerprint, severity, standing, kind, .. } = mark.finding;
    let (path, lines) = mark.required_place();
    json!({
        "ruleId": kind,
        "level": match mark.level {
            Level::Error => "error",
            Level::Warning => "warning",
            Level::Note => "note",
        },
        "message": {"text": mark.paragraphs().map(|text| plain(&text)).join("\n\n")},
        "locations": [{"physicalLocation": {
            "artifactLocation": {
                "uri": utf8_percent_encode(path, ESCAPED_IN_URI).to_string(),
                "uriBaseId": "%SRCROOT%",
            },
            "region": {"startLine": lines.first, "endLine": lines.last},
        }}],
        // GitHub reads only the second.
        "partialFingerprints": {
            "gainsay/v1": fingerprint,
            "primaryLocationLineHash": format!("{fingerprint}:{occurrence}"),
        },
        "properties": {"id": id, "severity": severity, "standing": standing},
    })
}

fn rule(kind: Kind) -> Value {
    let meaning = match kind {
        Kind::Correctness => "The code does the wrong thing",
        Kind::Regression => "The change breaks what worked",
        Kind::Security => "The change weakens security",
        Kind::RootCause => "The change treats a symptom and leaves its cause",
        Kind::Design => "The design carries a risk or a cost",
        Kind::Performance => "The change makes the code slower or larger",
        Kind::Tests => "The tests do not hold the change to its purpose",
    };
    json!({
        "id": kind,
        "shortDescription": {"text": meaning},
        "fullDescription": {"text": format!("{meaning}.")},
        "help": {"text": "gainsay's own report has the evidence: the runs and the examination."},
        "properties": {"tags": [kind]},
    })
}

/// In SARIF, brackets make a link and braces a placeholder. Some readers also take the text for
/// Markdown, in which a zero-width space keeps a mention or a tag from being one.
fn plain(text: &str) -> String {
    let mut escaped = String::new();
    for c in clip(&squeeze(&printable(text)), MAX_PARAGRAPH_BYTES).chars() {
        match c {
            '\\' | '[' | ']' => escaped.extend(['\\', c]),
            '{' | '}' => escaped.extend([c, c]),
            '@' | '<' => escaped.extend([c, '\u{200b}']),
            _ => escaped.push(c),
        }
    }
    escaped
}
