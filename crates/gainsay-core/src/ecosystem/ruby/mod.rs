//! Ruby.

mod bundler;
mod code;
mod lending;
mod minitest;
mod rspec;
mod suites;
mod test_unit;
mod tooling;

use super::Ecosystem;

pub static ECOSYSTEM: Ecosystem =
    Ecosystem { name: "Ruby", code: code::CODE, tooling: tooling::TOOLING };
