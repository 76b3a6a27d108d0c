//! `gainsay fix`, on the shop's regression. Its tests really run.

mod attempts;
mod council;
mod culprits;
mod landing;
mod several;

use serde_json::{Value, json};

use crate::shop;
use crate::wording::says;
use crate::world::{Ran, World, has_program, listed, text};

const SUITE: &str = "\
import unittest

import shop


class Shop(unittest.TestCase):
    def test_small_order_pays(self):
        self.assertEqual(shop.shipping(10), 5)
";

const LAST_LINE: &str = "        self.assertEqual(shop.shipping(10), 5)\n";

/// Gives a shop a suite, a reader who proves its regression, a tester and a fixer.
pub fn scripted(world: World) -> World {
    world.write("test_shop.py", SUITE).write(".gitignore", "__pycache__\n").commit("Add a test");
    let finding =
        crate::world::with(shop::finding(), json!({"reproduction": shop::reproduction()}));
    world
        .script("reader-review", shop::review([finding]))
        .script("tester-prove", test("fifty_is_free", "shop.shipping(50), 0", "5 != 0"))
        .script("fix", mend())
        .script("simplify", edits([]));
    world
}

/// The same, once it is reviewed. It is absent without Python.
fn reviewed() -> Option<World> {
    reviewed_after(|_| {})
}

fn reviewed_after(prepare: impl FnOnce(&World)) -> Option<World> {
    has_program("python3").then(|| {
        let world = scripted(shop::world());
        prepare(&world);
        world.review_and_run("--depth quick --test-command 'python3 -m unittest'").exits(1);
        world
    })
}

pub fn fix(world: &World, args: &str) -> Ran {
    world.gainsay(&fix_args(world, args))
}

fn fix_args(world: &World, args: &str) -> String {
    format!("fix --yes --format json {} {args}", world.agent_flag())
}

/// A tester's answer, which adds a method to the suite.
fn test(name: &str, compared: &str, expect: &str) -> Value {
    let new =
        format!("{LAST_LINE}\n    def test_{name}(self):\n        self.assertEqual({compared})\n");
    let command = format!("python3 -m unittest test_shop.Shop.test_{name}");
    json!({"reproduction": {"edits": [edit("test_shop.py", LAST_LINE, &new)], "command": command, "expect": expect}})
}

fn edit(path: &str, old: &str, new: &str) -> Value {
    json!({"path": path, "old": old, "new": new})
}

fn edits(edits: impl IntoIterator<Item = Value>) -> Value {
    json!({"summary": "Compare with `>=` again.", "edits": Vec::from_iter(edits)})
}

fn mend() -> Value {
    edits([edit("shop.py", "> 50", ">= 50")])
}

/// Each fix, as `F1 FIXED`.
fn statuses(ran: &Ran) -> Vec<String> {
    listed(&ran.json()["fixes"], &["id", "status"])
}

/// All that a fix could disturb: the branch, the index, and the files.
fn state(world: &World) -> String {
    world.sh("git rev-parse HEAD; git ls-files --stage; git status --porcelain; git diff")
}

#[test]
#[ignore = "slow"]
fn proven_finding_becomes_one_commit_with_its_test() {
    let Some(world) = reviewed() else { return };
    let before = world.git("rev-parse HEAD");
    let ran = fix(&world, "").exits(0);
    let report = ran.json();
    assert_eq!((statuses(&ran), text(&report["outcome"])), (vec!["F1 FIXED".to_owned()], "fixed"));
    assert!(text(&report["fixes"][0]["test"]["red"]).contains("5 != 0"));
    assert_eq!(report["checks"][0]["output"], "2 tests passed");

    assert_eq!(report["delivery"]["commit"], world.git("rev-parse topic"));
    assert_eq!(
        world.git("log -1 --format='%P %an %s'"),
        format!("{before} Test Fix: An order of exactly 50 pays for shipping")
    );
    assert_eq!(world.git("show --name-only --format="), "shop.py\ntest_shop.py");
    assert_eq!(
        (world.read("shop.py"), world.git("status --porcelain")),
        (shop::BASE.into(), "".into())
    );
    assert_eq!(world.request("fixer-fix.1")["findings"][0]["id"], "F1");
    world.gainsay("recheck").exits(0);

    let (calls, after) = (world.calls(), state(&world));
    fix(&world, "").exits(0);
    world.gainsay("resume").exits(0);
    assert_eq!((world.calls(), state(&world)), (calls, after));
    let shown = world.gainsay("show").exits(0).stdout;
    assert!(
        shown.starts_with("FIXED P1[F1]") && shown.contains("| +    if total >= 50:"),
        "{shown}"
    );
    assert!(world.gainsay("show --format markdown").stdout.contains("| 1 | FIXED |"));
}

#[test]
#[ignore = "slow"]
fn fix_that_was_not_applied_is_not_called_fixed_and_a_race_is_no_retry() {
    let Some(world) = reviewed() else { return };
    let shown = |format: &str| world.gainsay(&format!("show --format {format}")).stdout;
    fix(&world, "--parallel --patch-out ../fix.patch").exits(0);
    says(&shown("terminal"), "PATCH WRITTEN: 1 in the patch");
    says(&shown("terminal"), "3 ways were tried at once; the minimal fix won, at attempt 1");
    says(&shown("markdown"), "| minimal 1, refactoring 1, rewriting 1 | IN THE PATCH |");

    world.commit("Move the branch");
    fix(&world, "--parallel").exits(4);
    for format in ["terminal", "markdown", "html"] {
        let report = shown(format);
        says(&report, "1 not applied; the rest is left to you");
        assert!(!report.contains("FIXED") && !report.contains(">fixed<"), "{report}");
    }
}

#[test]
#[ignore = "slow"]
fn plan_is_shown_and_nothing_happens_without_a_yes() {
    let Some(world) = reviewed() else { return };
    let (calls, before) = (world.calls(), state(&world));
    let plan = world.gainsay("fix --dry-run").exits(0).stdout;
    assert!(plan.contains("F1 P1: An order") && plan.contains("one commit on topic"), "{plan}");
    world.gainsay("fix").refuses("--yes goes ahead");
    fix(&world, "F7").refuses("there is no finding `F7`");
    fix(&world, "--builder no-such-program").refuses("--builder was not found");
    let none = fix(&world, "--only cross-validated").exits(4);
    assert!(text(&none.json()["left"][0]).starts_with("F1 P1"));
    assert_eq!((world.calls(), state(&world)), (calls, before));
}

#[test]
#[ignore = "slow"]
fn host_answers_each_step() {
    let Some(world) = reviewed() else { return };
    let mut ran = world.gainsay("fix --yes --model host --format json");
    let answers = [
        ("prove", test("free", "shop.shipping(50), 0", "5 != 0")),
        ("fix", mend()),
        ("simplify", edits([])),
    ];
    for (step, answer) in answers {
        let waiting = ran.exits(5).json();
        assert_eq!(waiting["requests"][0]["step"], step);
        let command =
            format!("answer {} {}", text(&waiting["run"]), text(&waiting["requests"][0]["id"]));
        world.gainsay_with_input(&command, "{}").refuses("refused");
        world.gainsay_with_input(&command, answer.to_string()).exits(0);
        assert_eq!(world.read("shop.py"), shop::head());
        ran = world.gainsay("resume --format json");
    }
    assert_eq!(statuses(&ran.exits(0)), ["F1 FIXED"]);
    assert_eq!(world.git("show HEAD:shop.py"), shop::BASE.trim_end());
}

#[test]
#[ignore = "slow"]
fn cap_stops_before_anything_is_applied_and_resume_goes_on() {
    let Some(world) = reviewed() else { return };
    let before = state(&world);
    assert!(fix(&world, "--max-calls 1").exits(3).stderr.contains("nothing was applied"));
    assert_eq!(state(&world), before);
    world.gainsay("resume --max-calls 2").exits(0);
    assert_eq!(world.read("shop.py"), shop::BASE);
}
