//! Reproductions and probes, in the real sandbox.

use serde_json::{Value, json};

use crate::shop::{self, response};
use crate::world::{Ran, World, has_program, text, with};

const SCRIPT: &str = "from shop import shipping\nassert shipping(50) == 0, 'fifty pays'\n";

fn reproduction(script: &str) -> Value {
    json!({"files": [{"path": "repro.py", "content": script}], "command": "python3 repro.py", "expect": "fifty pays"})
}

fn reported(reproduction: Value) -> World {
    shop::reported(json!({"reproduction": reproduction}))
}

fn prove(world: &World) -> Ran {
    world.review_and_run("--depth quick")
}

#[test]
#[ignore = "slow"]
fn regression_is_proven_with_both_sides_shown_and_never_run_twice() {
    for sandbox in ["auto", "builtin"].into_iter().filter(|_| has_program("python3")) {
        // Each run prints something else, so an equal proof is a stored one.
        let noisy = format!("import os\nprint(os.urandom(8).hex(), flush=True)\n{SCRIPT}");
        let world = reported(reproduction(&noisy));
        let review =
            || world.review_and_run(&format!("--depth quick --proven-only --sandbox {sandbox}"));
        let proof = review().exits(1).finding()["proof"].clone();
        assert_eq!(
            (text(&proof["conclusion"]), text(&proof["base"]["behaviour"])),
            ("proven", "passes")
        );
        assert!(text(&proof["head"]["output"]).ends_with("AssertionError: fifty pays"));
        assert!(world.prompt("reader-review.1").contains("Python 3"));
        for format in ["terminal", "markdown"] {
            let page = world.gainsay(&format!("show --format {format}")).stdout;
            assert!(
                ["$ python3 repro.py", "the change: passes", "AssertionError"]
                    .iter()
                    .all(|it| page.contains(it))
            );
        }

        let resumed = world.gainsay("resume --format json");
        assert_eq!((&resumed.finding()["proof"], world.calls().len()), (&proof, 1));
    }
}

#[test]
#[ignore = "slow"]
fn reproduction_that_shows_nothing_is_neither_proven_nor_pre_existing() {
    if !has_program("python3") {
        return;
    }
    let edits = json!([{"path": "shop.py", "old": "> 50", "new": ">= 50"}]);
    let script = |script: &str| with(reproduction(script), json!({"edits": edits}));
    for (reproduction, reason) in [
        (script("import shop\nshop.shipping(1)\nraise SystemExit('fifty pays')"), "passes neither"),
        (
            script("import shop\nassert '>= 50' in open('shop.py').read(), 'fifty pays'"),
            "not seen to execute",
        ),
        (script("import missing\nassert False, 'fifty pays'"), "not with the expected text"),
        (script("import shop"), "passes on the head"),
        (script("while True: print('fifty pays' * 999)"), "printed too much"),
        (with(script(SCRIPT), json!({"expect": " "})), "expects no text"),
        (
            with(script(SCRIPT), json!({"files": [{"path": "./cart.py", "content": ""}]})),
            "would replace `cart.py`",
        ),
        (
            with(script(SCRIPT), json!({"files": [{"path": "../x", "content": ""}]})),
            "not a path within",
        ),
        (
            with(script(SCRIPT), json!({"command": "absent", "expect": "not found"})),
            "not with the expected text",
        ),
    ] {
        let finding = prove(&reported(reproduction)).exits(1).finding();
        assert_eq!(finding["standing"], "unexamined");
        assert!(
            text(&finding["proof"]["reason"]).contains(reason),
            "{reason}: {}",
            finding["proof"]
        );
    }
}

#[test]
#[ignore = "slow"]
fn flaky_reproduction_is_not_proven() {
    if !has_program("python3") {
        return;
    }
    // Unconfined, it can count its runs outside, and so fail only on the first.
    let world = shop::world();
    let flaky = format!(
        "import os\nif os.path.exists({0:?}): exit()\nopen({0:?}, 'w')\n{SCRIPT}",
        world.outside("ran")
    );
    world.script(
        "review",
        shop::review([with(shop::finding(), json!({"reproduction": reproduction(&flaky)}))]),
    );
    let finding = world.review_and_run("--depth quick --sandbox none").finding();
    assert_eq!(finding["proof"]["reason"], "it does not fail on every run");
}

#[test]
#[ignore = "slow"]
fn defect_in_new_code_is_proven_by_its_fix_unless_that_edits_a_test() {
    if !has_program("python3") {
        return;
    }
    for (path, conclusion) in [("tax.py", "proven-in-new-code"), ("tests/tax.py", "not-proven")] {
        let script = format!("exec(open('{path}').read())\nassert tax(10) == 1, 'fifty pays'");
        let edits = json!({"edits": [{"path": path, "old": "* 10", "new": "/ 10"}]});
        let fields = json!({"file": path, "quote": "return n * 10", "reproduction": with(reproduction(&script), edits)});
        let world = shop::reported(fields);
        world.write(path, "def tax(n):\n    return n * 10\n");
        assert_eq!(prove(&world).finding()["proof"]["conclusion"], conclusion);
    }
}

#[test]
#[ignore = "slow"]
fn signature_that_rejects_a_call_is_proven_though_its_body_never_runs() {
    if !has_program("python3") {
        return;
    }
    let call = with(
        reproduction("import shop\nshop.label(name='a')"),
        json!({"expect": "unexpected keyword"}),
    );
    let world = shop::reported(json!({"quote": "def label(text):", "reproduction": call}));
    world.write("shop.py", shop::BASE.replace("name", "text"));
    assert_eq!(prove(&world).standings(), ["F1 P1 proven"]);
}

#[test]
#[ignore = "slow"]
fn old_defect_is_pre_existing_with_the_commit_that_brought_it_in() {
    if !has_program("python3") {
        return;
    }
    let edits = json!({"edits": [{"path": "shop.py", "old": "return 5", "new": "return 5 if total else 0"}]});
    let empty_order = with(reproduction(&SCRIPT.replace("(50)", "(0)")), edits);
    let world =
        shop::reported(json!({"line": 4, "quote": "return 5", "reproduction": empty_order}));
    let finding = prove(&world).exits(0).finding();
    assert_eq!(
        (text(&finding["standing"]), text(&finding["disposition"])),
        ("pre-existing", "followup")
    );
    assert_eq!(finding["proof"]["introduced_by"], world.git("rev-parse main") + " Start");

    world.review_and_run("").exits(0);
    let settled = format!("so do not add them:\n\n- {}", text(&finding["title"]));
    assert!(world.prompt("critic-examine.1").contains(&settled));
}

/// A review of these files on top of the shop's base, in which a script has one or more edits.
fn tried(files: &[(&str, &str)], cited: Value, script: &str, edits: &[[&str; 3]]) -> World {
    let world = World::new();
    world.write("shop.py", shop::BASE).write("cart.py", shop::CALLER).commit("Start");
    for (path, content) in files {
        world.write(path, content);
    }
    let edits = edits.iter().map(|[path, old, new]| json!({"path": path, "old": old, "new": new}));
    let reproduction = with(reproduction(script), json!({"edits": Vec::from_iter(edits)}));
    let finding = with(with(shop::finding(), cited), json!({"reproduction": reproduction}));
    world.script("review", shop::review([finding]));
    world
}

#[test]
#[ignore = "slow"]
fn new_option_that_does_not_work_is_proven_unless_the_change_never_set_out_to() {
    if !has_program("python3") {
        return;
    }
    let head = shop::BASE.replace(">= 50", ">= 50 or __import__('os').getenv('free') == 1");
    let script =
        "import os, shop\nos.environ['free'] = '1'\nassert shop.shipping(1) == 0, 'fifty pays'";
    let review = |quote| {
        let edits = [["shop.py", "== 1", "== '1'"]];
        tried(&[("shop.py", &head)], json!({"quote": quote}), script, &edits)
    };
    for quote in ["getenv('free') == 1", "return 5"] {
        let finding = prove(&review(quote)).exits(1).finding();
        assert_eq!(finding["standing"], "proven");
        assert!(text(&finding["reason"]).contains("does not do what it set out to"));
    }

    let world = review("return 5");
    let cited = json!([{"file": "shop.py", "quote": "return 5", "side": "base"}]);
    let old = json!({"stance": "disagree-evidence", "ground": "pre-existing", "citations": cited});
    world.script("examine", response(old)).script("reply", response(json!({"action": "withdraw"})));
    assert_eq!(world.review_and_run("").exits(0).standings(), ["F1 P1 pre-existing"]);
    assert!(world.prompt("reader-reply.1").contains("PROVEN"));
}

#[test]
#[ignore = "slow"]
fn old_defect_stays_old_where_its_lines_only_moved_or_an_edit_beside_them_is_needless() {
    if !has_program("python3") {
        return;
    }
    let script = SCRIPT.replace("(50)", "(0)");
    let (shipping, label) = shop::BASE.split_once("\n\n\n").unwrap();
    let (moved, rest) = (format!("{shipping}\n"), format!("from fees import shipping\n{label}"));
    let (indented, changed) = (shop::BASE.replace("    ", "\t"), shop::head());
    for (files, file, needless) in [
        (&[("fees.py", &*moved), ("shop.py", &rest)][..], "fees.py", None),
        (&[("shop.py", &indented)], "shop.py", None),
        (&[("shop.py", &changed)], "shop.py", Some(["shop.py", "> 50", "> 50.0"])),
    ] {
        let mend = [file, "return 5", "return 5 if total else 0"];
        let edits = Vec::from_iter(needless.into_iter().chain([mend]));
        let world = tried(files, json!({"file": file, "quote": "return 5"}), &script, &edits);
        let proof = prove(&world).exits(0).finding()["proof"].clone();
        assert_eq!(proof["conclusion"], "pre-existing", "{proof}");
        assert_eq!(proof["introduced_by"], world.git("rev-parse HEAD") + " Start");
    }
}

#[test]
#[ignore = "slow"]
fn sound_line_is_not_proven_by_a_script_that_runs_it_and_fails_on_something_else() {
    if !has_program("python3") {
        return;
    }
    let script = format!("import shop\nshop.label('a')\n{SCRIPT}");
    let label = json!({"line": 8, "quote": "return name.strip().title()"});
    let (elsewhere, needless) =
        (["shop.py", "> 50", ">= 50"], ["shop.py", "title()", "title()[:]"]);
    for edits in [&[][..], &[elsewhere], &[elsewhere, needless]] {
        let world = tried(&[("shop.py", &shop::head())], label.clone(), &script, edits);
        let finding = world.review_and_run("").exits(0).finding();
        assert!(text(&finding["proof"]["reason"]).contains("depends on no changed line"));
        assert!(world.prompt("critic-examine.1").contains("its script passes on the base"));
    }
}

#[test]
#[ignore = "slow"]
fn untouched_code_is_proven_where_it_depends_on_the_change() {
    if !has_program("python3") {
        return;
    }
    let till = "import cart, shop\n\n\ndef pay(n):\n    return cart.due(n)\n\n\n\
                def by_name(n):\n    return n + getattr(shop, 'ship' + 'ping')(n)\n";
    let by_name = || json!({"file": "till.py", "quote": "getattr(shop"});
    for (cited, function, edits) in [
        (json!({"quote": "return 5"}), "pay", json!([])),
        (json!({"file": "cart.py", "quote": "total + shipping(total)"}), "pay", json!([])),
        (json!({"file": "till.py", "quote": "cart.due(n)"}), "pay", json!([])),
        (with(by_name(), json!({"caused_by": shop::citation()})), "by_name", json!([])),
        (by_name(), "by_name", json!([{"path": "till.py", "old": "')(n)", "new": "')(n + 1)"}])),
    ] {
        let world = World::new();
        world.write("shop.py", shop::BASE).write("cart.py", shop::CALLER);
        world.write("till.py", till).commit("Start");
        let script = format!("import till\nassert till.{function}(50) == 50, 'fifty pays'");
        let reproduction = with(reproduction(&script), json!({"edits": edits}));
        let finding = with(with(shop::finding(), cited), json!({"reproduction": reproduction}));
        world.write("shop.py", shop::head()).script("review", shop::review([finding]));
        assert_eq!(prove(&world).exits(1).standings(), ["F1 P1 proven"]);
    }
}

#[test]
#[ignore = "slow"]
fn lost_prover_is_no_pass_where_only_a_proof_would_count() {
    let in_caller = json!({"file": "cart.py", "quote": "return total + shipping(total)"});
    for (fields, args, code) in [
        (in_caller.clone(), "", 3),
        (with(in_caller, json!({"severity": "P2"})), "", 0),
        (json!({}), "--proven-only", 3),
        (json!({}), "", 1),
    ] {
        shop::reported(fields).script("prove.sh", "exit 1").review_and_run(args).exits(code);
    }
}

#[test]
#[ignore = "slow"]
fn demo_proves_one_finding_and_clears_another_and_leaves_nothing_behind() {
    if !has_program("python3") {
        return;
    }
    let world = World::without_git();
    let ran = world.gainsay("demo --format json").exits(0);
    assert_eq!(ran.standings(), ["F1 P1 proven", "F2 P1 intended", "F3 P1 intended"]);
    assert!(!ran.json()["differences"].as_array().unwrap().is_empty());
    assert!(ran.stderr.contains("recorded"));
    assert_eq!(world.sh("find . ../home ../tmp -mindepth 1"), "");
}

#[test]
#[ignore = "slow"]
fn prover_sees_the_output_and_tries_once_more() {
    if !has_program("python3") {
        return;
    }
    let attempt = |script| json!({"reproduction": reproduction(script)});
    let world = shop::reported(json!({}));
    world.script("prover-prove.1", attempt("import shopp")).script("prove", attempt(SCRIPT));
    assert_eq!(prove(&world).standings(), ["F1 P1 proven"]);
    assert!(world.prompt("prover-prove.2").contains("No module named 'shopp'"));

    let world = reported(reproduction("import shopp"));
    assert_eq!(
        prove(world.script("prove", attempt("import shoppe"))).standings(),
        ["F1 P1 unexamined"]
    );
    assert_eq!(world.calls(), ["prover-prove.1", "reader-review.1"]);
}

#[test]
#[ignore = "slow"]
fn proof_yields_to_intent_or_a_faulted_script_but_not_to_argument() {
    if !has_program("python3") {
        return;
    }
    let citing = |ground, file, quote| {
        response(
            json!({"stance": "disagree-evidence", "ground": ground, "citations": [{"file": file, "quote": quote}]}),
        )
    };
    for (examination, standing) in [
        (shop::objection(), "proven"),
        (citing("intent", "CHANGES.md", "Fifty now pays."), "intended"),
        (citing("reproduction", "repro.py", "shipping(50) == 0"), "refuted"),
        (citing("reproduction", "repro.py", "invented"), "proven"),
        (citing("reproduction", "tests/fees.txt", "Fifty now pays."), "proven"),
    ] {
        let world = reported(reproduction(SCRIPT));
        world.write("tests/fees.txt", "Fifty now pays.\n");
        world.write("CHANGES.md", "Fifty now pays.\n").script("examine", examination);
        world.script("reply", response(json!({"action": "withdraw"})));
        assert_eq!(world.review_and_run("").standings(), [format!("F1 P1 {standing}")]);
    }
}

#[test]
#[ignore = "slow"]
fn proven_defect_prompts_a_look_for_its_siblings() {
    if !has_program("python3") {
        return;
    }
    let look = "Runs have proven F1, and";
    let world = reported(reproduction(SCRIPT));
    world.review_and_run("").exits(1);
    assert_eq!(world.calls(), ["critic-examine.1", "reader-review.1"]);
    assert!(world.prompt("critic-examine.1").contains(look));

    // What the critic adds costs one more call, and only if it is proven.
    for (script, calls) in [(SCRIPT, 2), ("import shop", 1)] {
        let world = shop::world();
        let missed = with(shop::finding(), json!({"reproduction": reproduction(script)}));
        world.script("examine", json!({"added": [missed]})).review_and_run("").exits(1);
        let searches = world.calls().into_iter().filter(|call| call.starts_with("critic"));
        let looks = Vec::from_iter(searches.map(|call| world.prompt(&call).contains(look)));
        assert_eq!(looks, [false, true][..calls]);
    }
}

#[test]
#[ignore = "slow"]
fn cited_code_is_seen_to_execute_in_other_languages() {
    let go = "package main\n\nfunc fee() int {\n\treturn 0\n}\n";
    let go_script =
        "package main\n\nfunc main() {\n\tif fee() != 0 {\n\t\tpanic(\"fifty pays\")\n\t}\n}\n";
    let node_script = "import {fee} from './fee.mjs';\nif (fee()) throw Error('fifty pays');\n";
    let c_script = "#include \"fee.c\"\nint main() { return fee(); }\n";
    for (program, file, code, script, content, command) in [
        (
            "node",
            "fee.mjs",
            "export function fee() {\n  return 0\n}\n",
            "r.mjs",
            node_script,
            "node r.mjs",
        ),
        ("go", "fee.go", go, "r.go", go_script, "go run r.go fee.go"),
        (
            "cc",
            "fee.c",
            "int fee() {\n  return 0;\n}\n",
            "r.c",
            c_script,
            "cc r.c && { ./a.out || ! echo fifty pays; }",
        ),
    ] {
        if !has_program(program) {
            continue;
        }
        let reads_the_text = format!("! grep -q 'return 5' {file} || ! echo fifty pays");
        for (command, standing) in [(command, "proven"), (&reads_the_text, "unexamined")] {
            let world = World::new();
            world.write(file, code).write("go.mod", "module fee\n").commit("Start");
            let reproduction = json!({"files": [{"path": script, "content": content}], "command": command, "expect": "fifty pays"});
            let fields = json!({"file": file, "quote": "return 5", "reproduction": reproduction});
            world
                .write(file, code.replace('0', "5"))
                .script("review", shop::review([with(shop::finding(), fields)]));
            let finding = prove(&world).finding();
            assert_eq!(finding["standing"], standing, "{}", finding["proof"]);
        }
    }
}

#[test]
#[ignore = "slow"]
fn output_is_masked_and_nothing_outside_is_read() {
    if !has_program("python3") {
        return;
    }
    let mut world = shop::world();
    world.set("SERVICE", "passed-on-value-1");
    world
        .write(".env", "DATABASE=open-sesame-42\n")
        .write(world.outside("home/note"), "private words");
    let command = format!(
        "cat .env {}; echo $SERVICE; python3 repro.py",
        world.outside("home/note").display()
    );
    let reproduction = with(reproduction(SCRIPT), json!({"command": command}));
    world.script(
        "review",
        shop::review([with(shop::finding(), json!({"reproduction": reproduction}))]),
    );
    let ran = world.review_and_run("--depth quick --pass-env SERVICE");
    assert!(
        ran.stdout.contains("DATABASE=[masked]")
            && ran.standings().contains(&"F1 P1 proven".into()),
        "{}",
        ran.stdout
    );
    assert!(
        ["open-sesame", "passed-on-value", "private words"]
            .iter()
            .all(|it| !ran.stdout.contains(it))
    );
}

#[test]
fn without_a_sandbox_no_code_runs_and_the_report_says_how_to_get_one() {
    let mut world = reported(reproduction(SCRIPT));
    // This one confines nothing, which its self-test must notice.
    world.write("../bin/bwrap", "#!/bin/sh\nexit 0\n").sh("chmod +x ../bin/bwrap");
    world.set("PATH", format!("{}:/usr/bin:/bin", world.outside("bin").display()));
    let ran = world.review_and_run("--depth quick --sandbox bwrap").exits(1);
    assert_eq!(ran.finding()["proof"], json!(null));
    assert!(text(&ran.json()["limitations"][0]).contains("--sandbox none"));
}

#[test]
#[ignore = "slow"]
fn recheck_and_the_script_by_hand_follow_the_working_folder() {
    if !has_program("python3") {
        return;
    }
    let world = reported(reproduction(SCRIPT));
    prove(&world).exits(1);
    world.write("../by-hand.sh", world.gainsay("show F1 --script").exits(0).stdout);
    let by_hand = || {
        world.sh("PYTHONDONTWRITEBYTECODE=1 sh ../by-hand.sh 2>&1 | tail -n 1; test ! -e repro.py")
    };
    let state =
        |code| world.gainsay("recheck --format json").exits(code).finding()["state"].clone();

    assert_eq!((state(1), by_hand()), (json!("open"), "AssertionError: fifty pays".into()));
    world.write("shop.py", "broken(");
    assert_eq!(state(1), "broken");
    world.write("shop.py", shop::BASE);
    assert_eq!((state(0), by_hand()), (json!("fixed"), String::new()));
    assert_eq!(world.calls().len(), 1);
}

#[test]
#[ignore = "slow"]
fn probes_show_a_reader_the_differences_without_the_noise() {
    if !has_program("python3") {
        return;
    }
    let world = shop::world();
    let script = "import shop, os\nprint('noise', os.urandom(8).hex())\nfor n in 49, 50: print(n, shop.shipping(n))";
    world.script("prover-prove", json!({"reproduction": reproduction(SCRIPT)}));
    world.script(
        "prober-probe.1",
        json!({"probes": [with(reproduction(script), json!({"purpose": "Fees"}))]}),
    );
    let found = shop::review([shop::finding()]);
    world.script(
        "auditor-review.sh",
        format!("grep -q '> + 50 5' && echo '{found}' || echo '{}'", shop::review([])),
    );
    assert_eq!(world.review_and_run("--depth deep").exits(1).standings(), ["F1 P1 proven"]);
    assert!(world.prompt("prober-probe.2").contains("repro.py\n> - 50 0\n> + 50 5\n\n"));
}
