//! A synthesis as Markdown.

use itertools::Itertools;

use super::wording::{counts, groups, place, reviewers};
use crate::commands::review::formats::adverse::{Item, Synthesis};
use crate::render::markdown::{cell, code, prose};

pub fn synthesis(synthesis: &Synthesis) -> String {
    let row = |cells: [String; 3]| format!("\n| {} |", cells.map(|text| cell(&text)).join(" | "));
    let mut page = vec![
        format!("# {}", prose(&synthesis.consensus_label)),
        counts(synthesis),
        format!(
            "| Reviewer | Verdict | Summary |\n|---|---|---|{}",
            reviewers(synthesis).map(row).join("")
        ),
    ];
    if !synthesis.unused.is_empty() {
        page.push("## Not counted".to_owned());
        page.push(synthesis.unused.iter().map(|note| format!("- {}", prose(note))).join("\n"));
    }
    for (heading, items) in groups(synthesis) {
        page.push(format!("## {heading}"));
        page.extend(items.into_iter().flat_map(item).filter(|part| !part.is_empty()));
    }
    page.join("\n\n") + "\n"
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
        let quoted = opinions.iter().map(|opinion| {
            format!("> {} {verb}: {}", prose(&opinion.persona), prose(&opinion.reason))
        });
        parts.extend(quoted);
    }
    parts
}
