//! A small project with one regression, and the answers that models might give about it.

use serde_json::{Value, json};

use super::world::{World, with};

pub const BASE: &str = "\
def shipping(total):
    if total >= 50:
        return 0
    return 5


def label(name):
    return name.strip().title()
";

pub const CALLER: &str =
    "from shop import shipping\n\n\ndef due(total):\n    return total + shipping(total)\n";

pub fn head() -> String {
    BASE.replace(">= 50", "> 50")
}

/// On a branch with one commit, which makes an order of exactly 50 pay for shipping.
pub fn world() -> World {
    let world = World::new();
    world.write("shop.py", BASE).write("cart.py", CALLER).commit("Start");
    world.git(&["switch", "--quiet", "--create", "topic"]);
    world.write("shop.py", head()).commit("Tidy the threshold");
    world
}

/// The same, with a reader who reports the regression, changed by `fields`.
pub fn reported(fields: Value) -> World {
    let world = world();
    world.script("reader-review", review([with(finding(), fields)]));
    world
}

pub fn citation() -> Value {
    json!({"file": "shop.py", "line": 2, "quote": "if total > 50:"})
}

pub fn finding() -> Value {
    let fields = json!({
        "title": "An order of exactly 50 pays for shipping",
        "detail": "`shipping(50)` was 0 and is now 5.",
        "severity": "P1",
        "kind": "regression",
        "fix": "Compare with `>=`.",
    });
    with(citation(), fields)
}

pub fn review(findings: impl IntoIterator<Item = Value>) -> Value {
    json!({"summary": "Read.", "verdict": "approve", "findings": Vec::from_iter(findings)})
}

/// An answer to `examine` or `reply` about F1.
pub fn response(fields: Value) -> Value {
    json!({"responses": [with(json!({"finding": "F1", "reason": "I checked."}), fields)]})
}

pub fn agreement() -> Value {
    response(json!({"stance": "agree"}))
}

pub fn objection() -> Value {
    let cited = json!({"file": "cart.py", "line": 5, "quote": "return total + shipping(total)"});
    response(json!({"stance": "disagree-evidence", "citations": [cited]}))
}

pub fn keeping_with_code() -> Value {
    response(json!({"action": "keep", "citations": [citation()]}))
}
