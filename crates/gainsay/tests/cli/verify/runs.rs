//! The claims that run code, in the real sandbox.

use super::delivered;
use crate::checks_runners::equip;
use crate::world::{has_program, text};

const CHECKER: &str = "if grep -r BAD \"$1\"; then exit 1; fi\n";

#[test]
#[ignore = "slow"]
fn command_counts_only_if_its_control_fails_for_a_reason() {
    let base = [("check.sh", "true\n"), ("docs/a", "fine\n"), ("bad/a", "BAD\n")];
    let world = delivered(&base, &[("check.sh", CHECKER)]);
    let check = "kind = 'command', command = 'sh check.sh docs'";
    let cases = [
        (
            &*format!("{check}, control = 'sh check.sh bad'"),
            "met",
            "its control fails (exit 1: bad/a:BAD)",
        ),
        (&format!("{check}, control_files = [{{path = 'docs/a', content = 'BAD'}}]"), "met", ""),
        (&format!("{check}, control = 'sh check.sh nowhere'"), "void", "cannot fail"),
        (&format!("{check}, control = './chek bad'"), "void", "without having checked"),
        (&format!("{check}, about = 'absence'"), "void", "no control"),
        (&format!("{check}, expect = '0 errors'"), "not-met", "does not print"),
        (
            &format!("{check}, files = [{{path = 'check.sh', content = ''}}]"),
            "void",
            "would replace",
        ),
        ("kind = 'command', command = 'sh check.sh bad'", "not-met", "it passes on the base"),
        ("kind = 'command', command = 'false'", "not-met", "did not break it"),
    ];
    world.finds("", &cases).exits(1);

    let ran = world.finds("", &cases[..1]).exits(0);
    assert!(text(&ran.finding()["title"]).contains("the builder edited check.sh"));
    let row = &ran.criteria()[0];
    assert_eq!([&row["command"], &row["basis"]], ["sh check.sh docs", "reproduced"]);
    assert_eq!(row["commit"], world.git("rev-parse HEAD"));
    world.finds("--no-run", &[(cases[0].0, "blocked", "--no-run")]).exits(3);
}

#[test]
#[ignore = "slow"]
fn regression_test_is_red_only_if_it_ran_and_failed_on_the_base() {
    if !has_program("python3") {
        return;
    }
    let unit = "import unittest, m\nclass T(unittest.TestCase):\n    def test(self):\n        ";
    let head = [
        ("m.py", "def f(): return 2\ndef new(): return 1\n"),
        ("red.py", "import m\nassert m.f() == 2, 'wrong sum'\n"),
        ("green.py", "import m\nassert m.f()\n"),
        ("imports.py", "from m import new\n"),
        ("unit_red.py", &format!("{unit}self.assertEqual(m.f(), 2)\n")),
        ("unit_new.py", &format!("{unit}m.new()\n")),
    ];
    let world = delivered(&[("m.py", "def f(): return 1\n")], &head);
    let test = |file: &str, rest: &str| {
        let runner = if file.starts_with("unit") { "-m unittest" } else { "" };
        format!(
            "kind = 'regression-test', files = ['{file}'], command = 'python3 {runner} {file}'{rest}"
        )
    };
    let cases = [
        (&*test("red.py", ", expect = 'wrong sum'"), "met", "red on the base"),
        (&test("unit_red.py", ""), "met", "1 != 2"),
        (&test("red.py", ", expect = 'limit'"), "not-met", "without `limit`"),
        (&test("green.py", ""), "not-met", "passes on the base too"),
        (&test("imports.py", ", expect = 'new'"), "not-met", "does not load"),
        (&test("unit_new.py", ""), "not-met", "does not load"),
        (&test("none.py", ""), "not-met", "there is no none.py"),
    ];
    world.finds("", &cases).exits(1);
}

#[test]
#[ignore = "slow"]
fn only_new_failures_count_against_the_suite() {
    if !has_program("python3") {
        return;
    }
    let suite = "import unittest, m\nclass T(unittest.TestCase):\n    def test_old(self): self.fail()\n    \
        def test_m(self): self.assertEqual(m.N, 1)\n";
    let world = delivered(&[("m.py", "N = 1\n"), ("test_m.py", suite)], &[("m.py", "N = 1 + 0\n")]);
    let claim = "kind = 'tests', command = 'python3 -m unittest'";
    world.finds("", &[(claim, "met", "no new failure")]).exits(0);
    world.finds("--base HEAD", &[(claim, "not-met", "it fails")]);
    world.finds(
        "",
        &[("kind = 'tests', command = 'python3 -m unittest -k x_x'", "unchecked", "no test")],
    );
    world.write("m.py", "N = 2\n").commit("Break");
    world.finds("", &[(claim, "not-met", "test_m")]).exits(1);
}

#[test]
#[ignore = "slow"]
fn type_checker_has_to_find_a_planted_error() {
    let base = [("mypy.ini", "[mypy]\n"), ("a.py", "old: int = ''\n"), ("b.py", "")];
    let mut world = delivered(&base, &[("b.py", "new: int = 1")]);
    if equip(&mut world) {
        let blind = "kind = 'type-errors', command = 'python -m mypy a.py'";
        world.finds(
            "",
            &[("kind = 'type-errors'", "met", "1 on both sides"), (blind, "void", "cannot fail")],
        );
        world.write("b.py", "new: str = 1\n").commit("Break");
        world.finds("", &[("kind = 'type-errors'", "not-met", "1 new type error")]).exits(1);
    }
}

#[test]
#[ignore = "slow"]
fn failure_is_told_once_and_a_bare_command_is_named_as_one() {
    let world = delivered(&[("a.txt", "a")], &[("b.txt", "b")]);
    let claims = "[[claims]]\nkind = 'command'\ncommand = 'true'\ncontrol = 'true'";
    let report = world.verify(claims, "").exits(1).stdout;
    assert!(report.contains("C1 is not shown by its check: the command claim `true`"), "{report}");
    assert!(report.contains("- C1 not shown by its check: see F1\n"), "{report}");
    for format in ["terminal", "markdown", "html"] {
        let shown = world.gainsay(&format!("show --format {format}")).stdout;
        assert_eq!(shown.matches("the check cannot fail").count(), 1, "{shown}");
    }
}
