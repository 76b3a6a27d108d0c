//! What the suite's results on the two sides come to.

use crate::checks::{changed, check, raised, review};
use crate::checks_runners::equip;
use crate::world::{Ran, text};

const CODE: (&str, &str) = ("calc.py", "def double(n):\n    return n * 2\n");
const BROKEN: (&str, &str) = ("calc.py", "def double(n):\n    return n * 3\n");
const HARMLESS: (&str, &str) = ("calc.py", "def double(n):\n    return n + n\n");
const TESTS: &str = "from calc import double\n\ndef test_two():\n    assert double(2) == 4\n";
const TEST_FILE: (&str, &str) = ("test_calc.py", TESTS);

fn reviewed(
    base: &[(&str, &str)],
    head: &[(&str, &str)],
    message: &str,
    args: &str,
) -> Option<Ran> {
    let mut world = changed(base, head, message);
    equip(&mut world).then(|| review(&world, args))
}

fn says(ran: &Ran, list: &str, words: &str) -> bool {
    ran.json()[list].as_array().unwrap().iter().any(|entry| text(entry).contains(words))
}

#[test]
#[ignore = "slow"]
fn green_suite_passes_and_a_red_one_blocks_nothing_by_itself() {
    let Some(ran) = reviewed(&[CODE, TEST_FILE], &[HARMLESS], "Tidy", "") else { return };
    assert_eq!((check(&ran, "tests").as_str(), raised(&ran).len()), ("passed: 1 test passed", 0));

    let worse = ("calc.py", "def double(n):\n    return n * 5\n");
    let ran = reviewed(&[BROKEN, TEST_FILE], &[worse], "Tidy", "").unwrap().exits(3);
    assert_eq!(raised(&ran), ["P2 pre-existing test_calc.py:3"]);
}

#[test]
#[ignore = "slow"]
fn many_failures_make_few_findings_and_the_same_report_twice() {
    let tests: String = (0..40)
        .map(|n| format!("def test_{n}():\n    assert double({n} + 1) == {n} * 2 + 2\n"))
        .collect();
    let mut world =
        changed(&[CODE, ("test_calc.py", &format!("{TESTS}{tests}"))], &[BROKEN], "Tidy");
    if equip(&mut world) {
        let ran = review(&world, "").exits(1);
        assert_eq!(raised(&ran), ["P1 proven test_calc.py:5"]);
        assert!(check(&ran, "tests").starts_with("failed: 41 new failures"));
        assert_eq!(review(&world, "").stdout, ran.stdout);
    }
}

#[test]
#[ignore = "slow"]
fn added_test_that_fails_blocks_whatever_its_error_says() {
    let with = |body: &str| {
        let tests = format!("{TESTS}\ndef test_new():\n    {body}\n");
        reviewed(&[CODE, TEST_FILE], &[("test_calc.py", &tests)], "Test more", "--require-tests")
    };
    let Some(ran) = with("assert double(1) == 3") else { return };
    assert_eq!(raised(&ran), ["P1 proven test_calc.py:6"]);
    assert_eq!(ran.finding()["proof"]["conclusion"], "proven-in-new-code");

    assert_eq!(raised(&with("import absent_package").unwrap()), ["P1 proven test_calc.py:6"]);
}

#[test]
#[ignore = "slow"]
fn suite_that_cannot_reach_its_database_names_the_flags_that_would_let_it() {
    let database = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let port = database.local_addr().unwrap().port();
    let tests = format!(
        "import socket\ndef test_query():\n    socket.create_connection(('127.0.0.1', {port}))\n"
    );
    let mut world = changed(&[CODE, ("test_db.py", &tests)], &[HARMLESS], "Tidy");
    if equip(&mut world) {
        let ran = review(&world, "");
        assert!(check(&ran, "tests").starts_with("skipped"));
        assert_eq!(raised(&ran), ["P2 pre-existing test_db.py:2"]);
        for flag in ["--allow-network", "--pass-env", "[[services]]"] {
            assert!(says(&ran, "gaps", flag), "{flag}");
        }
        assert_eq!(check(&review(&world, "--allow-network"), "tests"), "passed: 1 test passed");
    }
}

#[test]
#[ignore = "slow"]
fn added_test_that_fails_for_the_same_lack_as_the_old_ones_does_not_block() {
    let test = |name| format!("import os\ndef test_{name}():\n    os.environ['DATABASE_URL']\n");
    let (base, head) = ([CODE, ("test_a.py", &test("a"))], [("test_b.py", &*test("b"))]);
    let Some(ran) = reviewed(&base, &head, "Test more", "") else { return };
    assert_eq!(raised(&ran), ["P2 pre-existing test_a.py:2"]);
    assert!(check(&ran, "tests").starts_with("skipped") && says(&ran, "limitations", "--pass-env"));
}

#[test]
#[ignore = "slow"]
fn deleted_module_is_the_changes_fault_and_no_missing_dependency() {
    let Some(ran) = reviewed(&[CODE, TEST_FILE], &[("calc.py", "")], "Tidy", "") else { return };
    assert_eq!(raised(&ran)[0], "P1 proven test_calc.py:1");
}

#[test]
#[ignore = "slow"]
fn flaky_test_does_not_block() {
    let mut world = changed(&[CODE], &[], "Nothing");
    let once = world.outside("failed-once");
    let tests = format!(
        "import os\ndef test_once():\n    if not os.path.exists({once:?}):\n        open({once:?}, 'w')\n        assert 0\n"
    );
    world.write("test_once.py", tests).commit("Add a test");
    if equip(&mut world) {
        let ran = review(&world, "--sandbox none").exits(3);
        assert!(raised(&ran).is_empty() && says(&ran, "limitations", "flaky"), "{}", ran.stdout);
    }
}

#[test]
#[ignore = "slow"]
fn failure_that_the_base_never_reached_is_not_called_new() {
    let tests = ("test_calc.py", &*format!("{TESTS}\ndef test_stale():\n    assert 0\n"));
    let args = "--test-command 'python -m pytest -x'";
    let Some(ran) = reviewed(&[BROKEN, tests], &[CODE], "Tidy", args) else { return };
    assert_eq!(raised(&ran), ["P2 pre-existing test_calc.py:6"]);
    assert!(says(&ran, "limitations", "stops at a failure"));
}

#[test]
#[ignore = "slow"]
fn test_that_fails_only_after_another_is_confirmed_by_the_whole_suite() {
    let tests = "import calc\ndef test_a():\n    calc.double(1)\ndef test_b():\n    assert not hasattr(calc, 'last')\n";
    let leaky = ("calc.py", "def double(n):\n    global last\n    last = n\n");
    let Some(ran) = reviewed(&[CODE, ("test_calc.py", tests)], &[leaky], "Tidy", "") else {
        return;
    };
    assert_eq!(raised(&ran), ["P1 proven test_calc.py:4"]);
    assert_eq!(ran.finding()["proof"]["command"], "python -m pytest");
}

#[test]
#[ignore = "slow"]
fn silent_script_is_compared_as_a_whole() {
    let world = changed(&[CODE], &[BROKEN], "Tidy");
    let ran = review(&world, "--test-command 'grep -q 2 calc.py'").exits(1);
    assert_eq!(raised(&ran), ["P1 proven calc.py:2"]);
    world.gainsay("recheck").exits(1);
    world.write(CODE.0, CODE.1).gainsay("recheck").exits(0);

    let ran = review(&world, "--test-command false").exits(3);
    assert!(
        check(&ran, "tests").starts_with("skipped: `false` gave no answer")
            && raised(&ran).is_empty()
    );
}

#[test]
#[ignore = "slow"]
fn suite_without_a_result_is_never_a_pass() {
    let world = changed(&[CODE], &[BROKEN], "Tidy");
    for (args, why) in [
        ("", "no test command was found"),
        ("--test-command 'sleep 60' --test-timeout 1", "ran out of time"),
        ("--test-command absent-runner", "if `absent-runner` is not installed"),
        ("--test-command true --no-run", "--no-run"),
    ] {
        let ran = review(&world, &format!("{args} --require-tests"));
        assert!(check(&ran, "tests").starts_with("skipped"), "{}", ran.stdout);
        assert!(says(&ran, "limitations", why) && says(&ran, "gaps", why), "{}", ran.stdout);
    }
}

#[test]
#[ignore = "slow"]
fn settings_of_the_base_choose_the_command_by_the_changed_paths() {
    let rules = "[[tests]]\npaths = ['*.py']\ncommand = 'true'\n[[tests]]\npaths = ['web']\ncommand = 'false'\n";
    let ran = review(
        &changed(&[CODE, ("gainsay.toml", rules)], &[BROKEN, ("gainsay.toml", "")], "Tidy"),
        "",
    );
    assert_eq!(check(&ran, "tests"), "passed: the test command passed");
    assert!(!ran.stdout.contains("\"command\": \"false\""));
}

#[test]
#[ignore = "slow"]
fn bug_fix_needs_a_test_that_fails_without_it() {
    let fix = |body: &str, message| {
        let tests = format!("from calc import double\n\ndef test_new():\n    assert {body}\n");
        reviewed(&[BROKEN], &[CODE, ("test_calc.py", &tests)], message, "")
    };
    let Some(ran) = fix("double(0) == 0", "fix: double") else { return };
    assert_eq!(raised(&ran), ["P2 upheld test_calc.py:3"]);
    assert_eq!(raised(&fix("double(0) == 0", "feat: double").unwrap()), [""; 0]);

    let ran = fix("double(1) == 2", "fix: double").unwrap();
    assert!(check(&ran, "new-tests").starts_with("passed") && raised(&ran).is_empty());
}

#[test]
#[ignore = "slow"]
fn new_test_that_the_command_leaves_out_is_not_said_to_pass_without_the_fix() {
    let test = |name| {
        format!("import unittest\nclass T(unittest.TestCase):\n def test_{name}(self): assert 1\n")
    };
    let (old, new) = (test("old"), test("new"));
    let fix = |command| {
        let base = [BROKEN, ("test_old.py", &old)];
        let world = changed(&base, &[CODE, ("test_new.py", &new)], "fix: double");
        review(&world, &format!("--test-command '{command}'"))
    };
    let ran = fix("python3 -m unittest test_old");
    assert!(check(&ran, "new-tests").starts_with("skipped") && raised(&ran).is_empty());
    assert!(check(&fix("python3 -m unittest"), "new-tests").starts_with("failed"));
}

#[test]
#[ignore = "slow"]
fn behaviour_that_the_tests_were_edited_to_accept_is_left_to_a_person() {
    let edited = ("test_calc.py", &*TESTS.replace("== 4", "== 6"));
    let Some(ran) = reviewed(&[CODE, TEST_FILE], &[BROKEN, edited], "Triple", "") else { return };
    assert_eq!(raised(&ran), ["P1 disputed test_calc.py:3"]);
    assert!(check(&ran, "old-tests").contains("test_two (test_calc.py)"));
}
