//! Nothing of gainsay's enters the user's repository, and stored runs outlive their branches.

use std::fs;

use serde_json::json;

use crate::shop;
use crate::targets::{busy, reviewed};
use crate::world::{Ran, World, has_program, listed, text};

const FORGET: &str = "git reflog expire --expire=now --all; git gc --quiet --prune=now";

/// Every object and ref that the user's git can see.
pub fn contents(world: &World) -> String {
    world.sh("git cat-file --batch-all-objects --batch-check; git for-each-ref")
}

/// How many runs the store keeps objects for.
pub fn kept_runs(world: &World) -> usize {
    fs::read_dir(world.current.join(".git/gainsay/store/sha1/runs")).unwrap().count()
}

/// Runs git with the store's objects in sight.
pub fn git_with_store(world: &World, args: &str) -> String {
    world.sh(&format!("GIT_ALTERNATE_OBJECT_DIRECTORIES=.git/gainsay/store/sha1/kept git {args}"))
}

fn resumes_whole(world: &World, files: &[String]) {
    let calls = world.calls();
    assert_eq!(world.gainsay("resume --format json").exits(0).coverage(), files);
    assert_eq!(world.calls(), calls);
}

#[test]
#[ignore = "slow"]
fn no_target_leaves_an_object_or_a_ref() {
    let world = busy();
    world.write(world.outside("fix.patch"), world.git("diff cart.py") + "\n");
    let before = contents(&world);
    for args in ["", "--uncommitted", "--staged", ".", "HEAD", "../fix.patch", "--dry-run"] {
        world.review(args).exits(0);
    }
    world.gainsay("recheck");
    assert_eq!(contents(&world), before);
    world.git("fsck --no-dangling");
}

#[test]
#[ignore = "slow"]
fn run_outlives_its_branch_and_garbage_collection() {
    let publish = "git clone -q --bare . ../remote; git remote add origin ../remote; git fetch -q";
    // With no remote, not even the default branch can be trusted to stay.
    let rewrite = "git rm -q cart.py; git commit -q --amend -m Other";
    for (before, after) in [(publish, "git remote remove origin"), ("", rewrite)] {
        let world = busy();
        world.sh(before);
        let files = world.review("").exits(0).coverage();
        world.sh(&format!(
            "git reset -q --hard; git clean -qfd; git switch -q main; git branch -qD topic
            {after}; {FORGET}"
        ));
        resumes_whole(&world, &files);
    }
}

#[test]
fn run_outlives_its_worktree_with_the_state_in_a_folder_of_any_name() {
    let mut world = shop::world();
    world.set("GAINSAY_STATE_DIR", world.outside("state: \"a\\b\""));
    world.git("worktree add --quiet -b side ../linked");
    let main = std::mem::replace(&mut world.current, "".into());
    world.current = world.outside("linked");
    world.write("a.py", "x = 1\n").commit("Add a");
    let files = world.write("b.py", "x = 2\n").review("").exits(0).coverage();
    world.current = main;
    world.sh(&format!("git worktree remove --force ../linked; git branch -qD side; {FORGET}"));
    resumes_whole(&world, &files);
}

#[test]
#[ignore = "slow"]
fn sha256_shallow_and_partial_clones_are_reviewed_and_stay_sound() {
    for (format, clone) in [("sha256", ""), ("sha1", "--depth 1"), ("sha1", "--filter=blob:none")] {
        let mut world = World::without_git();
        world.git(&format!("init --quiet --initial-branch=main --object-format={format}"));
        world.git("config uploadpack.allowFilter true");
        world.write("a.py", "x = 1\n").commit("Start");
        world.write("a.py", "x = 2\n").commit("Go on");
        world.sh(&format!("git clone -q {clone} \"file://$PWD\" ../clone"));
        world.current = world.outside("clone");
        world.write("a.py", "x = 3\n").write("b.py", "y = 1\n");
        let before = contents(&world);
        assert_eq!(reviewed(&world, ""), "a.py b.py");
        assert_eq!(contents(&world), before);
        world.sh(&format!("git checkout -q .; rm b.py; {FORGET}; git fsck"));
        resumes_whole(&world, &["a.py: read".into(), "b.py: read".into()]);
    }
}

#[test]
#[ignore = "slow"]
fn what_no_run_needs_leaves_the_store() {
    let world = shop::world();
    world.write(world.outside("home/.config/gainsay/gainsay.toml"), "keep-runs = 1");
    let stored = || {
        let objects = git_with_store(&world, "cat-file --batch-all-objects --batch");
        assert_eq!(world.sh("find .git/gainsay/store/sha1/scratch -type f"), "");
        ["first_draft", "second_draft", "third_draft"].map(|word| objects.contains(word))
    };
    world.write("a.py", "first_draft = 1\n").review("").exits(0);
    world.write("a.py", "second_draft = 1\n").review("--dry-run").exits(0);
    assert_eq!(stored(), [true, false, false]);
    let files = world.write("a.py", "third_draft = 1\n").review("").exits(0).coverage();
    assert_eq!(stored(), [false, false, true]);
    world.sh(&format!("rm a.py; {FORGET}"));
    resumes_whole(&world, &files);
}

/// Version 0.1 had the same journal, and kept a run's head in the user's objects, under a ref.
fn keep_under_a_ref(world: &World, ran: &Ran) -> String {
    let report = ran.json();
    let (run, head) = (text(&report["run"]), text(&report["target"]["head"]));
    world.sh(&format!(
        "cp .git/gainsay/store/sha1/kept/pack/* .git/objects/pack; rm -r .git/gainsay/store
        git update-ref refs/gainsay/{run} {head}; git pack-refs --all"
    ));
    head.to_owned()
}

#[test]
#[ignore = "slow"]
fn runs_that_were_kept_under_refs_move_to_the_store() {
    let world = busy();
    let ran = world.review("").exits(0);
    let head = keep_under_a_ref(&world, &ran);
    world.git("update-ref refs/gainsay/fetching/0123-0 main");
    world.git("update-ref refs/gainsay/0123456789 main");
    world.gainsay("runs").exits(0);
    let of_another_journal = "refs/gainsay/0123456789";
    assert_eq!(world.git("for-each-ref --format='%(refname)' refs/gainsay"), of_another_journal);
    world.sh(&format!("git reset -q --hard main; git clean -qfd; {FORGET}"));
    assert!(!contents(&world).contains(&head));
    resumes_whole(&world, &ran.coverage());
}

/// The failing test was never committed, so after the move only the store has it.
#[test]
#[ignore = "slow"]
fn run_that_was_kept_under_a_ref_still_opens_and_rechecks() {
    if !has_program("python3") {
        return;
    }
    let world = shop::reported(json!({"reproduction": shop::reproduction()}));
    let test = |total, cost| {
        format!(
            "import unittest, shop\nclass Shop(unittest.TestCase):\n    \
            def test_{total}(self): self.assertEqual(shop.shipping({total}), {cost})\n"
        )
    };
    world.write("test_small.py", test(10, 5)).commit("Add a test");
    world.write("test_fifty.py", test(50, 0));
    let ran = world.review_and_run("--test-command 'python3 -m unittest -v'").exits(1);
    let head = keep_under_a_ref(&world, &ran);

    assert_eq!(world.gainsay("show --format json").exits(0).standings(), ran.standings());
    world.sh(&format!("rm test_fifty.py; {FORGET}"));
    assert!(!contents(&world).contains(&head));
    let states = |code| {
        listed(&world.gainsay("recheck --format json").exits(code).json()["findings"], &["state"])
    };
    assert_eq!(states(1), ["open", "open"]);
    world.write("shop.py", shop::BASE);
    assert_eq!(states(0), ["fixed", "fixed"]);
}
