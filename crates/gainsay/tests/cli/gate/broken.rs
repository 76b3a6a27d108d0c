//! A test that passed and now fails blocks, whatever its error says and however it is run.

use super::{CODE, checked, project, titles, unguarded};
use crate::checks::changed;
use crate::checks_runners::equip;

#[test]
#[ignore = "slow"]
fn error_that_sounds_like_the_sandbox_is_still_the_changes_fault() {
    for line in ["import colections", "import never_added", "raise RuntimeError('fetch failed')"] {
        let Some(world) = project(&[], &[("bill.py", &format!("{line}\n{CODE}"))]) else { return };
        let found = titles(&checked(&world, "").exits(1));
        assert_eq!(
            found,
            ["P1 proven: The tests cannot run: `test_bill.py` does not compile, load or finish"]
        );
    }
}

#[test]
#[ignore = "slow"]
fn script_that_loses_its_executable_bit_blocks() {
    let world = changed(&[("tool", "#!/bin/sh\necho 1\n")], &[], "Nothing");
    world.sh("chmod +x tool");
    world.commit("Start");
    world.sh("chmod -x tool");
    world.commit("Tidy");
    assert_eq!(
        titles(&checked(&world, "--test-command ./tool").exits(1)),
        ["P1 proven: `./tool` fails with the change"]
    );
}

#[test]
#[ignore = "slow"]
fn endless_loop_blocks_whether_it_prints_or_not() {
    for body in ["pass", "print('x' * 9999)"] {
        let looping = format!("while True: {body}\n");
        let world = changed(&[("a.py", "pass\n")], &[("a.py", &looping)], "Tidy");
        let ran = checked(&world, "--test-command 'python a.py' --test-timeout 3").exits(1);
        assert!(titles(&ran)[0].starts_with("P1 proven: `python a.py` "), "{}", ran.stdout);
    }
}

#[test]
#[ignore = "slow"]
fn pipe_hides_no_failure() {
    let script = ("verify.py", "from bill import share\nassert share(6, 0) == 0\n");
    let Some(world) = project(&[script], &[("bill.py", &unguarded())]) else { return };
    let ran = checked(&world, "--test-command 'python -m pytest | tee log'").exits(1);
    assert_eq!(titles(&ran), ["P1 proven: The change breaks the test `test_nobody`"]);
    checked(&world, "--test-command 'python verify.py 2>&1 | tee log'").exits(1);
    world.gainsay("recheck").exits(1);
    world.write("bill.py", CODE).gainsay("recheck").exits(0);
}

#[test]
#[ignore = "slow"]
fn suite_of_another_folder_runs_if_it_uses_the_changed_code() {
    let uses = |module| {
        format!("import sys\nsys.path[:0] = ['../core', '../middle']\nfrom {module} import RATE\n")
    };
    let (middle, app) =
        (uses("rates"), uses("prices") + "def test_rate():\n    assert RATE == 2\n");
    let base = [
        ("core/pytest.ini", "[pytest]\n"),
        ("core/rates.py", "RATE = 2\n"),
        ("core/test_core.py", "def test_nothing():\n    assert 1\n"),
        ("middle/prices.py", &middle),
        ("app/pytest.ini", "[pytest]\n"),
        ("app/test_app.py", &app),
        ("web/package.json", r#"{"scripts": {"test": "absent-runner"}}"#),
    ];
    let mut world = changed(&base, &[("core/rates.py", "RATE = 3\n")], "Tidy");
    if equip(&mut world) {
        let ran = checked(&world, "").exits(1);
        assert_eq!(titles(&ran), ["P1 proven: The change breaks the test `test_rate`"]);
        let suites = crate::world::listed(
            &ran.json()["checks"].as_array().unwrap()[..2].into(),
            &["command"],
        );
        assert_eq!(suites, ["cd ./core && python -m pytest", "cd ./app && python -m pytest"]);
        assert_eq!(ran.json()["gaps"], serde_json::json!([]));
    }
}

#[test]
#[ignore = "slow"]
fn red_test_hides_no_failure_of_its_namesake() {
    let test = |body| {
        format!("const assert = require('assert');\nrequire('node:test')('works', () => {body});\n")
    };
    let (red, green) = (test("assert.fail('old')"), test("assert.equal(require('../n'), 2)"));
    let base =
        [("n.js", "module.exports = 2;\n"), ("test/a.test.js", &red), ("test/b.test.js", &green)];
    let mut world = changed(&base, &[("n.js", "module.exports = 3;\n")], "Tidy");
    if equip(&mut world) {
        assert_eq!(
            titles(&checked(&world, "").exits(1))[0],
            "P1 proven: The change breaks the test `works`"
        );
        // A new namesake before them changes the order, and nothing else.
        world.git("revert --no-edit HEAD");
        world.write("test/0.test.js", test("assert.ok(1)")).commit("Test more");
        assert_eq!(titles(&checked(&world, "").exits(0)).len(), 1);
    }
}

#[test]
#[ignore = "slow"]
fn dismissed_failure_does_not_cover_another() {
    let Some(world) = project(&[], &[("bill.py", &unguarded())]) else { return };
    let check = || world.gainsay("check --base HEAD~1 --format json");
    check().exits(1);
    world.gainsay("dismiss F1 --reason known").exits(0);
    check().exits(0);
    world
        .write("bill.py", CODE.replace("return 0", "return None"))
        .git("commit --quiet --amend --all --no-edit");
    check().exits(1);
}
