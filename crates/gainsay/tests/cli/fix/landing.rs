//! Nothing of the user's is lost, whatever they did meanwhile and wherever gainsay is killed.

use std::os::unix::process::CommandExt;

use super::{fix, fix_args, reviewed, reviewed_after, state, statuses};
use crate::shop;
use crate::world::{World, text};

const UNRELATED: &str = "git status --porcelain; git diff; git diff --cached; cat notes.txt";

fn do_unrelated_work(world: &World) {
    world.sh("echo '# staged' >> cart.py; git add cart.py; echo '# not' >> cart.py; echo mine > notes.txt");
}

#[test]
#[ignore = "slow"]
fn unrelated_work_line_ends_and_modes_stay_as_they_were() {
    let crlf = |world: &World| {
        world.write("shop.py", shop::head().replace('\n', "\r\n")).sh("chmod 700 shop.py");
        world.commit("Save it on Windows");
    };
    let Some(world) = reviewed_after(crlf) else { return };
    world.sh("git config merge.autoStash true; git config merge.ff false");
    do_unrelated_work(&world);
    let before = world.sh(UNRELATED);
    fix(&world, "").exits(0);
    assert_eq!(world.sh(UNRELATED), before);
    assert_eq!(world.git("show --name-only --format="), "shop.py\ntest_shop.py");
    assert_eq!(world.read("shop.py"), shop::BASE.replace('\n', "\r\n"));
    assert!(world.sh("ls -l shop.py").starts_with("-rwx------"));
    assert!(world.git("ls-tree HEAD shop.py").starts_with("100755"));
}

#[test]
#[ignore = "slow"]
fn whatever_has_moved_is_left_alone_and_the_patch_is_kept() {
    let Some(world) = reviewed() else { return };
    let reviewed = world.git("rev-parse HEAD");
    for (movement, why) in [
        ("git commit -q --allow-empty -m More", "topic has moved"),
        ("git switch -qc other", "topic is not checked out"),
        ("echo '# mine' >> shop.py", "shop.py changed after the review"),
        (
            "cp shop.py ../kept; echo '# staged' >> shop.py; git add shop.py; cp ../kept shop.py",
            "overwritten",
        ),
    ] {
        world.sh(movement);
        let before = state(&world);
        let delivery = fix(&world, "").exits(4).json()["delivery"].clone();
        assert!(text(&delivery["reason"]).contains(why), "{delivery}");
        assert_eq!(state(&world), before);
        world.git(&format!("apply --check {}", text(&delivery["patch"])));
        world.sh(&format!("git switch -q topic; git reset -q --hard {reviewed}"));
    }
    let calls = world.calls();
    world.gainsay("resume").exits(0);
    assert_eq!((world.git("rev-parse HEAD^"), world.calls()), (reviewed.clone(), calls));

    // Once the user has undone it, only asking again brings it back.
    world.git("reset -q --hard HEAD^");
    world.gainsay("resume");
    assert_eq!(world.git("rev-parse HEAD"), reviewed);
    fix(&world, "").exits(0);
    assert_eq!(world.git("rev-parse HEAD^"), reviewed);
}

#[test]
fn citation_that_no_longer_matches_is_skipped_at_no_cost() {
    let Some(world) = reviewed() else { return };
    world.write("shop.py", shop::BASE);
    let ran = fix(&world, "").exits(4);
    assert_eq!(
        (statuses(&ran), &ran.json()["usage"]["calls"]),
        (vec!["F1 SKIPPED".to_owned()], &0.into())
    );
    assert!(text(&ran.json()["fixes"][0]["reason"]).starts_with("stale"));
}

#[test]
#[ignore = "slow"]
fn uncommitted_work_is_fixed_in_place() {
    let Some(world) = reviewed_after(|world| drop(world.git("reset -q main"))) else { return };
    do_unrelated_work(&world);
    let history = || world.sh("git rev-parse HEAD; git ls-files --stage; cat cart.py");
    let before = history();
    assert_eq!(fix(&world, "").exits(0).json()["delivery"]["state"], "edited");
    assert_eq!((history(), world.read("shop.py")), (before, shop::BASE.to_owned()));
    fix(&world, "").exits(0);
    assert_eq!(world.read("test_shop.py").matches("fifty_is_free").count(), 1);
}

#[test]
#[ignore = "slow"]
fn patch_can_be_had_alone_and_applied_later_at_no_cost() {
    let Some(world) = reviewed() else { return };
    let before = state(&world);
    assert_eq!(
        fix(&world, "--patch-out ../fix.patch").exits(0).json()["delivery"]["state"],
        "patch-written"
    );
    assert_eq!(state(&world), before);
    assert_eq!(fix(&world, "").exits(0).json()["usage"]["calls"], 0);
    world.git("apply --check --reverse ../fix.patch");
}

#[test]
#[ignore = "slow"]
fn push_is_asked_for_goes_to_the_same_name_and_never_forces() {
    let Some(mut world) = reviewed() else { return };
    world.sh("git init -q --bare ../remote; git remote add origin ../remote; git push -q origin main topic; git branch -qu origin/main");
    let remote = |world: &World| world.git("-C ../remote rev-parse main topic");
    let before = remote(&world);
    fix(&world, "").exits(0);
    assert_eq!(remote(&world), before);

    world.sh("git push -q origin $(git commit-tree -p HEAD^ -m Theirs HEAD^^{tree}):topic");
    let theirs = remote(&world);
    assert!(text(&fix(&world, "--push").exits(4).json()["left"][0]).contains("not pushed"));
    assert_eq!(remote(&world), theirs);

    world.git("push -qf origin HEAD^:topic");
    assert_eq!(fix(&world, "--push").exits(0).json()["pushed_to"], "origin");
    assert_eq!(remote(&world), world.git("rev-parse main topic"));

    for who in ["AUTHOR", "COMMITTER"] {
        world.set(&format!("GIT_{who}_EMAIL"), "other@example.com");
    }
    fix(&world, "--push").refuses("none of the reviewed commits is yours");
}

/// Kills gainsay's process group as it starts its Nth git command, for each of the last of them.
#[test]
#[ignore = "slow"]
fn kill_at_any_step_of_the_landing_leaves_all_or_nothing() {
    let Some(mut world) = reviewed() else { return };
    do_unrelated_work(&world);
    fix(&world, "--patch-out ../fix.patch").exits(0);
    world.sh("cp -a . ../pristine");
    let (start, unrelated) = (world.git("rev-parse HEAD"), world.sh(UNRELATED));
    let git = "#!/bin/sh\nif [ -f ../fatal ]; then\n  echo >> ../started\n  \
        [ $(wc -l < ../started) != $(cat ../fatal) ] || kill -9 -$PPID\nfi\nexec /usr/bin/git \"$@\"\n";
    world.write("../bin/git", git).sh("chmod +x ../bin/git");
    world.set("PATH", format!("{}:/usr/bin:/bin", world.outside("bin").display()));
    let fix_until = |commands: usize| {
        world.sh("cd ..; find repo -mindepth 1 -delete; cp -a pristine/. repo");
        world.write("../fatal", commands.to_string());
        world.gainsay_command(&fix_args(&world, "")).process_group(0).output().unwrap();
        // A landing that is under way holds this lock.
        world.sh("rm ../fatal; flock .git/gainsay-landing true; wc -l < ../started; rm ../started")
    };
    let commands: usize = fix_until(0).trim().parse().unwrap();

    let mut seen = std::collections::BTreeSet::new();
    for moment in commands - 13..=commands {
        fix_until(moment);
        let is_committed = world.git("rev-parse HEAD") != start;
        assert_eq!(world.sh(UNRELATED), unrelated, "killed at {moment}");
        assert_eq!(world.read("shop.py") == shop::BASE, is_committed);
        seen.insert(is_committed);

        if moment % 2 == 0 {
            world.gainsay("resume").exits(0);
        }
        fix(&world, "").exits(0);
        assert_eq!(
            (world.git("rev-parse HEAD^"), world.sh(UNRELATED)),
            (start.clone(), unrelated.clone())
        );
    }
    assert_eq!(seen.len(), 2);
}
