//! A synthesis in each format that can hold one.

mod html;
mod markdown;
mod wording;

use super::Synthesis;
use crate::render::{Format, json};

pub fn holds_a_synthesis(format: Format) -> bool {
    use Format::{Adverse, Comment, Html, Json, Markdown, Terminal};
    matches!(format, Terminal | Markdown | Comment | Json | Adverse | Html)
}

/// A format that cannot hold a synthesis gets Markdown.
pub fn render_synthesis(format: Format, synthesis: &Synthesis) -> String {
    match format {
        Format::Json | Format::Adverse => json(synthesis),
        Format::Html => html::page(synthesis),
        _ => markdown::synthesis(synthesis),
    }
}
