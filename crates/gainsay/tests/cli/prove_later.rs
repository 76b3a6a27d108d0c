//! `review --prove-later` and `prove --from`, in the real sandbox.

use serde_json::{Value, json};

use crate::shop::{self, reproduction, response};
use crate::world::{Ran, World, has_program, text, with};

const TEST: &str = "import unittest, shop

class Shop(unittest.TestCase):
    def test_label(self):
        self.assertEqual(shop.label(' a'), 'A')
";

fn reported() -> Option<World> {
    has_program("python3").then(|| shop::reported(json!({"reproduction": reproduction()})))
}

fn review(world: &World) -> Ran {
    world.review_and_run("--prove-later")
}

/// Proves a report with a journal of its own, as another machine would.
fn prove(world: &World, report: &Value, args: &str) -> Ran {
    world.write("../review.json", report.to_string());
    let mut command =
        world.gainsay_command(&format!("prove --from ../review.json --format json {args}"));
    command.env("GAINSAY_STATE_DIR", world.outside("elsewhere")).output().unwrap().into()
}

#[test]
#[ignore = "slow"]
fn review_asks_for_a_reproduction_and_runs_nothing_and_prove_asks_nobody() {
    if !has_program("python3") {
        return;
    }
    let world = shop::reported(json!({}));
    world.write("test_shop.py", TEST).commit("Test the label");
    world
        .script("prove", json!({"reproduction": reproduction()}))
        .script("examine", shop::agreement());
    let trace =
        format!("--sandbox none --setup-command 'touch {}'", world.outside("ran").display());
    let first = world.review_and_run(&format!("--prove-later --require-tests {trace}")).exits(1);
    assert_eq!(first.standings(), ["F1 P1 upheld"]);
    assert!(!world.outside("ran").exists());
    assert!(world.prompt("reader-review.1").contains("on another machine"));
    assert!(world.prompt("critic-examine.1").contains("python3 repro.py"));
    let calls = world.calls();

    let second = prove(&world, &first.json(), "--proven-only").exits(1);
    assert_eq!((second.standings(), world.calls()), (vec!["F1 P1 proven".into()], calls));
    assert_eq!(second.finding()["fingerprint"], first.finding()["fingerprint"]);
    assert_eq!(second.json()["gaps"], json!([]));
    assert!(second.stdout.contains("1 test passed") && !second.stdout.contains("--prove-later"));
    prove(&world, &second.json(), "").refuses("no proofs left");
}

#[test]
#[ignore = "slow"]
fn proof_is_a_run_that_can_be_resumed_and_rechecked() {
    let Some(world) = reported() else { return };
    world.review_and_run("--prove-later --json-out review.json").exits(1);
    world.gainsay("prove --from review.json").exits(1);
    assert_eq!(world.gainsay("resume --format json").exits(1).standings(), ["F1 P1 proven"]);
    world.write("shop.py", shop::BASE).gainsay("recheck").exits(0);
}

#[test]
#[ignore = "slow"]
fn late_proof_gives_the_standing_that_a_timely_one_would() {
    let against = |ground: &str, file: &str, quote: &str| {
        let cited = json!({"file": file, "line": 1, "quote": quote});
        response(json!({"stance": "disagree-evidence", "ground": ground, "citations": [cited]}))
    };
    let (withdraws, keeps) = (response(json!({"action": "withdraw"})), shop::keeping_with_code());
    let intent = against("intent", "(description)", "Tidy the threshold");
    let fault = against("reproduction", "repro.py", "assert shipping(50) == 0");
    for (objection, reply, standing) in [
        (&shop::objection(), &withdraws, "proven"),
        (&shop::objection(), &keeps, "proven"),
        (&intent, &withdraws, "intended"),
        (&intent, &keeps, "disputed"),
        (&fault, &withdraws, "refuted"),
        (&fault, &keeps, "disputed"),
    ] {
        let Some(world) = reported() else { return };
        world.script("critic-examine", objection).script("reply", reply);
        let (late, timely) = (prove(&world, &review(&world).json(), ""), world.review_and_run(""));
        let essence =
            |ran: &Ran| (ran.code, ran.standings(), ran.finding()["proof"]["conclusion"].take());
        assert_eq!(essence(&late), essence(&timely), "{objection} {reply}");
        assert_eq!(late.finding()["standing"], standing);
    }
}

#[test]
#[ignore = "slow"]
fn finding_stands_if_its_reproduction_shows_nothing() {
    let Some(world) = reported() else { return };
    let mut report = review(&world).json();
    report["findings"][0]["reproduction"]["command"] = json!("true");
    let ran = prove(&world, &report, "").exits(1);
    assert_eq!(ran.standings(), ["F1 P1 unexamined"]);
    assert_eq!(ran.finding()["proof"]["reason"], "it passes on the head");
}

#[test]
#[ignore = "slow"]
fn file_is_not_believed_about_proofs_quotes_coverage_checks_or_the_gate() {
    let world = shop::reported(json!({}));
    let report = review(&world).exits(1).json();
    let changed = |fields: Value| {
        with(report.clone(), json!({"findings": [with(report["findings"][0].clone(), fields)]}))
    };
    let proof = with(report["findings"][0]["proof"].clone(), json!({"conclusion": "proven"}));
    let boastful = changed(json!({"standing": "proven", "proof": proof}));
    assert_eq!(
        prove(&world, &boastful, "--proven-only").exits(0).standings(),
        ["F1 P1 unexamined"]
    );
    prove(&world, &changed(json!({"standing": "dismissed"})), "").exits(1);
    let invented = prove(&world, &changed(json!({"quote": "no such line"})), "").exits(3);
    assert_eq!(invented.standings(), ["F1 P1 discarded"]);

    let gate = json!({"fail_on": "none", "proven_only": true});
    let lax = json!({"gate": gate, "outcome": "ready", "protocol": "committee"});
    prove(&world, &with(report.clone(), lax), "").exits(1);
    let unread = json!({"findings": [], "coverage": {"complete": true, "files": []}});
    assert_eq!(prove(&world, &with(report, unread), "").exits(3).coverage(), ["shop.py: unread"]);

    world.script("reader-review", shop::review([]));
    world.write("cart.py", "<<<<<<< ours\na = 1\n=======\na = 2\n>>>>>>> theirs\n").commit("Merge");
    let mut report = review(&world).exits(1).json();
    let found = review(&world).standings();
    report["findings"][0]["standing"] = json!("refuted");
    assert_eq!(prove(&world, &report, "").exits(1).standings(), found);
}

#[test]
#[ignore = "slow"]
fn file_names_its_commits_only_as_far_as_the_checkout_bears_them_out() {
    let world = shop::reported(json!({}));
    let report = review(&world).json();
    world.write("copied.json", "{}");
    prove(&world, &report, "").exits(1);
    world.sh("rm copied.json; git switch --quiet main");
    prove(&world, &report, "").exits(1);
    prove(&world, &report, "main..topic").exits(1);
    prove(&world, &report, "main").refuses("the report is of");

    // A base of the file's own choice would bring its own settings.
    world.git("switch --quiet topic");
    let mut forged = report.clone();
    forged["target"]["base"] =
        json!(world.write("gainsay.toml", "fail-on = 'none'").commit("Relax"));
    forged["target"]["head"] = json!(world.commit("Nothing"));
    prove(&world, &forged, "").refuses("the report is of");
    prove(&world, &report, "").refuses(&text(&report["target"]["head"])[..7]);
    forged["target"]["base"] = json!("--output=x");
    prove(&world, &forged, "").refuses("the report is of");
    prove(&world, &json!([]), "").refuses("not a report");
}

#[test]
#[ignore = "slow"]
fn uncommitted_work_is_proven_as_it_was_reviewed() {
    let Some(world) = reported() else { return };
    world.git("reset --quiet main");
    let report = review(&world).json();
    assert_eq!(prove(&world, &report, "").standings(), ["F1 P1 proven"]);
    assert_eq!(
        prove(world.write("shop.py", shop::BASE), &report, "").standings(),
        ["F1 P1 proven"]
    );
}
