//! What people and scripts read.

use serde_json::json;

use crate::shop;
use crate::world::{World, text, with};

fn shown(world: &World, args: &str) -> String {
    let run = world.gainsay("show --format json").json()["run"].clone();
    world.gainsay(&format!("show {args}")).exits(0).stdout.replace(text(&run), "RUN")
}

#[test]
fn report_leads_with_what_blocks_and_folds_the_rest() {
    let world = shop::world();
    let lesser = json!({"title": "The fee is fixed", "line": 4, "quote": "return 5", "severity": "P3", "kind": "design"});
    let invented = json!({"title": "Tax is lost", "quote": "tax()", "severity": "P2"});
    let findings = [lesser, json!({}), invented].map(|fields| with(shop::finding(), fields));
    world.script(
        "review",
        with(shop::review(findings), json!({"questions": ["Is 50 before tax?"]})),
    );
    let doubt =
        json!({"finding": "F2", "stance": "disagree-concern", "reason": "It may be wanted."});
    world.script("examine", shop::response(doubt)).review("").exits(1);
    insta::assert_snapshot!("terminal", shown(&world, ""));
    insta::assert_snapshot!("markdown", shown(&world, "--format markdown"));
}

#[test]
fn json_has_every_name_of_the_contract_and_files_match_standard_output() {
    let world = shop::reported(json!({}));
    let ran = world.review("--out ../r.md --json-out ../r.json").exits(1);
    assert_eq!(world.read("../r.json"), ran.stdout);
    assert!(world.read("../r.md").starts_with("# NOT READY"));
    for (object, names) in [
        (
            "",
            "format run protocol outcome label target coverage voices findings checks questions limitations usage",
        ),
        ("/target", "base head type design_heavy"),
        ("/coverage/files/0", "path status reason"),
        ("/voices/0", "role model verdict status"),
        (
            "/findings/0",
            "id fingerprint title detail severity kind file line quote fix standing reason",
        ),
        ("/findings/0", "support disposition reporters proof exchanges"),
        ("/usage", "calls reused input_tokens cached_tokens output_tokens cost_usd"),
    ] {
        for name in names.split(' ') {
            assert!(ran.json().pointer(&format!("{object}/{name}")).is_some(), "{object}/{name}");
        }
    }
}

#[test]
fn colour_needs_a_terminal_or_a_request_and_no_color_wins() {
    let mut world = shop::reported(json!({}));
    let ran = world.review("");
    assert!(ran.stderr.contains("\nreader reads …\n") && !ran.stderr.contains(['\u{1b}', '\r']));
    world.set("CLICOLOR_FORCE", "1");
    assert!(world.gainsay("show").stdout.contains('\u{1b}'));
    world.set("NO_COLOR", "1");
    assert!(!world.gainsay("show").stdout.contains('\u{1b}'));
}

#[test]
fn gate_follows_fail_on_and_proven_only() {
    let world = shop::reported(json!({"severity": "P2"}));
    for (args, code) in
        [("", 0), ("--fail-on P2", 1), ("--fail-on p3 --proven-only", 0), ("--fail-on none", 0)]
    {
        world.review(args).exits(code);
    }
}
