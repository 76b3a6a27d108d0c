//! The one comparison of base and head: what runs show, and what may be concluded from them.
//!
//! "Passes" has one meaning here, in [`Run`]: it ran, and it passed. The wording of an error may
//! choose a hint or withhold a pass, and never makes one.

mod observe;
mod recheck;
pub mod reproduction;
mod run;
mod sides;
pub mod suite;
pub mod test_code;

pub use observe::observe;
pub use recheck::{Recheck, RecheckState, recheck};
pub use run::{Outcome, Run};
pub use sides::{Overlay, Sides, SuiteOnSide};
