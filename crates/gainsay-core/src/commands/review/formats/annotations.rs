//! Workflow commands of GitHub Actions, one to a line.

use super::marks::{self, Level, Mark};
use super::wording;
use crate::base::text::printable;
use crate::domain::report::Report;

pub fn report(report: &Report) -> String {
    let untested = wording::untested(report).map(|why| format!("::warning::{}\n", data(&why)));
    marks::of(report).map(command).chain(untested).collect()
}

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
    let detail = wording::detail(mark.finding);
    let message = data(if detail.is_empty() { &mark.finding.title } else { &detail });
    format!("::{level} {properties}::{message}\n")
}

/// Escapes a message. The runner also takes `##[name]` for a command, anywhere in a line.
fn data(text: &str) -> String {
    printable(text).replace('%', "%25").replace('\n', "%0A").replace("##[", "## [")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
