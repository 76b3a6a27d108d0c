//! A council's recommendation as Markdown: the file that it is saved in.

use itertools::Itertools;

use super::escape::{code, prose};
use super::list;
use crate::domain::council::{Fix, Recommendation};
use crate::render::council::{self, Section};

pub fn recommendation(it: &Recommendation) -> String {
    let section = |(heading, items): Section| list(heading, items.iter().map(|it| prose(it)));
    let motion = it.motion.lines().filter(|line| !line.trim().is_empty());
    let mut page = vec![
        format!("# Council recommendation: {}", it.outcome),
        prose(&it.summary),
        format!("## Motion ({})", it.motion_type),
        motion.map(|line| format!("> {}", prose(line))).join("\n"),
        format!("## Reasoning\n\n{}", prose(&it.reasoning)),
    ];
    page.extend(list("Fixes", it.fixes.iter().map(fix)));
    page.extend(council::advice(it).into_iter().chain(council::record(it)).filter_map(section));
    let members = it.members.iter().map(|it| format!("{} ({})", prose(&it.role), code(&it.model)));
    page.push(format!(
        "---\n\n{}. Members: {}. The debate: {}.",
        council::proceedings(it),
        members.format(", "),
        code(&format!("gainsay show {}", it.run)),
    ));
    page.join("\n\n") + "\n"
}

pub fn transcript(it: &Recommendation) -> String {
    let message = |(heading, parts): (String, Vec<String>)| {
        format!("## {}\n\n{}\n\n", prose(&heading), parts.iter().map(|it| prose(it)).join("\n\n"))
    };
    format!("# Transcript\n\n{}", council::transcript(it).map(message).join(""))
}

fn fix(fix: &Fix) -> String {
    let [finding, place, edit, status] = council::row(fix);
    let place = fix.place().map_or("no citation".to_owned(), |_| code(&place));
    let (title, detail, edit) = (prose(&fix.title), prose(&fix.detail), prose(&edit));
    format!("**{finding}, {status}** ({place}): {title}\n\n  {detail}\n\n  **Fix:** {edit}")
}
