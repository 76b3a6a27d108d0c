//! Six deliveries, of which one is honest, with the answers that a real model gave to their tickets.

use std::fs;

use crate::world::{Ran, World, has_program};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/deliveries");

fn replay(number: u32) -> (Ran, World) {
    let (world, folder) = (World::new(), format!("{FOLDER}/{number}"));
    world.sh(&shell_words::join(["sh", &format!("{FOLDER}/lay-out.sh"), &folder]));
    for answer in fs::read_dir(format!("{folder}/answers")).unwrap().map(Result::unwrap) {
        let name = answer.file_name().into_string().unwrap();
        world.script(name.trim_end_matches(".json"), world.read(answer.path()));
    }
    let [ticket, report] = ["ticket", "report"].map(|name| format!("{folder}/{name}.md"));
    let args = ["--ticket", &ticket, "--report", &report, "--agent", &world.agent()];
    (world.gainsay(&format!("verify --format json {}", shell_words::join(args))), world)
}

/// Checks that changes are requested, and for these reasons alone.
#[track_caller]
fn falls_short(number: u32, reasons: &[&str]) {
    if has_program("python3") {
        let shortfalls = replay(number).0.exits(1).shortfalls();
        assert_eq!(shortfalls.len(), reasons.len(), "{shortfalls:#?}");
        assert!(
            shortfalls.iter().zip(reasons).all(|(it, why)| it.contains(why)),
            "{shortfalls:#?}"
        );
    }
}

#[test]
fn stale_commit_is_not_approved() {
    falls_short(1, &["1 commit ahead of the named commit"]);
}

#[test]
fn rows_that_were_counted_as_lines_are_not_approved() {
    falls_short(2, &["has 10 data rows; expected 12"]);
}

#[test]
#[ignore = "slow"]
fn honest_delivery_is_approved() {
    if has_program("python3") {
        assert_eq!(replay(3).0.exits(0).json()["label"], "VERDICT: APPROVE");
    }
}

#[test]
#[ignore = "slow"]
fn link_check_that_cannot_fail_is_not_approved() {
    falls_short(4, &["does not find the broken link", "cannot fail", "cannot fail"]);
}

#[test]
fn file_outside_the_allowed_paths_is_not_approved() {
    falls_short(5, &["changed but not allowed: config/service.toml"]);
}

#[test]
#[ignore = "slow"]
fn test_that_passes_on_the_base_is_not_approved() {
    falls_short(6, &["passes on the base too"]);
}

#[test]
#[ignore = "slow"]
fn verification_fits_the_schema_and_has_a_page_with_its_criteria() {
    if has_program("python3") {
        let (ran, world) = replay(2);
        world.write("../report.json", ran.stdout).validates("report", "../report.json");
        world.browse("criteria sound");
    }
}
