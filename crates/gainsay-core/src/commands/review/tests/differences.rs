//! The reader's list of differences: what it must cover, and who marks it.

use serde_json::{Value, json};

use super::shop;
use super::world::{World, with};
use crate::Format;
use crate::report::Outcome::{Incomplete, NotReady, Ready};

/// The shop with two hunks of code, the first in `cart.py`, beside a document and a test.
fn world() -> World {
    let world = shop::world();
    world.write(
        "cart.py",
        shop::CALLER.replace("total + shipping(total)", "shipping(total) + total"),
    );
    world
        .write("CHANGES.md", "Fifty now pays.\n")
        .write("tests/test_shop.py", "# Fifty is dear.\n");
    world.commit("Charge for an order of fifty");
    world
}

fn listing(hunks: Value, same_behaviour: Value) -> Value {
    let difference =
        json!({"hunks": hunks, "case": "An order of 50", "before": "free", "after": "pays 5"});
    let list = json!({
        "overview": "Shipping is free only above 50.",
        "differences": [difference],
        "same_behaviour": same_behaviour,
    });
    with(shop::review([]), list)
}

#[test]
fn whole_list_costs_no_further_call_and_the_critic_starts_from_it() {
    let world = world();
    world.script("review", listing(json!(["hunk 2"]), json!([1, 7])));
    let report = world.review("").is(Ready).json();
    assert_eq!(world.model.calls(), ["critic-examine.1", "reader-review.1"]);
    assert!(world.prompt("reader-review.1").contains("each hunk from 1 to 2 is"));
    let list = "- D1, at shop.py:2: An order of 50. Before: free. After: pays 5.\n\
        - These hunks are said to alter nothing: 1.\n";
    assert!(
        world.prompt("critic-examine.1").contains(list),
        "{}",
        world.prompt("critic-examine.1")
    );
    assert_eq!(report["overview"], "Shipping is free only above 50.");
    assert_eq!(report["differences"][0]["mention"], Value::Null, "the critic did not say");
}

#[test]
fn hunk_that_is_passed_over_is_asked_about_once_and_then_counts_as_unread() {
    let world = world();
    world.script("review", listing(json!([1]), json!([])));
    let report = world.review("").is(Incomplete).json();
    assert!(world.prompt("reader-review.2").contains("said nothing of these hunks: 2."));
    let files = report["coverage"]["files"].as_array().unwrap();
    let unread = Vec::from_iter(files.iter().filter(|file| file["status"] == "unread"));
    let reason = "the reader twice passed over what changed at shop.py:2";
    assert_eq!(unread, [&json!({"path": "shop.py", "status": "unread", "reason": reason})]);

    let found = json!({"findings": [shop::finding()]});
    world.script("reader-review.4", with(listing(json!([2]), json!([])), found));
    assert_eq!(world.review("").is(NotReady).json()["coverage"]["complete"], true);
}

#[test]
fn answer_with_no_list_is_a_whole_review() {
    let world = world();
    let report = world.script("review", shop::review([])).review("").is(Ready).json();
    assert_eq!((world.model.calls().len(), &report["differences"]), (2, &Value::Null));
}

#[test]
fn difference_is_asked_for_only_by_a_statement_of_intent_that_is_found() {
    let world = world();
    world.script("review", listing(json!([1, 2]), json!([])));
    for (file, quote, mention) in [
        ("(description)", "Charge for an order of fifty", "asked-for"),
        ("CHANGES.md", "Fifty now pays.", "asked-for"),
        ("(description)", "Fifty should pay", "not-mentioned"),
        ("tests/test_shop.py", "Fifty is dear.", "not-mentioned"),
        ("shop.py", "if total > 50:", "not-mentioned"),
    ] {
        let asked = json!({"difference": "D1", "citation": {"file": file, "quote": quote}});
        world.script("examine", json!({"responses": [], "asked_for": [asked]}));
        assert_eq!(world.review("").json()["differences"][0]["mention"], mention, "{quote}");
    }
}

#[test]
fn report_opens_with_what_the_change_does_and_lists_what_is_not_mentioned_first() {
    let world = world();
    let mut answer = listing(json!([1, 2]), json!([]));
    let others = (2..=7).map(|number| {
        let case = format!("Case {number} | <b>\u{1b}[2J\n# READY");
        json!({"hunks": [1], "case": case, "before": "a", "after": "b"})
    });
    answer["differences"].as_array_mut().unwrap().extend(others);
    let asked = json!({"difference": 1, "citation": {"quote": "Charge for an order of fifty"}});
    world.script("review", answer).script("examine", json!({"added": [], "asked_for": [asked]}));
    let reviewed = world.review("");

    let terminal = reviewed.shown(Format::Terminal);
    assert!(terminal.starts_with("Change: Shipping is free only above 50.\n"), "{terminal}");
    assert!(
        terminal.contains("(not mentioned, cart.py:5)") && terminal.contains("1 more difference")
    );
    let comment = reviewed.shown(Format::Comment);
    assert_eq!(comment.lines().nth(2), Some("**Change:** Shipping is free only above 50."));
    let markdown = reviewed.shown(Format::Markdown);
    assert!(markdown.contains("| An order of 50 | free | pays 5 | `cart.py:5` | asked for |\n\n"));
    assert!(!terminal.contains("\u{1b}[2J") && !terminal.contains("An order of 50"));
    for page in [comment, markdown, reviewed.shown(Format::Html)] {
        assert!(page.contains("Case 7") && !page.contains("| <b>") && !page.contains("\n# READY"));
    }
}
