//! Settles claims by running code on both sides of the change.

mod files;
mod marker;
mod observe;
mod origin;
mod probe;
mod recheck;
mod trial;

pub use files::{Files, edited_files, new_files};
pub use observe::observe;
pub use probe::{Comparison, compare};
pub use recheck::{Recheck, RecheckState, recheck};
pub use trial::try_out;

/// For one run of a reproduction or a probe, with the build that it may need.
pub const RUN_TIME: std::time::Duration = std::time::Duration::from_secs(300);
