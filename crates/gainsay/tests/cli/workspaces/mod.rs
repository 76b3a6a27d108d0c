//! The copies that code runs in: how they are built and kept, and how true they are to a checkout.

mod builds;
mod copy;
mod lending;
mod long_suites;

use serde_json::json;

use crate::world::{Ran, World};

/// Runs a shell script as the suite of the last commit.
fn check_with(world: &World, script: &str) -> Ran {
    world
        .gainsay(&format!("check HEAD --format json --test-command {}", shell_words::quote(script)))
}

/// Scripts a reader who reports one line, with a reproduction that prints `broken` as it fails.
fn report(world: &World, (file, quote): (&str, &str), reproduction: serde_json::Value) {
    let reproduction = crate::world::with(json!({"expect": "broken"}), reproduction);
    let finding = json!({"file": file, "line": 1, "quote": quote, "reproduction": reproduction});
    world.script(
        "reader-review",
        crate::shop::review([crate::world::with(crate::shop::finding(), finding)]),
    );
}
