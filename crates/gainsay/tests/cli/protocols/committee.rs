use serde_json::{Value, json};

use super::reporting;
use crate::shop::{self, agreement, citation, keeping_with_code, objection, response};
use crate::world::{Ran, World, has_program, text, with};

fn committee(world: &World, args: &str) -> Ran {
    world.review(&format!("--protocol committee {args}"))
}

fn roles(ran: &Ran) -> String {
    let voices = ran.json()["voices"].as_array().unwrap().clone();
    Vec::from_iter(voices.iter().map(|voice| text(&voice["role"]))).join(" ")
}

/// Two readers rate one defect three levels apart.
fn conflict() -> World {
    let world = shop::world();
    world.script("correctness-review", reporting(json!({"severity": "P3"})));
    world.script("security-review", reporting(json!({"severity": "P0"})));
    world
}

fn ruling(severity: &str) -> Value {
    response(json!({"stance": "agree", "citations": [citation()], "severity": severity}))
}

/// Such as `P1 upheld arbiter-ruled, 1 round`.
fn result(ran: &Ran) -> String {
    let finding = ran.finding();
    let words = ["severity", "standing", "consensus"].map(|field| text(&finding[field])).join(" ");
    format!("{words}, {} rounds", ran.json()["convergence"]["rounds"])
}

#[test]
#[ignore = "slow"]
fn each_type_has_its_roles_and_its_checklist() {
    for (kind, expected, checklist) in [
        ("feature", "design correctness security test-coverage", "a feature"),
        ("bugfix", "root-cause regression correctness", "a bug fix"),
        ("refactor", "behavior design test-coverage correctness", "a refactoring"),
        ("performance", "perf correctness regression", "an optimisation"),
        ("chore", "regression security correctness", "a chore"),
        ("docs", "correctness design", "documentation"),
        ("test", "test-coverage correctness", "tests"),
    ] {
        let world = shop::world();
        assert_eq!(roles(&committee(&world, &format!("--pr-type {kind}")).exits(0)), expected);
        for call in world.calls() {
            let prompt = world.prompt(&call);
            assert!(prompt.contains(&format!("# The checklist for {checklist}\n")), "{call}");
            let judges_purpose =
                ["design", "root", "behavior"].iter().any(|it| call.starts_with(it));
            assert_eq!(prompt.contains("Tidy the threshold"), judges_purpose, "{call}");
        }
    }
    committee(&shop::world(), "--pr-type hotfix").refuses("feature, bugfix, refactor");
}

#[test]
#[ignore = "slow"]
fn type_comes_from_the_commits_and_a_contract_outranks_it() {
    let world = shop::world();
    world.commit("fix(shop): the threshold");
    assert_eq!(roles(&committee(&world, "")), "root-cause regression correctness");

    world.write("api.proto", "message A {\n  int32 a = 1;\n}\n".repeat(3));
    let outside = json!({"file": "cart.py", "line": 4, "quote": "def due(total):"});
    world.script("design-review", reporting(with(outside, json!({"caused_by": citation()}))));
    let ran = committee(&world, "").exits(0);
    assert_eq!(roles(&ran), "design regression security correctness");
    assert!(world.prompt("design-review.1").contains("a change of contract"));
    assert!(text(&ran.finding()["reason"]).starts_with("implementation-speculation"));
}

#[test]
fn changed_code_is_read_for_correctness_however_much_prose_comes_with_it() {
    let world = shop::world();
    world.write("CHANGELOG.md", "- A line.\n".repeat(9)).commit("fix: the threshold");
    let caller = json!({"file": "cart.py", "line": 4, "quote": "def due(total):"});
    world.script("correctness-review", reporting(with(caller, json!({"caused_by": citation()}))));
    assert_eq!(committee(&world, "").exits(0).standings(), ["F1 P1 unexamined"]);
    assert!(world.prompt("correctness-review.1").contains("# The checklist for a bug fix"));

    world.write("shop.py", shop::BASE).commit("fix: only the changelog is left");
    assert_eq!(roles(&committee(&world, "")), "design regression security");
}

#[test]
#[ignore = "slow"]
fn proof_overrules_a_reader_who_verified_its_line() {
    if !has_program("python3") {
        return;
    }
    let world = shop::world();
    let verified = ["shop.py:2: the bound is right", "shop.py:8: names are trimmed"];
    world.script("review", json!({"findings": [], "verified_correct": verified}));
    for role in ["correctness", "auditor"] {
        let proving = reporting(json!({"reproduction": shop::reproduction()}));
        world.script(&format!("{role}-review"), proving);
    }
    for (protocol, resolved) in [("committee", json!(1)), ("panel", Value::Null)] {
        let ran = world.review_and_run(&format!("--protocol {protocol} --fail-on P1")).exits(1);
        for report in [ran.json(), world.gainsay("show --format json").json()] {
            assert_eq!(report["verified_correct"], json!([verified[1]]));
            assert_eq!(report["convergence"]["conflicts_resolved"], resolved);
            assert_eq!(text(&report["findings"][0]["reason"]).matches("overrules").count(), 1);
        }
    }
}

#[test]
#[ignore = "slow"]
fn triage_names_the_rule_that_discards() {
    let world = World::new();
    world.write("shop.py", shop::BASE).write("cart.py", shop::CALLER);
    world.write("web/package.json", "{}").write("web/app.js", "pay()\n").commit("Start");
    world.write("shop.py", shop::head());
    let web = json!({"file": "web/app.js", "line": 1, "quote": "pay()"});
    let cart = json!({"file": "cart.py", "line": 4, "quote": "def due(total):"});
    let blamed = || json!({"caused_by": citation()});
    let replaced = json!({"side": "base", "quote": "if total >= 50:", "kind": "correctness"});
    for (kind, fields, reason) in [
        ("feature", json!({"quote": "never written", "severity": "P2"}), "no-citation"),
        ("feature", web.clone(), "component-out-of-scope"),
        ("feature", with(cart.clone(), json!({"kind": "design"})), "scope-violation"),
        ("bugfix", json!({"kind": "design"}), "layer-violation"),
        ("docs", with(cart.clone(), blamed()), "layer-violation"),
        ("feature", replaced, "already-fixed"),
        ("feature", cart, "it is outside the change"),
        ("feature", with(web, blamed()), "no second reviewer examined it"),
        ("feature", json!({"kind": "design"}), "no second reviewer examined it"),
    ] {
        world.script("correctness-review", reporting(fields));
        let finding = committee(&world, &format!("--fresh --pr-type {kind}")).exits(0).finding();
        assert!(text(&finding["reason"]).starts_with(reason), "{reason}: {finding}");
    }
}

#[test]
#[ignore = "slow"]
fn close_ratings_meet_at_the_higher_and_only_a_p0_blocks() {
    let world = conflict();
    world.script("security-review", reporting(json!({"severity": "P2"})));
    let ran = committee(&world, "").exits(0);
    assert_eq!(
        (result(&ran).as_str(), world.calls().len()),
        ("P2 unexamined intersection, 0 rounds", 4)
    );
    assert_eq!(
        (&ran.json()["outcome"], &ran.json()["confidence"]),
        (&json!("ready-with-fixes"), &json!("high"))
    );

    for (severity, code) in [("P1", 0), ("P0", 1)] {
        let world = shop::world();
        world.script("design-review", reporting(json!({"severity": severity})));
        assert_eq!(committee(&world, "").exits(code).finding()["consensus"], "independent");
    }
}

#[test]
#[ignore = "slow"]
fn arbiter_rules_only_with_a_citation_and_else_sends_it_back() {
    let keeping = |severity: Value| response(json!({"action": "keep", "severity": severity}));
    let withdrawing = response(json!({"action": "withdraw"}));
    for (examination, reply, args, expected, code) in [
        (ruling("P2"), json!({}), "", "P2 upheld arbiter-ruled, 1 rounds", 0),
        (ruling("P0"), json!({}), "", "P0 upheld arbiter-ruled, 1 rounds", 1),
        (objection(), json!({}), "", "P0 refuted arbiter-ruled, 1 rounds", 0),
        (agreement(), keeping(json!("P1")), "", "P1 upheld intersection, 1 rounds", 0),
        (agreement(), withdrawing, "", "P0 refuted independent, 1 rounds", 0),
        (agreement(), keeping(json!(null)), "", "P0 disputed unresolved, 1 rounds", 4),
        (agreement(), keeping_with_code(), "--max-rounds 1", "P0 disputed unresolved, 1 rounds", 4),
        (agreement(), keeping_with_code(), "--max-rounds 9", "P0 disputed unresolved, 2 rounds", 4),
        (ruling("P2"), json!({}), "--single-round", "P0 disputed unresolved, 0 rounds", 4),
        (json!("no answer"), json!({}), "", "P0 disputed unresolved, 1 rounds", 3),
    ] {
        let world = conflict();
        world.script("arbiter-examine", examination).script("reply", reply);
        let ran = committee(&world, args).exits(code);
        assert_eq!(result(&ran), expected);
        assert_eq!(ran.json()["convergence"]["unresolved"], u8::from(code > 1));
    }
}

#[test]
fn code_that_one_reader_verified_and_another_faults_is_a_conflict() {
    let world = shop::world();
    world.script("correctness-review", reporting(json!({})));
    let verified = json!({"findings": [], "verified_correct": ["shop.py:2: the bound is right"]});
    world.script("design-review", verified).script("arbiter-examine.2", ruling("P1"));
    let ran = committee(world.script("reply", keeping_with_code()), "").exits(0);
    assert_eq!(result(&ran), "P1 upheld arbiter-ruled, 2 rounds");
    assert!(world.prompt("design-reply.1").contains("Your position: this code is correct."));
    assert!(world.prompt("correctness-reply.1").contains("Your position: it is a defect, and P1."));

    let comment = world.gainsay("show --format comment").stdout;
    insta::assert_snapshot!(comment.replace(text(&ran.json()["run"]), "RUN"));
}

#[test]
fn one_defect_under_two_titles_is_joined_before_its_ratings_are_compared() {
    let world = conflict();
    world.script("security-review", reporting(json!({"severity": "P0", "title": "Overcharging"})));
    let mark = response(json!({"finding": "F2", "stance": "agree", "duplicate_of": "F1"}));
    world.script("arbiter-examine.1", mark).script("arbiter-examine.2", ruling("P1"));
    assert_eq!(committee(&world, "").exits(0).standings(), ["F1 P1 upheld", "F2 P0 discarded"]);
}

#[test]
fn every_member_is_needed() {
    let world = shop::world();
    let ran = committee(world.script("security-review.sh", "exit 1"), "").exits(3);
    assert_eq!(ran.json()["confidence"], "low");
}
