//! Each test runner and type checker, for real, in the sandbox.

use std::env;
use std::path::{Path, PathBuf};

use crate::checks::{changed, check, raised, review};
use crate::world::{World, has, has_program, text};

/// Lends a world what `.ci/install-checks` installed, as a user's own installs would be there.
pub fn equip(world: &mut World) -> bool {
    let tools = env::var_os("GAINSAY_CI_TOOLS").map(|it| PathBuf::from(it).join("checks"));
    let tools = tools.unwrap_or_default();
    if !has("the tools of .ci/install-checks", tools.join("node/node_modules").exists()) {
        return false;
    }
    let path = env::var_os("PATH").unwrap_or_default();
    let node = env::split_paths(&path).find(|folder| folder.join("node").exists());
    let cargo = Path::new(env!("CARGO")).parent().map(Path::to_owned);
    let folders = [Some("/usr/bin".into()), Some("/bin".into())];
    world.set("PATH", env::join_paths([cargo, node].into_iter().chain(folders).flatten()).unwrap());
    world.set("VIRTUAL_ENV", tools.join("python"));
    world.write(".git/info/exclude", "node_modules\n");
    std::os::unix::fs::symlink(tools.join("node/node_modules"), world.current.join("node_modules"))
        .unwrap();
    true
}

/// The test `double` passes on the base and `stale` does not. The change turns `* 2` into `* 3`.
#[track_caller]
fn only_the_new_failure_blocks(
    code: (&str, &str),
    others: &[(&str, &str)],
    args: &str,
    place: &str,
) {
    let broken = code.1.replace("* 2", "* 3");
    let mut world = changed(&[&[code], others].concat(), &[(code.0, &broken)], "Tidy");
    if !equip(&mut world) {
        return;
    }
    let ran = review(&world, args).exits(1);
    let findings = raised(&ran);
    assert_eq!(
        (findings.len(), &findings[0]),
        (2, &format!("P1 proven {place}")),
        "{}",
        ran.stdout
    );
    assert!(findings[1].starts_with("P2 pre-existing"));
    assert!(text(&ran.finding()["title"]).to_lowercase().contains("double"));
    assert_eq!(ran.finding()["proof"]["head"]["behaviour"], "fails-as-claimed");

    world.gainsay("recheck").exits(1);
    world.write(code.0, code.1).gainsay("recheck").exits(0);
}

const PYTHON: (&str, &str) = ("calc.py", "def double(n):\n    return n * 2\n");
const PYTEST: &str = "from calc import double\n\ndef test_stale():\n    assert not double\n\n\
    def test_double():\n    assert double(2) == 4\n";
const JAVASCRIPT: (&str, &str) = ("calc.js", "exports.double = n => n * 2;\n");

#[test]
#[ignore = "slow"]
fn pytest_is_compared_test_by_test() {
    only_the_new_failure_blocks(
        PYTHON,
        &[("tests/test_calc.py", PYTEST)],
        "",
        "tests/test_calc.py:6",
    );
}

#[test]
#[ignore = "slow"]
fn pytest_under_make_in_a_subfolder_is_too() {
    let makefile = ("Makefile", "test:\n\tpython -m pytest -q\n");
    let files = [("api/test_calc.py", PYTEST), ("api/Makefile", makefile.1)];
    let args = "--test-command 'cd api && make test'";
    only_the_new_failure_blocks(("api/calc.py", PYTHON.1), &files, args, "api/test_calc.py:6");
}

#[test]
#[ignore = "slow"]
fn unittest_is_compared_test_by_test_even_when_it_names_no_passes() {
    let tests = "import unittest\nfrom calc import double\nclass T(unittest.TestCase):\n\
        \tdef test_stale(self): self.fail()\n\tdef test_double(self): self.assertEqual(double(2), 4)\n";
    for args in ["", "--test-command 'python -m unittest discover -s tests'"] {
        only_the_new_failure_blocks(
            PYTHON,
            &[("tests/test_calc.py", tests)],
            args,
            "tests/test_calc.py:5",
        );
    }
}

const CARGO: (&str, &str) = ("Cargo.toml", "[package]\nname = \"calc\"\nedition = \"2021\"\n");

#[test]
#[ignore = "slow"]
fn cargo_is_compared_test_by_test() {
    let code = "pub fn double(n: i32) -> i32 { n * 2 }\n#[test]\nfn stale() { panic!() }\n";
    let tests = "#[test]\nfn doubles() {\n    assert_eq!(calc::double(2), 4);\n}\n";
    only_the_new_failure_blocks(
        ("src/lib.rs", code),
        &[CARGO, ("tests/it.rs", tests)],
        "",
        "tests/it.rs:2",
    );
}

#[test]
#[ignore = "slow"]
fn go_is_compared_test_by_test() {
    let tests = "package calc\nimport \"testing\"\nfunc TestStale(t *testing.T) { t.Fatal(\"old\") }\n\
        func TestDouble(t *testing.T) {\n\tt.Run(\"of two\", func(t *testing.T) {\n\
        \t\tif Double(2) != 4 { t.Error(\"wrong\") }\n\t})\n}\n";
    let code = ("calc/calc.go", "package calc\nfunc Double(n int) int { return n * 2 }\n");
    let files = [("go.mod", "module example.com/m\ngo 1.18\n"), ("calc/calc_test.go", tests)];
    if has_program("go") {
        only_the_new_failure_blocks(code, &files, "", "calc/calc_test.go:4");
    }
}

#[test]
#[ignore = "slow"]
fn node_is_compared_test_by_test_in_both_of_its_formats() {
    let tests = "const { test } = require('node:test'), assert = require('assert');\n\
        test('stale', () => assert.fail('old'));\n\
        test('double', () => assert.strictEqual(require('../calc').double(2), 4));\n";
    for args in ["", "--test-command 'node --test --test-reporter=spec'"] {
        only_the_new_failure_blocks(
            JAVASCRIPT,
            &[("test/calc.test.js", tests)],
            args,
            "test/calc.test.js:3",
        );
    }
}

#[test]
#[ignore = "slow"]
fn jest_is_compared_test_by_test_without_the_hooks_of_npm() {
    let manifest = r#"{"scripts": {"pretest": "exit 1", "test": "jest"}}"#;
    let tests = "test('stale', () => expect(1).toBe(0));\ndescribe('calc (x)', () => {\n\
        it('double', () => expect(require('./calc').double(2)).toBe(4));\n});\n";
    let files = [("package.json", manifest), ("calc.test.js", tests)];
    only_the_new_failure_blocks(JAVASCRIPT, &files, "", "calc.test.js:3");
}

#[test]
#[ignore = "slow"]
fn crate_that_no_longer_compiles_is_a_new_failure_though_the_suite_was_red() {
    let code = |name| format!("pub fn {name}() {{}}\n#[test]\nfn stale() {{ panic!() }}\n");
    let base = [
        CARGO,
        ("src/lib.rs", &code("old")),
        ("tests/it.rs", "#[test]\nfn a() {\n    calc::old();\n}\n"),
    ];
    let mut world = changed(&base, &[("src/lib.rs", &code("new"))], "Rename");
    if equip(&mut world) {
        assert_eq!(raised(&review(&world, "").exits(1)), ["P1 proven tests/it.rs:3"]);
    }
}

#[test]
#[ignore = "slow"]
fn new_test_within_a_rust_file_is_tried_on_the_old_code() {
    let code = |factor, test| {
        format!(
            "pub fn f(n: i32) -> i32 {{ n * {factor} }}\n\n#[cfg(test)]\nmod tests {{\n{test}}}\n"
        )
    };
    let head = code(2, "    #[test]\n    fn zero() { assert_eq!(super::f(0), 0); }\n");
    let mut world =
        changed(&[CARGO, ("src/lib.rs", &code(3, ""))], &[("src/lib.rs", &head)], "fix: double");
    if equip(&mut world) {
        assert_eq!(raised(&review(&world, "")), ["P2 upheld src/lib.rs:6"]);
    }
}

#[test]
#[ignore = "slow"]
fn only_new_type_errors_count_wherever_the_old_ones_move() {
    let base = [
        ("package.json", "{}"),
        ("setup.cfg", "[mypy]\n\n[options]\npackages = find:\n"),
        ("a.py", "old: int = ''\ndef f(n: int) -> None: ...\n"),
        ("b.py", "import a\na.f(1)\n"),
        ("web/tsconfig.json", r#"{"compilerOptions": {"types": [], "lib": ["es5"]}}"#),
        ("web/a.ts", "let old: number = '';\n"),
    ];
    let head = [
        ("a.py", "import absent\nold: int = ''\ndef f(n: str) -> None: ...\n"),
        ("web/a.ts", "let other: number = '';\n\nlet old: number = '';\n"),
    ];
    let mut world = changed(&base, &head, "Change");
    if equip(&mut world) {
        let ran = review(&world, "").exits(3);
        assert_eq!(raised(&ran), ["P2 proven b.py:2", "P2 proven web/a.ts:1"], "{}", ran.stdout);
        assert!(check(&ran, "types").starts_with("failed: 1 new type error"));
    }
}
