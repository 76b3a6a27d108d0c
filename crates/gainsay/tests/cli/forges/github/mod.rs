//! Against a stand-in for GitHub, which refuses a comment outside git's own diff.

mod files;
mod server;

use gainsay_core::{Folders, Project, program};
use serde_json::json;

pub use self::server::GitHub;
use super::stand_in::refusal;
use super::{every_kind_of_line, title};
use crate::shop;
use crate::store::contents;
use crate::world::{World, text, with};

/// The regression, reviewed as pull request 12.
pub fn reviewed(fields: serde_json::Value) -> (World, GitHub) {
    let mut world = shop::reported(fields);
    let github = GitHub::new(&mut world);
    world.review("12").exits(1);
    (world, github)
}

#[test]
#[ignore = "slow"]
fn own_head_is_reviewed_in_a_shallow_checkout_of_the_trial_merge() {
    let mut world = shop::world();
    let _github = GitHub::new(&mut world);
    let (base, head) = (world.git("rev-parse main"), world.git("rev-parse topic"));
    world.git("switch --quiet main");
    world.write("later.py", "x = 1\n").commit("Move on");
    world.sh("git push --quiet origin main; git merge --quiet topic -m Trial
         git push --quiet origin HEAD:refs/pull/12/merge
         git init --quiet ../ci; cd ../ci; git remote add origin git@127.0.0.1:own/shop.git
         git fetch --quiet --depth=1 origin refs/pull/12/merge; git checkout --quiet FETCH_HEAD");
    world.current = world.outside("ci");
    let checkout = "cat .git/HEAD .git/FETCH_HEAD shop.py; git status -s; git branch -a";
    let before = world.write("shop.py", "edited").sh(checkout);
    let objects = (contents(&world), world.read(".git/shallow"));

    let ran = world.review("12").exits(0);
    assert_eq!([&ran.json()["target"]["base"], &ran.json()["target"]["head"]], [&base, &head]);
    assert_eq!((ran.coverage(), world.sh(checkout)), (vec!["shop.py: read".into()], before));
    assert_eq!((contents(&world), world.read(".git/shallow")), objects);
    world.git("fsck --no-dangling");
    world.gainsay("resume").exits(0);
}

#[test]
fn merged_pull_request_is_compared_with_its_base_of_then() {
    let mut world = shop::world();
    let github = GitHub::new(&mut world);
    let base = json!({"ref": "main", "sha": world.git("rev-parse main")});
    let fields = json!({"state": "closed", "merged": true, "base": base});
    github.state().fields = fields.as_object().unwrap().clone();
    world.git("push --quiet origin topic:main");
    let ran = world.review("12").exits(0);
    assert_eq!(ran.coverage(), ["shop.py: read"]);
    assert!(ran.stderr.starts_with("reviewing merged pull request 12"));
}

#[test]
#[ignore = "slow"]
fn over_300_files_come_from_git_whether_or_not_the_forge_lists_them() {
    let mut world = shop::world();
    world.sh("for n in $(seq 320); do echo \"x = $n\" > f$n.py; done");
    world.commit("Many");
    let github = GitHub::new(&mut world);
    assert_eq!(world.review("12").exits(0).coverage().len(), 321);
    assert!(
        github
            .state()
            .exchanges
            .iter()
            .any(|(it, _)| it.path.ends_with("files?per_page=100&page=4"))
    );

    github.mishap(|it| it.path.contains("/files").then(|| refusal(422, "the diff is too large")));
    let ran = world.review("12").exits(0);
    assert_eq!(ran.coverage().len(), 321);
    assert!(ran.json()["limitations"].to_string().contains("the diff is too large"));
}

#[test]
#[ignore = "slow"]
fn count_of_files_that_differs_from_the_forges_is_reported_and_stops_a_committee() {
    let (world, github) = reviewed(json!({}));
    let is_reported =
        || world.review("12").json()["limitations"].to_string().contains("git finds 1");
    assert!(!is_reported());
    world.review("12 --protocol committee").exits(0);
    github.state().fields.insert("changed_files".into(), json!(2));
    assert!(is_reported());
    world.review("12 --protocol committee").refuses("the forge: shop.py\n  git: shop.py");
}

#[tokio::test]
async fn library_tells_an_issue_and_the_state_of_a_pull_request() {
    let mut world = shop::world();
    let github = GitHub::new(&mut world);
    github.state().fields.insert("draft".into(), json!(true));
    let (state, cache) = (world.outside("state"), world.outside("cache"));
    let environment = [("PATH", "/usr/bin:/bin"), ("GH_HOST", &github.url)].into_iter().collect();
    let folders = Folders::new(state, cache);
    let project = Project::open(&world.current, &folders, &environment).unwrap();

    let issue =
        program::issue(&project, &format!("{}/own/shop/issues/3", github.url)).await.unwrap();
    assert_eq!((&*issue.title, &*issue.text), ("Untidy", ""));
    assert_eq!(program::pull_request(&project, "12").await.unwrap().state.to_string(), "draft");
}

#[test]
#[ignore = "slow"]
fn every_kind_of_line_gets_its_side_and_a_refused_anchor_loses_nothing() {
    let mut world = every_kind_of_line();
    let github = GitHub::new(&mut world);
    world.review("12 --depth quick").exits(1);
    github.mishap(|it| {
        let is_refused = it.body["line"] == 10 || it.body["comments"][0]["line"] == 10;
        is_refused.then(|| refusal(422, "Validation Failed"))
    });
    assert!(world.gainsay("post --yes").exits(0).stderr.contains("F1 is in the summary instead"));
    let placed = github.marked("gainsay finding").into_iter().map(|it| {
        format!(
            "{}: {} {} {}",
            title(&it["body"]),
            text(&it["path"]),
            text(&it["side"]),
            it["line"]
        )
    });
    assert_eq!(
        placed.collect::<Vec<_>>(),
        [
            "Unchanged: kept.py RIGHT 13",
            "Removed: kept.py LEFT 30",
            "Deleted: gone.py LEFT 1",
            "Renamed: new name.py RIGHT 20",
            "Before the rename: new name.py LEFT 20",
            "Blames: kept.py RIGHT 11",
        ]
    );
    assert!(["F1 in full", "F8 in full"].iter().all(|it| github.summary().contains(it)));
}

#[test]
#[ignore = "slow"]
fn comments_past_the_cap_go_in_the_summary_however_often_it_is_posted() {
    let mut world = every_kind_of_line();
    let github = GitHub::new(&mut world);
    world.review("12 --depth quick").exits(1);
    for _ in 0..2 {
        world.gainsay("post --yes --max-comments 2").exits(0);
    }
    assert_eq!(github.marked("gainsay finding").len(), 2);
    assert_eq!(github.summary().matches("in full").count(), 6);
}

#[test]
#[ignore = "slow"]
fn fix_is_a_suggestion_only_where_it_fits_and_cannot_break_out() {
    for (old, new, suggestion, first_line) in [
        ("> 50", ">= 50", Some("    if total >= 50:\n"), None),
        ("return 0", "return 1", Some("    if total > 50:\n        return 1\n"), Some(2)),
        ("> 50:", ">= 50:\n```\n@all", None, None),
        ("title()", "upper()", None, None),
    ] {
        let edits = json!({"edits": [{"path": "shop.py", "old": old, "new": new}]});
        let (world, github) = reviewed(json!({"reproduction": with(shop::reproduction(), edits)}));
        world.gainsay("post --yes").exits(0);
        let comment = github.marked("gainsay finding").remove(0);
        let block = text(&comment["body"]).split_once("\n```suggestion\n");
        assert_eq!(block.map(|it| it.1.split_once("```").unwrap().0), suggestion);
        assert_eq!(comment["start_line"].as_u64(), first_line);
    }
}

#[test]
#[ignore = "slow"]
fn earlier_comments_on_page_three_are_updated_and_never_repeated() {
    let (world, github) = reviewed(json!({}));
    for fields in [json!({}), json!({"path": "shop.py"})].iter().cycle().take(420) {
        github.state().add("other", with(json!({"body": "Hm."}), fields.clone()));
    }
    world.gainsay("post --yes").exits(0);
    let pushed = |content: &str, findings: Vec<_>| {
        world.write("shop.py", content).commit("Again");
        world.git("push --quiet origin topic:refs/pull/12/head");
        world.script("reader-review", shop::review(findings)).review("12");
        world.gainsay("post --yes").exits(0);
        let [comment] = &github.marked("gainsay finding")[..] else { panic!() };
        text(&comment["body"]).lines().nth(1).unwrap().to_owned()
    };
    let reworded = with(shop::finding(), json!({"title": "Other words"}));
    assert!(pushed(&format!("# Shop\n{}", shop::head()), vec![reworded]).starts_with("**P1"));
    assert!(
        pushed(&format!("# Shop\n{}", shop::BASE), vec![]).starts_with("> **No longer reported")
    );
    assert!(github.summary().contains("gainsay: READY"));
    assert!(pushed(&shop::head(), vec![shop::finding()]).starts_with("> **Open"));
}

#[test]
#[ignore = "slow"]
fn dismissal_by_a_maintainer_holds_until_the_severity_rises() {
    let (world, github) = reviewed(json!({}));
    world.gainsay("post --yes").exits(0);
    let reply = |author| {
        let reply =
            json!({"body": "gainsay dismiss meant", "path": "shop.py", "in_reply_to_id": 1});
        github.state().add(author, reply);
    };
    reply("stranger");
    world.review("12").exits(1);
    reply("own");
    assert_eq!(world.review("12").exits(0).standings(), ["F1 P1 dismissed"]);

    world.script("reader-review", shop::review([with(shop::finding(), json!({"severity": "P0"}))]));
    world.review("12 --fresh").exits(1);
    world.gainsay("post --yes").exits(0);
    world.review("12").exits(1);
    reply("own");
    world.review("12").exits(0);
}

#[test]
#[ignore = "slow"]
fn body_over_the_limit_keeps_the_worst_findings_and_counts_the_rest() {
    let mut world = shop::world();
    world
        .write("many.py", (1..=400).map(|n| format!("v{n} = {n}\n")).collect::<String>())
        .commit("Many");
    let findings = (1..=400).map(|n| {
        let (title, quote) = (format!("Fault {n} {}", "é".repeat(120)), format!("v{n} = {n}"));
        let severity = if n == 400 { "P0" } else { "P2" };
        let fields = json!({"file": "many.py", "line": n, "quote": quote, "title": title, "severity": severity});
        with(shop::finding(), fields)
    });
    world.script("reader-review", shop::review(findings));
    let github = GitHub::new(&mut world);
    world.review("12 --depth quick").exits(1);
    world.gainsay("post --yes --max-comments 1").exits(0);
    let summary = github.summary();
    let listed: Vec<_> = summary.lines().filter(|line| line.starts_with("- **F")).collect();
    assert!(listed[0].starts_with("- **F400 P0"));
    assert!(summary.contains(&format!("And {} more findings", 400 - listed.len())));
}

#[test]
fn review_is_not_posted_once_the_head_has_moved() {
    let (world, github) = reviewed(json!({}));
    world.write("shop.py", shop::BASE).commit("Undo");
    world.git("push --quiet origin topic:refs/pull/12/head");
    world.gainsay("post --yes").refuses("--since last");
    assert!(github.state().comments.is_empty());
}

#[test]
fn missing_permission_is_named_and_the_review_is_kept() {
    let (world, github) = reviewed(json!({}));
    github.mishap(|it| {
        let is_refused = it.method == "POST" || it.path.ends_with("/user");
        is_refused.then(|| refusal(403, "Resource not accessible by integration"))
    });
    let ran = world.gainsay("post --yes");
    assert!(ran.stderr.contains("as github-actions[bot]"));
    ran.refuses("GH_ENTERPRISE_TOKEN needs the permission `pull-requests: write`");
    assert_eq!(world.gainsay("show --format json").standings(), ["F1 P1 unexamined"]);
}

#[test]
fn short_rate_limit_is_waited_out_and_a_long_one_is_reported() {
    let (world, github) = reviewed(json!({}));
    let mut turn = 0;
    github.mishap(move |_| {
        turn += 1;
        (turn % 2 == 1)
            .then(|| refusal([403, 429][turn / 2 % 2], "Slow down").with("retry-after", "0"))
    });
    world.gainsay("post --yes").exits(0);
    assert_eq!(github.state().comments.len(), 2);

    let reset = (jiff::Timestamp::now().as_second() + 3600).to_string();
    github.mishap(move |_| {
        let spent = refusal(403, "API rate limit exceeded").with("x-ratelimit-remaining", "0");
        Some(spent.with("x-ratelimit-reset", &reset))
    });
    world.gainsay("post --yes").refuses("rate limit of 127.0.0.1");
}

#[test]
fn comment_that_may_have_arrived_is_not_sent_again() {
    let (world, github) = reviewed(json!({}));
    github.mishap(|it| (it.method == "POST").then(|| refusal(502, "Bad gateway")));
    world.gainsay("post --yes").refuses("502");
    assert_eq!(github.state().exchanges.iter().filter(|(it, _)| it.method == "POST").count(), 1);
}

#[test]
fn what_names_no_pull_request_is_refused() {
    let mut world = shop::world();
    world.review("12").refuses("no remote here leads to a forge");
    let github = GitHub::new(&mut world);
    world.review("13").refuses("check the number");
    world.review("12 --staged").refuses("its own base and head");
    world.review(&format!("{}/own/shop/issues/12", github.url)).refuses("/pull/12");
    world.git("tag 12");
    world.review("12").refuses("both a pull request's number and a commit");
    world.review("").exits(0);
    world.gainsay("post --yes").refuses("not of a pull request");
    world.gainsay("post --yes --to 12").exits(0);
}

#[test]
#[ignore = "slow"]
fn verification_takes_its_ticket_its_tip_and_a_state_from_the_forge() {
    let mut world = shop::world();
    let github = GitHub::new(&mut world);
    let check = json!({"kind": "pr-state", "number": 12, "state": "open"});
    world.script(
        "claims",
        json!({"claims": [{"criterion": "Open", "quote": "Untidy", "check": check}]}),
    );
    world.write("later.py", "").commit("Not pushed");
    let verify = |issue: u32, target: &str| {
        let (url, agent) = (&github.url, world.agent_flag());
        world.gainsay(&format!(
            "verify {target} --ticket {url}/own/shop/issues/{issue} --no-run {agent}"
        ))
    };
    assert!(verify(3, "12").exits(0).stdout.contains("the ticket asks: \"Untidy\""));
    assert!(verify(3, "").exits(1).stdout.contains("is open, at another commit"));
    assert!(verify(4, "12").exits(3).stdout.starts_with("BLOCKED: "));
    github.state().fields = json!({"draft": true}).as_object().unwrap().clone();
    assert!(verify(3, "12").exits(1).stdout.contains("is draft, at this commit"));
}
