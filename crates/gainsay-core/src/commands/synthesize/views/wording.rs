//! The parts that the Markdown and the HTML page of a synthesis share. Each format escapes them.

use itertools::Itertools;
use serde_json::Value;

use crate::base::text::count;
use crate::commands::review::formats::adverse::{Item, Level, Synthesis};
use crate::render::words::support;

pub fn counts(synthesis: &Synthesis) -> String {
    let of = |level| synthesis.findings.iter().filter(|item| item.severity == level).count();
    let levels = [Level::Critical, Level::Warning, Level::Info]
        .map(|level| format!("{} {level}", of(level)));
    let findings = count(synthesis.findings.len(), "finding");
    format!(
        "{findings} from {}: {}.",
        count(synthesis.verdicts.len(), "reviewer"),
        levels.join(", ")
    )
}

/// Each one's name, verdict and summary.
pub fn reviewers(synthesis: &Synthesis) -> impl Iterator<Item = [String; 3]> {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let reviewers = synthesis.verdicts.iter().zip(synthesis.summaries.values());
    reviewers.map(move |((name, verdict), summary)| [name.clone(), text(verdict), text(summary)])
}

/// The findings under the headings of their support.
pub fn groups(synthesis: &Synthesis) -> Vec<(&'static str, Vec<&Item>)> {
    let items = synthesis.findings.iter().sorted_by_key(|item| item.confidence);
    let groups = items.chunk_by(|item| support(item.confidence));
    groups.into_iter().map(|(heading, items)| (heading, items.collect())).collect()
}

pub fn place(item: &Item) -> Option<String> {
    let line = item.line.map_or(String::new(), |line| format!(":{line}"));
    item.file.as_ref().map(|file| format!("{file}{line}"))
}
