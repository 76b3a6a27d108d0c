//! The built program, on real repositories. Only the model is scripted.

#![expect(clippy::disallowed_methods, reason = "the library's process wrapper is private")]

mod agent;
mod answers;
mod checks;
mod checks_runners;
mod checks_suite;
mod completions;
mod council;
mod eval;
mod examination;
mod faults;
mod files;
mod fix;
mod forges;
mod formats;
mod host;
mod journal;
mod mcp;
mod models;
mod pre_push;
mod proofs;
mod protocols;
mod reports;
mod settings;
mod shop;
mod since;
mod skill;
mod targets;
mod trees;
mod verify;
mod world;
