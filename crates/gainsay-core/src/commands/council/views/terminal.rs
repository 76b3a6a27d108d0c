//! A council's recommendation for a terminal: the reasons, one table of findings, and the advice last.

use std::fmt::Write;

use itertools::Itertools;
use textwrap::core::display_width;

use super::wording;
use crate::base::text::{one_line, squeeze};
use crate::commands::council::recommendation::{Advice, Fix, Recommendation};
use crate::render::phrases;
use crate::render::terminal::{DIM, GREEN, Page, RED, YELLOW};

pub fn recommendation(recommendation: &Recommendation, width: usize) -> String {
    let mut page = Page::new(width);
    page.list("Positions", wording::last_words(recommendation));
    page.section("Reasoning", &[page.wrapped(&recommendation.reasoning, "  ")]);
    page.section("Findings", &table(&page, &recommendation.fixes));
    page.list("Verification results", wording::verification(recommendation));
    for (heading, items) in wording::advice(recommendation) {
        page.list(heading, items.into_iter());
    }
    let style = match recommendation.outcome {
        Advice::For => GREEN,
        Advice::Conditional => YELLOW,
        Advice::Against => RED,
    };
    let summary = page.wrapped(&recommendation.summary, "  ");
    let (debate_summary, usage) =
        (wording::debate_summary(recommendation), phrases::spending(recommendation.usage));
    let _ = writeln!(page.text, "{style}{}{style:#}\n{summary}", recommendation.outcome);
    let _ = writeln!(page.text, "{DIM}  run {}; {debate_summary}; {usage}", recommendation.run);
    let _ = writeln!(page.text, "  saved as {}{DIM:#}", recommendation.file);
    page.text + &wording::next_steps(recommendation).terminal()
}

pub fn transcript(recommendation: &Recommendation, width: usize) -> String {
    let mut page = Page::new(width);
    page.section("Motion", &[page.wrapped(&recommendation.motion, "  ")]);
    for (heading, parts) in wording::transcript(recommendation) {
        let parts = parts.iter().map(|part| page.wrapped(part, "  ")).collect_vec();
        page.section(&one_line(&heading), &parts);
    }
    page.text
}

/// The fix is the one column that wraps, so it comes last.
fn table(page: &Page, fixes: &[Fix]) -> Vec<String> {
    let rows = fixes.iter().map(|fix| {
        let [finding, place, edit, status] = wording::row(fix);
        [
            finding,
            one_line(&place),
            status,
            squeeze(&format!("{}. {edit}", fix.title.trim_end_matches('.'))),
        ]
    });
    let headings =
        (!fixes.is_empty()).then(|| ["Finding", "Place", "Status", "Fix"].map(String::from));
    let rows = headings.into_iter().chain(rows).collect_vec();
    let widest = |column: usize| rows.iter().map(|row| display_width(&row[column])).max();
    let line = |row: &[String; 4]| {
        let mut padded = (0..3).map(|column| {
            let gap = widest(column).unwrap_or(0) + 2 - display_width(&row[column]);
            row[column].clone() + &" ".repeat(gap)
        });
        page.wrapped(&row[3], &format!("  {}", padded.join("")))
    };
    rows.iter().map(line).collect()
}
