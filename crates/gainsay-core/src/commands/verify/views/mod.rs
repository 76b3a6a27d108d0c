//! A verification in each format. Where it has no view of its own, it is written as a review.

mod html;
mod text;
pub mod wording;

pub use self::text::verification_summary;
use crate::commands::review::formats as review;
use crate::domain::finding::Finding;
use crate::domain::report::Report;
use crate::render::Format;

pub fn render_report(format: Format, report: &Report, width: usize) -> String {
    match format {
        Format::Terminal => text::PLAIN.report(report),
        Format::Markdown | Format::Comment => text::MARKDOWN.report(report),
        Format::Html => html::page(report),
        _ => review::render_report(format, report, width),
    }
}

pub fn render_finding(format: Format, report: &Report, finding: &Finding, width: usize) -> String {
    match format {
        Format::Html => review::html::finding(report, finding, html::masthead(report)),
        _ => review::render_finding(format, report, finding, width),
    }
}
