//! The open findings in the forms that CI services show beside the code.

use serde_json::{Value, json};

use crate::domain::change::Side;
use crate::domain::citation::Place;
use crate::domain::digest;
use crate::domain::finding::{Finding, Severity};
use crate::domain::report::Report;
use crate::domain::text::printable;

/// Workflow commands of GitHub Actions, one to a line.
pub fn workflow_commands<'a>(
    report: &Report,
    findings: impl Iterator<Item = &'a Finding>,
) -> String {
    let command = |finding: &Finding| {
        let level = match finding.severity {
            _ if report.gate.blocks(finding) => "error",
            Severity::P3 => "notice",
            _ => "warning",
        };
        let (place, title) = (on_head(finding), property(&title(finding)));
        let lines = match place.side {
            Side::Head => format!(",line={},endLine={}", place.line, place.end_line),
            Side::Base => String::new(),
        };
        let message =
            data(if finding.detail.is_empty() { &finding.title } else { &finding.detail });
        format!("::{level} file={}{lines},title={title}::{message}\n", property(&place.file))
    };
    findings.filter(|finding| finding.standing.is_open()).map(command).collect()
}

/// A Code Quality report for GitLab.
pub fn code_quality<'a>(report: &Report, findings: impl Iterator<Item = &'a Finding>) -> Value {
    let issue = |finding: &Finding| {
        let severity = match finding.severity {
            Severity::P0 if report.gate.blocks(finding) => "blocker",
            Severity::P0 | Severity::P1 => "critical",
            Severity::P2 => "major",
            Severity::P3 => "info",
        };
        let place = on_head(finding);
        json!({
            "description": printable(&title(finding)),
            "check_name": format!("gainsay/{}", finding.kind),
            // GitLab shows only one of the issues that share this.
            "fingerprint": digest([&finding.fingerprint, &finding.title])[..32],
            "severity": severity,
            "location": {"path": place.file, "lines": {"begin": place.line}},
        })
    };
    findings.filter(|finding| finding.standing.is_open()).map(issue).collect()
}

fn title(finding: &Finding) -> String {
    format!("{} {}: {}", finding.severity, finding.standing, finding.title)
}

/// Annotations know only the head's lines.
fn on_head(finding: &Finding) -> &Place {
    let mut places = [&finding.place].into_iter().chain(&finding.caused_by);
    places.find(|place| place.side == Side::Head).unwrap_or(&finding.place)
}

/// The runner also takes `##[name]` for a command, anywhere in a line.
fn data(text: &str) -> String {
    printable(text).replace('%', "%25").replace('\n', "%0A").replace("##[", "## [")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
