//! One scripted review, which every back end must turn into the same report.

use serde_json::{Value, json};

use super::KEY;
use super::mock::{Mock, Request};
use super::vendors::{self, Say};
use crate::shop;
use crate::world::{Ran, World, with};

/// These stand in files that no packet shows.
pub const RATE: &str = "flat-rate-42";
pub const ZONE: &str = "zone-seven";

/// The shop, with files to look up and a key for every API. `prepare` adds to its base.
pub fn world_with(prepare: impl FnOnce(&World)) -> World {
    let mut world = World::new();
    world.write("shop.py", shop::BASE).write("cart.py", shop::CALLER);
    world.write("notes/rates.txt", RATE).write("notes/zones.txt", ZONE);
    prepare(&world);
    world.commit("Start");
    world.git("switch --quiet --create topic");
    world.write("shop.py", shop::head()).commit("Tidy the threshold");
    for provider in ["ANTHROPIC", "OPENAI", "GEMINI", "AZURE_OPENAI", "OPENROUTER", "CODEX"] {
        world.set(&format!("{provider}_API_KEY"), KEY);
    }
    world
}

pub fn world() -> World {
    world_with(|_| ())
}

pub fn is_critic(request: &Request) -> bool {
    request.has("\"duplicate_of\"")
}

/// The answer of the reader or of the critic, with every field, as a strict mode would have it.
pub fn answer(request: &Request) -> Value {
    if is_critic(request) { agreement() } else { review() }
}

/// A vendor whose model answers at once.
pub fn plain_mock() -> Mock {
    Mock::new(plainly)
}

pub fn plainly(request: &Request) -> super::mock::Response {
    vendors::reply(request, || Say::Text(answer(request).to_string()))
}

/// Checks a report against the one that the same answers give through `--agent`.
#[track_caller]
pub fn assert_same_report(world: &World, ran: &Ran) {
    world.script("reader-review", review()).script("critic-examine", agreement());
    let essence = |ran: &Ran| {
        let mut report = with(ran.json(), json!({"run": null, "usage": ran.usage()["calls"]}));
        report["voices"]
            .as_array_mut()
            .unwrap()
            .iter_mut()
            .for_each(|it| it["model"] = Value::Null);
        report
    };
    assert_eq!(ran.standings(), ["F1 P1 upheld"], "{}", ran.stderr);
    assert_eq!(essence(ran), essence(&world.review("").exits(ran.code)));
}

fn review() -> Value {
    let rest = json!({"side": "head", "confidence": 9, "caused_by": null, "reproduction": null});
    with(
        shop::review([with(shop::finding(), rest)]),
        json!({"questions": [], "verified_correct": []}),
    )
}

fn agreement() -> Value {
    let response = json!({"stance": "agree", "ground": "fact", "citations": [], "severity": null, "duplicate_of": null});
    with(shop::response(response), json!({"added": []}))
}
