//! The engine of gainsay, a code reviewer that has to prove what it says.
//!
//! The library prints nothing and reads no global state: it is handed an [`Environment`], its
//! [`Folders`] and [`Settings`], and gives back [`Event`]s and a [`Report`]. Start at [`Project`].
//! Its futures need a Tokio runtime with I/O and time enabled.
//!
//! This reviews a branch, and prints the findings that block it:
//!
//! ```no_run
//! use std::sync::Arc;
//!
//! use gainsay_core::{Event, Folders, Project, RunState, Settings, Target};
//!
//! # async fn example() -> gainsay_core::Result<()> {
//! let folders = Folders::new("/var/lib/reviewer", "/var/cache/reviewer");
//! let project = Project::open(".".as_ref(), &folders, &std::env::vars_os().collect())?;
//! let mut chosen = Settings::default();
//! chosen.model = Some("claude".to_owned());
//!
//! let branch = Target::Since("main".to_owned());
//! let review = project.review(&branch, None, chosen, Settings::default())?;
//! let observer = Arc::new(|event| {
//!     if let Event::Notice(line) = event {
//!         eprintln!("{line}");
//!     }
//! });
//! if let RunState::Finished(report) = review.run(false, observer).await? {
//!     for finding in report.findings.iter().filter(|it| report.gate.blocks(it)) {
//!         println!("{}:{}: {}", finding.place.file, finding.place.line, finding.title);
//!     }
//!     println!("{}", report.outcome);
//! }
//! # Ok(())
//! # }
//! ```

#![deny(clippy::print_stdout, clippy::print_stderr)]

mod base;
mod commands;
mod domain;
mod ecosystem;
mod engine;
mod evidence;
mod forge;
mod git;
mod model;
#[doc(hidden)]
pub mod program;
mod render;
pub mod report;
mod sandbox;
mod settings;
mod snapshot;
mod syntax;

pub use base::environment::Environment;
pub use base::error::{Error, ErrorKind, Result};
pub use commands::review::cost::{Estimate, PlannedCalls};
pub use commands::review::start::Review;
pub use commands::runs::{RunState, RunSummary};
pub use engine::journal::PendingRequest;
pub use engine::planned_run::Waiting;
pub use engine::project::{Folders, Project};
pub use engine::{Event, Observer, Transcript};
pub use git::Target;
pub use model::Step;
pub use render::Format;
#[doc(no_inline)]
pub use report::Report;
/// What confines the code that is run.
pub use settings::SandboxKind;
pub use settings::{Depth, Dollars, Protocol, Settings};
