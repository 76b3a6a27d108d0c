use serde_json::{Value, json};

use super::reporting;
use crate::shop::{self, agreement, objection, response};
use crate::world::{Ran, World, with};

fn panel(world: &World, args: &str) -> Ran {
    world.review(&format!("--protocol panel {args}"))
}

fn voting(verdict: &str, findings: &[Value]) -> Value {
    json!({"summary": "Read.", "verdict": verdict, "findings": findings})
}

/// F1 is reported twice, F2 is agreed, F3 is challenged, and F4 is added in the cross-review.
fn four_groups() -> World {
    let titled = |title| with(shop::finding(), json!({"title": title, "severity": "P2"}));
    let world = shop::world();
    world.script("auditor-review", voting("reject", &[shop::finding(), titled("B"), titled("C")]));
    world.script("adversary-review", voting("approve", &[shop::finding()]));
    world.script("pragmatist-review", voting("conditional", &[]));
    let on = |id, stance| json!({"finding": id, "stance": stance, "reason": "I checked."});
    world.script("adversary-examine", json!({"responses": [on("F2", "agree"), on("F3", "agree")]}));
    world.script(
        "pragmatist-examine",
        json!({"responses": [on("F3", "disagree-concern")], "added": [titled("D")]}),
    );
    world
}

#[test]
fn six_calls_give_four_groups_and_a_label_beside_the_outcome() {
    let world = four_groups();
    let report = panel(&world, "").exits(1).json();
    assert_eq!(world.calls().len(), 6);
    assert_eq!(report["label"], "SHIP-WITH-CAVEATS (2/3 ship, 1/3 block)");
    let support = [0, 1, 2, 3].map(|at| report["findings"][at]["support"].clone());
    assert_eq!(support, ["cross-validated", "consensus", "disputed", "solo"]);
    assert_eq!(world.request("auditor-examine.1")["findings"], json!([]));
    assert!(!world.prompt("pragmatist-examine.1").contains("auditor"));

    let shown = |format| world.gainsay(&format!("show --format {format}")).stdout;
    let run = report["run"].as_str().unwrap();
    insta::assert_snapshot!("terminal", shown("terminal").replace(run, "RUN"));
    insta::assert_snapshot!("adverse", shown("adverse"));
    assert!(shown("markdown").contains("## Disputed: challenged by another\n\n### F3"));
}

#[test]
fn one_citation_outweighs_an_agreement_and_nobody_replies() {
    let world = shop::world();
    world.script("auditor-review", reporting(json!({})));
    world.script("adversary-examine", objection()).script("pragmatist-examine", agreement());
    assert_eq!(panel(&world, "").exits(4).standings(), ["F1 P1 disputed"]);
    assert_eq!(world.calls().len(), 6);
}

#[test]
fn three_titles_for_one_defect_are_joined_through_a_chain_of_marks() {
    let world = shop::world();
    for role in ["auditor", "adversary", "pragmatist"] {
        world.script(&format!("{role}-review"), reporting(json!({"title": role})));
    }
    let mark = |id, of| response(json!({"finding": id, "stance": "agree", "duplicate_of": of}));
    world.script("auditor-examine", mark("F2", "F1")).script("adversary-examine", mark("F3", "F2"));
    let ran = panel(&world, "").exits(1);
    assert_eq!(ran.standings(), ["F2 P1 upheld", "F1 P1 discarded", "F3 P1 discarded"]);
    assert_eq!(ran.finding()["reporters"].as_array().unwrap().len(), 3);
    assert!(world.prompt("auditor-examine.1").contains("- F1, at shop.py:2: auditor\n"));
}

#[test]
fn one_lost_voice_degrades_the_panel_and_two_leave_it_incomplete() {
    let world = shop::world();
    world.script("review", voting("approve", &[])).script("adversary-review.sh", "exit 1");
    let report = panel(&world, "").exits(0).json();
    assert_eq!(report["label"], "SHIP (unanimous, 2/2)");
    assert_eq!((&report["degraded"], world.calls().len()), (&json!(["adversary"]), 5));
    assert!(world.gainsay("show").stdout.contains("Degraded: no review came from the adversary"));

    world.script("auditor-review.sh", "exit 1");
    assert_eq!(panel(&world, "--fresh").exits(3).json()["label"], "INCOMPLETE");
}

#[test]
fn lost_cross_review_degrades_nothing_and_a_cap_is_never_a_pass() {
    let world = shop::world();
    world.script("auditor-examine.sh", "exit 1");
    assert_eq!(panel(&world, "").exits(0).json()["degraded"], json!([]));
    panel(&world, "--fresh --single-round --max-calls 2").exits(3);
}

#[test]
#[ignore = "slow"]
fn with_no_target_it_takes_uncommitted_work_or_the_branch_or_the_tree() {
    let world = shop::world();
    assert_eq!(panel(&world, "").coverage(), ["shop.py: read"]);
    world.write("new.py", "x = 1\n");
    for args in ["", "--diff", "--diff=", "--diff ''"] {
        assert_eq!(panel(&world, args).coverage(), ["new.py: read"], "{args}");
    }
    assert_eq!(panel(&world, "--diff main").coverage(), ["shop.py: read"]);
    world.sh("rm new.py; git switch --quiet main");
    assert_eq!(panel(&world, "").coverage(), ["cart.py: read", "shop.py: read"]);
}

#[test]
fn command_line_of_adverse_works() {
    let mut world = shop::world();
    world.set("GAINSAY_MODEL", "");
    world.set("ADVERSE_AGENT", world.agent());
    world.script("review", reporting(json!({}))).script("auditor-review.1", "no JSON");
    let ran = world.gainsay(
        "review . --protocol panel --no-run --personas 'Auditor, pragmatist' --diff main -v \
         -o ../r.md --json-out ../r.json --html-out ../r.html --timeout 60 --save-artifacts ../a/b",
    );
    assert_eq!(ran.exits(1).stderr.matches("bytes asked").count(), 5);
    for report in ["../r.md", "../r.json", "../r.html"] {
        assert!(world.read(report).contains("SHIP (unanimous, 2"), "{report}");
    }
    let saved = |name: &str| world.read(format!("../a/b/{name}"));
    assert_eq!(saved("round1_auditor.stdout.txt"), reporting(json!({})).to_string());
    assert!(saved("round2_pragmatist.json").contains("responses"));
    assert!(saved("source.txt").contains("if total > 50:"));
    assert_eq!(saved("scope.json").parse::<Value>().unwrap()["files"], json!(["shop.py"]));
    panel(&world, "--personas auditor,Auditor").refuses("the panel needs 2 roles or more");
}
