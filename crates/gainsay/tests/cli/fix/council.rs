//! A council's manifest, and what goes back into its registry.

use serde_json::{Value, json};

use super::{edit, edits, fix, scripted, statuses};
use crate::shop;
use crate::world::{World, has_program, with};

const MANIFEST: &str = "--manifest council-fix-manifest.json";

fn decided(fields: Value) -> World {
    let world = scripted(shop::world());
    let entry = json!({
        "id": 1, "description": "Make 50 | free", "file": "shop.py", "line": 2, "severity": "P1",
        "citations": ["shop.py:2"],
    });
    let manifest = json!({
        "recommendation_file": "advice.md", "motion": "Merge", "branch": "topic", "fixes": [entry],
        "test_command": "python3 -m unittest",
    });
    world.write("advice.md", "# CONDITIONAL\n");
    world.write("council-fix-manifest.json", format!("\u{feff}{:#}", with(manifest, fields)));
    world
}

#[test]
fn unusable_manifest_is_refused_before_any_call() {
    for (fields, why) in [
        (json!({"branch": "main"}), "the council sat on the branch main"),
        (json!({"test_command": null}), "--test-command"),
        (json!({"recommendation_file": "gone.md"}), "cannot open the recommendation"),
        (json!({"recommendation_file": "shop.py"}), "is not Markdown beside the manifest"),
        (json!({"fixes": [{"id": "F1"}]}), "missing field `description`"),
    ] {
        let world = decided(fields);
        fix(&world, MANIFEST).refuses(why);
        assert!(world.calls().is_empty());
    }
}

#[test]
#[ignore = "slow"]
fn regression_goes_into_the_registry_once_and_a_good_fix_resolves_it() {
    if !has_program("python3") {
        return;
    }
    let world = decided(json!({}));
    world.script("fixer-fix.1", edits([edit("shop.py", "> 50", "> 0")]));
    fix(&world, MANIFEST).exits(4);
    world.gainsay("resume").exits(4);
    let rows = || world.sh("grep advice.md council-fix-registry.md");
    assert!(rows().lines().count() == 1 && rows().ends_with("|  |"), "{}", rows());
    assert!(rows().contains("Make 50 \\| free") && rows().contains("small"));
    assert_eq!(world.read("advice.md").matches("## Regression in fix").count(), 1);
    assert!(world.read("council-fix-report.md").starts_with("# ESCALATED: 1 not fixed"));
    assert_eq!(world.sh("ls council-fix-report*"), "council-fix-report.md");
    world.sh("echo mine >> council-fix-report.md");
    world.gainsay("resume").exits(4);
    assert!(world.read("council-fix-report.md.1").ends_with("mine\n"));

    assert_eq!(statuses(&fix(&world, "--fresh").exits(0)), ["1 FIXED"]);
    assert!(rows().ends_with(&format!("({:.7}) |", world.git("rev-parse HEAD"))), "{}", rows());
    assert_eq!(world.git("show --name-only --format="), "shop.py\ntest_shop.py");
}
