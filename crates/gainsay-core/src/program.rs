//! For the `gainsay` program alone, as are all other items that the documentation hides.
//!
//! None of it is a promise: any release may change or remove it.

pub use crate::council::Proposal;
pub use crate::disk::{read_at_most, read_file_at_most};
pub use crate::domain::council::{Decision, MotionType, Recommendation};
pub use crate::domain::dismissal::Dismissal;
pub use crate::domain::fix::FixOutcome;
pub use crate::domain::synthesis::{Round, Synthesis};
pub use crate::domain::text::{decode, printable};
pub use crate::eval::case::CaseKind;
pub use crate::eval::corpus::{Corpus, Selection};
pub use crate::eval::mine::Mining;
pub use crate::eval::results::{EvalRequest, Evaluation};
pub use crate::fix::{FixOptions, FixSource, Only};
pub use crate::model::back_end_names;
pub use crate::post::{Posted, Posting};
pub use crate::project::eval::{Evaluator, Experiment};
pub use crate::project::{Diagnosis, Dismissed, Health};
pub use crate::proof::{Recheck, RecheckState};
pub use crate::render::{reproduction_script, verification_summary};
pub use crate::repo::sample_repository;
pub use crate::review::roles::Origin;
pub use crate::schema::Schema;
pub use crate::verify::{Brief, claims::Claims};
