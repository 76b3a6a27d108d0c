//! Workflow commands of GitHub Actions, one to a line.

use super::Forms;
use super::marks::{self, Level, Mark};
use crate::domain::text::printable;

pub(super) const FORMS: Forms = Forms::of(|report, _| marks::of(report).map(command).collect());

fn command(mark: Mark) -> String {
    let level = match mark.level {
        Level::Error => "error",
        Level::Warning => "warning",
        Level::Note => "notice",
    };
    let properties = [
        (!mark.file.is_empty()).then(|| format!("file={}", property(mark.file))),
        mark.lines.map(|lines| format!("line={},endLine={}", lines.first, lines.last)),
        Some(format!("title={}", property(&mark.title()))),
    ];
    let properties = Vec::from_iter(properties.into_iter().flatten()).join(",");
    let finding = mark.finding;
    let message = data(if finding.detail.is_empty() { &finding.title } else { &finding.detail });
    format!("::{level} {properties}::{message}\n")
}

/// The runner also takes `##[name]` for a command, anywhere in a line.
fn data(text: &str) -> String {
    printable(text).replace('%', "%25").replace('\n', "%0A").replace("##[", "## [")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
