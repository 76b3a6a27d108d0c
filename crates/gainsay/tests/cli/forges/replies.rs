//! Replies in a finding's thread are answered there, once, if they are a maintainer's.

use serde_json::{Value, json};

use super::every_kind_of_line;
use super::gitea::{open, publish};
use super::gitea_server::Gitea;
use super::github::GitHub;
use super::gitlab::{HEAD_REF, gitlab};
use super::stand_in::StandIn;
use crate::reply::{self, through_the_caller};
use crate::shop;
use crate::world::{World, has_program, text, with};

const OBJECTION: &str = "The cart checks for fifty first";

fn weighings(world: &World) -> usize {
    world.calls().iter().filter(|call| call.contains("weigh")).count()
}

#[test]
#[ignore = "slow"]
fn objection_on_gitea_is_conceded_once_and_weighed_again_when_its_check_goes() {
    let Some(gitea) = Gitea::start("").filter(|_| has_program("python3")) else { return };
    let mut world = reply::world(true);
    let own = publish(&gitea, &mut world, false);
    open(&gitea, &own, &world, json!({}));
    let (bot, stranger) = (gitea.user("bot"), gitea.user("stranger"));
    gitea.api(&own, "PUT repos/own/shop/collaborators/bot", json!({"permission": "write"}));
    world.set("GITEA_TOKEN", &bot);
    world.script("weigh", through_the_caller());
    let round = |code| {
        world.review_and_run("1 --since last").exits(code);
        world.gainsay("post --yes").exits(0);
        Vec::from_iter(gitea.on_lines(&own, 1).iter().map(|it| text(&it["body"]).to_owned()))
    };
    let say = |token: &str| {
        let comments = json!([{"path": "shop.py", "new_position": 2, "body": OBJECTION}]);
        let review = json!({"event": "COMMENT", "comments": comments});
        gitea.api(token, "POST repos/own/shop/pulls/1/reviews", review);
    };
    assert_eq!(round(1).len(), 1);

    say(&stranger);
    assert_eq!((round(1).len(), weighings(&world)), (2, 0));

    say(&own);
    let thread = round(0);
    assert!(thread[3].contains("**Conceded:**") && thread[3].contains("from cart import due"));
    assert!(gitea.conversation(&own, 1)[0].contains("## gainsay: READY"));
    assert_eq!((round(0), weighings(&world)), (thread, 2));

    world.write("cart.py", shop::CALLER).commit("Simplify the cart");
    world.git("push --quiet origin topic");
    let thread = round(1);
    assert!(thread[4].contains("**Not conceded:**"), "{thread:#?}");
}

/// A question is answered in its thread, which is resolved once the finding is fixed.
fn exchange(world: &World, forge: &StandIn, number: u32, head_ref: &str, reply: [Value; 2]) {
    let round = |code| {
        world.review_and_run(&format!("{number} --since last")).exits(code);
        assert!(!world.gainsay("post --yes").exits(0).stderr.contains("warning"));
    };
    round(1);
    let [author, thread] = reply;
    for author in ["stranger", text(&author)] {
        forge.state().add(author, with(json!({"body": "Who calls it?"}), thread.clone()));
    }
    world.script("weigh", json!({"position": "no-objection", "answer": "Only `due`."}));
    round(1);
    round(1);
    let [answer] = &forge.marked("gainsay answer")[..] else { panic!() };
    assert!(text(&answer["body"]).contains("Only `due`.") && weighings(world) == 1);
    assert_eq!(with(answer.clone(), thread), *answer);

    world.write("shop.py", shop::BASE).commit("Undo");
    world.git(&format!("push --quiet origin topic:{head_ref}"));
    round(0);
    assert_eq!(forge.marked("gainsay finding")[0]["resolved"], true);
}

#[test]
#[ignore = "slow"]
fn question_on_github_is_answered_and_its_thread_resolved() {
    let Some(mut world) = has_program("python3").then(|| reply::world(false)) else { return };
    let github = GitHub::new(&mut world);
    let reply = [json!("own"), json!({"path": "shop.py", "in_reply_to_id": 1})];
    exchange(&world, &github, 12, "refs/pull/12/head", reply);
}

#[test]
#[ignore = "slow"]
fn question_on_gitlab_is_answered_and_its_thread_resolved() {
    let Some(mut world) = has_program("python3").then(|| reply::world(false)) else { return };
    let gitlab = gitlab(&mut world);
    exchange(&world, &gitlab, 7, HEAD_REF, [json!("dev"), json!({"thread": 1})]);
}

#[test]
#[ignore = "slow"]
fn comments_go_out_as_one_review() {
    let mut world = every_kind_of_line();
    let github = GitHub::new(&mut world);
    world.review("12 --depth quick").exits(1);
    world.gainsay("post --yes").exits(0);
    assert_eq!(github.marked("gainsay finding").len(), 7);
    let state = github.state();
    let posts = state.exchanges.iter().map(|(it, _)| it).filter(|it| it.method == "POST");
    let paths = Vec::from_iter(posts.filter_map(|it| it.path.split("shop/").nth(1)));
    assert_eq!(paths, ["pulls/12/reviews", "issues/12/comments"]);
}
