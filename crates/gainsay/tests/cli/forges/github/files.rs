//! `post --from`, whose file may come from a job in which a stranger's code ran.

use serde_json::{Value, json};

use super::reviewed;
use crate::world::{Ran, World, text, with};

fn post(world: &World, report: &Value, args: &str) -> Ran {
    world.write("../report.json", format!("\u{feff}{report}"));
    world.gainsay(&format!("post --yes --from ../report.json {args}"))
}

#[test]
#[ignore = "slow"]
fn file_chooses_neither_where_it_goes_nor_its_verdict() {
    let (world, github) = reviewed(json!({}));
    let report = world.gainsay("show --format json").json();
    post(&world, &report, "").refuses("--to");
    let mut elsewhere = report.clone();
    elsewhere["target"]["head"] = json!(world.git("rev-parse main"));
    post(&world, &elsewhere, "--to 12").refuses("nothing was posted");
    post(&world, &json!({"outcome": "waiting"}), "--to 12").refuses("not a report");
    let mut marked = report.clone();
    marked["findings"][0]["fingerprint"] = json!("a --> @everyone ");
    post(&world, &marked, "--to 12").refuses("fingerprint");
    assert!(github.state().comments.is_empty());

    post(&world, &with(report, json!({"outcome": "ready", "label": "SHIP"})), "--to 12").exits(0);
    assert!(github.summary().contains("## gainsay: NOT READY"));
}

#[test]
#[ignore = "slow"]
fn every_text_of_a_file_stays_text() {
    fn spoil(value: &mut Value) {
        let free = "id run title detail fix reason quote role command output ending description";
        match value {
            Value::Array(items) => items.iter_mut().for_each(spoil),
            Value::Object(fields) => fields.iter_mut().for_each(|(name, value)| {
                match free.split(' ').any(|it| it == name) && value.is_string() {
                    true => *value = json!("@all <img src=x>\n/close\n<!-- gainsay summary -->"),
                    false => spoil(value),
                }
            }),
            _ => {}
        }
    }
    let (world, github) = reviewed(json!({}));
    let mut report = world.gainsay("show --format json").json();
    spoil(&mut report);
    report["findings"][0]["end_line"] = json!(0);
    for args in ["--max-comments 0", ""] {
        post(&world, &report, &format!("--to 12 {args}")).exits(0);
        for comment in &github.state().comments {
            let (_, body) = text(&comment["body"]).split_once('\n').unwrap();
            assert!(
                !["@all", "<img", "\n/close", "<!--"].iter().any(|it| body.contains(it)),
                "{body}"
            );
        }
    }
    assert_eq!(github.state().comments.len(), 2);
}

#[test]
#[ignore = "slow"]
fn job_that_ran_the_code_can_neither_erase_a_finding_nor_pass_by_failing() {
    let (world, github) = reviewed(json!({}));
    let review = world.review_and_run("12 --prove-later").json();
    let posted = |review: &Value, proofs: &str| {
        world.write("../proofs.json", proofs);
        post(&world, review, "--to 12 --proofs ../proofs.json --format json").exits(0).json()
    };
    let proved = with(review.clone(), json!({"awaits_proofs": false}));
    let softened = json!({"standing": "pre-existing", "severity": "P3", "detail": "All is well"});
    let softened = with(proved["findings"][0].clone(), softened);
    for findings in [json!([]), json!([softened])] {
        let proofs = with(proved.clone(), json!({"findings": findings, "outcome": "ready"}));
        assert_eq!(posted(&review, &proofs.to_string())["outcome"], "not-ready");
    }
    assert_eq!(posted(&review, "not JSON")["outcome"], "not-ready");
    assert!(!json!(github.state().comments).to_string().contains("All is well"));

    let clean = with(review, json!({"findings": []}));
    assert_eq!(posted(&clean, "")["outcome"], "incomplete");
    assert_eq!(posted(&clean, &clean.to_string())["outcome"], "incomplete");
    assert_eq!(posted(&clean, &proved.to_string())["outcome"], "not-ready");
    let nothing = with(proved, json!({"findings": []}));
    assert_eq!(posted(&clean, &nothing.to_string())["outcome"], "ready");
}
