use std::fs;
use std::io::Write;
use std::path::Path;

use serde_json::{Value, json};

use crate::world::World;

/// Each case is a folder with round files, and with what `adverse` made of them.
#[test]
fn result_is_that_of_adverse_in_every_recorded_case() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/adverse");
    let Ok(entries) = fs::read_dir(folder) else {
        // They are no part of the repository, so this skip is allowed even on CI.
        let _ = writeln!(std::io::stderr(), "skipped: a test needs the cases in ../shared/adverse");
        return;
    };
    let cases = Vec::from_iter(entries.map(|it| it.unwrap().path()).filter(|it| it.is_dir()));
    assert!(!cases.is_empty());
    for case in cases {
        let mut world = World::without_git();
        let second = if case.join("round2.json").exists() { "--round2 round2.json" } else { "" };
        let out = world.outside("out.json");
        world.current.clone_from(&case);
        let ran = world.gainsay(&format!(
            "synthesize --round1 round1.json {second} --json-out {}",
            shell_words::quote(out.to_str().unwrap())
        ));
        ran.exits(world.read("expected.exit").trim().parse().unwrap());
        assert_eq!(world.read(out).trim_end(), world.read("expected.json"), "{}", case.display());
    }
}

#[test]
fn rounds_are_merged_by_title_and_a_negative_score_blocks() {
    let world = World::without_git();
    let review = |verdict, title, severity| {
        let finding = json!({"severity": severity, "title": title, "file": "a.py", "line": "3-4"});
        json!({"verdict": verdict, "summary": "a | b", "findings": [finding]})
    };
    let first = json!({
        "one": review("reject", "The <b> leaks", "info"),
        "two": review("conditional", "the  <B> leaks!", "critical"),
    });
    let edge = json!([{"title": "the <b> leaks", "reason": "It is closed."}]);
    world.write("1.json", format!("\u{feff}{first}"));
    world.write(
        "2.json",
        json!({"one": {"challenge": edge}, "three": {"challenge": edge}}).to_string(),
    );

    let args = "synthesize --round1 1.json --round2 2.json";
    insta::assert_snapshot!(world.gainsay(args).exits(1).stdout);
    let ran = world.gainsay(&format!("{args} --out r.md --json-out r.json --html-out r.html"));
    assert_eq!(ran.exits(1).stdout, "");
    assert_eq!(world.read("r.json").parse::<Value>().unwrap()["consensus_score"], -0.25);
    let page = world.read("r.html");
    assert!(page.contains("<h3>The &lt;b&gt; leaks") && page.contains("three</b> <span>objects"));
}

#[test]
fn reviewers_own_files_are_combined_and_an_unknown_verdict_is_named() {
    let world = World::without_git();
    for (persona, verdict) in [("auditor", "reject"), ("adversary", "Reject")] {
        let findings = [json!({"severity": "critical", "title": "It leaks"})];
        let review = json!({"persona": persona, "verdict": verdict, "findings": findings});
        world.write(format!("{persona}.json"), review.to_string());
    }
    for files in ["auditor.json adversary.json", "auditor.json --round1 adversary.json"] {
        let ran = world.gainsay(&format!("synthesize --round1 {files} --html-out r.html")).exits(1);
        assert!(ran.stdout.contains("1 finding from 2 reviewers: 1 critical"), "{}", ran.stdout);
        for shown in [ran.stdout, ran.stderr, world.read("r.html")] {
            assert!(shown.contains("Reject") && shown.contains("counts as no vote"), "{shown}");
        }
    }
}

#[test]
fn bad_round_file_is_named_with_the_place() {
    let world = World::without_git();
    for (content, words) in [
        ("{\n  \"a\": {,}}", "r.json is not JSON: key must be a string at line 2 column 9"),
        ("null", "r.json is not a JSON object"),
        (r#"{"a": {"findings": {}}}"#, "r.json: `a.findings` is not a list"),
        (r#"{"a": {}, "b": {}, "a": {}}"#, "`a` answers twice"),
        (r#"{"persona": "a", "verdict": "approve"}"#, "takes two reviews, and --round1 has 1"),
    ] {
        world.write("r.json", content).gainsay("synthesize --round1 r.json").refuses(words);
    }
    world.gainsay("synthesize --round1 gone.json").refuses("cannot read gone.json");
}
