//! The engine of gainsay, a code reviewer that has to prove what it says.
//!
//! The library prints nothing and reads no global state: it is handed an [`Environment`], its
//! [`Folders`] and [`Settings`], and gives back [`Event`]s and a [`Report`].
//!
//! ```no_run
//! use std::sync::Arc;
//!
//! use gainsay_core::{Folders, Format, Project, RunState, Settings, Target};
//!
//! # async fn example() -> gainsay_core::Result<()> {
//! let folders = Folders { state: "/tmp/state".into(), cache: "/tmp/cache".into(), everything: None };
//! let project = Project::open(".".as_ref(), &folders, &std::env::vars_os().collect())?;
//! let mut settings = Settings::default();
//! settings.model = Some("claude".to_owned());
//!
//! let review = project.review(&Target::Since("main".to_owned()), None, settings, Settings::default())?;
//! if let RunState::Finished(report) = review.run(false, Arc::new(|_event| {})).await? {
//!     println!("{}", Format::Markdown.report(&report, 100));
//! }
//! # Ok(())
//! # }
//! ```

#![deny(clippy::print_stdout, clippy::print_stderr)]

mod checks;
mod council;
mod disk;
mod domain;
mod engine;
mod environment;
mod error;
mod eval;
mod fix;
mod forge;
#[cfg(test)]
mod fuzz;
mod http;
mod journal;
mod model;
mod parallel;
mod post;
mod process;
mod project;
mod proof;
mod render;
mod repo;
mod review;
mod runner;
mod sandbox;
mod schema;
mod settings;
mod verify;

pub use council::Proposal;
pub use disk::read_at_most;
pub use domain::council::{Decision, MotionType, Recommendation};
pub use domain::dismissal::Dismissal;
pub use domain::estimate::{Estimate, PlannedCalls};
pub use domain::finding::{Finding, Severity, Standing};
pub use domain::fix::{FixOutcome, FixReport};
pub use domain::judge::{FailOn, Outcome};
pub use domain::pull_request::{Issue, PullRequest};
pub use domain::report::{ChangeType, Report};
pub use domain::synthesis::{Round, Synthesis};
pub use domain::text::{decode, printable};
pub use engine::{Event, Observer, Transcript};
pub use environment::Environment;
pub use error::{Error, ErrorKind, Result};
pub use eval::case::CaseKind;
pub use eval::corpus::{Corpus, Selection};
pub use eval::mine::Mining;
pub use eval::results::{EvalRequest, Evaluation, Unfinished};
pub use fix::{FixOptions, FixSource, Only};
pub use journal::PendingRequest;
pub use model::Dollars;
pub use post::{Posted, Posting};
pub use project::eval::{Evaluator, Experiment};
pub use project::{
    Area, Council, Diagnosis, Dismissed, Fix, Folders, Health, Project, Review, RunState,
    RunSummary, Waiting,
};
pub use proof::{Recheck, RecheckState, Rechecked};
pub use render::{Format, reproduction_script, verification_summary};
pub use repo::Target;
#[doc(hidden)]
pub use repo::sample_repository;
pub use review::Protocol;
pub use review::roles::{Origin, Role};
pub use sandbox::SandboxKind;
pub use schema::Schema;
pub use settings::{Depth, Settings};
pub use verify::{Brief, claims::Claims};
