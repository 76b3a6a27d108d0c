//! Settles claims by running code on both sides of the change.

mod blame;
mod dependence;
mod executed;
mod files;
mod objection;
mod origin;
mod probe;
mod prove;
mod runner;
mod tries;
mod types;

pub use files::{Files, edited_files, new_files};
pub use objection::test_objection;
pub use probe::{Comparison, compare};
pub use prove::try_out;
pub use tries::Tries;

use crate::sandbox::{Job, Purpose};
use crate::snapshot::Snapshot;

/// The time limit for one run of a reproduction or a probe, with the build that it may need.
pub const RUN_TIME: std::time::Duration = std::time::Duration::from_secs(300);

/// The job for a model's script. It must not find untracked data, since it could print it.
fn script_job(snapshot: &Snapshot, command: impl Into<String>, files: Files) -> Job {
    let (remove, purpose) = (snapshot.private_data(), Purpose::Script);
    Job { files, remove, purpose, ..Job::new(command, RUN_TIME) }
}
