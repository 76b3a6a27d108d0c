//! The built program, on real repositories. Only the model is scripted.

#![expect(clippy::disallowed_methods, reason = "the library's process wrapper is private")]

mod agent;
mod answers;
mod checks;
mod checks_runners;
mod checks_suite;
mod council;
mod examination;
mod files;
mod forges;
mod host;
mod journal;
mod models;
mod proofs;
mod protocols;
mod reports;
mod settings;
mod shop;
mod since;
mod targets;
mod trees;
mod verify;
mod world;
