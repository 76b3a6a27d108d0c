//! The types that several commands share, and their rules as pure functions. Nothing here does I/O.

pub mod change;
pub mod citation;
pub mod claim;
pub mod convergence;
pub mod criterion;
pub mod diff;
pub mod difference;
pub mod dismissal;
pub mod edit;
pub mod finding;
pub mod judge;
pub mod proof;
pub mod pull_request;
pub mod reply;
pub mod report;
pub mod since;
pub mod steering;
pub mod suite;
pub mod tally;

#[cfg(test)]
pub mod samples;
