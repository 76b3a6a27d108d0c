//! `--since`: what is read again, and what becomes of the earlier findings.

use serde_json::json;

use crate::shop::{self, agreement, response};
use crate::world::{Ran, World, has_program, listed, text, with};

/// The regression beside an innocent file, reviewed once. The reader then falls silent.
fn reviewed(fields: serde_json::Value, args: &str) -> World {
    let world = shop::reported(fields);
    world.write("notes.py", "NOTE = 1\n").commit("Add a note");
    world.script("examine", agreement()).review_and_run(args).exits(1);
    world.script("reader-review", shop::review([]));
    world
}

fn histories(ran: &Ran) -> Vec<String> {
    listed(&ran.json()["findings"], &["standing", "history"])
}

#[test]
#[ignore = "slow"]
fn only_what_changed_is_read_and_an_old_finding_is_examined_again() {
    let world = reviewed(json!({}), "--no-run");
    world.write("more.py", "MORE = 1\n").commit("Add more");
    let new = json!({"file": "more.py", "line": 1, "quote": "MORE = 1", "title": "New"});
    world.script("reader-review", shop::review([with(shop::finding(), new)]));
    let ran = world.review("--since last").exits(1);
    assert_eq!(ran.coverage(), ["more.py: read", "notes.py: skipped", "shop.py: read"]);
    assert!(!world.prompt("reader-review.2").contains("NOTE = 1"));
    assert_eq!(histories(&ran), ["upheld open", "unexamined new"]);
    assert!(!world.prompt("critic-examine.2").contains("I checked"));
    assert!(world.gainsay("show").stdout.contains("1 new, 1 open, 0 fixed"));

    assert_eq!(world.review("--since last").json()["usage"]["calls"], 0);
    world.write("last.py", "LAST = 1\n");
    assert_eq!(world.review("--since last").json()["since"]["unchanged"], json!(["notes.py"]));
    world.write("last.py", "LAST = 2\n");
    assert_eq!(world.review("--since last").json()["since"]["unchanged"], json!(["notes.py"]));
}

#[test]
#[ignore = "slow"]
fn edit_that_mends_nothing_leaves_the_finding_proven_under_its_fingerprint() {
    if !has_program("python3") {
        return;
    }
    let world = reviewed(json!({"reproduction": shop::reproduction()}), "");
    let before = world.gainsay("show --format json").finding();
    world
        .write("shop.py", format!("# Shop\n\n{}", shop::head().replace("> 50", ">= 51")))
        .commit("Try");
    let ran = world.review_and_run("--since last").exits(1);
    let after = ran.finding();
    assert_eq!(histories(&ran), ["proven open"]);
    assert_eq!((&after["line"], text(&after["quote"])), (&json!(4), "if total >= 51:"));
    assert_eq!(after["fingerprint"], before["fingerprint"]);
}

#[test]
#[ignore = "slow"]
fn unproven_finding_is_fixed_only_when_new_code_is_cited_against_it() {
    let committee = "--protocol committee --reviewers reader --fail-on P1";
    for manner in ["", "--depth quick", "--protocol duel --reviewers reader", committee] {
        let args = format!("--no-run {manner}");
        let world = reviewed(json!({}), &args);
        world.write("shop.py", shop::head().replace("> 50", "> 49")).commit("Mend");
        let again = |fresh| world.review_and_run(&format!("{args} --since last {fresh}"));
        assert_eq!(histories(&again("").exits(1)), ["upheld open"]);

        let cited = json!([{"file": "shop.py", "line": 2, "quote": "if total > 49:"}]);
        world.script(
            "examine",
            response(json!({"stance": "disagree-evidence", "citations": cited})),
        );
        world.script("reply", response(json!({"action": "withdraw"})));
        assert_eq!(histories(&again("--fresh").exits(0)), ["fixed fixed"]);
    }
}

#[test]
#[ignore = "slow"]
fn finding_follows_a_renamed_file_and_ends_with_a_deleted_one() {
    let world = reviewed(json!({}), "--no-run");
    world.git("mv shop.py prices.py");
    world.commit("Rename");
    assert_eq!(world.review("--since last").exits(1).finding()["file"], "prices.py");
    world.git("rm --quiet prices.py cart.py");
    world.commit("Delete");
    assert_eq!(world.review("--since last").exits(0).finding()["reason"], "its file is gone");
}

#[test]
#[ignore = "slow"]
fn all_is_read_again_where_the_earlier_reading_does_not_hold() {
    let moved = "git switch -q main; git commit -qm On --allow-empty; git switch -q topic; git merge -q main";
    for (script, args, why) in [
        ("git commit --quiet --amend -m Forced", "", "the history was rewritten"),
        (moved, "", "the merge base has moved"),
        ("true", "--depth quick", "the settings have changed"),
    ] {
        let world = reviewed(json!({}), "--no-run");
        let run = world.gainsay("show --format json").json()["run"].clone();
        world.sh(script);
        let ran = world.review(&format!("--since {} {args}", text(&run))).exits(1);
        assert_eq!(ran.json()["since"]["whole_because"], why);
        assert_eq!(ran.coverage(), ["notes.py: read", "shop.py: read"]);
        assert_eq!(histories(&ran), ["upheld open"]);
    }
}

#[test]
#[ignore = "slow"]
fn finding_of_a_check_is_fixed_only_if_that_check_has_run_again() {
    let world = shop::world();
    let suite = "--test-command '! grep -q \"> 50\" shop.py'";
    world.review_and_run(suite).exits(1);
    world.write("shop.py", shop::head().replace("> 50", "> 49")).commit("Mend");
    assert!(world.review("--since last").exits(3).json()["gaps"].to_string().contains("unsettled"));
    let ran = world.review_and_run(&format!("{suite} --since last")).exits(0);
    assert_eq!(histories(&ran), ["fixed fixed"]);
}

#[test]
#[ignore = "slow"]
fn what_an_incomplete_run_left_unread_is_read() {
    let world = shop::world();
    world.gainsay("review --no-run").exits(3);
    world.write("more.py", "MORE = 1\n");
    assert_eq!(
        world.review("--since last").exits(0).coverage(),
        ["more.py: read", "shop.py: read"]
    );
    world.review("--since 0000").refuses("there is no run `0000`");
}
