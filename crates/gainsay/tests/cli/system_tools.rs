//! The system's own compiler and interpreter start in the built-in sandbox, on macOS too.

use crate::shop;
use crate::world::has_program;

#[test]
#[ignore = "slow"]
fn compiler_python_and_git_work_in_the_built_in_sandbox() {
    if !has_program("cc") || !has_program("python3") {
        return;
    }
    let world = shop::world();
    world.write("hello.c", "#include <stdio.h>\nint main(void) { return puts(\"hello\") < 0; }\n");
    let suite =
        "cc hello.c -o hello && ./hello && git --version && /usr/bin/python3 -c 'import cart, ssl'";
    let suite = shell_words::quote(suite);
    let flags = format!("--sandbox builtin --require-tests --format json --test-command {suite}");
    let report = world.gainsay(&format!("check {flags}")).exits(0).json();
    let tests = report["checks"].as_array().unwrap().iter().find(|check| check["name"] == "tests");
    assert_eq!(tests.unwrap()["status"], "passed");
}
