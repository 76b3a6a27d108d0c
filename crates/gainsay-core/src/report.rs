//! A [`Report`], and all that it holds.

// Some types are described here, because a comment at the definition would enter the schemas that
// models are shown.

pub use crate::domain::change::Side;
pub use crate::domain::citation::Place;
/// Why an examiner objects.
pub use crate::domain::claim::Ground;
/// What a reporter does about an objection.
pub use crate::domain::claim::Reaction;
/// Whether an examiner agrees with a finding.
pub use crate::domain::claim::Stance;
/// A reader's own verdict, which decides nothing.
pub use crate::domain::claim::Vote;
pub use crate::domain::convergence::Confidence;
/// How the readers came to a finding.
pub use crate::domain::convergence::Consensus;
/// How the readers' conflicts went.
pub use crate::domain::convergence::Convergence;
/// One thing that a delivery has to do, and what its check showed.
pub use crate::domain::criterion::Criterion;
/// Where a criterion comes from.
pub use crate::domain::criterion::Source;
pub use crate::domain::criterion::{Basis, Showing};
pub use crate::domain::diff::DiffLine;
pub use crate::domain::difference::{Difference, Mention};
/// What to do about a finding.
pub use crate::domain::finding::Disposition;
/// A claim about the code, the place that was checked for it, and all that has happened to it.
pub use crate::domain::finding::Finding;
/// What sort of defect a finding is.
pub use crate::domain::finding::Kind;
/// How bad a finding is, from `P0`, the worst, to `P3`.
pub use crate::domain::finding::Severity;
/// Who stands behind a finding.
pub use crate::domain::finding::Support;
/// What a role did in an [`Exchange`].
pub use crate::domain::finding::Turn;
pub use crate::domain::finding::{Excerpt, Exchange, Standing};
/// The verdict.
pub use crate::domain::judge::Outcome;
pub use crate::domain::judge::{FailOn, Gate};
/// How one run went, compared with what was claimed.
pub use crate::domain::proof::Behaviour;
/// What the runs on both sides show.
pub use crate::domain::proof::Conclusion;
/// A replacement of text in one file.
pub use crate::domain::proof::Edit;
/// A file that a reproduction adds.
pub use crate::domain::proof::NewFile;
/// A command that is meant to show a defect.
pub use crate::domain::proof::Reproduction;
pub use crate::domain::proof::{Observation, Proof};
/// Whose side an [`Opinion`] takes.
pub use crate::domain::reply::Position;
pub use crate::domain::reply::{Message, Opinion, Reply, ReplyOutcome, ReplyTest, ReplyTestResult};
/// What a change sets out to be.
pub use crate::domain::report::ChangeType;
/// How a [`Check`] went.
pub use crate::domain::report::CheckStatus;
/// What was read of the change.
pub use crate::domain::report::Coverage;
/// Whether one changed file was read and, if not, why.
pub use crate::domain::report::FileCoverage;
/// A skipped file needs no reader. An unread one does, so the review cannot pass.
pub use crate::domain::report::Reading;
/// The result of a review. Its `serde` form is the JSON report.
pub use crate::domain::report::Report;
/// Whether a role was heard.
pub use crate::domain::report::VoiceStatus;
pub use crate::domain::report::{Check, Spending, Subject, Usage, Voice};
pub use crate::domain::since::History;
/// The earlier run that a review continues.
pub use crate::domain::since::Since;
/// The readers' votes.
pub use crate::domain::tally::Tally;
