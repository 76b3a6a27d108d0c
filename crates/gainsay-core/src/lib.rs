//! The engine of gainsay, a code reviewer that has to prove what it says.

#![deny(clippy::print_stdout, clippy::print_stderr)]

mod domain;
mod engine;
mod environment;
mod error;
mod journal;
mod model;
mod process;
mod repo;
mod sandbox;

pub use environment::Environment;
