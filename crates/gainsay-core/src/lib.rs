//! The engine of gainsay, a code reviewer that has to prove what it says.

#![deny(clippy::print_stdout, clippy::print_stderr)]

mod environment;
mod process;

pub use environment::Environment;
