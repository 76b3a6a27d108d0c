//! `gainsay council`, with scripted members.

mod clerk;
mod debate;
mod files;
mod motions;
mod references;
mod ruling;

use serde_json::{Value, json};

use crate::shop;
use crate::world::{Ran, World, listed, text, with};

const GENERAL: &str = "--motion 'Adopt a four-day week'";
const CODE: &str = "--motion 'Merge this change'";

/// Members who never converge and ask nothing, and an arbiter who is for the motion.
fn seated(world: World) -> World {
    world
        .script("speak", speech(json!({})))
        .script("question", json!({"probes": []}))
        .script("moderate", json!({"converged": false}))
        .script("recommend", ruling(json!({})))
        .script("confirm", results(&["VERIFIED"]));
    world
}

fn general() -> World {
    seated(World::without_git())
}

/// The shop's regression, which the arbiter wants fixed.
pub fn code() -> World {
    let world = seated(shop::world());
    world.script("CLERK-question", json!({"about": "change"}));
    world.script("recommend", findings([problem(json!({}))]));
    world
}

fn council(world: &World, args: &str) -> Ran {
    world.gainsay(&format!("council --format json {}", with_agent(world, args)))
}

/// Answers the first request of a run that waits for its host.
fn answer_first(world: &World, waiting: &Value, answer: &Value) -> Ran {
    let command =
        format!("answer {} {}", text(&waiting["run"]), text(&waiting["requests"][0]["id"]));
    world.gainsay_with_input(&command, answer.to_string())
}

fn with_agent(world: &World, args: &str) -> String {
    format!("{} {args}", world.agent_flag())
}

fn speech(fields: Value) -> Value {
    with(json!({"kind": "position", "gist": "My point", "text": "My case."}), fields)
}

fn ruling(fields: Value) -> Value {
    with(json!({"recommendation": "FOR", "summary": "Do it.", "reasoning": "It works."}), fields)
}

pub fn findings(problems: impl IntoIterator<Item = Value>) -> Value {
    ruling(json!({"recommendation": "CONDITIONAL", "findings": Vec::from_iter(problems)}))
}

pub fn problem(fields: Value) -> Value {
    let ours = json!({"scope": "motion", "citations": [shop::citation()], "argued_in": ["M3"]});
    with(with(shop::finding(), ours), fields)
}

fn results(statuses: &[&str]) -> Value {
    let result = |(status, number)| json!({"citation": format!("C{number}"), "status": status, "reason": "I read it."});
    json!({"results": Vec::from_iter(statuses.iter().zip(1..).map(result))})
}

fn recommendations(world: &World) -> usize {
    world.sh("ls").matches("-council-").count()
}
