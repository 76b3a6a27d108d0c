//! C and C++, with CMake and Meson.

mod cmake;
mod cmake_options;
mod code;
mod ctest;
mod lending;
mod meson;
mod tooling;

use super::Ecosystem;

pub static ECOSYSTEM: Ecosystem =
    Ecosystem { name: "C", code: code::CODE, tooling: tooling::TOOLING };
