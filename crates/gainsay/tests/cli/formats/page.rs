//! The HTML report. Verifications and councils have theirs opened by their own tests.

use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use super::reviewed;
use crate::shop;
use crate::world::{World, eventually, has_program, with};

#[test]
#[ignore = "slow"]
fn page_shows_the_evidence_and_works_by_mouse_by_keyboard_without_scripts_and_in_print() {
    if has_program("python3") {
        let world = reviewed(json!({"reproduction": shop::reproduction()}));
        world.review_and_run("").exits(1);
        world.browse("proof filters keyboard scriptless printed guarded sound");
    }
}

#[test]
#[ignore = "slow"]
fn thousand_findings_are_listed_and_filtered() {
    with_a_thousand_findings().browse("thousand");
}

#[test]
#[ignore = "a benchmark"]
fn page_speed() {
    with_a_thousand_findings().browse("timed");
}

fn with_a_thousand_findings() -> World {
    let world = World::new();
    let fees = |amount| String::from_iter((1..=1000).map(|n| format!("fee_{n} = {amount}\n")));
    world.write("fees.py", fees(1)).commit("Start");
    let finding = |n: u32| {
        let place = json!({"file": "fees.py", "line": n, "quote": format!("fee_{n} = 2")});
        let claim =
            json!({"title": format!("Fee {n} is doubled"), "severity": format!("P{}", n % 4)});
        with(with(shop::finding(), place), claim)
    };
    world.write("fees.py", fees(2)).script("review", shop::review((1..=1000).map(finding)));
    world.review("--depth quick").exits(1);
    world
}

#[test]
fn each_finding_has_the_diff_around_it_and_its_cause_with_secrets_masked() {
    let world = reviewed(json!({}));
    let secret = format!("ghp_{}", "a1B2".repeat(9));
    world.git("switch --quiet main");
    world.write("shop.py", shop::BASE.replace("return 0", &format!("return 0  # {secret}")));
    world.commit("Leak");
    let ran = world.write("shop.py", shop::head()).review("").exits(1);
    let report: serde_json::Value =
        serde_json::from_str(&crate::secrets::untagged(&ran.stdout)).unwrap();
    let findings = &report["findings"];
    assert_eq!(
        findings[0]["diff"].as_array().unwrap()[..5],
        [
            json!({"base": 1, "head": 1, "text": "def shipping(total):"}),
            json!({"base": 2, "head": null, "text": "    if total >= 50:"}),
            json!({"base": 3, "head": null, "text": "        return 0  # [masked]"}),
            json!({"base": null, "head": 2, "text": "    if total > 50:"}),
            json!({"base": null, "head": 3, "text": "        return 0"}),
        ]
    );
    assert_eq!(
        [&findings[1]["diff"], &findings[1]["cause_diff"]],
        [&json!(null), &findings[0]["diff"]]
    );
    assert!(!world.gainsay("show --format html").stdout.contains(&secret));
}

#[test]
#[ignore = "slow"]
fn quote_of_several_lines_is_indented_as_in_its_file() {
    for quote in ["if total > 50:\n        return 0", "\nif total > 50:\n  return 0 "] {
        let world = shop::reported(json!({"quote": quote}));
        let cited = json!([with(shop::citation(), json!({"quote": quote}))]);
        world.script("examine", shop::response(json!({"stance": "agree", "citations": cited})));
        world.review("--out ../r.md --html-out ../r.html").exits(1);
        assert!(world.read("../r.md").contains("\n     if total > 50:\n         return 0\n"));
        assert!(world.read("../r.html").contains("<pre>\nif total &gt; 50:\n    return 0</pre>"));
    }
}

#[test]
fn open_gives_the_browser_a_private_page_or_says_where_it_is() {
    let mut world = reviewed(json!({}));
    world.review("").exits(1);
    world
        .write("../browser", "#!/bin/sh\nln -s \"$1\" \"$HOME/opened\"\n")
        .sh("chmod +x ../browser");
    world.set("BROWSER", world.outside("browser"));
    let opened = world.outside("home/opened");
    for subject in ["", "F2"] {
        assert_eq!(world.gainsay(&format!("show {subject} --open")).exits(0).stdout, "");
        eventually(|| opened.exists());
        let page = world.read(&opened);
        assert_eq!(page, world.gainsay(&format!("show {subject} --format html")).stdout);
        assert_eq!(page.contains("pays for shipping"), subject.is_empty());
        assert_eq!(opened.metadata().unwrap().permissions().mode() & 0o777, 0o600);
        world.sh("rm ~/opened");
    }
    world.set("BROWSER", world.outside("no-browser"));
    world.gainsay("show --open").refuses(".html\nerror: cannot start a browser");
}
