//! Reports, one format to a file. No renderer decides anything about a review.
//!
//! Text from models and repositories stays text in each of them.

mod markdown;
mod script;
mod terminal;
mod wording;

pub use script::reproduction_script;

use crate::domain::finding::Finding;
use crate::domain::report::Report;

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    strum::Display,
    strum::EnumString,
    strum::VariantNames
)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Format {
    /// With ANSI colours, for the caller to strip where they are not wanted.
    #[default]
    Terminal,
    Markdown,
    Json,
}

impl Format {
    /// `width` is in columns, for the format that wraps its prose.
    pub fn report(self, report: &Report, width: usize) -> String {
        match self {
            Self::Terminal => terminal::report(report, width) + &terminal::next_steps(report),
            Self::Markdown => markdown::report(report),
            Self::Json => json(report),
        }
    }

    /// A report whose run is not in a journal, so that no command can follow it.
    pub fn report_alone(self, report: &Report, width: usize) -> String {
        if self == Self::Terminal {
            terminal::report(report, width)
        } else {
            self.report(report, width)
        }
    }

    /// One finding of a report, in full.
    pub fn finding(self, report: &Report, finding: &Finding, width: usize) -> String {
        match self {
            Self::Terminal => terminal::finding_in_full(report, finding, width),
            Self::Markdown => markdown::finding(finding),
            Self::Json => json(finding),
        }
    }
}

fn json(value: &impl serde::Serialize) -> String {
    serde_json::to_string_pretty(value).expect("it has only text for keys") + "\n"
}
