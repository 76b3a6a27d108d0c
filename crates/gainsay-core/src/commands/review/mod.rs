//! `gainsay review`: from a pinned change to a report. `pipeline.rs` has the steps in order.
//!
//! Given the journal, a review is deterministic: no prompt holds a time, a local path, or the
//! order in which answers arrived.

pub mod answers;
mod arbitrate;
mod ask;
mod candidate;
pub mod checks;
mod cite;
mod claim;
mod component;
mod conflict;
mod context;
pub mod cost;
mod differences;
pub mod discussion;
mod duplicate;
mod earlier;
mod estimate;
mod examine;
mod follow;
pub mod formats;
pub mod memory;
mod merge;
mod notes;
mod objection;
pub mod pack;
mod pipeline;
mod probe;
pub mod protocols;
mod prove;
mod read;
mod reply;
pub mod roles;
mod roster;
pub mod rules;
mod since;
mod standing;
pub mod start;
pub mod steering;
mod summarize;
#[cfg(test)]
mod tests;
mod ticket;
mod triage;

pub use self::estimate::estimate;
pub use self::pipeline::review;
pub use self::roster::roster_identity;
pub use self::since::{EarlierFinding, EarlierReview};
pub use self::standing::reweigh;

use crate::base::prompts::{Prompts, prompts};

pub static PROMPTS: Prompts = prompts![
    "shared",
    "review",
    "differences",
    "misses",
    "purpose",
    "checklist",
    "remit",
    "finding",
    "examine",
    "reply",
    "duplicates",
    "arbitrate",
    "reconsider",
    "recite",
    "steering",
    "ticket",
    "weigh",
    "prove",
    "probe",
    "probe-result"
];
