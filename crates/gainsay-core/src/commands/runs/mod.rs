//! What works on the runs of every command: listing, showing, answering and resuming them.
//!
//! This folder may use every other command, and none of them uses it.

mod answers;
mod list;
mod resume;
mod state;
mod tries;

pub use self::answers::{answer, answer_evaluation};
pub use self::list::{RunSummary, list};
pub use self::resume::resume;
pub use self::state::{RunState, state};
pub use self::tries::{try_in_evaluation, try_script};
