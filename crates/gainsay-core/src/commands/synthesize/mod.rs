//! `gainsay synthesize`: the report of the npm tool `adverse`, made from that tool's round files.

mod merge;
mod rounds;
pub mod views;

pub use self::rounds::Round;
pub use crate::commands::review::formats::adverse::Synthesis;
