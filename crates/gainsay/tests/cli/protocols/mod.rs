//! The panel, the committee and the duel, and what holds for all of them.

mod committee;
mod duel;
mod panel;
mod roles;
mod synthesize;

use serde_json::{Value, json};

use crate::shop;
use crate::world::with;

const ALL: [&str; 4] = ["standard", "panel", "committee", "duel"];

/// A review with the shop's finding, changed by `fields`.
fn reporting(fields: Value) -> Value {
    shop::review([with(shop::finding(), fields)])
}

#[test]
#[ignore = "slow"]
fn dry_run_counts_the_calls_of_a_clean_review() {
    for (args, calls) in [
        ("--protocol panel", 6),
        ("--protocol panel --single-round", 3),
        ("--protocol committee --devils-advocate", 5),
        ("--protocol duel", 2),
        ("--depth deep --pr-type chore", 5),
    ] {
        let world = shop::world();
        assert_eq!(world.review(&format!("--dry-run {args}")).exits(0).json()["calls"], calls);
        assert_eq!(world.review(args).exits(0).json()["usage"]["calls"], calls, "{args}");
    }
}

#[test]
#[ignore = "slow"]
fn every_protocol_is_reused_and_speaks_the_language_that_is_asked_for() {
    for protocol in ALL {
        let (world, args) = (shop::world(), format!("--protocol {protocol} --language 中文"));
        world.script("review", reporting(json!({}))).review(&args);
        assert_eq!(world.review(&args).json()["usage"]["calls"], 0);
        for call in world.calls() {
            assert!(world.prompt(&call).contains("in this language: 中文."), "{call}");
        }
    }
}

#[test]
#[ignore = "slow"]
fn no_protocol_passes_without_a_model() {
    for protocol in ALL {
        let args = format!("review --protocol {protocol} --no-run --format adverse");
        assert_eq!(shop::world().gainsay(&args).exits(3).json()["consensus_label"], "INCOMPLETE");
    }
}

#[test]
fn bar_in_a_title_does_not_end_its_cell_in_the_comment() {
    let world = shop::world();
    world.script("review", reporting(json!({"title": "`a|b`"}))).review("--protocol duel").exits(1);
    let comment = world.gainsay("show --format comment").stdout;
    assert!(comment.contains("| a\\|b |"), "{comment}");
}
