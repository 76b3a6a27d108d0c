//! Definitions and their uses, found by tree-sitter. The caller supplies the grammar.

mod grammar;
mod literals;
mod mentions;
mod names;
mod nodes;
mod outline;

pub use grammar::{Grammar, Kinds, MentionSyntax};
pub use literals::literals;
pub use mentions::{Mention, Usage, mentions};
pub use names::Names;
pub use nodes::{body, field_among, is_comment, is_identifier, named_children, span, walk};
pub use outline::Outline;
