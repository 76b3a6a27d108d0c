//! The diagnostics that `reviewdog -f=rdjson` reads.

use itertools::Itertools;
use serde_json::{Value, json};

use super::Forms;
use super::markdown::escape::prose;
use super::marks::{self, Level, Mark};

pub(super) const FORMS: Forms = Forms::of(|report, _| {
    let diagnostics = marks::of(report).map(diagnostic).collect_vec();
    super::json(&json!({"source": {"name": "gainsay"}, "diagnostics": diagnostics}))
});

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
