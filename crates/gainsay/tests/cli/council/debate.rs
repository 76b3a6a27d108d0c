//! Who speaks when, what they hear, and what happens when they fail.

use super::*;

fn probe(message: &str) -> Value {
    json!({"message": message, "claim": "Output stays the same", "question": "Says who?"})
}

#[test]
fn longest_default_council_takes_25_calls_that_share_their_brief() {
    let world = code();
    world.script("question", json!({"probes": [probe("M1")]}));
    let report = council(&world, CODE).exits(0).json();
    assert_eq!((&report["usage"]["calls"], &report["rounds"]), (&json!(25), &json!(4)));

    let prefix = |call: &str| world.prompt(call).split("# The schema").next().unwrap().to_owned();
    let brief = prefix("ADVOCATE-1-speak.1");
    assert!(
        brief.contains("+    2 |     if total > 50:") && brief.contains("> Tidy the threshold")
    );
    for call in world
        .calls()
        .iter()
        .filter(|call| !call.starts_with("VERIFIER") && !call.starts_with("CLERK"))
    {
        assert_eq!(prefix(call), brief, "{call}");
    }
    assert!(!world.prompt("VERIFIER-confirm.1").contains("My case"));
}

#[test]
fn critic_reads_alone_and_then_hears_advocates_who_did_not_hear_each_other() {
    let world = code();
    world.script("ADVOCATE-1-speak.1", speech(json!({"text": "First opening"})));
    world.script("CRITIC-1-speak.1", speech(json!({"text": "Private note"})));
    council(&world, CODE).exits(0);
    let hearing = |words| {
        Vec::from_iter(world.calls().into_iter().filter(|it| world.prompt(it).contains(words)))
    };
    assert_eq!(hearing("Private note"), ["CRITIC-1-speak.2"]);
    let heard = |call: &str| hearing("First opening").contains(&call.to_owned());
    assert_eq!(
        ["ADVOCATE-2-speak.1", "CRITIC-1-speak.1", "CRITIC-1-speak.2"].map(heard),
        [false, false, true]
    );
}

#[test]
fn members_of_a_side_speak_at_once() {
    let world = general();
    for (one, other) in [(1, 2), (2, 1)] {
        let calls = world.outside("script").display().to_string();
        let wait =
            format!("until [ -d {calls}/calls/ADVOCATE-{other}-speak.1 ]; do sleep 0.05; done");
        world.script(&format!("ADVOCATE-{one}-speak.1.sh"), format!("{wait}; cat {calls}/speak"));
    }
    let report = council(&world, &format!("{GENERAL} --rounds 1 --timeout 60")).exits(0).json();
    assert_eq!(report["absences"], json!([]));
}

#[test]
fn probes_and_clarifications_are_answered_even_when_the_debate_converges() {
    let world = general();
    let closure =
        json!({"closed": [{"probe": "M6", "outcome": "Unsubstantiated", "reason": "No source."}]});
    world.script("QUESTIONER-question.1", json!({"probes": [probe("M2")]}));
    world.script("QUESTIONER-question.2", closure);
    world.script("moderate", json!({"converged": true, "clarifications": [probe("M3")]}));
    let ran = council(&world, GENERAL).exits(0);
    let report = ran.json();
    assert_eq!(
        listed(&report["transcript"], &["speaker", "kind"])[5..],
        [
            "QUESTIONER probe",
            "CRITIC-1 position",
            "ARBITER clarification",
            "ARBITER ruling",
            "ADVOCATE-1 summary",
            "ADVOCATE-2 summary",
            "CRITIC-1 summary",
            "QUESTIONER unsubstantiated",
        ]
    );
    assert!(world.prompt("ADVOCATE-2-speak.3").contains("asked something in M6."));
    assert!(world.prompt("CRITIC-1-speak.3").contains("asked something in M8."));
    assert!(!world.prompt("ADVOCATE-1-speak.3").contains("asked something"));
    assert!(ran.stderr.contains("\nM6 QUESTIONER to ADVOCATE-2, probe: Output stays the same\n"));
    let saved = world.read(text(&report["file"]));
    assert!(saved.contains("\"Output stays the same\": unsubstantiated. No source."), "{saved}");
}

#[test]
fn false_quote_concedes_the_point() {
    let world = code();
    let invented = with(shop::citation(), json!({"quote": "if total >= 50:"}));
    world.script("ADVOCATE-1-speak.1", speech(json!({"citations": [invented]})));
    let report = council(&world, &format!("{CODE} --rounds 1")).exits(0).json();
    assert!(world.prompt("ARBITER-recommend.1").contains("False quote, so the point"));
    assert!(
        world.read(text(&report["file"])).contains("ADVOCATE-1: a point in M1, by a false quote")
    );
}

#[test]
fn member_who_fails_is_named_and_stays_out_when_the_run_is_resumed() {
    let world = general();
    world.script("ADVOCATE-2-speak.2.sh", "exit 1").script("QUESTIONER-question.sh", "exit 1");
    let report = council(&world, GENERAL).exits(0).json();
    assert_eq!(
        listed(&report["absences"], &["role", "turn"]),
        ["ADVOCATE-2 speaks in round 2", "QUESTIONER reads round 1"]
    );
    assert!(
        world.read(text(&report["file"])).contains("## Missing from this council\n\n- ADVOCATE-2")
    );
    let resumed = world.gainsay("resume --format json").exits(0).json();
    assert_eq!(
        (&resumed["usage"]["calls"], &resumed["transcript"]),
        (&json!(0), &report["transcript"])
    );
}

#[test]
#[ignore = "slow"]
fn losing_a_side_or_the_arbiter_or_the_budget_stops_the_run_until_it_is_resumed() {
    for (failure, flags, words) in [
        ("CRITIC-1-speak.2.sh", "", "no critic is left"),
        ("ARBITER-recommend.1.sh", "", "no arbiter is left"),
        ("unused", "--max-calls 4", "--max-calls 4 was reached"),
    ] {
        let world = general();
        world.script(failure, "exit 1");
        let ran = council(&world, &format!("{GENERAL} --rounds 2 {flags}")).exits(3);
        assert!(ran.stderr.contains(words), "{}", ran.stderr);
        assert_eq!(recommendations(&world), 0);
        let resumed = world.gainsay("resume --format json --max-calls 25").exits(0);
        assert_eq!(resumed.json()["absences"], json!([]));
        assert!(!resumed.stderr.contains("M1 "), "{}", resumed.stderr);
    }
}

#[test]
fn supervisor_tries_a_member_three_times_and_then_seats_a_stand_in() {
    let world = general();
    world.script("CRITIC-1-speak.sh", "exit 1").script("ADVOCATE-1-speak.1.sh", "exit 1");
    let ran = council(&world, &format!("{GENERAL} --rounds 1 --supervised")).exits(0);
    let calls = |role: &str| world.calls().iter().filter(|it| it.starts_with(role)).count();
    assert_eq!([calls("CRITIC-1-speak"), calls("CRITIC-1-STAND-IN")], [3, 2]);
    assert_eq!(listed(&ran.json()["absences"], &["role"]), ["CRITIC-1"]);
    assert!(ran.stderr.contains("heartbeat") && ran.json()["absences"][0]["replaced"] == true);
    assert_eq!(world.read(".council/council-result.json"), ran.stdout);
}

#[test]
#[ignore = "slow"]
fn host_holds_a_council_and_the_first_commands_yes_still_counts() {
    let world = code();
    let mut ran = world.gainsay(&format!("council {CODE} --model host --format json --yes"));
    assert_eq!(listed(&ran.json()["requests"], &["role"]), ["CLERK"]);
    while ran.code == 5 {
        let waiting = ran.json();
        for request in waiting["requests"].as_array().unwrap() {
            let answer = format!("answer {} {}", text(&waiting["run"]), text(&request["id"]));
            world.gainsay_with_input(&answer, r#"{"findings": []}"#).refuses("refused");
            let scripted = world.read(world.outside("script").join(text(&request["step"])));
            world.gainsay_with_input(&answer, scripted).exits(0);
        }
        ran = world.gainsay("resume --format json");
    }
    assert_eq!(ran.exits(0).json()["decision"], "yes");
    let runs = world.gainsay("runs --format json").json();
    assert_eq!(
        listed(&runs, &["outcome", "description"]),
        ["CONDITIONAL council: Merge this change"]
    );
    world.gainsay("show F1").refuses("is a council");
}
