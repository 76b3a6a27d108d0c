//! What is counted, and what is reused.

use serde_json::json;

use super::{Study, outcomes, rulings, share};
use crate::shop;
use crate::world::{text, with};

fn reported() -> Study {
    let study = Study::new();
    study.script("reader-review.1", shop::review([shop::finding()]));
    study.corpus(&[study.regression(json!({"tags": ["small"]})), study.control(json!({}))]);
    study
}

#[test]
fn report_shows_each_review_each_ruling_and_the_figures() {
    let study = reported();
    let objection = json!({"file": "tax.py", "line": 1, "quote": "RATE = 20", "title": "A | <b>"});
    study.script("reader-review.3", shop::review([with(shop::finding(), objection)]));
    study.write("more.jsonl", {
        let fields = json!({"id": "on-purpose", "kind": "deliberate", "confirmed": false});
        study.control(fields).to_string()
    });
    let report = study.quick("more.jsonl");
    let figures = ["defects_found", "defects_proven", "controls_blocked", "deliberate_blocked"];
    assert_eq!(figures.map(|it| share(&report, it)), ["1/1", "0/1", "0/1", "1/1"]);
    assert_eq!(report["figures"]["calls"]["total"], 3.0, "the matcher's call is not the review's");
    assert_eq!(study.calls().len(), 4, "only a review with a candidate needs the matcher");

    let runs = report["trials"].as_array().unwrap().iter().map(|trial| text(&trial["run"]));
    let steady = |page: String| {
        let page = runs.clone().fold(page, |page, run| page.replace(run, "0123456789"));
        let varies = |line: &&str| line.contains("Time") || line.contains("Prompts");
        page.lines().filter(|line| !varies(line)).collect::<Vec<_>>().join("\n")
    };
    let ran = study.run("cases.jsonl more.jsonl --depth quick --no-run --out report.md").exits(0);
    insta::assert_snapshot!("terminal", steady(ran.stdout));
    assert!(study.read("report.md").contains("  - F1 P1 unexamined “A \\| &lt;b&gt;”\n"));

    let run = text(&report["trials"][0]["run"]);
    let shown = study.gainsay(&format!("eval show {run} --format json")).exits(0);
    assert_eq!(shown.standings(), ["F1 P1 unexamined"]);
    study.gainsay("eval show nothing").refuses("names no one run");
}

#[test]
fn finding_in_the_right_place_is_not_enough() {
    let study = reported();
    study.script("match", rulings(false));
    let report = study.quick("--case thresh*");
    assert_eq!(
        [share(&report, "defects_found"), outcomes(&report).join("")],
        ["0/1", "threshold not-ready"]
    );
}

#[test]
fn defect_that_the_review_set_aside_is_missed() {
    let study = reported();
    study.script("examine", shop::objection());
    study.script("reply", shop::response(json!({"action": "withdraw"})));
    let report = study.run("cases.jsonl --no-run --kind regression --format json").exits(0).json();
    let defect = &report["trials"][0]["defects"][0];
    assert_eq!((&defect["rulings"][0]["same"], &defect["found"]), (&json!(true), &json!(false)));
}

#[test]
fn more_cases_more_repeats_and_another_gate_pay_only_for_what_is_new() {
    let study = reported();
    let once = study.quick("--tag small");
    assert_eq!(study.calls(), ["matcher-match.1", "reader-review.1"]);
    study.script(
        "reader-review.3",
        shop::review([with(shop::finding(), json!({"severity": "P2"}))]),
    );

    let twice = study.quick("--repeat 2");
    assert_eq!(twice["trials"][0], once["trials"][0]);
    let expected =
        ["threshold not-ready", "threshold ready-with-fixes", "rate ready", "rate ready"];
    assert_eq!(outcomes(&twice), expected);
    let figures = ["defects_found", "defects_blocked", "same_outcome"];
    assert_eq!(figures.map(|it| share(&twice, it)), ["2/2", "1/2", "1/2"]);
    let interval =
        |report: &serde_json::Value| report["figures"]["defects_found"]["interval"].clone();
    assert_eq!(interval(&twice), interval(&once), "a repeat is no new evidence");

    std::fs::remove_dir_all(study.outside("repo")).unwrap();
    let stricter = study.quick("--repeat 2 --fail-on P2 --jobs 1");
    assert_eq!(figures.map(|it| share(&stricter, it)), ["2/2", "2/2", "2/2"]);
    assert_eq!(study.calls().len(), 6);
}

#[test]
fn lost_voice_is_asked_again_and_all_calls_of_the_run_count() {
    let study = reported();
    study.script("examine", shop::agreement());
    let args = "cases.jsonl --no-run --kind regression --format json";
    study.run(&format!("{args} --max-calls 1")).exits(3);
    let report = study.run(args).exits(0).json();
    let trial = &report["trials"][0];
    assert_eq!((&trial["calls"], &trial["cost_usd"]), (&json!(2), &json!(null)));
    assert_eq!(trial["findings"][0]["standing"], "upheld");
}

#[test]
fn matcher_that_fails_leaves_its_case_out_and_another_can_take_over() {
    let study = reported();
    let args = "cases.jsonl --depth quick --no-run --format json --judge-agent false";
    let report = study.run(args).exits(3).json();
    assert_eq!(outcomes(&report), ["rate ready"]);
    assert!(text(&report["unfinished"][0]["problem"]).contains("the matcher gave no answer"));
    assert_eq!(share(&study.quick(""), "defects_found"), "1/1");
    assert_eq!(study.calls(), ["matcher-match.1", "reader-review.1", "reader-review.2"]);
}

#[test]
fn no_review_is_forgotten_however_few_runs_the_user_keeps() {
    let study = reported();
    study.write("home/.config/gainsay/gainsay.toml", "keep-runs = 1\n");
    study.quick("");
    let calls = study.calls();
    study.quick("");
    assert_eq!(study.calls(), calls);
}

#[test]
fn evaluations_are_compared_on_the_cases_that_they_share() {
    let study = reported();
    study.quick("--json-out first.json");
    study.quick("--name blind --kind regression --json-out second.json");
    let page =
        study.gainsay("eval compare first.json second.json --format markdown").exits(0).stdout;
    for line in [
        "| Figure | first | blind |",
        "| threshold | regression | not-ready, found 1/1 | ready, found 0/1 |",
        "| Known defects found | 1 of 1, 100% \\[21–100\\] | 0 of 1, 0% \\[0–79\\] |",
        "- Left out: 1 case that not all have.",
    ] {
        assert!(page.contains(line), "{line} is not in:\n{page}");
    }
    study.gainsay("eval compare cases.jsonl").refuses("cases.jsonl is not an evaluation");
}
