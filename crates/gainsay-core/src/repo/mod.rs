//! Git, through its plumbing commands.
//!
//! Outside `land`, the user's files, index and branches are only ever read. What is written is
//! objects, and refs under `refs/gainsay/` that keep them from garbage collection.

mod amend;
mod blobs;
mod borrow;
mod cite;
mod diff;
mod export;
mod fetch;
mod follow;
mod freeze;
mod git;
mod history;
mod land;
mod lineage;
mod merges;
mod patch;
mod pin;
mod sample;
mod snapshot;
pub mod syntax;

pub use amend::Touched;
pub use borrow::Insertion;
pub use export::{Copy, Exported};
pub use fetch::{Origin, Remote};
pub use git::Repository;
pub use land::Home;
pub use lineage::{Logged, Written};
pub use merges::MergedFile;
pub use pin::{Pinned, Target};
pub use sample::sample_repository;
pub use snapshot::{Snapshot, Source};
