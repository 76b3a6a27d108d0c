//! JavaScript.

mod code;
mod dependencies;
mod install;
mod jest;
mod lending;
#[cfg(all(test, target_os = "linux"))]
mod lending_tests;
mod mocha;
mod node_test;
mod packages;
mod suites;
mod tape;
mod tooling;
mod vitest;

use super::Ecosystem;

pub static ECOSYSTEM: Ecosystem =
    Ecosystem { name: "JavaScript", code: code::CODE, tooling: tooling::TOOLING };
