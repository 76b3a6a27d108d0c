//! Several fixes, of which some break the suite.

use serde_json::json;

use super::{edit, edits, fix, statuses};
use crate::world::{World, has_program, text};

const SUITE: &str = "\
import unittest
import a, b, c, d


class Limits(unittest.TestCase):
    def test_b(self):
        self.assertLess(b.X, 5)

    def test_d(self):
        self.assertLess(d.X, 5)

    def test_a_and_c(self):
        self.assertLess(a.X + c.X, 7)
";

/// A council wants `X` raised in four files, and the fixer raises it to these values.
fn raised_to(values: [u32; 4]) -> World {
    let world = World::new();
    let mut fixes = Vec::new();
    for (name, value) in ["a", "b", "c", "d"].into_iter().zip(values) {
        let (file, script) = (format!("{name}.py"), format!("raised_{name}.py"));
        world.write(&file, "X = 0\n");
        fixes.push(json!({"id": name, "description": "Raise X", "file": file, "line": 1}));
        let files = [
            json!({"path": script, "content": format!("import {name}\nassert {name}.X, 'zero'\n")}),
        ];
        let test = json!({"files": files, "command": format!("python3 {script}"), "expect": "Error: zero"});
        world.script(&format!("prove-{name}"), json!({"reproduction": test}));
        world.script(&format!("fix-{name}"), edits([edit(&file, "0", &value.to_string())]));
    }
    let by_file = format!(
        "cat {}/$GAINSAY_STEP-$(sed -n 's/.*\"file\": \"\\(.\\).py\".*/\\1/p' $GAINSAY_REQUEST)",
        world.outside("script").display()
    );
    world.script("prove.sh", &by_file).script("fix.sh", &by_file).script("simplify", edits([]));
    world.write("test_limits.py", SUITE).write(".gitignore", "__pycache__\n").commit("Start");
    let manifest = json!({"recommendation_file": "advice.md", "fixes": fixes, "test_command": "python3 -m unittest"});
    world.write("advice.md", "# CONDITIONAL\n").write("manifest.json", manifest.to_string());
    world
}

fn registry_rows(world: &World) -> Vec<String> {
    world.sh("grep advice.md council-fix-registry.md").lines().map(str::to_owned).collect()
}

#[test]
#[ignore = "slow"]
fn guilty_fixes_are_entered_in_the_registry_and_the_others_are_applied() {
    if !has_program("python3") {
        return;
    }
    let world = raised_to([1, 9, 1, 9]);
    let ran = fix(&world, "--manifest manifest.json").exits(4);
    assert_eq!(statuses(&ran), ["a FIXED", "b ESCALATED", "c FIXED", "d ESCALATED"]);
    assert_eq!(world.git("show --name-only --format="), "a.py\nc.py\nraised_a.py\nraised_c.py");
    let rows = registry_rows(&world);
    assert_eq!(rows.len(), 2, "{rows:?}");
    for (row, [own, other]) in rows.iter().zip([["b", "d"], ["d", "b"]]) {
        let names = |name| row.replace('\\', "").contains(&format!("test_{name}"));
        assert!(row.contains(&format!("{own}.py:1")) && names(own) && !names(other), "{row}");
    }

    let head = world.git("rev-parse HEAD");
    world.gainsay("resume").exits(4);
    assert_eq!((world.git("rev-parse HEAD"), registry_rows(&world)), (head, rows));
}

#[test]
#[ignore = "slow"]
fn of_two_that_break_only_together_the_later_is_held_back_and_names_the_other() {
    if !has_program("python3") {
        return;
    }
    let world = raised_to([4, 1, 4, 1]);
    let ran = fix(&world, "--manifest manifest.json").exits(4);
    assert_eq!(statuses(&ran), ["a FIXED", "b FIXED", "c ESCALATED", "d FIXED"]);
    assert!(text(&ran.json()["fixes"][2]["reason"]).starts_with("together with a,"));
    assert_eq!(
        (world.sh("cat ?.py"), registry_rows(&world).len()),
        ("X = 4\nX = 1\nX = 0\nX = 1".into(), 1)
    );
}
