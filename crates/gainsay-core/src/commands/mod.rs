//! One folder for each command, with its types, prompts, steps and views.
//!
//! A command uses only those before it here: `review`, `council`, `verify`, `fix`, the others, and
//! last `runs`. `api` has the library's documented methods.

mod api;
pub mod council;
pub mod dismiss;
pub mod doctor;
pub mod eval;
pub mod fix;
mod format;
pub mod init;
pub mod personas;
pub mod post;
pub mod prove;
pub mod recheck;
mod reply;
mod report_file;
pub mod review;
pub mod runs;
pub mod schema;
mod stored_report;
pub mod synthesize;
pub mod verify;
