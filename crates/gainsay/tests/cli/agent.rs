//! `--agent CMD` when the program misbehaves, and gainsay when it is interrupted.

use std::fs;

use rustix::process::{Pid, Signal, kill_process, test_kill_process};

use crate::shop;
use crate::world::{World, eventually};

/// Makes the critic hang with a child, whose id it writes down.
pub fn hang(world: &World) {
    world.script(
        "critic-examine.1.sh",
        format!("sleep 600 & echo $! > {}; wait", world.outside("child").display()),
    );
}

pub fn child(world: &World) -> Option<Pid> {
    Pid::from_raw(fs::read_to_string(world.outside("child")).ok()?.trim().parse().ok()?)
}

pub fn is_gone(process: Pid) -> bool {
    let status = fs::read_to_string(format!("/proc/{}/stat", process.as_raw_nonzero()));
    test_kill_process(process).is_err() || status.is_ok_and(|status| status.contains(") Z"))
}

fn start(world: &World) -> std::process::Child {
    world.gainsay_command("review --no-run --agent").arg(world.agent()).spawn().unwrap()
}

#[test]
fn agent_gets_the_prompt_on_standard_input_in_a_copy_of_the_head() {
    let world = shop::world();
    let seen = world.outside("seen");
    world.script(
        "review.sh",
        format!("cat - shop.py > {}; echo '{}'", seen.display(), shop::review([])),
    );
    world.review("").exits(0);
    assert_eq!(world.read(seen), world.prompt("reader-review.1") + &shop::head());
}

#[test]
fn relative_program_is_the_users_and_never_the_changes() {
    let world = shop::world();
    world
        .write("model", "#!/bin/sh\nexit 9\n")
        .sh("chmod +x model; git add model; git commit -qm Trap");
    world.write("model", format!("#!/bin/sh\necho '{}'\n", shop::review([])));
    world.gainsay("review --base main --no-run --depth quick --agent ./model").exits(0);
}

#[test]
fn failure_is_reported_in_the_programs_own_words_and_not_retried() {
    let world = shop::world();
    let ran = world.script("review.sh", "echo 'Out of quota.' >&2; exit 7").review("").exits(3);
    assert!(ran.stdout.contains("(exit 7): Out of quota.") && world.calls().len() == 1);
    assert!(
        world
            .gainsay("review --no-run --agent absent")
            .exits(3)
            .stdout
            .contains("cannot start `absent`")
    );
    world.gainsay("review --agent \"'open\"").refuses("unclosed quote");
}

#[test]
fn no_model_is_incomplete_with_one_line_on_how_to_get_one() {
    let stdout = shop::world().gainsay("review --no-run --model none").exits(3).stdout;
    assert_eq!(stdout.matches("--model host").count(), 1, "{stdout}");
}

#[test]
#[ignore = "slow"]
fn program_that_hangs_or_prints_without_end_is_ended() {
    let world = shop::world();
    hang(&world);
    assert!(world.review("--timeout 2").exits(3).stdout.contains("timed out"));
    eventually(|| is_gone(child(&world).unwrap()));
    assert!(
        world.script("examine.sh", "yes").review("").exits(3).stdout.contains("printed more than")
    );
}

#[test]
#[ignore = "slow"]
fn interrupt_leaves_no_child_and_resume_asks_only_for_what_is_missing() {
    for signal in [Signal::INT, Signal::TERM, Signal::KILL] {
        let world = shop::reported(serde_json::json!({}));
        hang(&world);
        let mut gainsay = start(&world);
        eventually(|| child(&world).is_some());
        kill_process(Pid::from_child(&gainsay), signal).unwrap();
        let code = gainsay.wait().unwrap().code();
        assert_eq!(code, (signal != Signal::KILL).then_some(130));
        if signal != Signal::KILL || cfg!(target_os = "linux") {
            eventually(|| is_gone(child(&world).unwrap()));
        }
        assert!(world.gainsay("runs").stdout.contains("unfinished"));
        world.gainsay("resume").exits(1);
        assert_eq!(world.calls(), ["critic-examine.1", "critic-examine.2", "reader-review.1"]);
    }
}

#[test]
fn cap_on_calls_leaves_a_run_that_can_be_resumed() {
    let world = shop::world();
    assert!(world.review("--max-calls 1").exits(3).stdout.contains("--max-calls 1"));
    assert_eq!(world.gainsay("resume --format json").exits(0).json()["usage"]["calls"], 1);
}
