//! Pull requests: on a real Gitea, and on stand-ins for GitHub and GitLab. Git is always real.

mod action;
mod gitea;
mod gitea_server;
mod github;
mod gitlab;
mod openapi;
mod replies;
mod stand_in;
mod templates;
mod tokens;

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::shop;
use crate::world::{World, with};

/// It has no shape that gives it away as a token.
const TOKEN: &str = "plain-dummy-for-the-forge";

/// Something that `.ci/install-forges` has installed.
fn installed(path: &str) -> Option<PathBuf> {
    crate::world::tool("forges", path)
}

fn numbered(name: &str) -> String {
    (1..=40).map(|line| format!("{name}_{line} = {line}\n")).collect()
}

/// A change with every kind of line, and a reader who reports one finding on each.
fn every_kind_of_line() -> World {
    let world = World::new();
    world.write("kept.py", numbered("kept")).write("old.py", numbered("moved"));
    world.write("gone.py", "gone = 1\n").write("user.py", "import kept\n").commit("Start");
    world.git("switch --quiet --create topic");
    world.sh("git rm --quiet gone.py old.py");
    let kept = numbered("kept").replace("kept_10 = 10\n", "added = 1\nagain = 2\nkept_10 = 10\n");
    world.write("kept.py", kept.replace("kept_30 = 30\n", ""));
    world.write("new name.py", numbered("moved").replace("= 20", "= 21")).commit("Change");

    let at = |title: &str, file: &str, line: u32, quote: &str, side: &str| {
        let place =
            json!({"title": title, "file": file, "line": line, "quote": quote, "side": side});
        with(shop::finding(), place)
    };
    let blamed = json!({"caused_by": {"file": "kept.py", "line": 11, "quote": "again = 2"}});
    let on_rename = json!({"caused_by": {"file": "copy.py", "line": 1, "quote": "import kept"}});
    world.sh("git mv user.py copy.py");
    world.commit("Rename");
    world.script(
        "reader-review",
        shop::review([
            at("Added", "kept.py", 10, "added = 1", "head"),
            at("Unchanged", "kept.py", 13, "kept_11 = 11", "head"),
            at("Removed", "kept.py", 30, "kept_30 = 30", "base"),
            at("Deleted", "gone.py", 1, "gone = 1", "base"),
            at("Renamed", "new name.py", 20, "moved_20 = 21", "head"),
            at("Before the rename", "old.py", 20, "moved_20 = 20", "base"),
            with(at("Blames", "kept.py", 1, "kept_1 = 1", "head"), blamed),
            with(at("Outside", "kept.py", 2, "kept_2 = 2", "head"), on_rename),
        ]),
    );
    world
}

/// The title in a finding's comment.
fn title(body: &Value) -> &str {
    let heading = body.as_str().unwrap().lines().find(|line| line.starts_with("**P")).unwrap();
    heading.split_once(":** ").unwrap().1
}
