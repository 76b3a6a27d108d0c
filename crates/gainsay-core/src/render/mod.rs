//! What every command's views are made of: plain words, escaping, blocks and page parts.
//!
//! Text from models and repositories stays text in each format.

pub mod blocks;
pub mod html;
mod json;
pub mod markdown;
pub mod next;
pub mod phrases;
pub mod terminal;
pub mod words;

pub use self::json::json;

/// A form in which a report can be written.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[derive(strum::Display, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Format {
    /// With ANSI colours, for the caller to strip where they are not wanted.
    #[default]
    Terminal,
    Markdown,
    Json,
    /// One page that loads nothing.
    Html,
    /// SARIF 2.1.0, for code scanning.
    Sarif,
    /// The diagnostics that reviewdog reads.
    Rdjson,
    /// Short Markdown, for a pull request.
    Comment,
    /// The JSON report of the npm tool `adverse`.
    Adverse,
    /// Workflow commands, which GitHub Actions shows on the lines.
    Annotations,
    /// What GitLab shows on the lines.
    CodeQuality,
}
