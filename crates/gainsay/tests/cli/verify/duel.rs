//! `--duel`.

use serde_json::json;

use crate::shop;
use crate::world::{Ran, World, has_program, text};

fn duel(world: &World, args: &str) -> Ran {
    let agent = world.agent_flag();
    world.verify("deliverables = ['shop.py']", &format!("--duel {agent} {args}"))
}

#[test]
#[ignore = "slow"]
fn duel_that_is_not_settled_goes_to_a_person() {
    let world = shop::world();
    assert_eq!(duel(&world, "--no-run").exits(0).verdict(), "VERDICT: APPROVE");
    world.script("reviewer-review", shop::review([shop::finding()]));
    world.script("examine", shop::objection());
    world.script(
        "reply",
        shop::response(json!({"action": "keep", "citations": [shop::citation()]})),
    );
    let ran = duel(&world, "--no-run --fresh --orchestrated").exits(4);
    assert_eq!(ran.verdict(), "NEEDS_CHANGES: An order of exactly 50 pays for shipping");
    let alone = world.verify("deliverables = ['shop.py']", "--duel --no-run").exits(3);
    assert!(alone.verdict().starts_with("BLOCKED: "));
}

#[test]
#[ignore = "slow"]
fn users_of_a_broken_helper_are_named_and_probed() {
    if !has_program("python3") {
        return;
    }
    let world = shop::world();
    world.write("quote.py", "from shop import shipping\n").commit("Quote");
    world.script("reviewer-review", shop::review([shop::finding()]));
    world.script("examine", shop::agreement());
    let check = json!({"kind": "command", "command": "python3 -c 'import cart; assert cart.due(50) == 50'"});
    world.script(
        "claims",
        json!({"claims": [{"criterion": "50 is due", "quote": "cart.py", "check": check}]}),
    );
    let ran = duel(&world, "--format json").exits(1);
    assert!(
        text(&ran.json()["findings"][1]["detail"])
            .ends_with("cart.py, quote.py. Not probed: quote.py."),
        "{}",
        ran.stdout
    );
    assert_eq!(
        ran.shortfalls(),
        ["F1.1 not-met: it fails (exit 1: AssertionError); it passes on the base"]
    );
}
