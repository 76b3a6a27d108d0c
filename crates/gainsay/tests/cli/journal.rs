//! Runs, dismissals, pruning, and a journal that cannot be used.

use std::fs;

use serde_json::json;

use crate::shop;
use crate::world::{text, with};

#[test]
fn runs_and_show_find_what_was_stored() {
    let world = shop::reported(json!({}));
    world.gainsay("show").refuses("no run yet");
    let first = world.review("").json();
    world.review("--fresh");
    let runs = world.gainsay("runs --format json").json();
    assert_eq!((&runs[1]["run"], &runs[1]["outcome"]), (&first["run"], &json!("not-ready")));
    let run = &text(&first["run"])[..6];
    assert_eq!(world.gainsay(&format!("show {run} --format json")).exits(0).json(), first);
    assert_eq!(world.gainsay("show F1 --format json").json(), first["findings"][0]);
    world.gainsay("show F7").refuses("no finding `F7`");
    world.gainsay("resume nowhere").refuses("no run `nowhere`");
}

#[test]
fn ids_stay_put_when_a_retried_voice_adds_findings() {
    let world = shop::reported(json!({"title": "Reported late"}));
    world.write("pay.py", "refund(order)\n").script("reader-review.1.sh", "exit 1");
    world.script(
        "adversary-review",
        shop::review([with(shop::finding(), json!({"severity": "P2"}))]),
    );
    assert_eq!(world.review("").exits(3).standings(), ["F1 P2 unexamined"]);
    assert_eq!(
        world.gainsay("resume --format json").standings(),
        ["F2 P1 unexamined", "F1 P2 unexamined"]
    );
}

#[test]
#[ignore = "slow"]
fn dismissal_survives_moved_lines_and_new_words_but_not_a_higher_severity() {
    let world = shop::reported(json!({}));
    world.review("").exits(1);
    world.gainsay("dismiss F1 --reason 'We want it so'").exits(0);
    assert_eq!(world.gainsay("show --format json").json()["outcome"], "ready");
    assert_eq!(world.review("").exits(0).json()["usage"]["calls"], 0);

    world.write("shop.py", format!("import os\n\n{}", shop::head()));
    world.script(
        "reader-review",
        shop::review([with(shop::finding(), json!({"title": "Other", "quote": "total > 50"}))]),
    );
    assert_eq!(world.review("").exits(0).finding()["reason"], "We want it so");
    world.gainsay("undismiss F1").exits(0);
    world.review("").exits(1);
    world.gainsay("undismiss F1").refuses("not dismissed");

    world.gainsay("dismiss F1 --reason again").exits(0);
    world.script("reader-review", shop::review([with(shop::finding(), json!({"severity": "P0"}))]));
    world.review("--fresh").exits(1);
}

#[test]
#[ignore = "slow"]
fn shared_dismissal_counts_only_once_it_is_on_the_base() {
    let mut world = shop::reported(json!({}));
    world.review("").exits(1);
    let earlier = "[[dismissed]]\nfingerprint = 'abc' # Kept.\nseverity = 'P2'\nreason = 'old'\n";
    world
        .write(".gainsay/dismissed.toml", earlier)
        .gainsay("dismiss F1 --share --reason 'a \"b\"\n[c]'")
        .exits(0);
    assert!(world.read(".gainsay/dismissed.toml").starts_with(earlier));

    world.set("GAINSAY_STATE_DIR", world.outside("someone-else"));
    world.review("").exits(1);
    world.sh("git switch -q main; git add .; git commit -qm Dismiss; git switch -q topic; git rebase -q main");
    assert_eq!(world.review("").exits(0).finding()["reason"], "a \"b\"\n[c]");
    world.gainsay("undismiss F1").exits(0);
    assert_eq!(world.read(".gainsay/dismissed.toml"), earlier);
}

#[test]
#[ignore = "slow"]
fn pruning_removes_old_runs_with_their_trees_and_objects_but_no_dismissal() {
    let world = shop::reported(json!({}));
    world.write(world.outside("home/.config/gainsay/gainsay.toml"), "keep-runs = 2").review("");
    world.gainsay("dismiss F1 --reason fine").exits(0);
    let waiting = world.gainsay("review --model host --no-run --format json").json();
    world.review("--fresh");
    world.review("--fresh").exits(0);
    assert_eq!(world.gainsay("runs").stdout.lines().count(), 2);
    assert_eq!(crate::store::kept_runs(&world), 2);
    assert!(!fs::exists(text(&waiting["requests"][0]["path"])).unwrap());
}

#[test]
fn state_folder_within_the_repository_is_not_reviewed() {
    let mut world = shop::world();
    world.set("GAINSAY_STATE_DIR", ".state");
    assert_eq!(world.review("").exits(0).coverage(), ["shop.py: read"]);
    assert!(!world.current.join(".git/gainsay").exists());
}

#[test]
#[ignore = "slow"]
fn full_disk_loses_no_stored_answer() {
    let world = shop::world();
    world.script("examine", json!({"responses": [], "padding": "x".repeat(2 << 20)}));
    // A limit on the size of files makes writes fail as a full disk does.
    let review =
        format!("{} review --no-run {}", env!("CARGO_BIN_EXE_gainsay"), world.agent_flag());
    let said = world.sh(&format!("trap '' XFSZ; ulimit -f 1024; {review} 2>&1 || echo exit $?"));
    assert!(said.contains("free some disk space") && said.ends_with("exit 2"), "{said}");
    world.gainsay("resume").exits(0);
    assert_eq!(world.calls(), ["critic-examine.1", "critic-examine.2", "reader-review.1"]);
}
