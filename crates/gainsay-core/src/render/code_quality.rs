//! A Code Quality report for GitLab.

use serde_json::{Value, json};

use super::Forms;
use super::marks::{self, Level, Mark};
use crate::domain::digest;
use crate::domain::finding::Severity;
use crate::domain::text::printable;

pub(super) const FORMS: Forms =
    Forms::of(|report, _| super::json(&Value::from_iter(marks::of(report).map(issue))));

fn issue(mark: Mark) -> Value {
    let finding = mark.finding;
    let severity = match finding.severity {
        Severity::P0 if mark.level == Level::Error => "blocker",
        Severity::P0 | Severity::P1 => "critical",
        Severity::P2 => "major",
        Severity::P3 => "info",
    };
    let (path, lines) = mark.somewhere();
    json!({
        "description": printable(&mark.title()),
        "check_name": format!("gainsay/{}", finding.kind),
        // GitLab shows only one of the issues that share this.
        "fingerprint": digest([&finding.fingerprint, &finding.title])[..32],
        "severity": severity,
        "location": {"path": path, "lines": {"begin": lines.first}},
    })
}
