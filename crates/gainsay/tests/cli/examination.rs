//! The table of standings, from the reader's finding to the exit code.

use serde_json::{Value, json};

use crate::shop::{self, agreement, citation, keeping_with_code, objection, response};
use crate::world::{World, with};

fn examined(examination: Value, reply: Value) -> World {
    let world = shop::reported(json!({}));
    world.script("examine", examination).script("reply", reply);
    world
}

#[test]
fn each_row_gives_its_standing_its_exit_code_and_its_calls() {
    let invented = json!([{"file": "cart.py", "line": 1, "quote": "never written"}]);
    let on_base = json!([{"file": "shop.py", "line": 4, "quote": "return 5", "side": "base"}]);
    let old = response(
        json!({"stance": "disagree-evidence", "ground": "pre-existing", "citations": on_base}),
    );
    for (examination, reply, standing, code, calls) in [
        (agreement(), keeping_with_code(), "upheld", 1, 2),
        (json!({"responses": []}), keeping_with_code(), "unexamined", 1, 2),
        (response(json!({"stance": "disagree-concern"})), keeping_with_code(), "upheld", 1, 2),
        (
            response(json!({"stance": "disagree-evidence", "citations": invented})),
            keeping_with_code(),
            "upheld",
            1,
            2,
        ),
        (objection(), response(json!({"action": "withdraw"})), "refuted", 0, 3),
        (objection(), response(json!({"action": "keep", "citations": invented})), "refuted", 0, 3),
        (objection(), keeping_with_code(), "disputed", 4, 3),
        (objection(), json!("no answer"), "disputed", 4, 4),
        (old, keeping_with_code(), "pre-existing", 0, 2),
    ] {
        let world = examined(examination, reply);
        assert_eq!(world.review("").exits(code).standings(), [format!("F1 P1 {standing}")]);
        assert_eq!(world.calls().len(), calls, "{standing}");
    }
}

#[test]
fn corrected_finding_goes_round_again() {
    let corrected = with(shop::finding(), json!({"title": "Better", "severity": "P2"}));
    let world =
        examined(objection(), response(json!({"action": "correct", "corrected": corrected})));
    let ran = world.script("critic-examine.2", agreement()).review("").exits(0);
    assert_eq!(
        (ran.standings(), &ran.json()["outcome"]),
        (vec!["F1 P2 upheld".into()], &json!("ready-with-fixes"))
    );
    assert_eq!(world.request("critic-examine.2")["findings"][0]["title"], "Better");
}

#[test]
fn intent_counts_only_where_the_change_wrote_it_down() {
    let intent = |file| {
        let cited = json!([{"file": file, "line": 1, "quote": "# Fifty now pays."}]);
        response(json!({"stance": "disagree-evidence", "ground": "intent", "citations": cited}))
    };
    for (file, standing) in
        [("CHANGES.md", "intended"), ("tests/test_shop.py", "intended"), ("notes.py", "disputed")]
    {
        let world = examined(intent(file), keeping_with_code());
        assert_eq!(
            world.write(file, "# Fifty now pays.\n").review("").standings(),
            [format!("F1 P1 {standing}")]
        );
    }
}

#[test]
fn reporter_may_accept_a_lower_severity() {
    let lower = || response(json!({"stance": "agree", "severity": "P2"}));
    examined(lower(), keeping_with_code()).review("").exits(1);
    let accept = response(json!({"action": "keep", "severity": "P2"}));
    assert_eq!(examined(lower(), accept).review("").exits(0).standings(), ["F1 P2 upheld"]);
}

#[test]
fn lost_critic_is_never_a_pass() {
    let ran = shop::world().script("examine.sh", "exit 1").review("").exits(3);
    assert_eq!(ran.json()["voices"][1]["status"], "failed");
}

#[test]
fn damage_outside_the_change_must_name_its_cause() {
    let outside = json!({"file": "cart.py", "line": 5, "quote": "return total + shipping(total)"});
    assert_eq!(
        shop::reported(outside.clone()).review("").exits(0).standings(),
        ["F1 P1 pre-existing"]
    );
    shop::reported(with(outside, json!({"caused_by": citation()}))).review("").exits(1);
}

#[test]
fn adversary_joins_for_sensitive_code_and_the_critic_sees_no_names() {
    let world = shop::world();
    world.write("pay.py", "refund(order)\n").script("review", shop::review([shop::finding()]));
    let finding = world.review("").exits(1).finding();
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
        world.review("--depth deep").exits(4).standings(),
        ["F1 P1 disputed", "F2 P2 upheld"]
    );
    assert_eq!(world.calls().iter().filter(|call| call.contains("reply")).count(), 5);
}

#[test]
fn gate_follows_fail_on_and_proven_only() {
    let world = shop::reported(json!({"severity": "P2"}));
    for (args, code) in
        [("", 0), ("--fail-on P2", 1), ("--fail-on p3 --proven-only", 0), ("--fail-on none", 0)]
    {
        world.review(args).exits(code);
    }
}
