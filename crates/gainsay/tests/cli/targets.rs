//! What each target reviews, and that choosing it changes nothing of the user's.

use crate::shop;
use crate::world::{World, text};

/// A branch with a commit, a staged file, an edit, an untracked file and an ignored one.
fn busy() -> World {
    let world = shop::world();
    world.write(".git/info/exclude", "ignored.py\n").write("ignored.py", "x = 0\n");
    world.write("staged.py", "x = 1\n").git("add staged.py");
    world.write("cart.py", "x = 2\n").write("lib/new.py", "x = 3\n");
    world
}

fn reviewed(world: &World, args: &str) -> String {
    world.review(args).exits(0).coverage().join(" ").replace(": read", "")
}

#[test]
fn each_target_reviews_its_own_files() {
    let world = busy();
    world.write(world.outside("fix.patch"), world.git("diff cart.py") + "\n");
    for (args, files) in [
        ("", "cart.py lib/new.py shop.py staged.py"),
        ("--base main", "shop.py"),
        ("--uncommitted", "cart.py lib/new.py staged.py"),
        ("--staged", "staged.py"),
        ("lib", "lib/new.py"),
        ("shop.py", "shop.py"),
        ("--uncommitted cart.py", "cart.py"),
        ("HEAD", "shop.py"),
        ("main", "cart.py shop.py"),
        ("main..topic", "shop.py"),
        ("../fix.patch", "cart.py"),
    ] {
        assert_eq!(reviewed(&world, args), files, "{args}");
    }
}

#[test]
fn review_leaves_files_index_and_branches_alone() {
    let world = busy();
    let state = || world.sh("cksum .git/index *.py; git for-each-ref refs/heads refs/stash; ls -A");
    let before = state();
    world.script("review.sh", "echo ruined > shop.py; git add -A; echo '{\"findings\": []}'");
    for args in ["", "--staged", "."] {
        world.review(args).exits(0);
    }
    assert_eq!(state(), before);
}

#[test]
fn first_line_says_what_was_chosen_and_left_out() {
    let stderr = busy().review("--base main").stderr;
    let line = stderr.lines().next().unwrap();
    assert!(
        line.starts_with("reviewing 1 commit since main")
            && line.ends_with("left out: uncommitted work"),
        "{line}"
    );
}

#[test]
fn only_the_branchs_own_change_is_reviewed_after_the_base_moves_on() {
    let world = shop::world();
    world.sh("git switch -q main; echo x > later.py; git add .; git commit -qm Later; git switch -q topic");
    for args in ["", "--base main", "main..topic"] {
        assert_eq!(reviewed(&world, args), "shop.py");
    }
}

#[test]
fn worktree_detached_head_and_subfolder_are_reviewed() {
    let mut world = shop::world();
    world.git("worktree add --quiet --detach ../linked topic");
    world.current = world.outside("linked");
    world.write("sub/a.py", "x = 1\n");
    world.current = world.outside("linked/sub");
    assert_eq!(reviewed(&world, ""), "shop.py sub/a.py");
    assert_eq!(reviewed(&world, "a.py"), "sub/a.py");
}

#[test]
fn repository_with_no_commit_is_reviewed() {
    let world = World::new();
    world.write("a.py", "x = 1\n");
    assert_eq!(reviewed(&world, ""), "a.py");
}

#[test]
fn plain_folder_is_reviewed_whole_and_gets_no_file_of_ours() {
    let mut world = World::without_git();
    world.write("a.py", "x = 1\n").write("node_modules/b.js", "b\n");
    assert_eq!(reviewed(&world, ""), "a.py");
    assert_eq!(world.sh("ls -A"), "a.py\nnode_modules");
    assert!(world.outside("home/.local/state/gainsay/journal.sqlite").exists());

    world.current = world.outside("tmp");
    assert_eq!(world.review("../repo").json()["usage"]["calls"], 0);
    assert_eq!(world.gainsay("resume --format json").exits(0).coverage(), ["a.py: read"]);
}

#[test]
fn empty_change_is_ready_with_no_call_and_the_whole_tree_needs_a_yes() {
    let world = shop::world();
    world.git("switch --quiet main");
    assert_eq!(world.review("").exits(0).json()["outcome"], "ready");
    assert!(world.calls().is_empty());
    assert_eq!(reviewed(&world, "--yes"), "cart.py shop.py");

    world.git("branch --move elsewhere");
    world.review("").refuses("no default branch");
}

#[test]
fn shallow_clone_gets_the_fetch_command_and_no_guessed_base() {
    let mut world = shop::world();
    world.commit("More");
    world.git("switch --quiet main");
    world.sh("git clone -q --depth 1 --branch topic --no-single-branch \"file://$PWD\" ../shallow");
    world.current = world.outside("shallow");
    for args in ["", "--base origin/main", "HEAD", "HEAD~1..HEAD"] {
        world.review(args).refuses("git fetch --unshallow");
    }
}

#[test]
fn unknown_target_is_refused_with_the_way_out() {
    let world = busy();
    world.review("nowhere").refuses("`nowhere` is not a path, a commit");
    world.review("--base origin/next").refuses("git fetch origin next");
    world.review("--base=--output=x").refuses("names no commit");
    world.review("ignored.py").refuses("no file that git does not ignore");
    world.write("main", "").review("main").refuses("both a path and a commit");
}

#[test]
fn patch_is_taken_from_standard_input_applied_or_not() {
    let world = shop::world();
    for (branch, flags) in [("topic", ""), ("main", ""), ("main", "--no-prefix")] {
        world.git(&format!("switch --quiet {branch}"));
        let patch = world.git(&format!("diff -U2 {flags} main topic")).replace('\n', "\r\n");
        let ran = world.gainsay_with_input("review - --no-run --format json", patch).exits(3);
        assert_eq!(
            world.git(&format!("show {}:shop.py", text(&ran.json()["target"]["head"]))) + "\n",
            shop::head()
        );
    }
}

#[test]
fn patch_with_wrong_counts_is_refused_by_its_hunk() {
    let world = shop::world();
    let patch = "--- a/shop.py\n+++ b/shop.py\n@@ -1,1 +1,2 @@\n def shipping(total):\n+    a()\n+    b()\n";
    world.gainsay_with_input("review -", patch).refuses("`@@ -1,1 +1,2 @@` at line 3");
    world.gainsay_with_input("review -", "a letter\n").refuses("does not apply");
}

#[test]
fn edits_and_commits_during_the_run_have_no_effect() {
    let world = shop::world();
    let pinned = world.git("rev-parse HEAD");
    let meddle =
        format!("cd '{}'; echo gone > shop.py; git commit -qam Moved", world.current.display());
    world.script("review.sh", format!("({meddle}); echo '{}'", shop::review([shop::finding()])));
    let ran = world.review("").exits(1);
    assert_eq!(
        (&ran.json()["target"]["head"], &ran.finding()["line"]),
        (&pinned.into(), &2.into())
    );
}

#[test]
fn frozen_work_survives_garbage_collection() {
    let world = busy();
    let head = world.review("").json()["target"]["head"].clone();
    world.sh("rm -r lib; git gc --quiet --prune=now");
    assert_eq!(world.git(&format!("show {}:lib/new.py", text(&head))), "x = 3");
}
