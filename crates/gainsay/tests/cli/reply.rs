//! `gainsay reply`: the scripts run for real, and decide.

use serde_json::{Value, json};

use crate::shop;
use crate::world::{Ran, World, has_program, text, with};

const GUARD: &str = "if total == 50:";
const GUARDED: &str = "\
from shop import shipping


def due(total):
    if total == 50:
        return total
    return total + shipping(total)
";

/// The regression with its proof, in a project whose caller may be safe from it.
pub fn world(is_guarded: bool) -> World {
    let world = World::new();
    let caller = if is_guarded { GUARDED } else { shop::CALLER };
    world.write("shop.py", shop::BASE).write("cart.py", caller).commit("Start");
    world.git("switch --quiet --create topic");
    world.write("shop.py", shop::head()).commit("Tidy the threshold");
    let finding = with(shop::finding(), json!({"reproduction": shop::reproduction()}));
    world.script("reader-review", shop::review([finding]));
    world
}

/// An opinion for the objection, with a script that goes through the caller.
pub fn through_the_caller() -> Value {
    let script = "from cart import due\nassert due(50) == 50, 'fifty pays'\n";
    json!({
        "position": "objection-holds",
        "answer": "`due` deals with 50 itself.",
        "citations": [{"file": "cart.py", "line": 4, "quote": "def due(total):"}],
        "reproduction": {
            "files": [{"path": "by_cart.py", "content": script}],
            "command": "python3 by_cart.py",
            "expect": "fifty pays",
        },
        "counter_edits": [{"path": "cart.py", "old": GUARD, "new": "if False:"}],
    })
}

fn reviewed(is_guarded: bool, opinion: Value) -> Option<World> {
    let world = has_program("python3").then(|| world(is_guarded))?;
    assert_eq!(world.review_and_run("").exits(1).standings(), ["F1 P1 proven"]);
    world.script("weigh", opinion);
    Some(world)
}

fn object(world: &World) -> Ran {
    world.gainsay("reply F1 'The cart checks for fifty first' --format json")
}

fn weighings(world: &World) -> Vec<String> {
    world.calls().into_iter().filter(|call| call.contains("weigh")).collect()
}

#[test]
#[ignore = "slow"]
fn true_objection_is_conceded_on_a_run_kept_and_remembered() {
    let Some(world) = reviewed(true, through_the_caller()) else { return };
    let said = world.gainsay("reply f1 'The cart checks for fifty first'").exits(0).stdout;
    for words in ["Conceded:", "after the change: passes", "taken away: fails", "READY"] {
        assert!(said.contains(words), "{words} is not in:\n{said}");
    }
    assert_eq!(weighings(&world), ["critic-weigh.1", "reader-weigh.1"]);
    assert!(world.gainsay("show").stdout.contains("4 model calls (2 answered earlier)"));

    let calls = world.calls();
    for again in [object(&world), world.review_and_run(""), world.gainsay("resume --format json")] {
        let finding = again.exits(0).finding();
        assert_eq!(finding["standing"], "refuted");
        assert_eq!(crate::world::listed(&finding["replies"], &["outcome"]), ["conceded"]);
    }
    assert_eq!(world.calls(), calls);
    for format in ["terminal", "markdown", "html"] {
        let shown = world.gainsay(&format!("show F1 --format {format}")).stdout;
        assert!(shown.contains("checks for fifty") && shown.contains("from cart import due"));
    }

    world.write("shop.py", format!("# Shop\n{}", shop::head())).commit("Add a heading");
    world.review("");
    assert!(world.prompt("reader-review.2").contains("> The cart checks for fifty first"));
}

#[test]
#[ignore = "slow"]
fn false_objection_is_held_by_the_run_even_if_the_model_gives_way() {
    let Some(world) = reviewed(false, through_the_caller()) else { return };
    let said = world.gainsay("reply F1 'The cart checks for fifty first'").exits(1).stdout;
    for words in ["Not conceded:", "before the change: passes", "fifty pays", "dismiss F1"] {
        assert!(said.contains(words), "{words} is not in:\n{said}");
    }
    assert!(!said.contains("deals with 50 itself"));
    assert_eq!(weighings(&world), ["critic-weigh.1"]);
    world.gainsay("dismiss F1 --reason 'We accept it'").exits(0);
    assert_eq!(object(&world).exits(0).standings(), ["F1 P1 dismissed"]);
}

#[test]
#[ignore = "slow"]
fn neither_words_nor_a_script_that_cannot_fail_undo_a_proof() {
    let idle = json!({"files": [], "command": "true", "expect": "fifty pays"});
    let by_the_reply = json!([{"file": "(description)", "quote": "checks for fifty first"}]);
    let elsewhere = json!([{"path": "shop.py", "old": "> 50", "new": "> 51"}]);
    for fields in [
        json!({"reproduction": null}),
        json!({"reproduction": null, "ground": "reproduction", "citations": [{"file": "cart.py", "quote": "never written"}]}),
        json!({"reproduction": idle}),
        json!({"counter_edits": []}),
        json!({"counter_edits": elsewhere}),
        json!({"ground": "intent", "citations": by_the_reply}),
    ] {
        let Some(world) = reviewed(true, with(through_the_caller(), fields)) else { return };
        let finding = object(&world).exits(1).finding();
        assert_eq!([&finding["standing"], &finding["replies"][0]["outcome"]], ["proven", "held"]);
        assert_eq!(weighings(&world), ["critic-weigh.1", "critic-weigh.2"]);
    }
}

#[test]
#[ignore = "slow"]
fn cited_fault_in_the_proof_leaves_it_to_a_person() {
    let fields = json!({"reproduction": null, "ground": "reproduction"});
    let Some(world) = reviewed(true, with(through_the_caller(), fields)) else { return };
    assert_eq!(object(&world).exits(4).standings(), ["F1 P1 disputed"]);
}

#[test]
fn question_is_answered_by_the_host_with_only_the_quotes_that_are_found() {
    let world = shop::reported(json!({}));
    world.review("").exits(1);
    let waiting =
        world.gainsay("reply 1 'Who calls\n# it?' --model host --format json").exits(5).json();
    let request = &waiting["requests"][0];
    assert!(world.read(text(&request["prompt_file"])).contains("> Who calls\n> # it?"));

    let answer = format!("answer {} {}", text(&waiting["run"]), text(&request["id"]));
    world.gainsay_with_input(&answer, r#"{"position": "no-objection"}"#).refuses("answer");
    let citations = json!([
        {"file": "cart.py", "line": 1, "quote": "return total + shipping(total)"},
        {"file": "cart.py", "line": 2, "quote": "never written"},
    ]);
    let opinion = json!({"position": "no-objection", "answer": "`due`.", "citations": citations});
    world.gainsay_with_input(&answer, opinion.to_string()).exits(0);
    let said = world.gainsay("resume").exits(1).stdout;
    assert!(
        said.contains("cart.py:5: return total") && said.contains("Left out: 1 quote"),
        "{said}"
    );
    assert!(!said.contains("never written"));
}

#[test]
#[ignore = "slow"]
fn reply_that_gets_no_answer_changes_nothing_and_is_asked_again() {
    let world = shop::reported(json!({}));
    world.review("").exits(1);
    world.script("weigh", "I would rather not.");
    assert_eq!(object(&world).exits(1).finding()["replies"][0]["outcome"], "unanswered");
    world.script("weigh", through_the_caller());
    let said = world.gainsay("resume").exits(0).stdout;
    assert!(said.contains("Conceded:") && said.contains("no test settled this"), "{said}");
}

#[test]
#[ignore = "slow"]
fn unusable_reply_is_refused_before_any_call() {
    let world = shop::reported(json!({}));
    world.gainsay("reply F1 No").refuses("there is no run yet");
    world.review("").exits(1);
    world.gainsay("reply F7 No").refuses("no finding `F7`");
    world.gainsay("reply F1 ' '").refuses("the reply is empty");
    world.gainsay(&format!("reply F1 {}", "x".repeat(4001))).refuses("the limit is 4000");
    world.gainsay("reply F1 No --model none").refuses("a reply needs one");
    assert!(weighings(&world).is_empty());
    assert_eq!(world.gainsay("resume --format json").exits(1).finding()["replies"], Value::Null);
}
