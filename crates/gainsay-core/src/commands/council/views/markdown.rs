//! A council's recommendation as Markdown: the file that it is saved in.

use itertools::Itertools;

use super::wording::{self, Section};
use crate::commands::council::recommendation::{Fix, Recommendation};
use crate::render::markdown::{code, list, prose};

pub fn recommendation(recommendation: &Recommendation) -> String {
    let section = |(heading, items): Section| list(heading, items.iter().map(|item| prose(item)));
    let motion = recommendation.motion.lines().filter(|line| !line.trim().is_empty());
    let mut page = vec![
        format!("# Council recommendation: {}", recommendation.outcome),
        prose(&recommendation.summary),
        format!("## Motion ({})", recommendation.motion_type),
        motion.map(|line| format!("> {}", prose(line))).join("\n"),
        format!("## Reasoning\n\n{}", prose(&recommendation.reasoning)),
    ];
    page.extend(list("Fixes", recommendation.fixes.iter().map(fix)));
    page.extend(
        wording::advice(recommendation)
            .into_iter()
            .chain(wording::record(recommendation))
            .filter_map(section),
    );
    let members = recommendation
        .members
        .iter()
        .map(|member| format!("{} ({})", prose(&member.role), code(&member.model)));
    page.push(format!(
        "---\n\n{}. Members: {}. The debate: {}.",
        wording::debate_summary(recommendation),
        members.format(", "),
        code(&format!("gainsay show {}", recommendation.run)),
    ));
    page.join("\n\n") + "\n"
}

pub fn transcript(recommendation: &Recommendation) -> String {
    let message = |(heading, parts): (String, Vec<String>)| {
        format!(
            "## {}\n\n{}\n\n",
            prose(&heading),
            parts.iter().map(|part| prose(part)).join("\n\n")
        )
    };
    format!("# Transcript\n\n{}", wording::transcript(recommendation).map(message).join(""))
}

fn fix(fix: &Fix) -> String {
    let [finding, place, edit, status] = wording::row(fix);
    let place = fix.place().map_or("no citation".to_owned(), |_| code(&place));
    let (title, detail, edit) = (prose(&fix.title), prose(&fix.detail), prose(&edit));
    format!("**{finding}, {status}** ({place}): {title}\n\n  {detail}\n\n  **Fix:** {edit}")
}
