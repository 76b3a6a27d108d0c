//! A council's recommendation and debate, in each format that can hold them.

mod html;
mod markdown;
mod terminal;
mod wording;

use super::recommendation::Recommendation;
use crate::render::{Format, json};

pub fn holds_a_council(format: Format) -> bool {
    matches!(format, Format::Terminal | Format::Markdown | Format::Json | Format::Html)
}

/// A format that cannot hold a council gets Markdown.
pub fn render_recommendation(
    format: Format,
    recommendation: &Recommendation,
    width: usize,
) -> String {
    match format {
        Format::Terminal => terminal::recommendation(recommendation, width),
        Format::Json => json(recommendation),
        Format::Html => html::page(recommendation),
        _ => markdown::recommendation(recommendation),
    }
}

/// Writes the whole debate, and then the recommendation.
pub fn render_transcript(format: Format, recommendation: &Recommendation, width: usize) -> String {
    let debate = match format {
        Format::Terminal => terminal::transcript(recommendation, width),
        Format::Markdown => markdown::transcript(recommendation),
        // The JSON and the HTML page of a recommendation hold the debate already.
        _ => String::new(),
    };
    debate + &render_recommendation(format, recommendation, width)
}
