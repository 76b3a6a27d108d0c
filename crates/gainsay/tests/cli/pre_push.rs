//! The hook, started by the real `pre-commit` on a real push.

use serde_json::{Value, json};

use crate::release::{self, SOURCES};
use crate::shop;
use crate::store::git_with_store;
use crate::world::{Ran, World, finish, text, tool};

/// The shop with an empty remote, and the hook from a repository that has only its files.
///
/// gainsay is not on `PATH`, so the hook has to get it from that repository's release.
fn hooked() -> Option<World> {
    let pre_commit = tool("agents", "bin/pre-commit")?.display().to_string();
    let world = release::can_be_installed().then(shop::world)?;
    release::publish(&world, "hooks");
    let ours = shell_words::quote(SOURCES);
    let rev = world.sh(&format!(
        "git init -q --bare ../remote; git remote add origin ../remote; git init -q ../hooks
        cd ../hooks; cp -R {ours}/.pre-commit-hooks.yaml {ours}/ci {ours}/Cargo.toml .
        {pre_commit} validate-manifest .pre-commit-hooks.yaml
        git add .; git commit -qm Hook; git rev-parse HEAD"
    ));
    let hook = json!({"id": "gainsay", "args": ["--no-run", "--agent", world.agent()]});
    let address = format!("file://{}", world.outside("hooks").display());
    let config = json!({"repos": [{"repo": address, "rev": rev, "hooks": [hook]}]});
    world.write(".git/config.yaml", config.to_string());
    world.sh(&format!("{pre_commit} install --hook-type pre-push --config .git/config.yaml"));
    Some(world)
}

fn push(world: &World, what: &str) -> Ran {
    finish(world.command("git").args(["push", "origin", what]), b"")
}

fn reviewed(world: &World) -> (Vec<String>, Value) {
    let report = world.gainsay("show --format json");
    (report.coverage(), report.json()["target"].take())
}

#[test]
#[ignore = "slow"]
fn hook_reviews_what_is_pushed_and_a_blocking_finding_stops_the_push() {
    let Some(world) = hooked() else { return };
    // Neither the branch that is checked out nor uncommitted work is a part of this push.
    push(world.write("draft.py", "x = 1\n"), "main").exits(0);
    let (files, target) = reviewed(&world);
    assert_eq!(files, ["cart.py: read", "shop.py: read"]);
    assert_eq!(git_with_store(&world, &format!("diff main {}", text(&target["head"]))), "");

    world.script("reader-review", shop::review([shop::finding()]));
    assert!(push(&world, "topic").exits(1).stdout.contains("exactly 50"));
    assert_eq!(reviewed(&world).0, ["shop.py: read"]);
    assert_eq!(world.git("ls-remote origin topic"), "");
    world.gainsay("dismiss F1 --reason wanted").exits(0);
    push(&world, "topic").exits(0);

    world.script("reader-review", shop::review([])).commit("Add a draft");
    push(&world, "topic").exits(0);
    assert_eq!(reviewed(&world).0, ["draft.py: read"]);

    // After a rebase, what the remote has on another branch is not new.
    world.sh("git switch -q main; echo y > other.py; git add .; git commit -qm Other
        git push -q --no-verify origin main; git switch -q topic; git rebase -q main");
    push(&world, "+topic").exits(0);
    assert_eq!(reviewed(&world).0, ["draft.py: read", "shop.py: read"]);
}
