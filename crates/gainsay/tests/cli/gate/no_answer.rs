//! A suite that gave no answer is never a pass, and the report says why and what to do.

use super::{CODE, assert_gap, checked, project, titles};
use crate::checks::changed;
use crate::checks_runners::equip;
use crate::world::World;

const HARMLESS: (&str, &str) = ("note.py", "NOTE = 1\n");

#[test]
#[ignore = "slow"]
fn suite_that_cannot_start_is_incomplete_in_every_format() {
    let manifest =
        ("package.json", r#"{"scripts": {"test": "mocha"}, "devDependencies": {"mocha": "^10"}}"#);
    let world = changed(&[manifest], &[("a.js", "exports.a = 1;\n")], "Tidy");
    assert_gap(checked(&world, ""), "`mocha` is not installed");
    for format in ["terminal", "markdown", "comment", "html", "sarif", "rdjson", "adverse"] {
        let ran = world.gainsay(&format!("review HEAD --format {format} {}", world.agent_flag()));
        assert!(ran.exits(3).stdout.contains("a suite gave no answer"), "{format}");
    }
    let ran = world.gainsay("check HEAD --no-require-tests").exits(0);
    assert!(ran.stdout.contains("a suite gave no answer"), "{}", ran.stdout);
}

#[test]
#[ignore = "slow"]
fn suite_that_runs_nothing_or_is_red_as_a_whole_is_incomplete() {
    let Some(world) = project(&[], &[HARMLESS]) else { return };
    assert_gap(checked(&world, "--test-command 'python -m pytest -k absent'"), "finds no test");
    assert_gap(checked(&world, "--test-command 'echo 1 failing; false'"), "fails on both sides");
    assert_gap(checked(&world, "--test-command 'sleep 9' --test-timeout 1"), "--test-timeout");

    let unknown = [("lib/a.rb", "A = 1\n"), ("test/a_test.rb", "raise unless A\n")];
    assert_gap(
        checked(&changed(&unknown, &[("lib/a.rb", "A = 2\n")], "Tidy"), ""),
        "test/a_test.rb",
    );
}

#[test]
#[ignore = "slow"]
fn source_that_no_build_takes_in_is_named() {
    let tests = "import pytest\ndef test_fast():\n    pytest.importorskip('fast')\n";
    let Some(world) =
        project(&[("test_fast.py", tests), ("fast.c", "int a;\n")], &[("fast.c", "int b\n")])
    else {
        return;
    };
    let ran = checked(&world, "");
    assert_eq!(ran.json()["tests"]["skipped"], 1);
    assert_gap(ran, "takes in `fast.c`");
}

/// A project whose lock file moves `dep` from 1.0.0 to 2.0.0, with one of them installed.
fn moving_a_dependency(installed: &str) -> World {
    let lock =
        |version| format!(r#"{{"packages": {{"node_modules/dep": {{"version": "{version}"}}}}}}"#);
    let base = [
        (".gitignore", "node_modules\n"),
        ("package.json", r#"{"scripts": {"test": "node --test"}}"#),
        ("package-lock.json", &lock("1.0.0")),
        (
            "test/a.js",
            "const t = require('node:test');\nt('b', () => {});\nt('a', () => require('assert').equal(require('dep'), '1.0.0'));\n",
        ),
    ];
    let world = changed(&base, &[("package-lock.json", &lock("2.0.0"))], "Update");
    world.write("node_modules/dep/package.json", format!(r#"{{"version": "{installed}"}}"#));
    world.write("node_modules/dep/index.js", format!("module.exports = '{installed}';"));
    world
}

#[test]
#[ignore = "slow"]
fn one_install_cannot_answer_for_two_lock_files() {
    for installed in ["1.0.0", "2.0.0"] {
        assert_gap(checked(&moving_a_dependency(installed), ""), "--install");
    }
}

#[test]
#[ignore = "slow"]
fn failure_is_excused_only_by_something_that_the_copy_lacks() {
    let importing = |module| format!("import {module}\n{CODE}");
    let declared = ("requirements.txt", "left-pad==1.0\n");
    let Some(world) = project(&[], &[("bill.py", &importing("left_pad")), declared]) else {
        return;
    };
    assert_gap(checked(&world, ""), "`requirements.txt` asks for `left-pad ==1.0`");
    let mistyped = format!("import colections\n{}", importing("left_pad"));
    checked(&project(&[], &[("bill.py", &mistyped), declared]).unwrap(), "").exits(1);

    let world =
        project(&[(".gitignore", "*_pb2.py\n")], &[("bill.py", &importing("order_pb2"))]).unwrap();
    checked(&world, "").exits(1);
    assert_gap(checked(world.write("order_pb2.py", ""), ""), "`order_pb2.py`, which git ignores");

    let tests =
        ("test_mode.py", "import os\ndef test_mode():\n    assert os.environ['SHOP_MODE']\n");
    let mut world = changed(&super::PROJECT, &[tests], "Test more");
    equip(&mut world);
    assert_eq!(
        titles(&checked(&world, "").exits(1)),
        ["P1 proven: The new test `test_mode` fails"]
    );
    world.set("SHOP_MODE", "test");
    assert_gap(checked(&world, ""), "--pass-env SHOP_MODE");
}
