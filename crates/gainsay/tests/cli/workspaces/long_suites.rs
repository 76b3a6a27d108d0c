//! A suite that is too long for its limit.

use crate::checks::changed;
use crate::world::{has_program, text};

fn test_file(body: &str) -> String {
    format!(
        "import time, unittest\n\n\nclass T(unittest.TestCase):\n    def test_it(self):\n        {body}\n"
    )
}

#[test]
#[ignore = "slow"]
fn nearest_tests_run_first_and_can_block_but_cannot_pass() {
    if !has_program("python3") {
        return;
    }
    let slow = test_file("time.sleep(600)");
    let near = test_file("import shares; self.assertEqual(shares.half(4), 2)");
    let code = |operator| format!("def half(n):\n    return n {operator}\n");
    let base = code("/ 2");
    let base = [("shares.py", &*base), ("test_all.py", &slow), ("test_shares.py", &near)];
    let check = |operator| {
        let world = changed(&base, &[("shares.py", &code(operator))], "Tidy");
        world.gainsay("check HEAD --test-timeout 4 --format json")
    };

    let broken = check("* 2").exits(1);
    assert_eq!(broken.standings(), ["F1 P1 proven"]);
    assert_eq!(broken.finding()["file"], "test_shares.py");

    let tests = check("* 0.5").exits(3).json()["tests"].clone();
    assert_eq!(tests["passed"], 1);
    assert_eq!(text(&tests["notes"][0]), "1 of 2 test files ran, the nearest first");
}
