//! Host mode: requests as files, `answer` and `resume`.

use std::path::Path;

use serde_json::{Value, json};

use crate::shop;
use crate::world::{Ran, World, text};

fn answer(world: &World, waiting: &Value, request: usize, answer: &Value) -> Ran {
    let args =
        format!("answer {} {}", text(&waiting["run"]), text(&waiting["requests"][request]["id"]));
    world.gainsay_with_input(&args, answer.to_string())
}

fn start(world: &World) -> Value {
    world.gainsay("review --model host --no-run --format json").exits(5).json()
}

#[test]
fn request_is_complete_in_itself_and_its_trees_go_when_the_run_ends() {
    let world = shop::world();
    let waiting = start(&world);
    assert_eq!(
        (&waiting["outcome"], &waiting["requests"][0]["step"]),
        (&json!("waiting"), &json!("review"))
    );
    let request: Value =
        serde_json::from_str(&world.read(text(&waiting["requests"][0]["path"]))).unwrap();
    let tree = |side| Path::new(text(&request["trees"][side]));
    assert_eq!(
        [tree("base"), tree("head")].map(|it| world.read(it.join("shop.py"))),
        [shop::BASE.into(), shop::head()]
    );
    assert!(text(&request["prompt"]).contains(text(&request["trees"]["base"])));
    assert_eq!(world.read(text(&request["prompt_file"])), text(&request["prompt"]));
    assert_eq!(request["schema"]["required"], json!(["findings"]));

    answer(&world, &waiting, 0, &shop::review([shop::finding()])).exits(0);
    world.write("shop.py", "moved on\n");
    let waiting = world.gainsay("resume --format json").exits(5).json();
    answer(&world, &waiting, 0, &shop::agreement()).exits(0);
    assert_eq!(world.gainsay("resume --format json").exits(1).standings(), ["F1 P1 upheld"]);
    assert!(!tree("head").exists());
}

#[test]
fn bad_answer_is_refused_at_once_and_a_good_one_is_final() {
    let world = shop::world();
    let waiting = start(&world);
    answer(&world, &waiting, 0, &json!({"summary": "fine"})).refuses("\"findings\"");
    assert_eq!(world.gainsay("resume --format json").exits(5).json(), waiting);
    answer(&world, &waiting, 0, &shop::review([])).exits(0);
    answer(&world, &waiting, 0, &shop::review([])).refuses("no pending request");
}

#[test]
#[ignore = "slow"]
fn order_of_answers_does_not_change_the_next_question() {
    let next_after = |order: [usize; 2]| {
        let world = shop::world();
        let waiting = start(world.write("pay.py", "refund(order)\n"));
        for request in order {
            let finding =
                crate::world::with(shop::finding(), json!({"title": format!("Defect {request}")}));
            answer(&world, &waiting, request, &shop::review([finding])).exits(0);
            world.gainsay("resume").exits(5);
        }
        world.gainsay("show --format json").json()["requests"][0]["id"].clone()
    };
    assert_eq!(text(&next_after([0, 1])), text(&next_after([1, 0])));
}
