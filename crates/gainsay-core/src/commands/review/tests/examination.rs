//! The table of standings, from the reader's finding to the verdict.

use serde_json::{Value, json};

use super::shop::{self, agreement, citation, keeping_with_code, objection, response};
use super::world::{World, with};
use crate::report::Outcome::{Escalated, Incomplete, NotReady, Ready, ReadyWithFixes};

fn examined(examination: Value, reply: Value) -> World {
    let world = shop::reported(json!({}));
    world.script("examine", examination).script("reply", reply);
    world
}

fn withdrawal() -> Value {
    response(json!({"action": "withdraw"}))
}

fn clearing(ground: &str, file: &str, quote: &str) -> Value {
    let side = if ground == "pre-existing" { "base" } else { "head" };
    let cited = json!([{"file": file, "quote": quote, "side": side}]);
    response(json!({"stance": "disagree-evidence", "ground": ground, "citations": cited}))
}

#[test]
#[ignore = "slow"]
fn each_row_gives_its_standing_its_verdict_and_its_calls() {
    let invented = json!([{"file": "cart.py", "line": 1, "quote": "never written"}]);
    let on_base = json!([{"file": "shop.py", "line": 4, "quote": "return 5", "side": "base"}]);
    let old = response(
        json!({"stance": "disagree-evidence", "ground": "pre-existing", "citations": on_base}),
    );
    for (examination, reply, standing, outcome, calls) in [
        (agreement(), keeping_with_code(), "upheld", NotReady, 2),
        (json!({"responses": []}), keeping_with_code(), "unexamined", NotReady, 2),
        (
            response(json!({"stance": "disagree-concern"})),
            keeping_with_code(),
            "upheld",
            NotReady,
            2,
        ),
        (
            response(json!({"stance": "disagree-evidence", "citations": invented})),
            keeping_with_code(),
            "upheld",
            NotReady,
            2,
        ),
        (objection(), withdrawal(), "refuted", Ready, 3),
        (
            objection(),
            response(json!({"action": "keep", "citations": invented})),
            "refuted",
            Ready,
            3,
        ),
        (objection(), keeping_with_code(), "disputed", Escalated, 3),
        (objection(), json!("no answer"), "disputed", Escalated, 4),
        (old.clone(), withdrawal(), "pre-existing", Ready, 3),
        (old.clone(), keeping_with_code(), "disputed", Escalated, 3),
        (old, json!("no answer"), "disputed", Escalated, 4),
    ] {
        let world = examined(examination, reply);
        assert_eq!(world.review("").is(outcome).standings(), [format!("F1 P1 {standing}")]);
        assert_eq!(world.model.calls().len(), calls, "{standing}");
    }
}

#[test]
fn corrected_finding_goes_round_again() {
    let corrected = with(shop::finding(), json!({"title": "Better", "severity": "P2"}));
    let world =
        examined(objection(), response(json!({"action": "correct", "corrected": corrected})));
    let ran = world.script("critic-examine.2", agreement()).review("").is(ReadyWithFixes);
    assert_eq!(
        (ran.standings(), &ran.json()["outcome"]),
        (vec!["F1 P2 upheld".into()], &json!("ready-with-fixes"))
    );
    assert_eq!(world.model.request("critic-examine.2").findings[0].title, "Better");
}

#[test]
#[ignore = "slow"]
fn intent_counts_only_where_the_author_stated_it() {
    const WORDS: &str = "# Fifty now pays.";
    for (file, standing) in [
        ("CHANGES.md", "intended"),
        ("docs/fees.rst", "intended"),
        ("tests/test_shop.py", "upheld"),
        ("pkg/test/client.py", "upheld"),
        ("lib.rs", "upheld"),
    ] {
        let world = examined(clearing("intent", file, WORDS), withdrawal());
        world.write(file, format!("#[test]\n{WORDS}\n"));
        assert_eq!(world.review("").standings(), [format!("F1 P1 {standing}")], "{file}");
    }
    for file in ["(description)", "COMMIT_MSG", "shop.py", ""] {
        let world = examined(clearing("intent", file, "Fifty now pays."), withdrawal());
        world.review("").is(NotReady);
        world.commit("Raise the bar\n\nFifty now\npays.");
        let finding = world.review("").is(Ready).finding();
        assert_eq!(finding["reason"], "the author asks for this: \"Fifty now pays.\"");
        assert!(world.prompt("reader-reply.1").contains("does not deny F1"));
    }
}

#[test]
fn line_of_a_document_that_was_only_moved_or_respelled_states_nothing() {
    for (file, quote) in [("README.md", "Shipping is cheap."), ("NEWS.md", "Fees are fair.")] {
        let world = World::new();
        world.write("shop.py", shop::BASE);
        world.write("README.md", "Shiping is cheap.\n\n# Fees\nFees are fair.\n").commit("Start");
        world.write("shop.py", shop::head()).write("README.md", "Shipping is cheap.\n\n# Fees\n");
        world
            .write("NEWS.md", "Fees are fair.\n")
            .script("review", shop::review([shop::finding()]));
        world.script("examine", clearing("intent", file, quote)).script("reply", withdrawal());
        assert_eq!(world.review("").is(NotReady).standings(), ["F1 P1 upheld"]);
    }
}

#[test]
fn pre_existing_needs_the_same_code_on_the_base_wherever_it_has_moved() {
    let (shipping, label) = shop::BASE.split_once("\n\n\n").unwrap();
    for (moves, file, quote, standing) in [
        (false, "LICENSE", "All rights reserved.", "upheld"),
        (false, "shop.py", "return name.strip().title()", "upheld"),
        (true, "shop.py", "if total >= 50:", "upheld"),
        (true, "shop.py", "return name.strip().title()", "pre-existing"),
    ] {
        let world = World::new();
        world
            .write("shop.py", shop::BASE)
            .write("LICENSE", "All rights reserved.\n")
            .commit("Start");
        world.write("names.py", label);
        if moves {
            world.write("shop.py", format!("{shipping}\n"));
        }
        let fields = json!({"file": "names.py", "quote": "name.strip()", "severity": "P0"});
        world.script("review", shop::review([with(shop::finding(), fields)]));
        world
            .script("examine", clearing("pre-existing", file, quote))
            .script("reply", withdrawal());
        assert_eq!(world.review("").standings(), [format!("F1 P0 {standing}")], "{quote}");
    }
}

#[test]
fn one_examiner_clears_no_p1_in_any_protocol() {
    let intent = || clearing("intent", "(description)", "Tidy the threshold");
    for choice in
        ["depth = 'deep'", "protocol = 'duel'", "protocol = 'panel'", "protocol = 'committee'"]
    {
        let world = shop::world();
        for role in ["auditor", "reviewer", "correctness"] {
            world.script(&format!("{role}-review"), shop::review([shop::finding()]));
        }
        world.script("design-review", json!({"findings": [], "verified_correct": ["shop.py:2"]}));
        world.script("examine", intent()).script("reply", keeping_with_code());
        let settings = format!("{choice}\nfail-on = 'P1'\npr-type = 'feature'");
        let ran = world.review(&settings).is(Escalated);
        assert_eq!(ran.standings(), ["F1 P1 disputed"], "{choice}");

        // Nobody replies in a panel.
        let outcome = if choice.contains("panel") { Escalated } else { Ready };
        world.script("reply", withdrawal()).review(&settings).is(outcome);
    }
}

#[test]
fn critic_can_name_the_cause_of_what_was_set_aside_for_lack_of_one() {
    let outside = json!({"file": "cart.py", "line": 5, "quote": "return total + shipping(total)"});
    let added = with(with(shop::finding(), outside.clone()), json!({"caused_by": citation()}));
    let world = shop::reported(outside);
    let ran = world.script("examine", json!({"added": [added]})).review("").is(NotReady);
    assert_eq!(ran.standings(), ["F2 P1 unexamined", "F1 P1 pre-existing"]);
    assert!(world.prompt("critic-examine.1").contains("pays for shipping, at cart.py:5\n"));
}

#[test]
fn reporter_may_accept_a_lower_severity() {
    let lower = || response(json!({"stance": "agree", "severity": "P2"}));
    examined(lower(), keeping_with_code()).review("").is(NotReady);
    let accept = response(json!({"action": "keep", "severity": "P2"}));
    assert_eq!(
        examined(lower(), accept).review("").is(ReadyWithFixes).standings(),
        ["F1 P2 upheld"]
    );
}

#[test]
fn lost_critic_is_never_a_pass() {
    let world = shop::world();
    world.model.fail("examine");
    let ran = world.review("").is(Incomplete);
    assert_eq!(ran.json()["voices"][1]["status"], "failed");
}

#[test]
fn damage_outside_the_change_must_name_its_cause() {
    let outside = json!({"file": "cart.py", "line": 5, "quote": "return total + shipping(total)"});
    assert_eq!(
        shop::reported(outside.clone()).review("").is(Ready).standings(),
        ["F1 P1 pre-existing"]
    );
    shop::reported(with(outside, json!({"caused_by": citation()}))).review("").is(NotReady);
}

#[test]
fn adversary_joins_for_sensitive_code_and_the_critic_sees_no_names() {
    let world = shop::world();
    world.write("pay.py", "refund(order)\n").script("review", shop::review([shop::finding()]));
    let finding = world.review("").is(NotReady).finding();
    assert_eq!(
        (&finding["reporters"], &finding["support"]),
        (&json!(["reader", "adversary"]), &json!("cross-validated"))
    );
    let prompt = world.prompt("critic-examine.1");
    assert!(!prompt.contains("adversary") && !prompt.contains("reader"));
}

#[test]
fn deep_review_argues_five_rounds_and_examines_what_the_critic_adds() {
    let world = shop::world();
    world
        .script("auditor-review", shop::review([shop::finding()]))
        .script("reply", keeping_with_code());
    let added = with(
        shop::finding(),
        json!({"title": "Another", "line": 4, "quote": "return 5", "severity": "P2"}),
    );
    world.script("critic-examine", with(objection(), json!({"added": [added]})));
    world.script("auditor-examine", response(json!({"finding": "F2", "stance": "agree"})));
    assert_eq!(
        world.review("depth = 'deep'").is(Escalated).standings(),
        ["F1 P1 disputed", "F2 P2 upheld"]
    );
    assert_eq!(world.model.calls().iter().filter(|call| call.contains("reply")).count(), 5);
}
