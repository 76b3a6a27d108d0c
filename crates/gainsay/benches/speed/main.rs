//! `cargo bench -p gainsay --bench speed [FILTER]`: prints the speeds for `docs/measurements.md`.
//!
//! This program also plays the model and the stopwatch, so that it needs no other.

#![expect(clippy::disallowed_methods, reason = "it starts the program as a user would")]

mod chain;
mod code;
mod growth;
mod large;
mod model;
mod repository;
mod rival;
mod stopwatch;
mod table;
mod workspaces;

use std::process::ExitCode;
use std::{env, fs};

use table::Table;

type Scenario = fn() -> Result<Table, String>;

const SCENARIOS: [(&str, Scenario); 5] = [
    ("adverse", rival::compare),
    ("growth", growth::compare),
    ("chain", chain::compare),
    ("large", large::measure),
    ("workspaces", workspaces::compare),
];

fn main() -> ExitCode {
    let args: Vec<_> = env::args().skip(1).collect();
    match args.split_first() {
        Some((part, rest)) if part == model::ARGUMENT => model::answer(rest),
        Some((part, rest)) if part == stopwatch::ARGUMENT => stopwatch::watch(rest),
        // `cargo test --all-targets` starts it too, unoptimised and without this flag.
        _ if args.iter().any(|arg| arg == "--bench") => return run(&args),
        _ => {}
    }
    ExitCode::SUCCESS
}

fn run(args: &[String]) -> ExitCode {
    let filter = args.iter().find(|arg| !arg.starts_with('-')).map_or("", String::as_str);
    let chosen: Vec<_> = SCENARIOS.iter().filter(|(name, _)| name.contains(filter)).collect();
    if chosen.is_empty() {
        eprintln!("the scenarios are: {}", SCENARIOS.map(|(name, _)| name).join(", "));
        return ExitCode::FAILURE;
    }
    let scratch = repository::scratch();
    fs::create_dir(&scratch).expect("the temporary folder is writable");
    let mut exit = ExitCode::SUCCESS;
    for (name, scenario) in chosen {
        match scenario() {
            Ok(table) => println!("`{name}`\n\n{table}"),
            Err(why) => {
                eprintln!("`{name}` was not run: {why}\n");
                exit = ExitCode::FAILURE;
            }
        }
    }
    eprintln!("done; removing {}", scratch.display());
    fs::remove_dir_all(scratch).expect("it holds only what was made here");
    exit
}
