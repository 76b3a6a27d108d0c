//! SARIF and rdjson.

use serde_json::{Value, json};

use super::reviewed;
use crate::shop;
use crate::world::{World, text, with};

fn run(world: &World, args: &str) -> Value {
    world.gainsay(&format!("show {args} --format sarif")).exits(0).json()["runs"][0].take()
}

#[test]
#[ignore = "slow"]
fn sarif_has_the_open_findings_with_fingerprints_that_outlast_a_move() {
    let world = reviewed(json!({}));
    let fingerprint =
        world.review("--sarif-out ../r.sarif").exits(1).finding()["fingerprint"].take();
    let before = run(&world, "");
    assert_eq!(before["invocations"][0]["executionSuccessful"], true);
    let [first, second] = &before["results"].as_array().unwrap()[..] else { panic!("{before}") };
    assert_eq!([&first["level"], &second["level"]], ["error", "note"]);
    assert_eq!(first["ruleId"], before["tool"]["driver"]["rules"][0]["id"]);
    assert_eq!(first["partialFingerprints"]["gainsay/v1"], fingerprint);
    assert_eq!(run(&world, "F2")["results"], json!([second]));

    world.write("shop.py", format!("\n\n{}", shop::head())).review("").exits(1);
    let moved = &run(&world, "")["results"][0];
    assert_eq!(moved["locations"][0]["physicalLocation"]["region"]["startLine"], 4);
    assert_eq!(moved["partialFingerprints"], first["partialFingerprints"]);
    world.validates_as_sarif("../r.sarif");
}

#[test]
fn sarif_of_an_incomplete_review_is_no_success() {
    let world = shop::world();
    world.gainsay("review --no-run --sarif-out ../r.sarif").exits(3);
    let invocation = &run(&world, "")["invocations"][0];
    assert_eq!(invocation["executionSuccessful"], false);
    assert_ne!(invocation["toolExecutionNotifications"], json!([]));
    world.validates_as_sarif("../r.sarif");
}

#[test]
#[ignore = "slow"]
fn finding_with_no_line_on_the_head_names_none_or_the_first() {
    let removed = json!({"side": "base", "quote": "if total >= 50:"});
    let world = shop::reported(removed);
    world.review("--sarif-out ../removed.sarif").exits(1);
    let location =
        || world.gainsay("show --format rdjson").json()["diagnostics"][0]["location"].take();
    assert_eq!(location(), json!({"path": "shop.py"}));

    world.write("../claims.toml", "[[claims]]\nkind = 'unchecked'");
    world.gainsay("verify --no-run --claims ../claims.toml --sarif-out ../none.sarif").exits(1);
    assert!(world.gainsay("show --format annotations").stdout.starts_with("::error title="));
    let place = &run(&world, "")["results"][0]["locations"][0]["physicalLocation"];
    assert_eq!(place["artifactLocation"]["uri"], ".");
    world.validates_as_sarif("../removed.sarif ../none.sarif");
}

#[test]
#[ignore = "slow"]
fn sarif_stays_within_what_github_takes_and_says_what_it_left_out() {
    let world = shop::reported(json!({}));
    let mut report = world.review("").json();
    for (detail, most) in [(String::new(), 5000), ("x".repeat(5000), 4000)] {
        let finding = with(report["findings"][0].take(), json!({"detail": detail}));
        report["findings"] = vec![finding; 5001].into();
        let sarif =
            gainsay_core::Format::Sarif.report(&serde_json::from_value(report.clone()).unwrap(), 0);
        let run = sarif.parse::<Value>().unwrap()["runs"][0].take();
        let results = run["results"].as_array().unwrap();
        assert!((3000..=most).contains(&results.len()) && run.to_string().len() < 10_000_000);
        assert_ne!(results[0]["partialFingerprints"], results[1]["partialFingerprints"]);
        let notice =
            text(&run["invocations"][0]["toolExecutionNotifications"][0]["message"]["text"]);
        assert!(notice.contains(&format!("no room for {} more", 5001 - results.len())), "{notice}");
    }
}

#[test]
fn rdjson_has_the_open_findings() {
    let world = reviewed(json!({}));
    world.review("").exits(1);
    let diagnostics = world.gainsay("show --format rdjson").json()["diagnostics"].take();
    assert_eq!([&diagnostics[1]["severity"], &diagnostics[2]], [&json!("INFO"), &Value::Null]);
    assert_eq!(
        diagnostics[0],
        json!({
            "message": "P1 agreed: An order of exactly 50 pays for shipping\n\n\
                        Claim: `shipping(50)` was 0 and is now 5.\n\nFix: Compare with `>=`.",
            "location": {"path": "shop.py", "range": {"start": {"line": 2}, "end": {"line": 2}}},
            "severity": "ERROR",
            "code": {"value": "regression"},
        })
    );
}
