//! What a review makes of the machine: what its runs borrow, and what the kernel allows.

use serde_json::json;

use crate::shop;
use crate::world::{Ran, World, finish, has};

const LIMIT: &str = "node_modules/limit/index.sh";

/// The change passes its suite only while the installed dependency says 2.
fn world() -> World {
    let world = World::new();
    world.write(".gitignore", "node_modules\n").write("package.json", "{}").write(LIMIT, "limit=2");
    world.write("size.sh", "size=1\n").commit("Start");
    world.write("size.sh", "size=2\n").script("reader-review", shop::review([]));
    world
}

fn suite() -> String {
    format!(
        "--test-command 'cat /proc/sys/kernel/random/uuid; . ./size.sh; . ./{LIMIT}; [ $size -le $limit ]'"
    )
}

#[test]
#[ignore = "slow"]
fn code_runs_again_only_in_a_changed_environment_and_answers_are_kept() {
    let world = world();
    let first = world.review_and_run(&suite()).exits(0).json();
    let again = world.review_and_run(&suite()).exits(0).json();
    assert_eq!((&again["checks"], &again["usage"]["calls"]), (&first["checks"], &json!(0)));

    let changed = world.write(LIMIT, "limit=1").review_and_run(&suite()).exits(1).json();
    assert_eq!(changed["run"], first["run"]);
    assert_eq!(world.calls().iter().filter(|call| call.starts_with("reader-review")).count(), 1);
    world.write(LIMIT, "limit=2").gainsay("resume").exits(0);
}

/// Reviews in namespaces of the test's own, after a script has set them up.
fn review_after(world: &World, script: &str, args: &str) -> Option<Ran> {
    let within = |script: &str| {
        let mut unshare = world.command("unshare");
        finish(unshare.args(["-rm", "sh", "-ec", script, env!("CARGO_BIN_EXE_gainsay")]), b"")
    };
    let review = format!("{script}; $0 review --format json {} {args}", world.agent_flag());
    has("a user namespace", within(script).code == 0).then(|| within(&review))
}

#[test]
fn machine_without_user_namespaces_still_runs_the_suite_and_changes_nothing_outside() {
    let world = world();
    let note = world.outside("home/note");
    let state = || world.sh(&format!("stat -c '%a %z' {}", note.display()));
    world.write(&note, "private");
    let before = state();
    let suite = format!(
        "! chmod 777 {0} && ! touch -c {0} && chmod +x size.sh && ./size.sh",
        note.display()
    );
    let forbid = "echo 0 >/proc/sys/user/max_user_namespaces";
    let args = format!("--sandbox builtin --test-command '{suite}'");
    let Some(ran) = review_after(&world, forbid, &args) else { return };
    let report = ran.exits(0).json();
    assert!(report["limitations"].to_string().contains("no user namespaces"), "{report:#}");
    assert_eq!(state(), before);
}

#[test]
#[ignore = "slow"]
fn run_that_fills_the_disk_is_stopped_and_proves_nothing() {
    let fill = "while :; do head -c 1M /dev/zero >>big; sleep 0.05; done";
    let small = "mount -t tmpfs -o size=32m small $TMPDIR";
    let args = format!("--require-tests --test-command '{fill}'");
    let Some(ran) = review_after(&world(), small, &args) else { return };
    assert!(ran.exits(3).stdout.contains("the disk is full"));
}
