//! What is debated, by whom, and with which models.

use super::*;

/// The first round of a council in host mode, whose clerk says nothing of use.
fn convene(world: &World, args: &str) -> (Ran, Value) {
    let mut ran = world.gainsay(&format!("council --model host --format json {args}")).exits(5);
    if ran.json()["requests"][0]["role"] == "CLERK" {
        answer_first(world, &ran.json(), &json!({"probes": []})).exits(0);
        ran = world.gainsay("resume --format json").exits(5);
    }
    let request = serde_json::from_str(&world.read(text(&ran.json()["requests"][0]["path"])));
    (ran, request.unwrap())
}

#[test]
fn bad_input_is_refused_before_any_call() {
    let world = general();
    world.write("long", "word ".repeat(20_000)).write("blank", "\u{feff}\r\n");
    for (args, words) in [
        ("", "there is no motion"),
        ("--motion-file blank", "there is no motion"),
        ("--motion-file gone", "cannot read gone"),
        ("--motion-file long", "limit of 64 KiB"),
        ("--motion x --sarif-out page", "a council has no sarif format"),
        ("--motion x --n 1", "--n must be from 2"),
        ("--motion x --roles A:B", "2 advocates and 1 critic"),
        ("--motion x --roles A,B:C --skeptic", "1 advocate and 2 critics"),
        ("--motion x --roles A,B,C", "does not match the seats"),
        ("--motion x --roles A,../B:C", "`../B` cannot be the name"),
        ("--motion x --roles A,B:arbiter", "two members named ARBITER"),
        ("--motion x --model-critic nonsense", "`nonsense` is not a model"),
    ] {
        council(&world, args).refuses(words);
    }
    assert_eq!(world.calls(), [""; 0]);
    let world = code();
    council(&world, "--motion 'Merge PR 12'").refuses("remote");
    world.git("switch --quiet main");
    council(&world, CODE).refuses("nothing is new here");
}

#[test]
fn general_motion_neither_copies_nor_shows_the_folder() {
    for world in [World::without_git(), shop::world()] {
        world.write("diary.txt", "private\n");
        let (ran, request) = convene(&world, "--motion 'Publish diary.txt as a book'");
        assert!(ran.stderr.contains("GENERAL motion"), "{}", ran.stderr);
        assert_eq!(world.sh(&format!("ls -A {}", text(&request["trees"]["head"]))), "");
        let blob = world.git("hash-object diary.txt");
        assert_eq!(world.sh(&format!("find .. -name {}", &blob[2..])), "");
    }
}

#[test]
#[ignore = "slow"]
fn code_that_a_motion_names_is_in_the_brief() {
    let world = shop::world();
    world.git("diff main --output=../repo/fix.patch");
    for (args, shown) in [
        ("--motion 'Inline cart.py.'", "## cart.py (as it is now)\n     1 | from shop"),
        ("--motion 'Use attrs in this repository'", "- cart.py\n"),
        ("--motion 'Merge topic into main'", "-    2 |     if total >= 50:"),
        ("--motion 'Should we rewrite `due`?'", "## cart.py (as it is now)"),
        ("--motion 'Revert main..topic'", "-    2 |     if total >= 50:"),
        ("--motion 'Apply fix.patch'", "-    2 |     if total >= 50:"),
        ("--motion-file fix.patch", "about the code as it stands"),
        ("--motion '合并这个改动' --base main", "-    2 |     if total >= 50:"),
        ("--motion 'Merge this change' --type general", "There is no code"),
    ] {
        assert!(text(&convene(&world, args).1["prompt"]).contains(shown), "{args}");
    }
}

#[test]
fn seats_follow_the_flags_and_a_name_gives_a_focus() {
    let world = general();
    let roles = "--n 3 --skeptic --roles 'Research, perf lead : SECURITY,B,C' --rounds 1";
    let report = council(&world, &format!("{GENERAL} {roles}")).exits(0).json();
    assert_eq!(
        listed(&report["members"], &["role"]).join(" "),
        "Research perf-lead SECURITY B C QUESTIONER ARBITER"
    );
    let prompt = |role: &str| world.prompt(&format!("{role}-speak.1"));
    assert!(
        prompt("perf-lead").contains("argue for the motion.\nYour special concern is performance")
    );
    assert!(prompt("SECURITY").contains("against the motion.\nYour special concern is security"));
    assert!(!prompt("Research").contains("special concern"));
}

#[test]
fn models_follow_the_complexity_and_then_the_overrides() {
    let world = World::without_git();
    let medium = "--motion 'Migrate all billing to one vendor'";
    let high = "--motion 'Migrate all billing, or maybe wait'";
    for (args, cast) in [
        (format!("{GENERAL} --model claude"), "claude:sonnet; QUESTIONER: claude:haiku"),
        (
            format!("{medium} --model claude"),
            "claude:sonnet; ARBITER: claude:opus; QUESTIONER: claude:haiku",
        ),
        (
            format!("{high} --model claude --model-advocate sonnet"),
            "claude:sonnet; ARBITER: claude:opus; CRITIC-1: claude:opus; QUESTIONER: claude:haiku",
        ),
        (format!("{high} --model claude:small"), "claude:haiku; VERIFIER: claude:sonnet"),
        (
            format!("{GENERAL} --model claude:opus --model-critic host --model-questioner top"),
            "claude:opus; CRITIC-1: host; VERIFIER: claude:sonnet",
        ),
    ] {
        let ran = world.gainsay(&format!("council {args} --type code --max-calls 0")).exits(3);
        assert!(ran.stderr.contains(&format!("model: {cast}\n")), "{args}: {}", ran.stderr);
    }
}
