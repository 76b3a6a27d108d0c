//! Host mode, and what a request gives away.

use serde_json::{Value, json};

use super::{LABEL, Study, outcomes, rulings, share};
use crate::shop;
use crate::world::{Ran, text};

const COMMAND: &str = "eval cases.jsonl --model host --no-run --format json";

fn pending(study: &Study) -> Vec<Value> {
    study.gainsay(COMMAND).exits(5).json()["requests"].as_array().unwrap().clone()
}

fn answer(study: &Study, request: &Value, answer: &Value) -> Ran {
    let args = format!("eval answer {} {}", text(&request["run"]), text(&request["id"]));
    study.gainsay_with_input(&args, answer.to_string())
}

fn is_about_the_threshold(study: &Study, request: &Value) -> bool {
    study.read(text(&request["path"])).contains("total > 50")
}

#[test]
#[ignore = "slow"]
fn requests_of_all_cases_are_listed_together_until_the_report_is_there() {
    let study = Study::new();
    study.sh("git clone --quiet --bare repo other");
    let elsewhere = study.control(json!({"id": "elsewhere", "repo": "other"}));
    study.corpus(&[study.regression(json!({})), study.control(json!({})), elsewhere]);
    let requests = pending(&study);
    let first = requests.iter().find(|it| is_about_the_threshold(&study, it)).unwrap();
    assert_eq!(requests.iter().filter(|it| it["group"] == first["group"]).count(), 2);
    assert_eq!((requests.len(), pending(&study)), (3, requests.clone()));

    answer(&study, first, &json!({"summary": "fine"})).refuses("\"findings\"");
    for request in &requests {
        answer(&study, request, &shop::review((request == first).then(shop::finding))).exits(0);
    }
    answer(&study, first, &shop::review([])).refuses("no pending request");
    for examination in pending(&study) {
        answer(&study, &examination, &shop::agreement()).exits(0);
    }

    let [matching] = &pending(&study)[..] else { panic!("only one review has a candidate") };
    assert_eq!((text(&matching["step"]), &matching["group"]), ("match", &first["group"]));
    assert!(study.read(text(&matching["path"])).contains(LABEL));
    answer(&study, matching, &json!({"rulings": [{"pair": 1}]})).refuses("rulings[0]");
    answer(&study, matching, &rulings(true)).exits(0);

    let report = study.gainsay(COMMAND).exits(0).json();
    assert_eq!(outcomes(&report), ["threshold not-ready", "rate ready", "elsewhere ready"]);
    assert_eq!(
        (share(&report, "defects_found"), &report["trials"][0]["calls"]),
        ("1/1".into(), &json!(2))
    );
}

#[test]
fn nothing_that_a_reviewer_gets_tells_the_case_its_label_or_what_came_later() {
    let study = Study::new();
    study.sh("mv repo telltale");
    study.corpus(&[study.regression(json!({"id": "telltale", "tags": ["giveaway"]}))]);
    let waiting = study.gainsay("eval cases.jsonl --model host --format json").exits(5).stdout;
    let listing: Value = serde_json::from_str(&waiting).unwrap();
    let path = text(&listing["requests"][0]["path"]);
    let files = study.sh(&format!("cd $(dirname {path})/../.. && find . && grep -r '' ."));
    assert!(files.contains("total > 50"));
    for secret in ["telltale", "giveaway", LABEL, "hindsight", "later.txt", "RATE"] {
        assert!(!files.contains(secret) && !waiting.contains(secret), "{secret}");
    }
}

#[test]
fn requests_whose_files_are_gone_are_written_again() {
    let study = Study::new();
    let before = pending(study.corpus(&[study.regression(json!({}))]));
    study.sh("rm -r home/.cache");
    assert_eq!(pending(&study), before);
    assert!(is_about_the_threshold(&study, &before[0]));
}
