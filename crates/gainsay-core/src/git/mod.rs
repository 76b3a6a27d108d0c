//! Git, through its plumbing commands.
//!
//! Outside `deliver`, the user's files, index, objects and refs are only ever read. New objects go to
//! the `store`.

pub mod blobs;
mod branches;
pub mod conversions;
mod data_file;
mod deliver;
mod fetch;
pub mod freeze;
mod history;
mod history_copy;
mod lineage;
mod patch;
pub mod pin;
pub mod repository;
mod sample;
mod status;
mod store;
mod submodules;
mod watch;
pub mod withheld;

pub use deliver::Destination;
pub use fetch::{Origin, Remote};
pub use history_copy::{HistoryCopy, HistoryFiles};
pub use lineage::{BlamedLine, LoggedCommit};
pub use pin::{Pinned, Target};
pub use repository::Repository;
pub use sample::sample_repository;
pub use watch::{EditedFile, WatchedFolder};

/// A path's name in prompts and reports. Two paths that are not UTF-8 stay different.
pub fn path_name(path: &[u8]) -> String {
    str::from_utf8(path).map_or_else(|_| path.escape_ascii().to_string(), str::to_owned)
}
