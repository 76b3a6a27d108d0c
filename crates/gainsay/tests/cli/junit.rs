//! Suites whose results come from JUnit XML.

use crate::checks::{changed, raised, review};
use crate::checks_runners::equip;
use crate::world::{World, text};

/// A runner that prints nothing and always succeeds. `stale` fails on both sides.
const RUNNER: &str = r#"mkdir -p out
result() { [ "$2" = "$3" ] || fault="<failure message='$2 is not $3'/>"
    echo "<testcase classname='calc' name='$1'>$fault</testcase>"; fault=; }
{ echo '<testsuite>'; result stale 1 0; result doubles "$(sh calc.sh 2)" 4; result zero "$(sh calc.sh 0)" 0
  echo '</testsuite>'; } > out/results.xml
"#;
const SETTINGS: &str = "[[tests]]\ncommand = 'sh run.sh'\njunit = 'out/*.xml'\n";
const GREEN: &str = "<testsuite><testcase classname='calc' name='doubles'/></testsuite>";

fn project(runner: &str, head: &[(&str, &str)]) -> World {
    let base = [("calc.sh", "echo $(($1 * 2))\n"), ("run.sh", runner), ("gainsay.toml", SETTINGS)];
    changed(&base, head, "Tidy")
}

#[test]
#[ignore = "slow"]
fn unknown_runner_is_compared_test_by_test_and_rechecked() {
    let world = project(RUNNER, &[("calc.sh", "echo $(($1 * 3))\n"), ("out/results.xml", GREEN)]);
    let ran = review(&world, "").exits(1);
    assert_eq!(ran.standings(), ["F1 P1 proven", "F2 P2 pre-existing"], "{}", ran.stdout);
    assert_eq!(ran.finding()["title"], "The change breaks the test `doubles`");
    assert_eq!(ran.finding()["detail"], "6 is not 4");
    world.gainsay("recheck").exits(1);
    world.write("calc.sh", "echo $(($1 + $1))\n").gainsay("recheck").exits(0);
}

#[test]
fn committed_report_is_no_result() {
    let world = project("true\n", &[("calc.sh", "echo 0\n"), ("out/committed.xml", GREEN)]);
    let ran = review(&world, "");
    assert!(ran.stdout.contains("wrote no test results to `out/*.xml`"), "{}", ran.stdout);
    assert!(!ran.stdout.contains("1 test passed"), "{}", ran.stdout);
}

#[test]
fn broken_report_is_no_answer() {
    let world = project("mkdir out; echo '<testsuite>' > out/a.xml\n", &[("calc.sh", "echo 0\n")]);
    let ran = review(&world, "").exits(3);
    assert!(ran.stdout.contains("out/a.xml is no JUnit XML"), "{}", ran.stdout);
}

#[test]
#[ignore = "slow"]
fn failure_in_the_report_of_pytest_is_confirmed_alone() {
    let base = [
        ("calc.py", "def double(n):\n    return n * 2\n"),
        (
            "test_calc.py",
            "from calc import double\n\ndef test_double():\n    assert double(2) == 4\n",
        ),
        ("gainsay.toml", "[[tests]]\ncommand = 'pytest --junitxml=out.xml'\njunit = 'out.xml'\n"),
    ];
    let mut world = changed(&base, &[("calc.py", "def double(n):\n    return n * 3\n")], "Tidy");
    if equip(&mut world) {
        let ran = review(&world, "").exits(1);
        assert_eq!(raised(&ran), ["P1 proven test_calc.py:3"]);
        assert!(text(&ran.finding()["proof"]["command"]).ends_with("-k test_double"));
    }
}
