//! What a checkout has besides the files of a commit.

use serde_json::json;

use super::{check_with, report};
use crate::checks::changed;
use crate::world::{World, has_program};

fn world() -> World {
    changed(&[("a.py", "a = 1\n")], &[("a.py", "a = 2\n")], "Tidy")
}

#[track_caller]
fn assert_passes(world: &World, script: &str) {
    let report = check_with(world, script).exits(0).json();
    assert_eq!(report["checks"][0]["status"], "passed", "{report}");
}

#[test]
#[ignore = "slow"]
fn suite_has_its_own_history_and_nothing_else_of_the_repository() {
    let world = world();
    world.sh("git tag -am one v1 HEAD~; git remote add origin https://me:hidden@example.com/a.git");
    let later = world.write("a.py", "a = 3\n").commit("Later");
    world.sh("git tag v2; git checkout -q HEAD~");
    let script = format!(
        r#"set -ex
        if grep -q 2 a.py; then git describe | grep ^v1-1-g; git show HEAD~:a.py; else test $(git describe) = v1; fi
        test -z "$(git status --porcelain)$(git remote)"
        test "$(git tag)" = v1
        git fsck
        git cat-file -e {later} && exit 1
        ! grep -r hidden .git"#
    );
    assert_passes(&world, &script);
}

#[test]
#[ignore = "slow"]
fn reproduction_cannot_tell_the_sides_apart_by_git() {
    let world =
        changed(&[("a.py", "a = 1\n"), ("old", "deleted long ago")], &[("old", "")], "Tidy");
    world.write("a.py", "a = 2\n").write("new.py", "").commit("Count");
    let command = "git log --format=%s%H; git status --short; git diff; git show HEAD~:old; echo broken; exit 1";
    report(&world, ("a.py", "a = 2"), json!({"command": command}));
    let proof = &world.review_and_run("HEAD --depth quick").finding()["proof"];
    let output = proof["head"]["output"].as_str().unwrap();
    assert_eq!(proof["base"]["output"], output);
    assert!(output.starts_with("Tidy") && !output.contains("long ago"), "{output}");
}

#[test]
#[ignore = "slow"]
fn line_ends_are_those_of_a_checkout() {
    let world = world();
    world.write(".gitattributes", "* text=auto eol=crlf\n*.sh eol=lf\nraw -text\n");
    for name in ["a.txt", "b.sh", "raw"] {
        world.write(name, "one\ntwo\n");
    }
    world.write("binary", "\0\n").commit("Add");
    world.write("a.py", "a = 3\n").commit("Count");
    let sums = "cksum a.txt b.sh raw binary";
    let expected = world.sh(&format!("git clone -q . ../clone; cd ../clone; {sums}"));
    assert!(expected.lines().next().unwrap().ends_with(" 10 a.txt"), "{expected}");
    assert_passes(&world, &format!("test \"$({sums})\" = '{expected}'"));
}

#[test]
#[ignore = "slow"]
fn large_file_has_its_contents_or_is_named() {
    if !has_program("git-lfs") {
        return;
    }
    let world = world();
    world.sh("git lfs install --local; git lfs track '*.bin'");
    world.write("model.bin", "weights").commit("Add");
    world.write("a.py", "a = 3\n").commit("Count");
    assert!(world.git("show HEAD:model.bin").contains("oid sha256:"));
    let script = "grep -q weights model.bin";
    assert_passes(&world, script);

    world.sh("rm -r .git/lfs/objects");
    assert!(check_with(&world, script).exits(3).stdout.contains("git lfs fetch"));
}

#[test]
#[ignore = "slow"]
fn each_side_has_its_own_commit_of_a_submodule() {
    let world = world();
    world.sh("git config --global protocol.file.allow always
        for name in inner lib; do git init -q ../$name; echo good >../$name/state; done
        (cd ../inner; git add .; git commit -qm Start)
        (cd ../lib; git submodule -q add ../inner; git add .; git commit -qm Start)
        git submodule -q add ../lib; git submodule -q update --init --recursive");
    world.commit("Add");
    world.write("a.py", "a = 3\n").commit("Count");
    let script = "grep -q good lib/state && grep -q good lib/inner/state";
    assert_passes(&world, script);

    world.sh("cd lib; echo bad >state; git commit -qam Break");
    world.commit("Update");
    assert_eq!(check_with(&world, script).exits(1).finding()["standing"], "proven");

    world.sh(&format!("git revert -n HEAD; git commit -qm Back; git update-index --cacheinfo 160000,{},lib; git commit -qm Ahead", "1".repeat(40)));
    assert!(check_with(&world, script).exits(3).stdout.contains("git submodule update"));
}
