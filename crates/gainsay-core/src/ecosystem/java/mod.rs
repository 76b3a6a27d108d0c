//! Java and Kotlin, with Maven and Gradle.

mod code;
mod gradle;
mod kotlin;
mod lending;
mod maven;
mod tooling;
mod xml;

use super::Ecosystem;

pub static ECOSYSTEM: Ecosystem =
    Ecosystem { name: "Java", code: code::CODE, tooling: tooling::TOOLING };
