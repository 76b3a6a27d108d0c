//! `gainsay doctor`.

use super::KEY;
use crate::shop;
use crate::world::{World, has_program, text};

#[test]
fn each_thing_is_listed_with_what_is_wrong_and_what_mends_it() {
    let mut world = shop::world().detecting();
    world.stand_in("claude", r#"echo '{"loggedIn": false}'"#);
    world.stand_in("opencode", "true");
    for (name, value) in [
        ("OPENAI_API_KEY", KEY),
        ("AZURE_OPENAI_API_KEY", KEY),
        ("GEMINI_API_KEY", "“a key”"),
        ("GITHUB_TOKEN", KEY),
    ] {
        world.set(name, value);
    }
    let doctor = "doctor --sandbox none --test-command 'echo no database; exit 1'";
    insta::assert_snapshot!(world.gainsay(doctor).exits(0).stdout);
}

#[test]
fn sandbox_is_tried_out_and_a_repository_with_no_tests_is_told_so() {
    if !has_program("bwrap") {
        return;
    }
    let found = shop::world().detecting().gainsay("doctor --format json").exits(0).json();
    let detail = |area| {
        text(&found.as_array().unwrap().iter().find(|it| it["area"] == area).unwrap()["detail"])
    };
    assert!(detail("sandbox").ends_with("passed its self-test"), "{found}");
    assert_eq!(detail("tests"), "none was found in HEAD");
}

#[test]
fn model_that_the_settings_name_is_examined_even_outside_a_repository() {
    let world = World::without_git().detecting();
    for (args, remedy) in [
        ("", "set up one of those below, or use --model host"),
        ("--model anthropic", "set ANTHROPIC_API_KEY to a valid key"),
        ("--model codex", "run `npm install -g @openai/codex@0.177.3`"),
        ("--agent llm", "check --agent"),
    ] {
        let chosen =
            &world.gainsay(&format!("doctor --no-run --format json {args}")).exits(0).json()[0];
        assert_eq!([&chosen["health"], &chosen["remedy"]], ["broken", remedy]);
    }
}
