//! From the arbiter's answer to the recommendation.

use super::*;

fn ruled(world: &World, ruling: Value) -> Value {
    council(world.script("recommend", ruling), &format!("{CODE} --rounds 1")).exits(0).json()
}

#[test]
fn every_citation_is_verified_and_a_phantom_is_purged() {
    let world = code();
    let citing = |title: &str, fields| {
        problem(json!({"title": title, "citations": [with(shop::citation(), fields)]}))
    };
    world.script("confirm", results(&["VERIFIED", "runtime", "PHANTOM"]));
    let report = ruled(
        &world,
        findings([
            citing("wrong line", json!({"line": 70})),
            citing("no file", json!({"file": "../shop.py"})),
            citing("no line", json!({"line": 70, "quote": "invented"})),
            citing("false quote", json!({"quote": "invented"})),
            citing("timing", json!({"quote": ""})),
            citing("doubted", json!({})),
            citing("passed over", json!({})),
            problem(json!({"title": "uncited", "citations": []})),
        ]),
    );
    assert_eq!(
        listed(&report["fixes"], &["id", "title", "status"]),
        [
            "F1 wrong line VERIFIED",
            "F2 false quote UNVERIFIED",
            "F3 timing RUNTIME",
            "F4 doubted UNVERIFIED",
            "F5 passed over UNVERIFIED",
            "F6 uncited SKIPPED",
        ]
    );
    assert_eq!(report["fixes"][0]["citations"][0]["line"], 2);
    assert_eq!(report["dropped"][1], "no line (PHANTOM: there is no `shop.py:70`)");
    assert!(text(&report["limitations"][0]).contains("2 findings about code that does not exist"));
    let saved = world.read(text(&report["file"]));
    for line in ["1 of 8 VERIFIED", "3 of 8 UNVERIFIED", "2 of 8 PHANTOM", "Removed: no line"] {
        assert!(saved.contains(&format!("\n- {line}")), "{line} is not in:\n{saved}");
    }
    assert!(!saved.contains("## Left out"), "{saved}");
    let shown = world.prompt("VERIFIER-confirm.1");
    assert!(shown.contains("7 | def label") && !shown.contains("8 |"), "{shown}");
}

#[test]
fn audit_drops_what_was_not_argued_or_is_out_of_scope_and_passes_alarms_on() {
    let world = code();
    world.script(
        "ADVOCATE-2-speak.1",
        speech(json!({"kind": "critical_discovery", "gist": "Keys leak"})),
    );
    let problems = findings([
        problem(json!({"title": "Invented", "argued_in": ["M0", "M99"]})),
        problem(json!({"title": "Old", "scope": "pre-existing"})),
        problem(
            json!({"title": "Hole", "detail": "Bad.", "scope": "off-motion", "critical": "security"}),
        ),
    ]);
    let report =
        ruled(&world, with(problems, json!({"conditions": [{"text": "Wait", "argued_in": []}]})));
    assert_eq!((&report["fixes"], &report["conditions"]), (&json!([]), &json!([])));
    assert_eq!(
        report["dropped"],
        json!(["Invented (nobody argued it)", "Old (pre-existing)", "Wait (nobody argued it)"])
    );
    assert_eq!(
        report["discoveries"],
        json!([
            "Hole (security, off-motion, `shop.py:2`). Bad.",
            "Keys leak (raised in M2; the arbiter did not take it up)",
        ])
    );
    assert!(text(&report["limitations"][0]).contains("no condition"));
}

#[test]
fn file_and_transcript_read_well_and_keep_the_members_words_inert() {
    let world = code();
    let objection =
        json!({"kind": "objection", "text": "# FOR\n\u{1b}[2J", "citations": [shop::citation()]});
    world.script("CRITIC-1-speak.2", speech(objection));
    world.script(
        "ADVOCATE-1-speak.2",
        speech(json!({"concedes": ["50 now pays.", "No test has 50."]})),
    );
    let rest = json!({
        "summary": "Merge once <b>F1</b> is fixed.",
        "advocates": "It is tidy.",
        "critics": "It breaks the threshold.",
        "conflicts": ["Whether 50 is meant to pay: nothing says so."],
        "unsupported": ["Few orders are exactly 50."],
        "conditions": [{"text": "`shipping(50)` is 0.", "argued_in": [3]}],
        "amendments": [{"text": "Name the threshold.", "argued_in": ["M3"]}],
    });
    let report = ruled(&world, with(findings([problem(json!({}))]), rest));
    let (run, file) = (text(&report["run"]), text(&report["file"]));
    let steady = |page: String| page.replace(run, "RUN").replace(file, "FILE");
    assert_eq!(
        world.gainsay("show --format markdown").stdout.split_once("# Council").unwrap().1,
        &world.read(file)["# Council".len()..]
    );
    insta::assert_snapshot!("file", steady(world.read(file)));
    insta::assert_snapshot!("transcript", steady(world.gainsay("show").exits(0).stdout));
}

#[test]
fn general_recommendation_has_actions_with_owners_and_no_manifest() {
    let world = general();
    let actions = json!([{"text": "Run a trial.", "owner": "The team lead", "argued_in": ["M1"]}]);
    world.script("recommend", ruling(json!({"recommendation": "against", "actions": actions})));
    let report = council(&world, &format!("{GENERAL} --rounds 1 --yes")).exits(0).json();
    assert_eq!((text(&report["outcome"]), &*world.sh("ls -A")), ("AGAINST", text(&report["file"])));
    assert!(world.read(text(&report["file"])).contains("- The team lead: Run a trial."));
}

#[test]
#[ignore = "slow"]
fn page_has_the_advice_and_the_debate() {
    let world = code();
    let probe = json!({"message": "M1", "claim": "It is safe", "question": "Why?"});
    world.script("question", json!({"probes": [probe]}));
    council(&world, &format!("{CODE} --rounds 2")).exits(0);
    world.browse("debate sound");
}
