//! Hands a [`Report`] to the views of the command that made it.

use super::{review, verify};
use crate::domain::finding::Finding;
use crate::domain::report::Report;
use crate::render::Format;

impl Format {
    /// Writes a report. `width` is in columns, for the format that wraps its prose.
    pub fn report(self, report: &Report, width: usize) -> String {
        if report.is_verification() {
            verify::views::render_report(self, report, width)
        } else {
            review::formats::render_report(self, report, width)
        }
    }

    /// One finding of a report, in full.
    pub fn finding(self, report: &Report, finding: &Finding, width: usize) -> String {
        if report.is_verification() {
            verify::views::render_finding(self, report, finding, width)
        } else {
            review::formats::render_finding(self, report, finding, width)
        }
    }
}
