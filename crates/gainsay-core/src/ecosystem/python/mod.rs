//! Python.

mod code;
mod dependencies;
mod distribution;
mod extensions;
mod install;
mod installation;
mod lending;
#[cfg(all(test, target_os = "linux"))]
mod lending_tests;
mod poetry;
mod pytest;
mod shadow;
mod suites;
mod tooling;
mod unittest;

pub use code::NOTEBOOK_CELL;

use super::Ecosystem;

pub static ECOSYSTEM: Ecosystem =
    Ecosystem { name: "Python", code: code::CODE, tooling: tooling::TOOLING };
