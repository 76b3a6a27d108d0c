//! The report of `adverse`: as JSON, and as Markdown, with the parts that its HTML page shares.

use itertools::Itertools;
use serde_json::Value;

use super::markdown::escape::{cell, code, prose};
use super::{Forms, json, wording};
use crate::domain::synthesis::{Item, Level, Synthesis};
use crate::domain::text::count;

pub(super) const FORMS: Forms = Forms {
    finding: Some(|_, finding, _| json(&Item::from(finding))),
    synthesis: Some(json),
    ..Forms::of(|report, _| json(&Synthesis::of_report(report)))
};

pub fn markdown(synthesis: &Synthesis) -> String {
    let row = |cells: [String; 3]| format!("\n| {} |", cells.map(|it| cell(&it)).join(" | "));
    let mut page = vec![
        format!("# {}", prose(&synthesis.consensus_label)),
        counts(synthesis),
        format!(
            "| Reviewer | Verdict | Summary |\n|---|---|---|{}",
            reviewers(synthesis).map(row).join("")
        ),
    ];
    for (heading, items) in groups(synthesis) {
        page.push(format!("## {heading}"));
        page.extend(items.into_iter().flat_map(item).filter(|part| !part.is_empty()));
    }
    page.join("\n\n") + "\n"
}

pub fn counts(synthesis: &Synthesis) -> String {
    let of = |level| synthesis.findings.iter().filter(|item| item.severity == level).count();
    let levels =
        [Level::Critical, Level::Warning, Level::Info].map(|it| format!("{} {it}", of(it)));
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
    let groups = items.chunk_by(|item| wording::support(item.confidence));
    groups.into_iter().map(|(heading, items)| (heading, items.collect())).collect()
}

pub fn place(item: &Item) -> Option<String> {
    let line = item.line.map_or(String::new(), |line| format!(":{line}"));
    item.file.as_ref().map(|file| format!("{file}{line}"))
}

fn item(item: &Item) -> Vec<String> {
    let place = place(item).map_or(String::new(), |place| format!("{}. ", code(&place)));
    let mut parts = vec![
        format!("### {}: {}", item.severity, prose(&item.title)),
        format!("{place}Reported by {}.", prose(&item.reporters.join(", "))),
        prose(&item.detail),
    ];
    parts.extend(item.fix.iter().map(|fix| format!("**Fix:** {}", prose(fix))));
    for (opinions, verb) in [(&item.validators, "agrees"), (&item.challengers, "objects")] {
        let quoted = opinions
            .iter()
            .map(|it| format!("> {} {verb}: {}", prose(&it.persona), prose(&it.reason)));
        parts.extend(quoted);
    }
    parts
}
