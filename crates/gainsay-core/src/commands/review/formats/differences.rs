//! What the change does: a line or two at the top of a report, and a short list of differences.

use itertools::Itertools;
use serde_json::{Value, json};

use crate::base::text::{count, one_line};
use crate::domain::difference::{Difference, Mention};
use crate::domain::report::Report;
use crate::render::html::Tone;
use crate::render::markdown::{cell, prose};
use crate::render::terminal::{DIM, Page};

pub const HEADING: &str = "What this change does";

/// The most differences that the terminal and a comment show.
const MAX_IN_SHORT: usize = 6;

pub fn terminal_opening(page: &mut Page, report: &Report) {
    if let Some(overview) = &report.overview {
        page.text += &(page.wrapped(overview, "Change: ") + "\n\n");
    }
}

pub fn terminal(page: &mut Page, report: &Report) {
    let entry = |difference: &Difference| {
        let Difference { case, before, after, .. } = difference;
        let marks = mention(difference).map(str::to_owned).into_iter().chain([place(difference)]);
        [
            page.wrapped(&format!("{case} ({})", marks.format(", ")), "  - "),
            format!("{DIM}{}{DIM:#}", page.wrapped(before, "    before: ")),
            page.wrapped(after, "    after:  "),
        ]
    };
    let rest = rest(report).map(|rest| format!("  `gainsay show --format markdown` has {rest}."));
    let lines = in_order(report).take(MAX_IN_SHORT).flat_map(entry).chain(rest).collect_vec();
    page.section(HEADING, &lines);
}

pub fn markdown_opening(report: &Report) -> Option<String> {
    report.overview.as_ref().map(|overview| format!("**Change:** {}", prose(overview)))
}

pub fn markdown(report: &Report) -> Option<String> {
    table(report, usize::MAX).map(|table| format!("## {HEADING}\n\n{table}"))
}

pub fn comment(report: &Report) -> Option<String> {
    let rest = rest(report).map(|rest| format!("\n\nThe full report has {rest}."));
    let table = table(report, MAX_IN_SHORT)?;
    Some(format!("**{HEADING}**\n\n{table}{}", rest.unwrap_or_default()))
}

/// The rows of a table on the page.
pub fn html(report: &Report) -> Value {
    let row = |difference: &Difference| {
        let Difference { case, before, after, .. } = difference;
        let is_unasked = difference.mention == Some(Mention::NotMentioned);
        let tone = if is_unasked { Tone::Warn } else { Tone::Plain };
        let text = format!("{case}\nBefore: {before}\nAfter: {after}");
        json!([place(difference), mention(difference).unwrap_or("differs"), tone, text])
    };
    in_order(report).map(row).collect()
}

fn table(report: &Report, most: usize) -> Option<String> {
    let row = |difference: &Difference| {
        let Difference { case, before, after, .. } = difference;
        let place = format!("`{}`", place(difference));
        let cells = [case, before, after, &place, mention(difference).unwrap_or_default()];
        format!("| {} |", cells.map(cell).join(" | "))
    };
    let rows = in_order(report).take(most).map(row).join("\n");
    let header = "| Case | Before | After | Where | |\n|---|---|---|---|---|";
    (!rows.is_empty()).then(|| format!("{header}\n{rows}"))
}

/// What the author did not mention comes first, since the description tells of the rest.
fn in_order(report: &Report) -> impl Iterator<Item = &Difference> {
    report.differences.iter().sorted_by_key(|it| it.mention == Some(Mention::AskedFor))
}

fn rest(report: &Report) -> Option<String> {
    let left_out = report.differences.len().saturating_sub(MAX_IN_SHORT);
    (left_out > 0).then(|| count(left_out, "more difference"))
}

fn mention(difference: &Difference) -> Option<&'static str> {
    difference.mention.map(|mention| match mention {
        Mention::AskedFor => "asked for",
        Mention::NotMentioned => "not mentioned",
    })
}

fn place(difference: &Difference) -> String {
    format!("{}:{}", one_line(&difference.file), difference.line)
}
