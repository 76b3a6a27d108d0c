//! What is printed must be true, and clear to someone who has not seen the manual.

use serde_json::json;

use crate::shop;
use crate::world::{World, has_program, text, with};

/// The formats in which a person reads a finding.
const FOR_PEOPLE: [&str; 4] = ["terminal", "markdown", "comment", "html"];

fn shown(world: &World, format: &str) -> String {
    world.gainsay(&format!("show --format {format}")).exits(0).stdout
}

/// Checks that a text has these words, however its lines are wrapped.
#[track_caller]
pub fn says(text: &str, words: &str) {
    let line = Vec::from_iter(text.split_whitespace()).join(" ");
    assert!(line.contains(words), "{words} is not in:\n{text}");
}

#[test]
#[ignore = "slow"]
fn repeated_review_still_shows_the_calls_that_it_took() {
    let world = shop::reported(json!({}));
    world.review("").exits(1);
    assert_eq!(world.review("").exits(1).json()["usage"]["calls"], 0);
    for format in ["terminal", "markdown", "html"] {
        says(&shown(&world, format), "2 model calls (2 answered earlier)");
    }
}

#[test]
fn page_does_not_count_other_checks_as_tests() {
    let world = shop::world();
    world.review("--test-command true").exits(0);
    let facts = "<dt>Tests</dt><dd>tests not run (--no-run)</dd><dd>3 other checks passed</dd>";
    says(&shown(&world, "html"), facts);
}

#[test]
#[ignore = "slow"]
fn suggested_fix_that_does_not_work_is_said_not_to() {
    if !has_program("python3") {
        return;
    }
    let edits = json!({"edits": [{"path": "shop.py", "old": "> 50", "new": "> 51"}]});
    let world = shop::reported(json!({"reproduction": with(shop::reproduction(), edits)}));
    world.review_and_run("").exits(1);
    says(&shown(&world, "terminal"), "with the suggested fix: still fails (exit 1)");
    for format in FOR_PEOPLE.into_iter().chain(["sarif", "rdjson"]) {
        says(&shown(&world, format), "the script did not pass with them");
    }
}

#[test]
#[ignore = "slow"]
fn bare_word_of_a_test_is_not_taken_for_the_description() {
    let world = shop::world();
    let suite = "grep -q \">= 50\" shop.py || { echo FAIL; exit 1; }";
    world.gainsay(&format!("check --test-command '{suite}'")).exits(1);
    for format in FOR_PEOPLE.into_iter().chain(["sarif", "rdjson", "annotations"]) {
        says(&shown(&world, format), "The failing run reports: FAIL");
    }
}

#[test]
#[ignore = "slow"]
fn proven_p1_keeps_its_proof_under_a_lenient_gate() {
    if !has_program("python3") {
        return;
    }
    let world = shop::world();
    let finding = with(shop::finding(), json!({"reproduction": shop::reproduction()}));
    world.script("design-review", shop::review([finding]));
    world.review_and_run("--protocol committee").exits(0);
    for format in FOR_PEOPLE {
        let report = shown(&world, format);
        for words in ["to look at (1 proven P1)", "python3 repro.py", "a P0 blocks here"] {
            says(&report, words);
        }
    }
}

#[test]
fn comment_has_both_sides_of_an_unresolved_conflict() {
    let world = shop::world();
    let finding = with(shop::finding(), json!({"severity": "P2"}));
    let verified = json!({"findings": [], "verified_correct": ["shop.py:2: the bound is right"]});
    world.script("design-review", shop::review([finding])).script("security-review", verified);
    world.review("--protocol committee --single-round").exits(0);
    let comment = shown(&world, "comment");
    says(&comment, "disputed, conflict unresolved");
    says(&comment, "- The design reviewer reports it (rates it P2): An order");
    says(&comment, "- The security reviewer finds the code correct: shop.py:2: the bound");
}

#[test]
fn next_steps_name_their_run_and_work_after_later_runs() {
    let world = shop::reported(json!({}));
    let run = world.review("").exits(1).json()["run"].clone();
    world.gainsay("check").exits(0);
    let report = world.gainsay(&format!("show {}", text(&run))).stdout;
    let (_, steps) = report.split_once("\nNext\n").unwrap();
    let step = |name: &str| {
        let line = steps.lines().find(|line| line.starts_with(&format!("  gainsay {name}")));
        line.unwrap().trim().trim_start_matches("gainsay ").split("  ").next().unwrap()
    };
    says(&world.gainsay(step("show")).exits(0).stdout, "pays for shipping");
    says(&world.gainsay(step("dismiss")).exits(0).stdout, "dismissed: An order");
}

#[test]
fn bad_number_is_refused_in_plain_words_and_blamed_on_its_source() {
    let mut world = shop::world();
    for (args, why) in [
        ("review --max-rounds 0", "'--max-rounds <N>': give a whole number, 1 or more"),
        ("review --max-rounds 300", "that is too large"),
        ("review --jobs -1", "give a whole number, 1 or more"),
        ("check --test-timeout 1.5", "give a whole number, 1 or more"),
        ("resume --max-calls many", "give a whole number, 0 or more"),
        ("council --motion m --rounds 0", "give a whole number, 1 or more"),
        ("eval mine --commits x", "give a whole number, 0 or more"),
    ] {
        world.gainsay(args).refuses(why);
    }
    world.write(world.outside("home/.config/gainsay/gainsay.toml"), "max-rounds = 0");
    world.gainsay("review").refuses("expected a whole number from 1 to 255");
    world.set("GAINSAY_JOBS", "0");
    world.gainsay("review").refuses("invalid value '0' for 'GAINSAY_JOBS'");
}
