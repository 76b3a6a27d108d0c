//! A fix report in each format that can hold one.

mod html;
mod markdown;
mod terminal;
mod wording;

pub use self::markdown::{byline, regression_section};
use super::report::FixReport;
use crate::render::{Format, json};

pub fn holds_a_fix(format: Format) -> bool {
    matches!(format, Format::Terminal | Format::Markdown | Format::Json | Format::Html)
}

/// A format that cannot hold a fix report gets Markdown.
pub fn render_fix(format: Format, report: &FixReport, width: usize) -> String {
    match format {
        Format::Terminal => terminal::report(report, width),
        Format::Json => json(report),
        Format::Html => html::page(report),
        _ => markdown::report(report),
    }
}
