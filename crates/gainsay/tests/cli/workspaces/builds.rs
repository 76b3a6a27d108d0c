//! A C project whose Makefile, like many, does not know which source includes which header.

use serde_json::json;

use super::report;
use crate::checks::{changed, raised};
use crate::world::{Ran, World, has_program};

const MAKEFILE: &str = "tests: $(patsubst %.c,%.o,$(wildcard *.c))\n\tcc -o $@ $^\n\
    %.o: %.c\n\tcc -c $< && echo $< $$(od -An -N4 -tu4 /dev/urandom) >$<.built\n";
const PRICE: &str =
    "#include \"limit.h\"\nint shipping(int total) {\n    return total >= LIMIT ? 0 : 5;\n}\n";
const TAX: &str = "int tax(int total) {\n    return total / 10;\n}\n";
const TESTS: &str = "int shipping(int);\nint main(void) {\n    return shipping(50) != 0;\n}\n";

fn project(head: &[(&str, &str)]) -> Option<World> {
    let base = [
        ("gainsay.toml", "build-command = 'make -s'\ntest-command = './tests'\n"),
        ("Makefile", MAKEFILE),
        ("limit.h", "#define LIMIT 50\n"),
        ("price.c", PRICE),
        ("tax.c", TAX),
        ("test_price.c", TESTS),
    ];
    (has_program("make") && has_program("cc")).then(|| changed(&base, head, "Tidy"))
}

fn check(world: &World) -> Ran {
    world.gainsay("check HEAD --format json")
}

/// Each compilation whose product is in the cache.
fn compiled(world: &World) -> String {
    world.sh("cat ../home/.cache/gainsay/workspaces/*/contents/tree/*.built | sort -u | cut -d' ' -f1 | xargs")
}

#[test]
#[ignore = "slow"]
fn each_source_is_compiled_once_and_the_next_push_only_what_it_changes() {
    let Some(world) = project(&[("tax.c", &TAX.replace("10", "20"))]) else { return };
    let check = || world.gainsay("check start..HEAD --format json");
    world.git("branch start HEAD~");
    check().exits(0);
    assert_eq!(compiled(&world), "price.c tax.c tax.c test_price.c");

    world.write("price.c", PRICE.replace(">=", ">")).commit("Tidy more");
    check().exits(1);
    assert_eq!(compiled(&world), "price.c price.c tax.c tax.c test_price.c");
}

#[test]
#[ignore = "slow"]
fn stale_build_never_hides_a_change() {
    let flags = MAKEFILE.replace("cc -c", "cc -Dreturn='return 1+' -c");
    for head in [
        ("limit.h", "#define LIMIT 51\n"),
        ("Makefile", &flags),
        ("price.c", ""),
        ("price.c", "this is no C"),
    ] {
        let Some(world) = project(&[head]) else { return };
        assert!(raised(&check(&world).exits(1))[0].starts_with("P1 proven"), "{head:?}");
    }
}

#[test]
#[ignore = "slow"]
fn reproduction_uses_the_build_and_its_fix_is_built_too() {
    let Some(world) = project(&[("tax.c", &TAX.replace("10", "20"))]) else { return };
    let script = "int tax(int), puts(const char *);\nint main(void) { return tax(100) != 10 && puts(\"broken\"); }";
    let reproduction = json!({
        "files": [{"path": "repro.c", "content": script}],
        "command": "cc repro.c tax.o -o repro && ./repro",
        "edits": [{"path": "tax.c", "old": "20", "new": "10"}],
    });
    report(&world, ("tax.c", "return total / 20;"), reproduction);
    let proof = &world.review_and_run("HEAD --depth quick").exits(1).finding()["proof"];
    assert_eq!(
        [&proof["conclusion"], &proof["fixed"]["behaviour"]],
        ["proven", "passes"],
        "{proof}"
    );
    assert!(world.prompt("reader-review.1").contains("The build is `make -s`"));
}

#[test]
fn untracked_secret_reaches_the_tests_and_never_the_cache() {
    let world = changed(&[("a.py", "a = 1\n")], &[("a.py", "a = 2\n")], "Tidy");
    world.write("a.py", "a = 3\n").write("salaries.csv", "name,pay\nunheard-of,1\n");
    let suite = "--test-command 'grep -q 3 a.py || exit 0; grep -q unheard-of salaries.csv'";
    world.gainsay(&format!("check --uncommitted {suite}")).exits(0);
    assert_eq!(world.sh("grep -rl unheard-of ../home ../tmp || true"), "");
}
