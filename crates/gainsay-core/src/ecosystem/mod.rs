//! All that gainsay knows of single languages, their manifests and their test runners.
//!
//! An ecosystem is one folder here, and one entry in [`ALL`]. The other files go over that list.

mod build_tools;
mod c;
pub mod code;
mod dependencies;
mod detect;
mod errors;
#[cfg(all(test, target_os = "linux"))]
mod fingerprint_tests;
mod go;
mod harness;
mod java;
mod javascript;
mod junit;
mod layout;
mod lending;
mod make;
mod obstacle;
mod others;
mod output;
mod php;
mod python;
pub mod rebuild;
mod results;
mod ruby;
mod rust;
mod siblings;
mod suite;
#[cfg(test)]
mod tests;
mod tooling;

pub use code::{Language, is_lock_file, is_test, literals, outline, parse};
pub use code::{is_called_by_name, is_special_name};
pub use dependencies::PackageManager;
pub use detect::detect;
pub use errors::{calls_git, cannot_load, headline, is_assertion, is_error_line, places_in};
pub use harness::Harness;
pub use junit::read as read_junit;
pub use layout::{
    is_common_name, is_foreign, is_manifest, is_named_from_package, names_downloads, package_names,
};
pub use lending::lenders;
pub use obstacle::Obstacle;
pub use output::{means_no_tests, plain, read, starts_subtest};
pub use python::NOTEBOOK_CELL;
pub use results::{Failure, Results, Status};
pub use siblings::siblings;
pub use suite::Suite;
pub use tooling::{sets_variable, usually_ignored};

/// All that gainsay knows of one language and its tools. No field has a default.
pub struct Ecosystem {
    pub name: &'static str,
    pub code: code::Code,
    pub tooling: tooling::Tooling,
}

/// Suites are found, and packages lent, in this order.
pub static ALL: &[&Ecosystem] = &[
    &python::ECOSYSTEM,
    &javascript::ECOSYSTEM,
    &rust::ECOSYSTEM,
    &go::ECOSYSTEM,
    &make::ECOSYSTEM,
    &java::ECOSYSTEM,
    &c::ECOSYSTEM,
    &ruby::ECOSYSTEM,
    &php::ECOSYSTEM,
];

/// The name of each ecosystem.
pub fn ecosystem_names() -> Vec<&'static str> {
    ALL.iter().map(|ecosystem| ecosystem.name).collect()
}
