//! The gate itself: what `gainsay check` and a review that finds nothing make of a change.

mod broken;
mod generated;
mod later;
mod no_answer;
mod silenced;
mod sound;

use crate::checks::changed;
use crate::checks_runners::equip;
use crate::world::{Ran, World, text};

const GUARD: &str = "    if people == 0:\n        return 0\n";
const CODE: &str =
    "def share(total, people):\n    if people == 0:\n        return 0\n    return total / people\n";
const TESTS: &str = "from bill import share\n\n\
    def test_even():\n    assert share(6, 2) == 3\n\n\
    def test_nobody():\n    assert share(6, 0) == 0\n";
const PROJECT: [(&str, &str); 2] = [("bill.py", CODE), ("test_bill.py", TESTS)];

fn unguarded() -> String {
    CODE.replace(GUARD, "")
}

/// The usual project with more files, and a change to it. Nothing, if pytest is not at hand.
fn project(more: &[(&str, &str)], head: &[(&str, &str)]) -> Option<World> {
    let mut world = changed(&[&PROJECT, more].concat(), head, "Tidy");
    equip(&mut world).then_some(world)
}

fn checked(world: &World, args: &str) -> Ran {
    world.gainsay(&format!("check HEAD --format json {args}"))
}

/// Each finding, as `P1 proven: its title`.
fn titles(ran: &Ran) -> Vec<String> {
    let report = ran.json();
    let findings = report["findings"].as_array().unwrap().iter();
    let row = |it: &serde_json::Value| {
        format!("{} {}: {}", text(&it["severity"]), text(&it["standing"]), text(&it["title"]))
    };
    findings.map(row).collect()
}

#[track_caller]
fn assert_gap(ran: Ran, words: &str) {
    let gaps = ran.exits(3).json()["gaps"].to_string();
    assert!(gaps.contains(words), "{words} is not in {gaps}");
}
