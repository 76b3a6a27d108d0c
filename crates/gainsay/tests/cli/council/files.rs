//! The saved recommendation, earlier councils, the registry, the gate and the manifest.

use std::io::Write;

use super::*;
use crate::world::has_program;

const MANIFEST: &str = "council-fix-manifest.json";
const REGISTRY: &str = "council-fix-registry.md";

/// Runs gainsay at a terminal, where a person types `input`, and returns the screen.
fn at_terminal(world: &World, args: &str, input: &str) -> String {
    let line = format!("{} {args}", env!("CARGO_BIN_EXE_gainsay"));
    let child = world.command("script").args(["-qec", &line, "/dev/null"]).spawn().unwrap();
    child.stdin.as_ref().unwrap().write_all(input.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    let screen = String::from_utf8_lossy(&output.stdout).into_owned();
    assert!(output.status.success(), "{screen}");
    screen
}

#[test]
fn any_motion_is_saved_in_the_current_folder() {
    let world = general();
    for (motion, slug) in [("../../A/B тест: 四天?", "a-b-тест-四天"), ("/?/", "motion")]
    {
        let report = council(&world, &format!("--motion '{motion}' --rounds 1")).exits(0).json();
        let file = text(&report["file"]);
        assert_eq!(file["2026-01-01-120000".len()..], format!("-council-{slug}.md"));
        assert!(world.read(file).starts_with("# Council recommendation: FOR"));
    }
}

#[test]
#[ignore = "slow"]
fn next_council_is_briefed_on_the_latest_and_overwrites_nothing() {
    let world = code();
    world.write("2020-01-01-000000-council-merge-this-change.md", "Long ago");
    world.write("2999-01-01-000000-council-merge-this-change-too.md", "Another matter");
    world.write(MANIFEST, "mine").write(".git/info/exclude", format!("*-000000-*\n{MANIFEST}.1\n"));
    let args = format!("{CODE} --rounds 1 --yes");
    let first = council(&world, &args).exits(0);
    assert!(first.stderr.contains(&format!("the earlier {MANIFEST} is now {MANIFEST}.1")));
    assert!(council(&world, &args).exits(0).stderr.contains("(1 file)"));
    let brief = world.prompt("ARBITER-recommend.2");
    assert!(brief.contains(text(&first.json()["file"])) && brief.contains("> Do it."));
    assert!(!brief.contains("Long ago") && !brief.contains("Another matter"));
    assert_eq!((recommendations(&world), &*world.read(format!("{MANIFEST}.1"))), (4, "mine"));
}

#[test]
fn yes_writes_the_manifest_and_marks_the_registry_once() {
    let world = code();
    let registry = |mark: &str| {
        format!(
            "\u{feff}Notes\r\n\r\n| Resolved By | Fix Description | Owner |\r\n|-|-|-|\r\n\
             | old.md | Settled | |\r\n| | Still open | x |\r\n\r\n| {mark} | Raise the limit | é |"
        )
    };
    world.write(REGISTRY, registry("-")).write("Makefile", "test:\n\ttrue\n");
    world.write(".git/info/exclude", REGISTRY);
    world.script("recommend", findings([problem(json!({"resolves": ["R2", "R7"]}))]));
    let report = council(&world, &format!("{CODE} --rounds 1")).exits(0).json();
    let brief = world.prompt("CRITIC-1-speak.1");
    assert!(
        brief.contains("R2:\n> Fix Description: Raise the limit") && !brief.contains("Settled")
    );
    assert!(!world.current.join(MANIFEST).exists() && world.read(REGISTRY) == registry("-"));

    for _ in 0..2 {
        assert_eq!(
            world.gainsay("resume --yes --format json").exits(0).json()["file"],
            report["file"]
        );
    }
    assert_eq!((recommendations(&world), &*world.sh("ls *.json*")), (1, MANIFEST));
    assert_eq!(world.read(REGISTRY), registry(text(&report["file"])));
    let manifest: Value = serde_json::from_str(&world.read(MANIFEST)).unwrap();
    assert_eq!(
        ["recommendation_file", "arbiter_verdict", "branch", "test_command"]
            .map(|it| text(&manifest[it])),
        [text(&report["file"]), "CONDITIONAL", "topic", "make test"]
    );
    assert_eq!(
        listed(&manifest["fixes"], &["id", "severity", "file", "description"]),
        ["F1 P1 shop.py Compare with `>=`."]
    );
}

#[test]
#[ignore = "slow"]
fn person_is_asked_what_they_mean_may_amend_the_motion_and_is_not_asked_twice() {
    if !has_program("script") {
        return;
    }
    let world = general();
    world.script("CLERK-question", json!({"about": "general"}));
    world.script("CLERK-question.1", json!({"about": "general", "question": "What of them?"}));
    let args = format!("council {}", with_agent(&world, "--motion Fridays? --rounds 1"));
    let screen = at_terminal(&world, &args, "Take them off\nmodify\nTake half of them off\n\n");
    assert_eq!((screen.matches("Proceed? [y/N/modify]").count(), recommendations(&world)), (2, 2));
    assert!(screen.contains("What of them?"), "{screen}");
    assert!(world.prompt("ARBITER-recommend.1").contains("> Fridays?\n> Take them off\n"));
    assert!(world.prompt("ARBITER-recommend.2").contains("motion\n\n> Take half of them off\n"));
    assert!(!at_terminal(&world, "resume", "").contains("Proceed?"));
    assert_eq!(world.gainsay("show --format json").json()["decision"], "no");
}

#[test]
#[ignore = "slow"]
fn chain_fix_goes_on_to_a_race_after_a_yes() {
    if !crate::world::has_program("python3") {
        return;
    }
    let world = crate::fix::scripted(code());
    let args = format!("{CODE} --chain-fix --test-command 'python3 -m unittest'");
    let ran = council(&world, &format!("{args} --yes")).exits(0);
    assert_eq!(ran.json()["delivery"]["commit"], world.git("rev-parse HEAD"));
    assert_eq!(
        listed(&ran.json()["fixes"][0]["attempts"], &["role"]),
        ["minimal", "refactoring", "rewriting"]
    );
    assert!(world.read("council-fix-report.md").starts_with("# FIXED"));
    assert!(world.current.join(".council/council-result.json").exists());
    // The council's files are no uncommitted work, so the panel goes on to the branch.
    let panel = world.review("--protocol panel");
    assert_eq!(panel.coverage(), [".gitignore: read", "test_shop.py: read"]);

    let world = crate::fix::scripted(code());
    assert_eq!(council(&world, &args).exits(0).json()["outcome"], "CONDITIONAL");
    assert_eq!(world.read("shop.py"), shop::head());
}
