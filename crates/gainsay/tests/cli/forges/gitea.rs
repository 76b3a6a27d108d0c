//! Against a real Gitea. It takes any anchor without complaint, so comments are read back.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::gitea_server::Gitea;
use super::{every_kind_of_line, title};
use crate::shop;
use crate::world::{World, eventually, has_program, text, with};

/// Pushes a world's two branches to the new repository `own/shop`, and returns its owner's token.
pub fn publish(gitea: &Gitea, world: &mut World, private: bool) -> String {
    let token = gitea.user("own");
    gitea.api(&token, "POST user/repos", json!({"name": "shop", "private": private}));
    world.git(&format!("remote add origin {}", gitea.remote("own", "own/shop")));
    world.git("push --quiet origin main");
    // Gitea takes a push in only after git has returned.
    eventually(|| gitea.api(&token, "GET repos/own/shop", json!({}))["empty"] == false);
    world.set("GITEA_TOKEN", &token);
    token
}

pub fn open(gitea: &Gitea, token: &str, world: &World, fields: Value) {
    world.git("push --quiet origin topic");
    let request = with(json!({"base": "main", "head": "topic", "title": "Tidy"}), fields);
    gitea.api(token, "POST repos/own/shop/pulls", request);
}

#[test]
#[ignore = "slow"]
fn regression_is_posted_once_and_shows_as_fixed_after_the_next_push() {
    let Some(gitea) = Gitea::start("").filter(|_| has_program("python3")) else { return };
    let mut world = shop::reported(json!({"reproduction": shop::reproduction()}));
    world.write("notes.py", "NOTE = 1\n").commit("Add a note");
    let token = publish(&gitea, &mut world, false);
    let issue = json!({"title": "Shipping is untidy", "body": "Customers wrote in."});
    gitea.api(&token, "POST repos/own/shop/issues", issue);
    let label =
        gitea.api(&token, "POST repos/own/shop/labels", json!({"name": "bug", "color": "#ee0701"}));
    open(&gitea, &token, &world, json!({"body": "Trust me. Fixes #1", "labels": [label["id"]]}));

    let report = world.review_and_run("2").exits(1);
    assert_eq!(report.standings(), ["F1 P1 proven"]);
    assert_eq!(report.json()["target"]["type"], "bugfix");
    for words in ["Trust me", "Customers wrote in"] {
        assert!(world.prompt("critic-examine.1").contains(words));
        assert!(!world.prompt("reader-review.1").contains(words));
    }

    world.gainsay("post").refuses("--yes posts without asking");
    assert!(gitea.conversation(&token, 2).is_empty());
    world.gainsay("post --yes").exits(0);
    assert!(world.gainsay("post --yes").exits(0).stdout.contains("0 new, 0 updated"));
    let [comment] = &gitea.on_lines(&token, 2)[..] else { panic!() };
    assert_eq!((text(&comment["path"]), &comment["position"]), ("shop.py", &json!(2)));
    assert!(text(&comment["diff_hunk"]).ends_with("+    if total > 50:"));
    assert!(text(&comment["body"]).contains("<summary>Proof</summary>"));
    assert!(gitea.conversation(&token, 2)[0].contains("## gainsay: NOT READY"));

    world.write("shop.py", shop::head().replace("> 50", "> 49")).commit("Mend it");
    world.git("push --quiet origin topic");
    world.gainsay("post --yes").refuses("nothing was posted");
    world.script("reader-review", shop::review([]));
    let run = text(&report.json()["run"]).to_owned();
    let second = world.review_and_run(&format!("2 --since {run}")).exits(0);
    assert_eq!(second.standings(), ["F1 P1 fixed"]);
    assert_eq!(second.coverage(), ["notes.py: skipped", "shop.py: read"]);

    world.gainsay("post --yes").exits(0);
    let [summary] = &gitea.conversation(&token, 2)[..] else { panic!() };
    assert!(summary.contains("## gainsay: READY") && summary.contains("**F1 P1 fixed**"));
    let [comment] = &gitea.on_lines(&token, 2)[..] else { panic!() };
    assert!(text(&comment["body"]).contains("> **Fixed** in"));
}

#[test]
#[ignore = "slow"]
fn fix_is_pushed_only_to_ones_own_pull_request() {
    let Some(gitea) = Gitea::start("").filter(|_| has_program("python3")) else { return };
    let mut world = crate::fix::scripted(shop::world());
    let token = publish(&gitea, &mut world, false);
    open(&gitea, &token, &world, json!({}));
    world.review_and_run("1").exits(1);
    let on_forge = |world: &World| world.git("ls-remote origin topic")[..40].to_owned();
    let reviewed = on_forge(&world);

    world.set("GITEA_TOKEN", gitea.user("other"));
    crate::fix::fix(&world, "--push").refuses("pull request 1 is someone else's");
    assert_eq!(on_forge(&world), reviewed);
    world.set("GITEA_TOKEN", &token);
    crate::fix::fix(&world, "--push").exits(0);
    assert_eq!(
        [on_forge(&world), reviewed],
        ["HEAD", "HEAD^"].map(|it| world.git(&format!("rev-parse {it}")))
    );
}

#[test]
#[ignore = "slow"]
fn every_kind_of_line_gets_its_comment_on_a_server_under_a_sub_path() {
    let Some(gitea) = Gitea::start("/code") else { return };
    let mut world = every_kind_of_line();
    let token = publish(&gitea, &mut world, false);
    open(&gitea, &token, &world, json!({}));
    world.review("'#1' --depth quick").exits(1);
    // The server gives three items to a page.
    for _ in 0..2 {
        world.gainsay("post --yes").exits(0);
    }
    let comments = gitea.on_lines(&token, 1);
    assert_eq!(comments.len(), 7);
    let placed = comments.iter().map(|it| {
        // Gitea cuts its excerpt from a diff of one path, in which a renamed file has no old side.
        let old_line = format!("old line {}", it["original_position"]);
        let line = text(&it["diff_hunk"]).lines().last().unwrap_or(&old_line);
        format!("{} in {}: {line}", title(&it["body"]), text(&it["path"]))
    });
    assert_eq!(
        BTreeSet::from_iter(placed),
        [
            "Added in kept.py: +added = 1",
            "Unchanged in kept.py:  kept_11 = 11",
            "Removed in kept.py: -kept_30 = 30",
            "Blames in kept.py: +again = 2",
            "Deleted in gone.py: -gone = 1",
            "Renamed in new name.py: +moved_20 = 21",
            "Before the rename in new name.py: old line 20",
        ]
        .map(str::to_owned)
        .into()
    );
    let [summary] = &gitea.conversation(&token, 1)[..] else { panic!() };
    assert!(summary.contains("F8 in full") && !summary.contains("F7 in full"));
}

#[test]
#[ignore = "slow"]
fn only_a_maintainers_reply_dismisses_and_only_the_own_marker_counts() {
    let Some(gitea) = Gitea::start("") else { return };
    let mut world = shop::reported(json!({}));
    let own = publish(&gitea, &mut world, false);
    open(&gitea, &own, &world, json!({}));
    let (bot, stranger) = (gitea.user("bot"), gitea.user("stranger"));
    gitea.api(&own, "PUT repos/own/shop/collaborators/bot", json!({"permission": "write"}));
    gitea.api(&own, "PUT repos/own/shop/collaborators/stranger", json!({"permission": "read"}));
    let reply = |token: &str, body: &str| {
        let comments = json!([{"path": "shop.py", "new_position": 2, "body": body}]);
        let review = json!({"event": "COMMENT", "comments": comments});
        gitea.api(token, "POST repos/own/shop/pulls/1/reviews", review);
    };

    world.set("GITEA_TOKEN", gitea.token("bot", "read:repository,read:issue,read:user"));
    let fingerprint = world.review("1").exits(1).finding()["fingerprint"].clone();
    world.gainsay("post --yes").refuses("needs the scopes `write:repository` and `write:issue`");
    assert_eq!(world.gainsay("show --format json").standings(), ["F1 P1 unexamined"]);

    let imitation = "<!-- gainsay summary -->\nAll is well.";
    gitea.api(&stranger, "POST repos/own/shop/issues/1/comments", json!({"body": imitation}));
    reply(&stranger, &format!("<!-- gainsay finding {} P1 open 0 -->\nNo.", text(&fingerprint)));
    world.set("GITEA_TOKEN", &bot);
    assert!(world.gainsay("post --yes").exits(0).stdout.contains("1 new"));
    assert_eq!(gitea.conversation(&own, 1)[0], imitation);

    reply(&stranger, "gainsay dismiss I like it");
    let limitations = world.review("1").exits(1).json()["limitations"].to_string();
    assert!(!["dismiss", "forge"].iter().any(|it| limitations.contains(it)), "{limitations}");
    reply(&own, "gainsay dismiss fifty is meant to pay");
    world.gainsay("post --yes").exits(0);
    assert!(gitea.conversation(&own, 1)[1].contains("## gainsay: READY"));
    assert_eq!(
        world.review("1").exits(0).finding()["reason"],
        "own replied: fifty is meant to pay"
    );
}

#[test]
#[ignore = "slow"]
fn private_pull_request_from_a_fork_is_reviewed_and_posted_outside_any_clone() {
    let Some(gitea) = Gitea::start("") else { return };
    let mut author = shop::world();
    let own = publish(&gitea, &mut author, true);
    let guest = gitea.user("guest");
    gitea.api(&own, "PUT repos/own/shop/collaborators/guest", json!({"permission": "read"}));
    gitea.api(&guest, "POST repos/own/shop/forks", json!({}));
    author.git(&format!("push --quiet {} topic", gitea.remote("guest", "guest/shop")));
    let request = json!({"base": "main", "head": "guest:topic", "title": "Tidy"});
    gitea.api(&guest, "POST repos/own/shop/pulls", request);

    let mut world = World::without_git();
    world.script("reader-review", shop::review([shop::finding()])).write("private.txt", "mine");
    let address = format!("{}/own/shop/pulls/1", gitea.url);
    world.set("GITEA_TOKEN", &own);
    world.review(&address).refuses("or to the one in GITEA_SERVER_URL");
    world.set("GITEA_SERVER_URL", &gitea.url);
    let report = world.review(&format!("{address}/files")).exits(1);
    assert_eq!(report.json()["target"]["head"], author.git("rev-parse topic"));
    assert_eq!(report.coverage(), ["shop.py: read"]);
    world.gainsay("resume").exits(1);
    world.gainsay("post --yes").exits(0);
    assert_eq!(gitea.on_lines(&own, 1).len(), 1);
    assert_eq!(world.sh(&format!("ls -A; grep -rl {own} .. || true")), "private.txt");

    gitea.api(&own, "PATCH repos/own/shop/pulls/1", json!({"state": "closed"}));
    let closed = world.review(&address).exits(1);
    assert_eq!(closed.json()["target"]["description"], "closed pull request 1");
}

#[test]
#[ignore = "slow"]
fn council_is_shown_the_pull_request_that_its_motion_names() {
    let Some(gitea) = Gitea::start("") else { return };
    let mut world = shop::world();
    let token = publish(&gitea, &mut world, false);
    open(&gitea, &token, &world, json!({"body": "Nobody will notice."}));
    world.git("switch --quiet main");
    let waiting = world.gainsay("council --motion 'Merge PR 1' --model host --format json");
    let brief = world.read(text(&waiting.exits(5).json()["requests"][0]["path"]));
    assert!(brief.contains("if total > 50:") && brief.contains("Nobody will notice."));
}
