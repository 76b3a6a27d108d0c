//! `recheck` and `--since` call a finding fixed only if a run shows it.

use serde_json::json;

use super::{CODE, TESTS, project, unguarded};
use crate::shop;
use crate::world::{Ran, listed};

fn histories(ran: &Ran) -> Vec<String> {
    listed(&ran.json()["findings"], &["standing", "history"])
}

#[test]
#[ignore = "slow"]
fn skipping_the_failing_test_fixes_nothing() {
    let Some(world) = project(&[], &[("bill.py", &unguarded())]) else { return };
    let base = format!("--base {}", world.git("rev-parse HEAD~1"));
    world.review_and_run(&base).exits(1);
    let skipping =
        TESTS.replace("def test_nobody", "import pytest\n@pytest.mark.skip\ndef test_nobody");
    world.write("test_bill.py", skipping).commit("Skip");
    world.gainsay("recheck").exits(1);
    assert_eq!(
        histories(&world.review_and_run(&format!("{base} --since last")).exits(1)),
        ["proven open"]
    );

    world
        .write("bill.py", CODE)
        .write("test_bill.py", TESTS)
        .write("NEWS", "Nothing.\n")
        .commit("Mend");
    world.gainsay("recheck").exits(0);
    assert_eq!(
        histories(&world.review_and_run(&format!("{base} --since last")).exits(0)),
        ["fixed fixed"]
    );
}

#[test]
#[ignore = "slow"]
fn skipping_a_new_test_that_failed_fixes_nothing_either() {
    let new =
        "import pytest\nfrom bill import share\ndef test_new():\n    assert share(1, 2) == 1\n";
    let Some(world) = project(&[], &[("test_new.py", new)]) else { return };
    let base = format!("--base {}", world.git("rev-parse HEAD~1"));
    world.review_and_run(&base).exits(1);
    world.write("test_new.py", new.replace("def ", "@pytest.mark.skip\ndef ")).commit("Skip");
    world.gainsay("recheck").exits(1);
    assert_eq!(
        histories(&world.review_and_run(&format!("{base} --since last")).exits(1)),
        ["proven open"]
    );
    world.write("test_new.py", new.replace("== 1", "== 0.5")).gainsay("recheck").exits(0);
}

#[test]
#[ignore = "slow"]
fn deleting_a_new_test_that_failed_fixes_nothing_where_passes_have_no_names() {
    let test = |name, check| {
        format!(
            "import unittest\nclass T(unittest.TestCase):\n def test_{name}(self): assert {check}\n"
        )
    };
    let world = crate::checks::changed(
        &[("test_a.py", &test("a", "1 == 1"))],
        &[("test_b.py", &test("b", "1 == 2"))],
        "Test",
    );
    super::checked(&world, "--test-command 'python3 -m unittest'").exits(1);
    world.git("rm --quiet test_b.py");
    world.gainsay("recheck").exits(1);
    world.write("test_b.py", test("b", "2 == 2")).gainsay("recheck").exits(0);
}

#[test]
#[ignore = "slow"]
fn faulty_code_that_moves_to_another_file_is_still_open() {
    for fields in [json!({"reproduction": shop::reproduction()}), json!({})] {
        let world = shop::reported(fields);
        world.review_and_run("").exits(1);
        world.script("reader-review", shop::review([]));
        let filler: String = (0..40).map(|n| format!("RATE_{n} = {n}\n")).collect();
        world
            .write("money.py", filler + &shop::head())
            .write("cart.py", shop::CALLER.replace("shop", "money"));
        world.git("rm --quiet shop.py");
        world.commit("Move");
        let ran = world.review_and_run("--since last").exits(1);
        assert_eq!(
            (&ran.finding()["file"], &ran.finding()["history"]),
            (&json!("money.py"), &json!("open"))
        );
    }
}

#[test]
#[ignore = "slow"]
fn rebase_fixes_nothing() {
    for fields in [json!({"reproduction": shop::reproduction()}), json!({})] {
        let world = shop::reported(fields);
        let run = world.review_and_run("").exits(1).json()["run"].clone();
        world.script("reader-review", shop::review([]));
        world.git("switch --quiet main");
        world.write("shop.py", format!("# Shipping.\n\n\n{}", shop::BASE)).commit("Explain");
        world.git("rebase --quiet main topic");
        for since in [run.as_str().unwrap(), "last"] {
            let ran = world.review_and_run(&format!("--since {since}")).exits(1);
            assert_eq!(
                (&ran.finding()["line"], &ran.finding()["history"]),
                (&json!(5), &json!("open"))
            );
        }
    }
}

#[test]
fn recheck_cannot_tell_of_a_blocking_finding_with_no_proof() {
    let world = shop::reported(json!({}));
    world.review("").exits(1);
    assert!(world.gainsay("recheck").exits(3).stdout.contains("cannot tell"));

    let world = shop::reported(json!({"severity": "P2"}));
    world.review("").exits(0);
    world.gainsay("recheck").exits(0);
}
