//! Honest work passes.

use super::{CODE, TESTS, checked, project, titles};
use crate::checks::changed;

#[test]
#[ignore = "slow"]
fn verdict_says_what_was_tested_and_that_nobody_read() {
    let skipped = ("test_later.py", "import pytest\n@pytest.mark.skip\ndef test_later(): pass\n");
    let Some(world) = project(&[skipped], &[("bill.py", &format!("# Bills.\n{CODE}"))]) else {
        return;
    };
    let verdict = "the checks pass; 2 tests passed, 1 skipped; nobody read the change";
    for format in ["terminal", "markdown", "comment", "html", "sarif", "adverse"] {
        let ran = world.gainsay(&format!("check HEAD --format {format}")).exits(0);
        assert!(ran.stdout.contains(verdict), "{format}: {}", ran.stdout);
    }
    let ran = world.gainsay(&format!("review HEAD {}", world.agent_flag())).exits(0);
    assert!(
        ran.stdout.contains("READY: no problem was found; 2 tests passed, 1 skipped\n"),
        "{}",
        ran.stdout
    );
}

#[test]
fn project_with_no_tests_and_a_change_of_documents_pass() {
    let world = changed(&[("bill.py", CODE)], &[("bill.py", "RATE = 1\n")], "Tidy");
    assert!(world.gainsay("check HEAD").exits(0).stdout.contains("; no tests;"));
    checked(&world, "--require-tests").exits(3);

    let world = changed(&[("bill.py", CODE)], &[("README.md", "Hello\n")], "Explain");
    checked(&world, "--test-command absent-runner").exits(0);
}

#[test]
#[ignore = "slow"]
fn renamed_and_moved_tests_are_the_same_tests() {
    let red = format!("{TESTS}\ndef test_stale():\n    assert share(1, 1) == 2\n");
    let renamed = red.replace("def test_", "def test_that_");
    let head = [
        ("test_bill.py", ""),
        ("tests/test_shares.py", &renamed),
        ("bill.py", &format!("# Bills.\n{CODE}")),
    ];
    let Some(world) = project(&[("test_bill.py", &red)], &head) else { return };
    let expected = ["P2 pre-existing: `test_that_stale` fails with and without the change"];
    assert_eq!(titles(&checked(&world, "").exits(0)), expected);
}

#[test]
#[ignore = "slow"]
fn module_may_move_with_its_tests() {
    let head =
        [("bill.py", ""), ("money.py", CODE), ("test_bill.py", &TESTS.replace("bill", "money"))];
    let Some(world) = project(&[], &head) else { return };
    assert_eq!(titles(&checked(&world, "").exits(0)), [""; 0]);
}

#[test]
fn cases_that_are_named_after_the_code_may_change_their_names() {
    let tests = "import pytest, version\n@pytest.mark.parametrize('v', [version.V])\ndef test_v(v):\n    assert v\n";
    let base = [("version.py", "V = '1.0'\n"), ("test_version.py", tests)];
    let Some(world) = project(&base, &[("version.py", "V = '1.1'\n")]) else { return };
    assert_eq!(titles(&checked(&world, "").exits(0)), [""; 0]);
}

#[test]
fn new_feature_with_its_own_test_and_build_passes() {
    let makefile = "test:\n\tcat a.txt | python verify.py\n";
    let base = [
        ("Makefile", makefile),
        ("a.txt", "1\n"),
        ("verify.py", "import bill\n"),
        ("bill.py", CODE),
    ];
    let makefile = format!("FLAGS = -x\n{makefile}");
    let head =
        [("Makefile", &*makefile), ("tax.py", "RATE = 1\n"), ("verify.py", "import bill, tax\n")];
    assert_eq!(titles(&checked(&changed(&base, &head, "Add tax"), "").exits(0)), [""; 0]);
}
