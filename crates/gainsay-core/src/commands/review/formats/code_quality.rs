//! A Code Quality report for GitLab.

use serde_json::{Value, json};

use super::marks::{self, Level, Mark};
use super::wording;
use crate::base::digest;
use crate::base::text::printable;
use crate::domain::finding::Severity;
use crate::domain::report::Report;
use crate::render;

pub fn report(report: &Report) -> String {
    let untested = wording::untested(report).map(|why| {
        let path = report.coverage.files.first().map_or("", |file| &file.path);
        json!({
            "description": printable(&why),
            "check_name": "gainsay/tests",
            "fingerprint": digest([&why])[..32],
            "severity": "major",
            "location": {"path": path, "lines": {"begin": 1}},
        })
    });
    render::json(&Value::from_iter(marks::of(report).map(issue).chain(untested)))
}

fn issue(mark: Mark) -> Value {
    let finding = mark.finding;
    let severity = match finding.severity {
        Severity::P0 if mark.level == Level::Error => "blocker",
        Severity::P0 | Severity::P1 => "critical",
        Severity::P2 => "major",
        Severity::P3 => "info",
    };
    let (path, lines) = mark.required_place();
    json!({
        "description": printable(&mark.title()),
        "check_name": format!("gainsay/{}", finding.kind),
        // GitLab shows only one of the issues that share this.
        "fingerprint": digest([&finding.fingerprint, &finding.title])[..32],
        "severity": severity,
        "location": {"path": path, "lines": {"begin": lines.first}},
    })
}
