//! The diagnostics that `reviewdog -f=rdjson` reads.

use itertools::Itertools;
use serde_json::{Value, json};

use super::marks::{self, Level, Mark};
use super::wording;
use crate::domain::report::Report;
use crate::render;
use crate::render::markdown::prose;

pub fn report(report: &Report) -> String {
    let untested = wording::untested(report).map(|why| {
        let path = report.coverage.files.first().map_or("", |file| &file.path);
        json!({"message": prose(&why), "location": {"path": path}, "severity": "WARNING"})
    });
    let diagnostics = marks::of(report).map(diagnostic).chain(untested).collect_vec();
    render::json(&json!({"source": {"name": "gainsay"}, "diagnostics": diagnostics}))
}

fn diagnostic(mark: Mark) -> Value {
    let mut location = json!({"path": mark.file});
    if let Some(lines) = mark.lines {
        location["range"] = json!({"start": {"line": lines.first}, "end": {"line": lines.last}});
    }
    json!({
        // reviewdog posts it as Markdown.
        "message": mark.paragraphs().map(|text| prose(&text)).join("\n\n"),
        "location": location,
        "severity": match mark.level {
            Level::Error => "ERROR",
            Level::Warning => "WARNING",
            Level::Note => "INFO",
        },
        "code": {"value": mark.finding.kind},
    })
}
