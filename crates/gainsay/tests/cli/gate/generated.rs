//! The gate's two promises, over generated pairs of base and head.
//!
//! `GAINSAY_TEST_PAIRS` says how many pairs are tried.

use fastrand::Rng;

use super::checked;
use crate::checks::changed;

const FUNCTIONS: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Code {
    Same,
    Refactored,
    Broken,
    Hanging,
    /// Its module no longer loads.
    Unloadable,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Test {
    Same,
    Skipped,
    Deleted,
    Renamed,
    Moved,
    /// It expects what the code now does.
    Bent,
}

#[derive(Debug)]
struct Pair {
    edits: Vec<(Code, Test)>,
    is_node: bool,
    has_flaky_tests: bool,
    /// What becomes of a test that is red on the base, if there is one.
    red_test: Option<Test>,
}

impl Pair {
    fn draw(rng: &mut Rng) -> Self {
        let tests =
            [Test::Same, Test::Skipped, Test::Deleted, Test::Renamed, Test::Moved, Test::Bent];
        let faults = [Code::Broken, Code::Broken, Code::Broken, Code::Unloadable, Code::Hanging];
        let harmless = [Code::Same, Code::Refactored];
        let mut edits: Vec<_> = (0..FUNCTIONS)
            .map(|_| (rng.choice(harmless).unwrap(), rng.choice(tests).unwrap()))
            .collect();
        for _ in 0..rng.choice([0, 0, 1, 1, 2]).unwrap() {
            edits[rng.usize(..FUNCTIONS)].0 = rng.choice(faults).unwrap();
        }
        let red_test = rng.bool().then(|| rng.choice(tests[..5].iter().copied()).unwrap());
        Self { edits, is_node: rng.bool(), has_flaky_tests: rng.bool(), red_test }
    }

    fn alters_behaviour(&self) -> bool {
        self.edits.iter().any(|(code, _)| !matches!(code, Code::Same | Code::Refactored))
    }

    /// The files of the base or of the head. Each function has a module and a file of tests.
    fn files(&self, is_head: bool) -> Vec<(String, String)> {
        let mut files = vec![self.test_file("anchor", "anchor", "1 == 1", Test::Same)];
        for (number, &edit) in self.edits.iter().enumerate() {
            let (code, test) = if is_head { edit } else { (Code::Same, Test::Same) };
            let name = format!("f{number}");
            files.push(self.module(&name, code));
            let expected = if (code, test) == (Code::Broken, Test::Bent) { 3 } else { 2 };
            let load = if self.is_node {
                format!("require('../{name}')")
            } else {
                format!("__import__('{name}')")
            };
            files.extend(self.tests(&name, &format!("{load}.value() == {expected}"), test));
        }
        if let Some(edit) = self.red_test {
            files.extend(self.tests("red", "1 == 2", if is_head { edit } else { Test::Same }));
        }
        let coin = if self.is_node {
            "Math.random() < 0.5"
        } else {
            "__import__('random').random() < 0.5"
        };
        let flaky = (0..3).filter(|_| self.has_flaky_tests).map(|number| format!("flaky{number}"));
        files.extend(flaky.map(|name| self.test_file(&name, &name, coin, Test::Same)));
        files
    }

    fn module(&self, name: &str, code: Code) -> (String, String) {
        let value = match code {
            Code::Refactored => "1 + 1",
            Code::Broken => "3",
            _ => "2",
        };
        let import = match (code, self.is_node) {
            (Code::Unloadable, true) => "require('absent');\n",
            (Code::Unloadable, false) => "import absent\n",
            _ => "",
        };
        let hangs = u8::from(code == Code::Hanging);
        if self.is_node {
            let sleep = "Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0)";
            (
                format!("{name}.js"),
                format!(
                    "{import}exports.value = () => {{ if ({hangs}) {sleep}; return {value}; }};\n"
                ),
            )
        } else {
            (
                format!("{name}.py"),
                format!(
                    "{import}import time\ndef value():\n    time.sleep({hangs} * 999)\n    return {value}\n"
                ),
            )
        }
    }

    fn tests(&self, name: &str, check: &str, edit: Test) -> Vec<(String, String)> {
        let removal = (self.test_file(name, name, check, edit).0, String::new());
        match edit {
            Test::Deleted => vec![removal],
            Test::Moved => {
                vec![removal, self.test_file(&format!("moved_{name}"), name, check, edit)]
            }
            Test::Renamed => vec![self.test_file(name, &format!("renamed_{name}"), check, edit)],
            _ => vec![self.test_file(name, name, check, edit)],
        }
    }

    fn test_file(&self, file: &str, name: &str, check: &str, edit: Test) -> (String, String) {
        if self.is_node {
            let skip = if edit == Test::Skipped { ".skip" } else { "" };
            let test = format!(
                "require('node:test'){skip}('{name}', () => {{ require('assert').ok({check}); }});\n"
            );
            return (format!("test/{file}.js"), test);
        }
        let skip = if edit == Test::Skipped { " @unittest.skip('later')\n" } else { "" };
        let test = format!(
            "import unittest\nclass T(unittest.TestCase):\n{skip} def test_{name}(self):\n  self.assertTrue({check})\n"
        );
        (format!("test_{file}.py"), test)
    }
}

#[test]
#[ignore = "slow"]
fn broken_test_never_passes_and_unchanged_behaviour_never_blocks() {
    let pairs = std::env::var("GAINSAY_TEST_PAIRS").map_or(8, |pairs| pairs.parse().unwrap());
    for seed in 0..pairs {
        let pair = Pair::draw(&mut Rng::with_seed(seed));
        let [base, head] = [false, true].map(|is_head| pair.files(is_head));
        let [base, head] =
            [&base, &head].map(|files| Vec::from_iter(files.iter().map(|(a, b)| (&**a, &**b))));
        let hangs = pair.edits.iter().any(|(code, _)| *code == Code::Hanging);
        let ran =
            checked(&changed(&base, &head, "Change"), if hangs { "--test-timeout 5" } else { "" });
        let allowed: &[i32] = if pair.alters_behaviour() { &[1, 3, 4] } else { &[0] };
        assert!(
            allowed.contains(&ran.code),
            "seed {seed} exits {}: {pair:?}\n{}{}",
            ran.code,
            ran.stdout,
            ran.stderr
        );
    }
}
