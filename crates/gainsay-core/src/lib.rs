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
#[doc(hidden)]
pub mod program;
mod project;
mod prompts;
mod proof;
mod render;
mod repo;
pub mod report;
mod review;
mod runner;
mod sandbox;
mod schema;
mod settings;
mod verify;

pub use domain::estimate::{Estimate, PlannedCalls};
pub use engine::{Event, Observer, Transcript};
pub use environment::Environment;
pub use error::{Error, ErrorKind, Result};
pub use journal::PendingRequest;
pub use model::{Dollars, Step};
pub use project::{Folders, Project, Review, RunState, RunSummary, Waiting};
pub use render::Format;
pub use repo::Target;
#[doc(no_inline)]
pub use report::Report;
pub use review::Protocol;
/// What confines the code that is run.
pub use sandbox::SandboxKind;
pub use settings::{Depth, Settings};
