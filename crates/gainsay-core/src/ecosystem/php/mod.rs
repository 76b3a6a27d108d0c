//! PHP.

mod code;
mod dependencies;
mod lending;
mod phpunit;
mod tooling;

use super::Ecosystem;

pub static ECOSYSTEM: Ecosystem =
    Ecosystem { name: "PHP", code: code::CODE, tooling: tooling::TOOLING };
