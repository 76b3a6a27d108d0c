//! A review's report in each format. No format decides anything about the review.

pub mod adverse;
mod annotations;
mod code_quality;
mod comment;
mod diagnostic;
pub mod differences;
pub mod html;
pub mod markdown;
mod marks;
mod next;
mod rdjson;
mod sarif;
mod script;
mod terminal;
pub mod wording;

pub use self::script::reproduction_script;
use crate::domain::finding::Finding;
use crate::domain::report::Report;
use crate::render::{Format, json};

pub fn render_report(format: Format, report: &Report, width: usize) -> String {
    match format {
        Format::Terminal => terminal::report(report, width) + &next::steps(report).terminal(),
        Format::Markdown => markdown::report(report),
        Format::Json => json(report),
        Format::Html => html::report(report),
        Format::Sarif => sarif::report(report),
        Format::Rdjson => rdjson::report(report),
        Format::Comment => comment::report(report),
        Format::Adverse => adverse::report(report),
        Format::Annotations => annotations::report(report),
        Format::CodeQuality => code_quality::report(report),
    }
}

/// Writes a report whose run is not in the project's journal, so that no command can follow it.
pub fn render_without_next_steps(format: Format, report: &Report, width: usize) -> String {
    match format {
        Format::Terminal => terminal::report(report, width),
        _ => render_report(format, report, width),
    }
}

/// Writes one finding of a report in full.
pub fn render_finding(format: Format, report: &Report, finding: &Finding, width: usize) -> String {
    match format {
        Format::Terminal => terminal::finding(report, finding, width),
        Format::Markdown | Format::Comment => markdown::finding(report.gate, finding),
        Format::Json => json(finding),
        Format::Html => html::finding(report, finding, html::masthead(report)),
        Format::Adverse => json(&adverse::Item::from(finding)),
        Format::Sarif | Format::Rdjson | Format::Annotations | Format::CodeQuality => {
            let alone = Report { findings: vec![finding.clone()], ..report.clone() };
            render_report(format, &alone, width)
        }
    }
}
