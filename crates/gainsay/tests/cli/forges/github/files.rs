//! `post --from`, whose file may come from a job in which a stranger's code ran.

use serde_json::{Value, json};

use super::reviewed;
use crate::world::{Ran, World, text, with};

fn post(world: &World, report: &Value, args: &str) -> Ran {
    world.write("../report.json", format!("\u{feff}{report}"));
    world.gainsay(&format!("post --yes --from ../report.json {args}"))
}

#[test]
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
