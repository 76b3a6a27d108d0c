//! Rust.

pub mod cargo_test;
mod code;
mod lending;
#[cfg(all(test, target_os = "linux"))]
mod lending_tests;
mod tooling;

use super::Ecosystem;

pub static ECOSYSTEM: Ecosystem =
    Ecosystem { name: "Rust", code: code::CODE, tooling: tooling::TOOLING };
