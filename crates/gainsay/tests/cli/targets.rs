//! What each target reviews, and that choosing it changes nothing of the user's.

use crate::shop;
use crate::store::git_with_store;
use crate::world::{World, text};

/// A branch with a commit, a staged file, an edit, an untracked file and an ignored one.
pub fn busy() -> World {
    let world = shop::world();
    world.write(".git/info/exclude", "ignored.py\n").write("ignored.py", "x = 0\n");
    world.write("staged.py", "x = 1\n").git("add staged.py");
    world.write("cart.py", "x = 2\n").write("lib/new.py", "x = 3\n");
    world
}

pub fn reviewed(world: &World, args: &str) -> String {
    world.review(args).exits(0).coverage().join(" ").replace(": read", "")
}

#[test]
#[ignore = "slow"]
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
#[ignore = "slow"]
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
#[ignore = "slow"]
fn patch_is_taken_from_standard_input_applied_or_not() {
    let world = shop::world();
    for (branch, flags) in
        [("topic", ""), ("main", ""), ("main", "--no-prefix"), ("main", "--color")]
    {
        world.git(&format!("switch --quiet {branch}"));
        let patch = world.git(&format!("diff -U2 {flags} main topic")).replace('\n', "\r\n");
        let ran = world.gainsay_with_input("review - --no-run --format json", patch).exits(3);
        assert_eq!(
            git_with_store(
                &world,
                &format!("show {}:shop.py", text(&ran.json()["target"]["head"]))
            ) + "\n",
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

/// The shop after somebody else's commit has reached `remote/main` and the branch, but not `main`.
fn behind(remote: &str) -> World {
    let world = shop::world();
    world.sh(&format!(
        "git clone -q --bare . ../fork; git clone -q -b main . ../parent
        git remote add origin ../fork; git remote add {remote} ../parent; git fetch -q origin
        (cd ../parent; echo x > theirs.py; git add .; git commit -qm Theirs)
        git fetch -q {remote}; git rebase -q {remote}/main"
    ));
    world
}

#[test]
#[ignore = "slow"]
fn commits_of_the_forks_parent_are_not_the_branchs() {
    assert_eq!(reviewed(&behind("upstream"), ""), "shop.py");
    let world = behind("company");
    for branch in ["topic", "main"] {
        world.git(&format!("branch --quiet --set-upstream-to company/main {branch}"));
        assert_eq!(reviewed(&world, ""), "shop.py");
        world.git(&format!("branch --unset-upstream {branch}"));
    }
    // Neither a colleague who took the work nor a push under another name makes it merged.
    world.sh("git update-ref refs/remotes/company/main topic; git push -qu origin topic:other");
    assert_eq!(reviewed(&world, ""), "shop.py theirs.py");
}

#[test]
#[ignore = "slow"]
fn base_that_is_behind_its_remote_gets_a_warning() {
    let world = behind("upstream");
    world.git("branch --quiet --set-upstream-to upstream/main main");
    let (ran, warning) = (world.review("--base main"), "main is behind upstream/main");
    assert!(
        ran.stderr.contains(warning) && ran.json()["limitations"].to_string().contains(warning)
    );
    assert!(!world.review("--base upstream/main").stderr.contains("behind"));
    world.git("rebase --quiet --onto main upstream/main");
    assert!(!world.review("--base main").stderr.contains("behind"));
}

#[test]
#[ignore = "slow"]
fn sparse_checkout_is_reviewed_with_what_lies_outside_its_cone() {
    for index in ["--sparse-index", "--no-sparse-index"] {
        let world = shop::world();
        world.write("in/a.py", "x = 1\n").write("out/b.py", "x = 2\n").commit("Add folders");
        world.sh(&format!("git sparse-checkout init --cone {index}; git sparse-checkout set in"));
        world.write("in/a.py", "x = 3\n").write("out/new.py", "x = 4\n");
        assert_eq!(reviewed(&world, "--uncommitted"), "in/a.py out/new.py");
    }
}

#[test]
fn frozen_work_is_what_git_add_would_make_of_it() {
    let world = shop::world();
    world.sh("mkdir folder linked; touch folder/a.py linked/a.py file.py gone.py tool.sh
        echo '*.py text=auto' > .gitattributes; git add .; git commit -qm More
        git switch -qc other; echo 1 > cart.py; git commit -qam One; git switch -q topic
        echo 2 > cart.py; git commit -qam Two; git merge -q other || true
        rm -r folder linked file.py gone.py; echo '#!' > folder; ln -s .. linked; chmod +x tool.sh
        mkdir file.py; printf 'x\\r\\n' > 'file.py/a \"b.py'");
    let head = world.review("--uncommitted").json()["target"]["head"].take();
    let frozen = git_with_store(&world, &format!("ls-tree -r {}", text(&head)));
    assert_eq!(frozen, world.sh("git add --all; git ls-tree -r $(git write-tree)"));
}

#[test]
fn attributes_that_the_work_adds_neither_filter_a_file_nor_blind_a_search() {
    let world = World::new();
    world
        .write("a.py", "def total():\n    return 1\n")
        .write("b.py", "from a import total\ntotal()\n");
    world.commit("Start");
    world.git("config filter.hide.clean 'echo hidden'");
    world.write(".gitattributes", "*.py -diff\na.py filter=hide\n");
    let ran = world.write("a.py", "def renamed():\n    return 1\n").review("");
    assert!(world.prompt("reader-review.1").contains("def renamed"));
    assert_eq!(ran.finding()["file"], "b.py");
}

#[test]
fn old_git_is_refused_by_its_version() {
    let mut world = shop::world();
    world.write("../bin/git", "#!/bin/sh\necho git version 2.33.8\n").sh("chmod +x ../bin/git");
    world.set("PATH", world.outside("bin"));
    world.review("").refuses("needs git 2.34 or later, and this is 2.33.8");
}
