//! Agent programs that misbehave, played by shell scripts.

use serde_json::json;

use super::script;

#[test]
fn missing_program_is_named_with_the_command_that_installs_it() {
    let ran = script::world().detecting().gainsay("review --format json --no-run --model codex");
    ran.lacks(&["`codex`", "not on PATH", "npm install -g @openai/codex@"]);
}

#[test]
fn spent_quota_is_a_failure_even_with_exit_0() {
    let world = script::world().detecting();
    let result = json!({"subtype": "success", "is_error": true, "result": "Usage limit reached"});
    world.stand_in("claude", &format!("echo '{result}'"));
    let ran = world.gainsay("review --format json --no-run --model claude --depth deep --jobs 1");
    assert_eq!(ran.lacks(&["Usage limit reached", "gainsay resume"]).usage()["calls"], 1);
}

#[test]
#[ignore = "slow"]
fn program_that_hangs_or_prints_without_end_is_ended_at_the_limit() {
    let world = script::world().detecting();
    for (script, seconds, words) in
        [("/bin/sleep 600", 1, "timed out after 1 s"), ("/usr/bin/yes", 600, "printed more than")]
    {
        world.stand_in("gemini", script);
        world
            .gainsay(&format!("review --format json --no-run --model gemini --timeout {seconds}"))
            .lacks(&[words]);
    }
}

#[test]
fn prompt_is_never_an_argument_and_need_not_be_read() {
    let world = script::world();
    world.write("long.txt", "a line of the change\n".repeat(7000)).commit("Add much");
    let world = world.detecting();
    let result = json!({"is_error": false, "structured_output": {"findings": []}});
    world.stand_in(
        "claude",
        &format!("case \"$*\" in *'a line of the change'*) exit 9;; esac; echo '{result}'"),
    );
    world.gainsay("review --no-run --model claude --depth quick").exits(0);
}
