//! Languages that have no folder of their own.

pub mod code;
pub mod tooling;
