//! Make, and Autotools.

mod automake;
mod code;
mod lending;
#[cfg(all(test, target_os = "linux"))]
mod lending_tests;
mod suites;
mod tooling;

use super::Ecosystem;

pub static ECOSYSTEM: Ecosystem =
    Ecosystem { name: "Make", code: code::CODE, tooling: tooling::TOOLING };
