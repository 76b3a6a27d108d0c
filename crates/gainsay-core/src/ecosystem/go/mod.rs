//! Go.

mod code;
mod go_test;
mod lending;
#[cfg(all(test, target_os = "linux"))]
mod lending_tests;
mod tooling;

use super::Ecosystem;

pub static ECOSYSTEM: Ecosystem =
    Ecosystem { name: "Go", code: code::CODE, tooling: tooling::TOOLING };
