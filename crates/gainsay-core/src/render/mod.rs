//! Reports, one format to a file. No renderer decides anything about a review.
//!
//! Text from models and repositories stays text in each of them.

mod adverse;
mod annotations;
mod comment;
mod council;
mod fix;
mod html;
mod markdown;
mod script;
mod terminal;
mod verification;
mod wording;

pub use markdown::escape::cell as markdown_cell;
pub use markdown::fix::regression;
pub use markdown::posted::{self, Suggestion, Suggestions};
pub use script::reproduction_script;
pub use verification::summary as verification_summary;

use crate::domain::council::Recommendation;
use crate::domain::finding::Finding;
use crate::domain::fix::FixReport;
use crate::domain::report::Report;
use crate::domain::synthesis::{Item, Synthesis};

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
    Html,
    /// Short Markdown, for a pull request.
    Comment,
    /// The JSON report of the npm tool `adverse`.
    Adverse,
    /// Workflow commands, which GitHub Actions shows on the lines.
    Annotations,
    /// What GitLab shows on the lines.
    CodeQuality,
}

impl Format {
    /// `width` is in columns, for the format that wraps its prose.
    pub fn report(self, report: &Report, width: usize) -> String {
        match self {
            Self::Terminal if report.is_verification() => verification::PLAIN.report(report),
            Self::Markdown | Self::Comment if report.is_verification() => {
                verification::MARKDOWN.report(report)
            }
            Self::Terminal => terminal::report(report, width) + &terminal::next_steps(report),
            Self::Markdown => markdown::report(report),
            Self::Json => json(report),
            Self::Html => html::report(report),
            Self::Comment => comment::report(report),
            Self::Adverse => json(&Synthesis::of_report(report)),
            Self::Annotations => annotations::workflow_commands(report, report.findings.iter()),
            Self::CodeQuality => json(&annotations::code_quality(report, report.findings.iter())),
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

    /// It has three forms: for a terminal, JSON and, for every other format, Markdown.
    pub fn recommendation(self, it: &Recommendation, width: usize) -> String {
        match self {
            Self::Terminal => terminal::council::recommendation(it, width),
            Self::Json => json(it),
            _ => markdown::council::recommendation(it),
        }
    }

    /// It has three forms: for a terminal, JSON and, for every other format, Markdown.
    pub fn fix(self, report: &FixReport, width: usize) -> String {
        match self {
            Self::Terminal => terminal::fix::report(report, width),
            Self::Json => json(report),
            _ => markdown::fix::report(report),
        }
    }

    /// A council's whole debate, and then its recommendation.
    pub fn transcript(self, it: &Recommendation, width: usize) -> String {
        let debate = match self {
            Self::Terminal => terminal::council::transcript(it, width),
            Self::Json => String::new(),
            _ => markdown::council::transcript(it),
        };
        debate + &self.recommendation(it, width)
    }

    /// One finding of a report, in full.
    pub fn finding(self, report: &Report, finding: &Finding, width: usize) -> String {
        match self {
            Self::Terminal => terminal::finding_in_full(report, finding, width),
            Self::Markdown | Self::Comment => markdown::finding(finding),
            Self::Json => json(finding),
            Self::Annotations => annotations::workflow_commands(report, [finding].into_iter()),
            Self::CodeQuality => json(&annotations::code_quality(report, [finding].into_iter())),
            Self::Html => html::finding(finding),
            Self::Adverse => json(&Item::from(finding)),
        }
    }

    /// A synthesis has three forms: JSON, HTML and, for every other format, Markdown.
    pub fn synthesis(self, synthesis: &Synthesis) -> String {
        match self {
            Self::Json | Self::Adverse => json(synthesis),
            Self::Html => html::synthesis(synthesis),
            _ => adverse::markdown(synthesis),
        }
    }
}

fn json(value: &impl serde::Serialize) -> String {
    serde_json::to_string_pretty(value).expect("it has only text for keys") + "\n"
}
