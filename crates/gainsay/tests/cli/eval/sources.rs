//! Where cases come from: files, AACR-Bench, and a repository's history.

use serde_json::{Value, json};

use super::{Study, share};
use crate::shop;
use crate::world::{World, text};

#[test]
fn mistakes_are_refused_before_any_call() {
    let study = Study::new();
    study.corpus(&[study.regression(json!({}))]);
    study.run("cases.jsonl cases.jsonl").refuses("two cases have the id `threshold`");
    study.run("cases.jsonl --case threshold,other*").refuses("no case has an id like `other*`");
    study.run("cases.jsonl --tag large").refuses("no case has the tag `large`");
    study.run("cases.jsonl --kind clean").refuses("no such case");
    study.run("cases.jsonl --format html").refuses("no html format");
    study.run("cases.jsonl --json-out missing/a.json").refuses("cannot write");
    study.run("cases.jsonl --judge-agent absent-program").refuses("was not found");
    study.run("repo").refuses("has no dataset/positive_samples.json");
    assert!(study.calls().is_empty());
}

#[test]
fn comments_of_aacr_bench_are_counted_by_category_and_make_no_control() {
    let study = Study::new();
    let comment = |path, category| json!({"note": "Mind this.", "path": path, "side": "right", "from_line": 3, "to_line": 2, "category": category});
    let pull = |number, comments: Value| {
        json!({
            "githubPrUrl": format!("https://github.com/acme/repo/pull/{number}"),
            "source_commit": study.commits[0], "target_commit": study.commits[1],
            "project_main_language": "Python", "comments": comments,
        })
    };
    let comments = json!([comment("shop.py", "Code Defect"), comment("cart.py", "Performance")]);
    study.write(
        "bench/dataset/positive_samples.json",
        json!([pull(7, comments), pull(8, json!([]))]).to_string(),
    );
    study.script("review", shop::review([shop::finding()]));

    let report = study.run("bench --depth quick --no-run --format json").exits(0).json();
    assert_eq!(report["trials"][0]["case"], "aacr-repo-7");
    let figures = ["comments_found", "defects_found", "controls_blocked"];
    assert_eq!(figures.map(|it| share(&report, it)), ["1/2", "0/0", "0/0"]);
    let by_category = json!({"figures": report["figures"]["comments_found_by_category"]});
    assert_eq!(["Code Defect", "Performance"].map(|it| share(&by_category, it)), ["1/1", "0/1"]);
}

#[test]
#[ignore = "slow"]
fn mined_corpus_has_what_fixes_point_back_to_and_can_be_evaluated() {
    let world = World::new();
    world.write("shop.py", shop::BASE).write("cart.py", shop::CALLER).commit("Start");
    let control = world.write("tax.py", "RATE = 20\n").commit("Add the rate");
    let blamed = world.write("shop.py", shop::head()).commit("Tidy the threshold");
    let named = world.write("pay.py", "def pay(sum):\n    send(sum)\n").commit("Pay (#5)");
    world.write("shop.py", format!("# Moved down.\n{}", shop::head())).commit("Explain");
    world.sh("for n in $(seq 16); do git commit -q --allow-empty -m Wait; done");
    world.write("shop.py", format!("# Moved down.\n{}", shop::BASE)).commit("Fix orders of 50");
    world.write("pay.py", "def pay(sum):\n    assert sum\n    send(sum)\n");
    world.commit("Refuse nothing\n\nBroken since #5.");
    world.write("tax.py", "RATE = 20  # percent\n").commit("Fix a comment");

    let corpus = world.gainsay("eval mine").exits(0).stdout;
    let cases = corpus.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let cases = cases.map(|case| {
        let (kind, defect) = (text(&case["kind"]), &case["defects"][0]);
        format!("{} {kind} {}:{}", text(&case["head"]), defect["file"], defect["line_start"])
    });
    let expected = [
        format!("{named} regression \"pay.py\":null"),
        format!("{blamed} regression \"shop.py\":2"),
        format!("{control} clean null:null"),
    ];
    assert_eq!(Vec::from_iter(cases), expected);
    assert!(!world.current.join(".git/gainsay").exists());

    world.write(world.outside("mined.jsonl"), corpus);
    let agent = world.agent_flag();
    let ran = world.gainsay(&format!("eval ../mined.jsonl --clones .. --no-run {agent}"));
    assert!(ran.exits(0).stdout.contains("The labels of 3 cases are unconfirmed"));
}
