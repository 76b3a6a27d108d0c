//! Git, through its plumbing commands.
//!
//! The user's files, index and branches are only ever read. What is written is objects, and refs
//! under `refs/gainsay/` that keep them from garbage collection.

mod blobs;
mod cite;
mod diff;
mod export;
mod fetch;
mod follow;
mod freeze;
mod git;
mod history;
mod merges;
mod patch;
mod pin;
mod sample;
mod snapshot;
pub mod syntax;

pub use export::{Copy, Exported};
pub use fetch::{Origin, Remote};
pub use git::Repository;
pub use merges::MergedFile;
pub use pin::{Pinned, Target};
pub use sample::sample_repository;
pub use snapshot::{Snapshot, Source};
