//! Reports, one format to a file. No renderer decides anything about a review.
//!
//! A format is a module with its [`Forms`], and a line in the list below. Text from models and
//! repositories stays text in each of them.

mod council;
mod evaluation;
mod fix;
mod marks;
mod page;
mod script;
mod verification;
mod wording;

pub use markdown::escape::cell as markdown_cell;
pub use markdown::fix::regression;
pub use markdown::posted::{self, Suggestion, Suggestions};
pub use script::reproduction_script;
pub use verification::summary as verification_summary;

use self::json::json;
use crate::domain::council::Recommendation;
use crate::domain::finding::Finding;
use crate::domain::fix::FixReport;
use crate::domain::report::Report;
use crate::domain::synthesis::Synthesis;
use crate::eval::results::Evaluation;

macro_rules! formats {
    ($($(#[$attribute:meta])* $name:ident => $module:ident,)*) => {
        $(mod $module;)*

        /// A form in which a report can be written.
        #[derive(Clone, Copy, Debug, Default, PartialEq)]
        #[derive(strum::Display, strum::EnumString, strum::VariantNames)]
        #[strum(serialize_all = "kebab-case")]
        #[non_exhaustive]
        pub enum Format {
            $($(#[$attribute])* $name,)*
        }

        impl Format {
            fn forms(self) -> Forms {
                match self {
                    $(Self::$name => $module::FORMS,)*
                }
            }
        }
    };
}

formats! {
    /// With ANSI colours, for the caller to strip where they are not wanted.
    #[default]
    Terminal => terminal,
    Markdown => markdown,
    Json => json,
    /// One page that loads nothing.
    Html => html,
    /// SARIF 2.1.0, for code scanning.
    Sarif => sarif,
    /// The diagnostics that reviewdog reads.
    Rdjson => rdjson,
    /// Short Markdown, for a pull request.
    Comment => comment,
    /// The JSON report of the npm tool `adverse`.
    Adverse => adverse,
    /// Workflow commands, which GitHub Actions shows on the lines.
    Annotations => annotations,
    /// What GitLab shows on the lines.
    CodeQuality => code_quality,
}

/// Writes one kind of result. The number is the width in columns, for a format that wraps.
type Form<T> = fn(&T, usize) -> String;

/// How a format writes each kind of result that it can hold.
struct Forms {
    report: Form<Report>,
    /// Without it, a finding is written as a report that has no other.
    finding: Option<fn(&Report, &Finding, usize) -> String>,
    recommendation: Option<Form<Recommendation>>,
    /// The debate, if the recommendation leaves it out.
    transcript: Option<Form<Recommendation>>,
    synthesis: Option<fn(&Synthesis) -> String>,
    fix: Option<Form<FixReport>>,
}

impl Forms {
    const fn of(report: Form<Report>) -> Self {
        Self {
            report,
            finding: None,
            recommendation: None,
            transcript: None,
            synthesis: None,
            fix: None,
        }
    }
}

impl Format {
    /// Writes a report. `width` is in columns, for the format that wraps its prose.
    pub fn report(self, report: &Report, width: usize) -> String {
        (self.forms().report)(report, width)
    }

    /// One finding of a report, in full.
    pub fn finding(self, report: &Report, finding: &Finding, width: usize) -> String {
        match self.forms().finding {
            Some(form) => form(report, finding, width),
            None => {
                self.report(&Report { findings: vec![finding.clone()], ..report.clone() }, width)
            }
        }
    }
}

#[doc(hidden)]
impl Format {
    /// A report whose run is not in a journal, so that no command can follow it.
    pub fn report_alone(self, report: &Report, width: usize) -> String {
        if self == Self::Terminal {
            terminal::report(report, width)
        } else {
            self.report(report, width)
        }
    }

    /// One evaluation in full, or several side by side. What is neither for a terminal nor JSON is Markdown.
    pub fn evaluations(self, evaluations: &[Evaluation], width: usize) -> String {
        let blocks = || match evaluations {
            [one] => evaluation::report(one),
            several => evaluation::comparison(several),
        };
        match (self, evaluations) {
            (Self::Json, [one]) => json(&evaluation::Document::of(one)),
            (Self::Json, several) => {
                let narrowed = evaluation::on_common_cases(several);
                json(&narrowed.iter().map(evaluation::Document::of).collect::<Vec<_>>())
            }
            (Self::Terminal, _) => page::terminal(&blocks(), width),
            _ => page::markdown(&blocks()),
        }
    }

    pub fn holds_a_council(self) -> bool {
        self.forms().recommendation.is_some()
    }

    /// It is Markdown, unless the format [holds a council](Self::holds_a_council).
    pub fn recommendation(self, it: &Recommendation, width: usize) -> String {
        let markdown = || markdown::council::recommendation(it);
        self.forms().recommendation.map_or_else(markdown, |form| form(it, width))
    }

    /// A council's whole debate, and its recommendation.
    pub fn transcript(self, it: &Recommendation, width: usize) -> String {
        let debate = self.forms().transcript.map(|form| form(it, width));
        debate.unwrap_or_default() + &self.recommendation(it, width)
    }

    pub fn holds_a_fix(self) -> bool {
        self.forms().fix.is_some()
    }

    /// It is Markdown, unless the format [holds a fix](Self::holds_a_fix).
    pub fn fix(self, report: &FixReport, width: usize) -> String {
        self.forms().fix.map_or_else(|| markdown::fix::report(report), |form| form(report, width))
    }

    pub fn holds_a_synthesis(self) -> bool {
        self.forms().synthesis.is_some()
    }

    /// It is Markdown, unless the format [holds a synthesis](Self::holds_a_synthesis).
    pub fn synthesis(self, synthesis: &Synthesis) -> String {
        self.forms().synthesis.unwrap_or(adverse::markdown)(synthesis)
    }
}
