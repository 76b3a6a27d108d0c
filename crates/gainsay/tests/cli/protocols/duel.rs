use serde_json::{Value, json};

use super::reporting;
use crate::shop::{self, agreement, citation, keeping_with_code, objection, response};
use crate::world::{World, with};

fn duel(examination: Value, reply: Value) -> World {
    let world = shop::world();
    world.script("reviewer-review", reporting(json!({})));
    world.script("examine", examination).script("reply", reply);
    world
}

#[test]
fn no_flags_and_agreement_end_it_in_two_calls() {
    let world = shop::world();
    assert_eq!(world.review("--protocol duel").exits(0).json()["label"], "APPROVE");
    assert_eq!(world.calls(), ["critic-examine.1", "reviewer-review.1"]);
}

#[test]
#[ignore = "slow"]
fn each_answer_of_the_critic_has_its_sequel() {
    let concern = || response(json!({"stance": "disagree-concern"}));
    let withdrawing = |cited| response(json!({"action": "withdraw", "citations": cited}));
    for (examination, reply, standing, code, calls) in [
        (agreement(), json!({}), "upheld", 1, 2),
        (objection(), withdrawing(json!([])), "refuted", 0, 3),
        (concern(), keeping_with_code(), "upheld", 1, 3),
        (concern(), withdrawing(json!([citation()])), "refuted", 0, 3),
        (concern(), withdrawing(json!([])), "upheld", 1, 10),
    ] {
        let world = duel(examination, reply);
        let ran = world.review("--protocol duel").exits(code);
        assert_eq!(
            (ran.standings(), world.calls().len()),
            (vec![format!("F1 P1 {standing}")], calls)
        );
    }
}

#[test]
#[ignore = "slow"]
fn what_is_open_after_the_last_round_is_escalated_with_both_cases() {
    for (args, calls) in [("--max-rounds 1", 2), ("--max-rounds 2", 4), ("", 10)] {
        let world = duel(objection(), keeping_with_code());
        let report = world.review(&format!("--protocol duel {args}")).exits(4).json();
        assert_eq!(report["label"], "NEEDS_CHANGES: An order of exactly 50 pays for shipping");
        assert_eq!(world.calls().len(), calls);
        if args.is_empty() {
            let shown = world.gainsay("show").stdout;
            insta::assert_snapshot!(shown.replace(report["run"].as_str().unwrap(), "RUN"));
        }
    }
}

#[test]
fn reviewer_examines_what_the_critic_says_was_missed() {
    let world = shop::world();
    world.script("critic-examine", json!({"added": [with(shop::finding(), json!({}))]}));
    world.script("reviewer-examine", agreement());
    assert_eq!(world.review("--protocol duel").exits(1).standings(), ["F1 P1 upheld"]);
}

#[test]
fn lost_critic_approves_nothing() {
    let ran = shop::world().script("examine.sh", "exit 1").review("--protocol duel").exits(3);
    assert_eq!(ran.json()["label"], "NEEDS_CHANGES: the review is incomplete");
}

#[test]
#[ignore = "slow"]
fn lesser_dispute_is_escalated_too_until_a_person_dismisses_it() {
    for severity in ["P2", "P3"] {
        let world = duel(objection(), keeping_with_code());
        world.script("reviewer-review", reporting(json!({"severity": severity})));
        let verdict = |report: Value| [report["outcome"].clone(), report["label"].clone()];
        let shown = || verdict(world.gainsay("show --format json").json());
        let escalated = ["escalated", "NEEDS_CHANGES: An order of exactly 50 pays for shipping"];
        let args = "--protocol duel --max-rounds 2";
        assert_eq!(verdict(world.review(args).exits(4).json()), escalated);
        assert_eq!(shown(), escalated);

        world.gainsay("dismiss F1 --reason Wanted").exits(0);
        assert_eq!(shown(), ["ready", "APPROVE"]);
        world.review(args).exits(0);
    }
}
