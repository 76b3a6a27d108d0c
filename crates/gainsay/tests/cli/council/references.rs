//! Answers that refer to what is not there.

use super::*;

fn probe(message: &str) -> Value {
    json!({"message": message, "claim": "It is safe", "question": "Why?"})
}

fn closing(probe: &str) -> Value {
    json!({"closed": [{"probe": probe, "outcome": "unsubstantiated", "reason": "No source."}]})
}

#[test]
fn closure_of_no_probe_is_sent_back_and_the_ruling_is_kept() {
    let world = general();
    world.script("QUESTIONER-question.1", json!({"probes": [probe("M1")]}));
    world
        .script("QUESTIONER-question.2", closing("P1"))
        .script("QUESTIONER-question.3", closing("M6"));
    let report = council(&world, &format!("{GENERAL} --rounds 2")).exits(0).json();
    assert!(world.prompt("QUESTIONER-question.3").contains("M1 is no probe that is due"));
    assert_eq!(listed(&report["transcript"], &["kind"]).last().unwrap(), "unsubstantiated");
    assert_eq!(report["limitations"], json!([]));
}

/// For each step, an answer that refers to nothing, and what is said of it.
fn dangling() -> [(&'static str, Value, &'static str); 5] {
    [
        ("speak", speech(json!({"replies_to": ["M90"]})), "there is no message M90"),
        ("question", closing("M91"), "M91 is no probe"),
        (
            "moderate",
            json!({"converged": true, "clarifications": [probe("M92")]}),
            "M92 is no message",
        ),
        ("recommend", findings([problem(json!({"resolves": ["R93"]}))]), "no open regression R93"),
        ("confirm", results(&["VERIFIED", "VERIFIED"]), "there is no citation C2"),
    ]
}

#[test]
fn member_who_insists_is_heard_on_the_rest_and_the_slip_is_reported() {
    let world = code();
    for (step, answer, _) in dangling() {
        world.script(step, answer);
    }
    let report = council(&world, &format!("{CODE} --rounds 3")).exits(0).json();
    assert_eq!(listed(&report["fixes"], &["id", "status"]), ["F1 VERIFIED"]);
    for (_, _, words) in dangling() {
        assert!(report["limitations"].to_string().contains(words), "{words}");
    }
}

#[test]
#[ignore = "slow"]
fn hosts_answer_is_refused_at_once() {
    let world = code();
    let mut untried = Vec::from(dangling());
    let mut ran =
        world.gainsay("council --motion Merge --base main --rounds 3 --model host --format json");
    while ran.code == 5 {
        let waiting = ran.json();
        let step = text(&waiting["requests"][0]["step"]);
        for (_, answer, words) in untried.extract_if(.., |(name, ..)| *name == step) {
            answer_first(&world, &waiting, &answer).refuses(words);
        }
        let sound = world.read(world.outside("script").join(step)).parse().unwrap();
        answer_first(&world, &waiting, &sound).exits(0);
        ran = world.gainsay("resume --format json");
    }
    assert!(untried.is_empty() && ran.code == 0);
}

#[test]
fn hosts_response_to_no_finding_is_refused_in_a_review_too() {
    let world = shop::world();
    let waiting = world.gainsay("review --no-run --model host --format json").exits(5).json();
    answer_first(&world, &waiting, &shop::review([shop::finding()])).exits(0);
    let waiting = world.gainsay("resume --format json").exits(5).json();
    for fields in [json!({"finding": "F7"}), json!({"duplicate_of": "F7"})] {
        let response = shop::response(with(json!({"stance": "agree"}), fields));
        answer_first(&world, &waiting, &response).refuses("there is no finding F7");
    }
    answer_first(&world, &waiting, &shop::agreement()).exits(0);
}
