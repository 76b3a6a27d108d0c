//! More than one finding, and more than one cycle.

use serde_json::{Value, json};

use super::{edit, edits, fix, mend, reviewed, reviewed_after, statuses, test};
use crate::shop;
use crate::wording::says;
use crate::world::{World, text, with};

fn finding(file: &str, quote: &str, title: &str, script: &str) -> Value {
    let files = [
        json!({"path": "repro.py", "content": format!("import cart, shop\nassert {script}, 'wrong'\n")}),
    ];
    let reproduction = json!({"files": files, "command": "python3 repro.py", "expect": "wrong"});
    with(
        shop::finding(),
        json!({"file": file, "quote": quote, "title": title, "reproduction": reproduction}),
    )
}

fn shipping() -> Value {
    finding("shop.py", "if total > 50:", "Fifty pays", "shop.shipping(50) == 0")
}

fn label() -> Value {
    finding("shop.py", "name.strip().upper()", "Labels shout", "shop.label('ab') == 'Ab'")
}

fn break_label(world: &World) {
    world.write("shop.py", shop::head().replace("title()", "upper()")).commit("Shout");
}

/// Gives each of two findings its own answer to a step.
fn by_finding(world: &World, name: &str, [first, second]: [Value; 2]) {
    world.script(&format!("{name}-1"), first).script(&format!("{name}-2"), second);
    let folder = world.outside("script");
    let which = "grep -q '\"title\": \"Fifty pays\"' $GAINSAY_REQUEST && n=1 || n=2";
    world.script(&format!("{name}.sh"), format!("{which}; cat {}/{name}-$n", folder.display()));
}

fn two_in_one_file() -> Option<World> {
    let world = reviewed_after(|world| {
        break_label(world);
        world.script("reader-review", shop::review([shipping(), label()]));
    })?;
    by_finding(&world, "fix", [mend(), edits([edit("shop.py", "upper()", "title()")])]);
    Some(world)
}

#[test]
#[ignore = "slow"]
fn second_fix_to_a_file_builds_on_the_first_and_may_not_undo_it() {
    let Some(world) = two_in_one_file() else { return };
    world.script("tester-prove", json!({"reproduction": null}));
    world.script(
        "fixer-fix.2",
        edits([edit("shop.py", "upper()", "title()"), edit("shop.py", ">= 50", "> 50")]),
    );
    let ran = fix(&world, "").exits(0);
    assert_eq!(statuses(&ran), ["F1 FIXED", "F2 FIXED"]);
    assert!(
        text(&ran.json()["fixes"][1]["attempts"][0]["failure"])
            .starts_with("`python3 repro.py` does not pass")
    );
    assert_eq!(world.read("shop.py"), shop::BASE);
    assert_eq!(
        world.git("show --name-only --format=%s"),
        "Fix 2 findings\n\nrepro.py\nrepro_2.py\nshop.py"
    );
}

#[test]
#[ignore = "slow"]
fn findings_can_be_fixed_one_commit_at_a_time() {
    let Some(world) = two_in_one_file() else { return };
    let tests = [
        test("free", "shop.shipping(50), 0", "5 != 0"),
        test("label", "shop.label('ab'), 'Ab'", "!= 'Ab'"),
    ];
    by_finding(&world, "tester-prove", tests);
    assert_eq!(statuses(&fix(&world, "f1").exits(4)), ["F1 FIXED"]);
    assert_eq!(statuses(&fix(&world, "").exits(0)), ["F2 FIXED"]);
    assert_eq!(world.git("log -2 --format=%s"), "Fix: Labels shout\nFix: Fifty pays");
    assert_eq!(world.read("shop.py"), shop::BASE);
}

#[test]
#[ignore = "slow"]
fn files_are_worked_on_side_by_side_and_one_cause_is_fixed_once() {
    let Some(world) = reviewed_after(|world| {
        let due = finding(
            "cart.py",
            "return total + shipping(total)",
            "Too much is due",
            "cart.due(50) == 50",
        );
        world.script("reader-review", shop::review([shipping(), due]));
    }) else {
        return;
    };
    let waiting = world.gainsay("fix --yes --model host --format json").exits(5).json();
    assert_eq!(waiting["requests"].as_array().unwrap().len(), 2);

    let tests = [
        test("free", "shop.shipping(50), 0", "5 != 0"),
        test("due", "__import__('cart').due(50), 50", "55 != 50"),
    ];
    by_finding(&world, "tester-prove", tests);
    let ran = fix(&world, "").exits(0);
    assert_eq!(statuses(&ran), ["F1 FIXED", "F2 FIXED"]);
    assert!(ran.stdout.contains("An earlier fix covers this too"));
    assert_eq!(ran.json()["checks"][0]["output"], "3 tests passed");
}

#[test]
#[ignore = "slow"]
fn until_clean_reviews_each_commit_from_nothing() {
    let Some(world) = reviewed_after(|world| {
        break_label(world);
        world.script("reader-review", shop::review([shipping()]));
    }) else {
        return;
    };
    by_finding(&world, "fix", [mend(), edits([edit("shop.py", "upper()", "title()")])]);
    world
        .script("tester-prove.2", test("label", "shop.label('ab'), 'Ab'", "!= 'Ab'"))
        .script("reader-review.2", shop::review([label()]))
        .script("reader-review.3", shop::review([]));
    // The first fix takes three calls and the review one, so the second fix is cut short.
    fix(&world, "--until-clean --max-calls 5").exits(3);
    assert!(!world.prompt("reader-review.2").contains("Fifty pays"));

    let report = world.gainsay("resume --format json").exits(0).json();
    let outcomes = report["cycles"].as_array().unwrap().iter().map(|cycle| text(&cycle["outcome"]));
    assert_eq!(
        (Vec::from_iter(outcomes), &report["usage"]["calls"]),
        (vec!["not-ready", "ready"], &3.into())
    );
    assert_eq!(world.git("log -3 --format=%s"), "Fix: Labels shout\nFix: Fifty pays\nShout");
    assert!(world.gainsay("show").stdout.contains("after cycle 2 of at most 3: READY"));
}

#[test]
#[ignore = "slow"]
fn until_clean_ends_with_what_is_left_after_its_last_cycle() {
    let Some(world) = reviewed() else { return };
    let left = with(
        shop::finding(),
        json!({"quote": "def test_fifty_is_free(self):", "file": "test_shop.py"}),
    );
    world.script("reader-review.2", shop::review([left]));
    let report = fix(&world, "--until-clean --max-cycles 1").exits(4).json();
    assert!(text(&report["left"][0]).contains("test_shop.py"), "{report}");
    assert_eq!(report["cycles"][0]["fix"], Value::Null);
    for format in ["terminal", "markdown", "html"] {
        let shown = world.gainsay(&format!("show --format {format}")).stdout;
        says(&shown, "Stopped at --max-cycles 1, with 1 finding left");
    }
}
