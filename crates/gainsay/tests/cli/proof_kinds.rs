//! Proofs of an incomplete fix, of types, of memory errors and of cost, and what a proof owns up to.

use serde_json::{Value, json};

use crate::shop;
use crate::world::{World, has_program, text, tool, with};

/// A branch that edits one file, with a finding on the line of its head that has `quote`.
fn reported(path: &str, [base, head]: [&str; 2], quote: &str, reproduction: Value) -> World {
    let world = World::new();
    world.write(path, base).commit("Start");
    world.git("switch --quiet --create topic");
    world.write(path, head).commit("Change it");
    let fields = json!({"file": path, "line": 1, "quote": quote, "reproduction": reproduction});
    world.script("reader-review", shop::review([with(shop::finding(), fields)]));
    world
}

fn script(path: &str, content: &str, command: &str, expect: &str) -> Value {
    json!({"files": [{"path": path, "content": content}], "command": command, "expect": expect})
}

fn finding(world: &World) -> Value {
    world.review_and_run("--depth quick").finding()
}

#[test]
#[ignore = "slow"]
fn incomplete_fix_is_proven_by_a_case_that_it_does_fix() {
    if !has_program("python3") {
        return;
    }
    let base = "def mean(items):\n    return sum(items) / len(items)\n\n\n\
                def share(items):\n    return 100 / len(items)\n";
    let head = base.replacen("len(items)", "max(len(items), 1)", 1);
    let call = "import sys, stats\ngetattr(stats, sys.argv[1])([])\n";
    let edit =
        json!({"path": "stats.py", "old": "100 / len(items)", "new": "100 / (len(items) or 1)"});
    let reproduction = script("repro.py", call, "python3 repro.py share", "ZeroDivisionError");
    for (fixed_case, is_proven, reason) in [
        (json!("python3 repro.py mean"), true, "the fix is incomplete"),
        (json!(null), false, "same way on the base"),
        (json!("true"), false, "does not go from that failure to a pass"),
    ] {
        let fields = json!({"edits": [edit], "fixed_case": fixed_case});
        let reproduction = with(reproduction.clone(), fields);
        let found = finding(&reported("stats.py", [base, &head], "100 / len(items)", reproduction));
        assert!(text(&found["proof"]["reason"]).contains(reason), "{found}");
        assert_eq!(found["standing"] == "proven", is_proven);
    }
}

#[test]
#[ignore = "slow"]
fn error_of_types_alone_is_proven_by_the_compiler() {
    let Some(packages) = tool("checks", "node/node_modules") else { return };
    let base = "export function first<T>(items: readonly T[]): T {\n  return items[0];\n}\n";
    let head = base.replace("readonly ", "");
    let user =
        "import { first } from './first';\nconst pair: readonly number[] = [1, 2];\nfirst(pair);\n";
    let reproduction = with(
        script("use.ts", user, "node_modules/.bin/tsc --noEmit --project .", "TS2345"),
        json!({"edits": [{"path": "first.ts", "old": "items: T[]", "new": "items: readonly T[]"}]}),
    );
    let world = reported("first.ts", [base, &head], "first<T>(items: T[])", reproduction);
    world.write(".git/info/exclude", "node_modules").write("package.json", "{}");
    world.write("tsconfig.json", r#"{"compilerOptions": {"types": [], "lib": ["es5"]}}"#);
    world.sh(&format!("cp -a {} .", packages.display()));
    let found = finding(&world);
    assert_eq!(found["standing"], "proven", "{found}");
}

#[test]
#[ignore = "slow"]
fn read_past_a_buffer_is_proven_by_a_sanitizer() {
    if !has_program("cc") {
        return;
    }
    let base = "int zeros(const char *bytes, int size) {\n  int found = 0;\n  \
                for (int i = 0; i < size; i++)\n    found += !bytes[i];\n  return found;\n}\n";
    let head = base.replace("i < size", "i <= size");
    let program = "#include <stdlib.h>\nint zeros(const char *, int);\n\
                   int main(void) { char *bytes = calloc(4, 1); zeros(bytes, 4); free(bytes); }\n";
    let command = "cc -g -fsanitize=address,undefined repro.c zeros.c -o repro && ./repro";
    let reproduction = script("repro.c", program, command, "heap-buffer-overflow");
    for sandbox in ["auto", "builtin"] {
        let world = reported("zeros.c", [base, &head], "i <= size", reproduction.clone());
        let found = world.review_and_run(&format!("--depth quick --sandbox {sandbox}")).finding();
        assert_eq!(found["standing"], "proven", "{found}");
    }
}

#[test]
fn cost_that_grows_too_fast_is_proven_by_a_count() {
    if !has_program("python3") {
        return;
    }
    let base = "def unique(items):\n    return list(dict.fromkeys(items))\n";
    let head =
        "def unique(items):\n    return [a for n, a in enumerate(items) if a not in items[:n]]\n";
    let counting = "from lists import unique\ncompared = []\n\
        class Item:\n    __hash__ = object.__hash__\n    __eq__ = lambda a, b: compared.append(1)\n\
        unique([Item() for _ in range(100)])\nassert len(compared) < 500, 'too many comparisons'\n";
    let reproduction = script("repro.py", counting, "python3 repro.py", "too many comparisons");
    let found = finding(&reported("lists.py", [base, head], "not in items[:n]", reproduction));
    assert_eq!(found["standing"], "proven", "{found}");
}

#[test]
fn marker_in_a_loop_leaves_the_ratio_between_two_sizes_alone() {
    if !has_program("python3") {
        return;
    }
    let base = "def unique(items):\n    return list(dict.fromkeys(items))\n";
    let head = "def unique(items):\n    seen = []\n    for item in items:\n        \
        if item not in seen:\n            seen.append(item)\n    return seen\n";
    let profiling = "import sys\nfrom lists import unique\n\
        class Item:\n    __hash__ = object.__hash__\n    __eq__ = lambda a, b: False\n\
        def calls(size):\n    items, events = [Item() for _ in range(size)], []\n    \
        sys.setprofile(lambda frame, event, value: events.append(event))\n    \
        unique(items)\n    sys.setprofile(None)\n    return events.count('call')\n\
        calls(1)\nassert calls(80) < 40 * calls(10), 'grows too fast'\n";
    let reproduction = script("repro.py", profiling, "python3 repro.py", "grows too fast");
    let found = finding(&reported("lists.py", [base, head], "if item not in seen:", reproduction));
    assert_eq!(found["standing"], "proven", "{found}");
}

#[test]
#[ignore = "slow"]
fn prover_corrects_an_example_only_with_a_proof_and_a_stand_in_is_told() {
    if !has_program("python3") {
        return;
    }
    let corrected = json!({"title": "Fifty pays", "detail": "It is 50, and not 49."});
    let faked = with(shop::reproduction(), json!({"stand_in": "a fake\npayment server."}));
    let world = shop::reported(json!({"title": "Forty-nine pays"}));
    world.script("prove", json!({"reproduction": faked, "corrected": corrected}));
    let found = finding(&world);
    assert_eq!([&found["title"], &found["detail"]], [&corrected["title"], &corrected["detail"]]);
    for format in ["terminal", "markdown", "html", "comment"] {
        let shown = world.gainsay(&format!("show --format {format}")).stdout;
        let words = Vec::from_iter(shown.split_whitespace()).join(" ");
        assert!(words.contains("against a stand-in: a fake payment server"), "{shown}");
    }

    let idle = with(shop::reproduction(), json!({"command": "true"}));
    world.script("prove", json!({"reproduction": idle, "corrected": corrected}));
    assert_eq!(world.review_and_run("--depth quick --fresh").finding()["title"], "Forty-nine pays");
}
