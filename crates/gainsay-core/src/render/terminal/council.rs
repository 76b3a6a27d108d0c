//! A council's recommendation for a terminal: the reasons, one table of findings, and the advice last.

use std::fmt::Write;

use itertools::Itertools;
use textwrap::core::display_width;

use super::{DIM, GREEN, Page, RED, YELLOW};
use crate::domain::council::{Advice, Fix, Recommendation};
use crate::domain::text::{one_line, squeeze};
use crate::render::{council, wording};

pub fn recommendation(it: &Recommendation, width: usize) -> String {
    let mut page = Page { text: String::new(), width };
    page.section("Reasoning", &[page.wrapped(&it.reasoning, "  ")]);
    page.section("Findings", &page.table(&it.fixes));
    for (heading, items) in council::advice(it) {
        page.list(heading, items.into_iter());
    }
    let style = match it.outcome {
        Advice::For => GREEN,
        Advice::Conditional => YELLOW,
        Advice::Against => RED,
    };
    let summary = page.wrapped(&it.summary, "  ");
    let (proceedings, usage) = (council::proceedings(it), wording::spending(it.usage));
    let _ = writeln!(page.text, "{style}{}{style:#}\n{summary}", it.outcome);
    let _ = writeln!(page.text, "{DIM}  run {}; {proceedings}; {usage}", it.run);
    let _ = writeln!(page.text, "  saved as {}{DIM:#}", it.file);
    page.text
}

pub fn transcript(it: &Recommendation, width: usize) -> String {
    let mut page = Page { text: String::new(), width };
    page.section("Motion", &[page.wrapped(&it.motion, "  ")]);
    for (heading, parts) in council::transcript(it) {
        let parts = parts.iter().map(|part| page.wrapped(part, "  ")).collect_vec();
        page.section(&one_line(&heading), &parts);
    }
    page.text
}

impl Page {
    /// The fix is the one column that wraps, so it comes last.
    fn table(&self, fixes: &[Fix]) -> Vec<String> {
        let rows = fixes.iter().map(|fix| {
            let [finding, place, edit, status] = council::row(fix);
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
            let padded = (0..3).map(|column| {
                let gap = widest(column).unwrap_or(0) + 2 - display_width(&row[column]);
                row[column].clone() + &" ".repeat(gap)
            });
            self.wrapped(&row[3], &format!("  {}", { padded }.join("")))
        };
        rows.iter().map(line).collect()
    }
}
