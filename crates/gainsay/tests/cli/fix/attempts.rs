//! Red, green, the simplifying pass, and the suite.

use serde_json::{Value, json};

use super::{LAST_LINE, edit, edits, fix, mend, reviewed, reviewed_after, state, statuses, test};
use crate::shop;
use crate::world::{Ran, text};

fn attempts(ran: &Ran) -> Vec<Value> {
    ran.json()["fixes"][0]["attempts"].as_array().unwrap().clone()
}

#[test]
#[ignore = "slow"]
fn each_attempt_sees_the_last_output_and_three_failures_escalate() {
    let Some(world) = reviewed() else { return };
    world.script("fix", edits([edit("shop.py", "> 50", "> 51")]));
    let before = state(&world);
    let ran = fix(&world, "").exits(4);
    assert_eq!((statuses(&ran), attempts(&ran).len()), (vec!["F1 ESCALATED".to_owned()], 3));
    let second = world.prompt("fixer-fix.2");
    assert!(second.contains("+    if total > 51:") && second.contains("does not pass (exit 1)"));
    assert_eq!(state(&world), before);

    world.script("fixer-fix.6", mend());
    assert_eq!(attempts(&fix(&world, "--fresh").exits(0))[2]["chosen"], true);
}

#[test]
#[ignore = "slow"]
fn unsafe_edits_are_refused_and_count_as_attempts() {
    let link = |world: &crate::world::World| {
        world.sh("ln -s ../home out; ln -s shop.py alias.py");
        world.commit("Add links");
    };
    let Some(world) = reviewed_after(link) else { return };
    world.sh("ln -s ../home untracked");
    let before = state(&world);
    let refused = [
        (edit("../home/x", "", "x"), "outside the repository"),
        (edit(".GIT/hooks/pre-commit", "", "x"), "within `.git`"),
        (edit("out/x", "", "x"), "goes through `out`"),
        (edit("untracked/x", "", "x"), "goes through a link"),
        (edit("alias.py", "shop", "x"), "is a link"),
        (edit("shop.py", "return", "yield"), "3 times"),
        (edit("cart.py", "", "x"), "exists already"),
        (edit("test_shop.py", "(50), 0", "(50), 5"), "edits the regression test"),
        (edit("conftest.py", "", "x = 1"), "changes how tests run"),
    ];
    // Three lanes make three attempts each.
    let names = ["minimal", "refactoring", "rewriting"]
        .map(|role| [1, 2, 3].map(|it| format!("{role}-fix.{it}")));
    for (name, (bad, _)) in names.concat().iter().zip(&refused) {
        world.script(name, edits([edit("shop.py", "> 50", ">= 50"), bad.clone()]));
    }
    let made = attempts(&fix(&world, "--parallel").exits(4));
    assert_eq!(made.len(), refused.len());
    for (attempt, (_, why)) in made.iter().zip(refused) {
        assert!(text(&attempt["failure"]).contains(why), "{attempt}");
    }
    assert_eq!((state(&world), world.sh("ls ../home")), (before, String::new()));
}

#[test]
#[ignore = "slow"]
fn attempt_may_not_weaken_another_test() {
    let Some(world) = reviewed() else { return };
    let weaken = edit("test_shop.py", LAST_LINE, "        pass\n");
    world.script("tester-prove", json!({"reproduction": null}));
    world.script("fixer-fix.1", edits([edit("shop.py", "> 50", "> 0"), weaken]));
    let ran = fix(&world, "").exits(0);
    assert!(text(&attempts(&ran)[0]["failure"]).contains("weakens a test"));
    // With no better test, the reproduction is the test.
    assert_eq!(world.git("show --name-only --format="), "repro.py\nshop.py");
    assert!(text(&ran.json()["limitations"][0]).contains("its reproduction as it was"));
}

#[test]
#[ignore = "slow"]
fn race_is_won_by_the_fewest_lines_then_the_fewest_attempts() {
    let Some(world) = reviewed() else { return };
    world
        .script(
            "minimal-fix",
            edits([
                edit("shop.py", "> 50:", ">= FREE:"),
                edit("shop.py", "def shipping", "FREE = 50\ndef shipping"),
            ]),
        )
        .script("refactoring-fix.1", edits([]))
        .script("rewriting-fix", edits([edit("shop.py", "> 50", "> 49")]));
    let made = attempts(&fix(&world, "--parallel").exits(0));
    let chosen = made.iter().filter(|it| it["chosen"] == true).map(|it| text(&it["role"]));
    assert_eq!((Vec::from_iter(chosen), made.len()), (vec!["rewriting"], 4));
    assert!(world.read("shop.py").contains("> 49"));
}

#[test]
#[ignore = "slow"]
fn simplification_is_kept_only_if_the_test_stays_green() {
    for (simpler, is_kept) in [(">= 50", true), ("> 50 + 0", false)] {
        let Some(world) = reviewed() else { return };
        world.script("fix", edits([edit("shop.py", "> 50", "> 50 or total == 50")]));
        world.script("simplify", edits([edit("shop.py", "> 50 or total == 50", simpler)]));
        assert_eq!(fix(&world, "").exits(0).json()["fixes"][0]["simplified"], is_kept);
        assert_eq!(world.read("shop.py").contains("or total"), !is_kept);
    }
}

#[test]
#[ignore = "slow"]
fn new_failure_applies_nothing_and_is_told_from_old_ones() {
    let already_red = |world: &crate::world::World| {
        world.write("test_old.py", "import unittest\nclass Old(unittest.TestCase):\n    def test_red(self):\n        self.fail()\n");
        world.commit("Add a red test");
    };
    let Some(world) = reviewed_after(already_red) else { return };
    world.script("fixer-fix.1", edits([edit("shop.py", "> 50", "> 0")]));
    let before = state(&world);
    let report = fix(&world, "").exits(4).json();
    assert!(text(&report["caused"][0]).contains("test_small_order_pays"), "{report}");
    assert!(text(&report["pre_existing"][0]).contains("test_red"));
    assert_eq!((text(&report["delivery"]["state"]), state(&world)), ("not-applied", before));
    assert!(world.read(text(&report["delivery"]["patch"])).contains("+    if total > 0:"));

    assert_eq!(fix(&world, "--fresh").exits(0).json()["caused"], json!([]));
}

#[test]
#[ignore = "slow"]
fn test_has_to_fail_for_the_defect() {
    let unproven = |world: &crate::world::World| {
        world.script("reader-review", shop::review([shop::finding()]));
    };
    let Some(world) = reviewed_after(unproven) else { return };
    world.script("tester-prove", test("passes", "shop.shipping(60), 0", "5 != 0"));
    let ran = fix(&world, "--allow-untested").exits(4);
    assert_eq!(statuses(&ran), ["F1 SKIPPED"]);
    assert!(text(&ran.json()["fixes"][0]["reason"]).contains("passes"));

    world.script("tester-prove", test("typo", "shop.shiping(50), 0", "AttributeError"));
    let ran = fix(&world, "").exits(4);
    assert!(text(&ran.json()["fixes"][0]["reason"]).contains("--allow-untested"));
    assert!(world.prompt("tester-prove.3").contains("does not load"));
    assert!(!world.calls().contains(&"fixer-fix.1".to_owned()));

    assert_eq!(statuses(&fix(&world, "--allow-untested --fresh").exits(0)), ["F1 UNTESTED"]);
    assert!(world.git("log -1 --format=%b").contains("No test can show it"));
}

#[test]
#[ignore = "slow"]
fn builder_edits_a_masked_copy_under_the_same_rules() {
    let key = format!("KEY = 'ghp_{}'\n", "a1B2".repeat(9));
    let with_key = |world: &crate::world::World| {
        world.write("shop.py", shop::head() + &key).commit("Add a key");
    };
    let Some(world) = reviewed_after(with_key) else { return };
    let script = "[ $GAINSAY_STEP = fix ] || exit 0\n! grep ghp_ shop.py || exit 1\n\
        sed 's/> 50/>= 50/' shop.py > new && mv new shop.py && python3 -m unittest\n\
        grep -q 'Attempt 1' || rm cart.py\necho Mended.";
    world.write("../builder.sh", script);
    let builder = format!("sh {}", world.outside("builder.sh").display());
    let made = attempts(&fix(&world, &format!("F1 --fail-on P0 --builder '{builder}'")).exits(0));
    assert!(text(&made[0]["failure"]).contains("`cart.py` was removed"), "{made:?}");
    assert_eq!((text(&made[1]["role"]), text(&made[1]["summary"])), ("builder", "Mended."));
    assert_eq!(world.read("shop.py"), shop::BASE.to_owned() + &key);
    assert_eq!(world.git("show --name-only --format="), "shop.py\ntest_shop.py");
}
