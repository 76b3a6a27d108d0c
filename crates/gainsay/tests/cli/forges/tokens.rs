//! Where a token goes, and where it never does.

use std::os::unix::fs::PermissionsExt;
use std::sync::{Arc, Mutex};

use serde_json::json;

use super::TOKEN;
use super::github::{GitHub, reviewed};
use super::stand_in::refusal;
use crate::models::mock::Mock;
use crate::shop;
use crate::world::{World, has_program, with};

/// Another server, which refuses everything, and the `Authorization` headers that it got.
fn bystander() -> (Mock, Arc<Mutex<Vec<Option<String>>>>) {
    let seen = Arc::<Mutex<Vec<_>>>::default();
    let kept = Arc::clone(&seen);
    let mock = Mock::new(move |request| {
        kept.lock().unwrap().push(request.headers.get("authorization").cloned());
        refusal(401, "Who are you?")
    });
    (mock, seen)
}

/// Puts a program on `PATH` that, like the real one, prefers a variable to its own logins.
fn logged_in(world: &mut World, program: &str) {
    let script =
        format!("#!/bin/sh\necho \"$*\" > \"$HOME/asked\"\necho \"${{GH_TOKEN:-{TOKEN}}}\"\n");
    let path = world.outside("bin").join(program);
    world.write(&path, script);
    std::fs::set_permissions(path, PermissionsExt::from_mode(0o755)).unwrap();
    world.set("PATH", format!("{}:/usr/bin:/bin", world.outside("bin").display()));
}

#[test]
fn address_on_an_unknown_host_gets_no_token() {
    let mut world = shop::world();
    let (_github, (other, seen)) = (GitHub::new(&mut world), bystander());
    for name in ["GH_TOKEN", "GITHUB_TOKEN", "GITLAB_TOKEN", "GITEA_TOKEN"] {
        world.set(name, TOKEN);
    }
    logged_in(&mut world, "gh");
    logged_in(&mut world, "glab");
    for page in ["pull", "pulls", "-/merge_requests"] {
        let ran = world.review(&format!("{}/own/shop/{page}/12", other.url));
        ran.refuses("a token goes only to a remote's host");
    }
    assert_eq!(*seen.lock().unwrap(), [None, None, None]);
}

#[test]
fn redirect_is_followed_only_on_the_same_server() {
    let ((world, github), (other, seen)) = (reviewed(json!({})), bystander());
    let mut is_first = true;
    github.mishap(move |it| {
        std::mem::take(&mut is_first).then(|| refusal(301, "Moved").with("location", &it.path))
    });
    world.review("12").exits(1);
    github.mishap(move |_| Some(refusal(307, "Moved").with("location", &other.url)));
    world.review("12").refuses("where no token is sent");
    assert!(seen.lock().unwrap().is_empty());
}

#[test]
fn git_takes_no_token_along_a_redirect() {
    let (other, seen) = bystander();
    let pull = json!({
        "title": "", "state": "open", "merged": false,
        "head": {"ref": "topic", "sha": ""}, "base": {"ref": "main", "sha": ""},
    });
    let forge = Mock::new(move |it| match it.path.starts_with("/api/") {
        true => crate::models::mock::Response::json(200, pull.clone()),
        false => refusal(302, "Moved").with("location", &format!("{}{}", other.url, it.path)),
    });
    let mut world = World::without_git();
    world.set("GITEA_SERVER_URL", &forge.url);
    world.set("GITEA_TOKEN", TOKEN);
    world.review(&format!("{}/own/shop/pulls/1", forge.url)).refuses("cannot fetch");
    assert_eq!(*seen.lock().unwrap(), [None]);
}

#[test]
fn token_of_the_forges_own_program_is_used_and_never_shown() {
    let mut world = shop::reported(json!({}));
    let github = GitHub::unknown(&mut world);
    world.set("GH_HOST", &github.url);
    world.review("12").exits(1);
    world.gainsay("post --yes").refuses("set GH_ENTERPRISE_TOKEN, or run `gh auth login`");
    world.set("GH_TOKEN", "meant-for-the-cloud");
    world.review("12").exits(1);
    assert!(!github.saw_a_token());

    logged_in(&mut world, "gh");
    world.gainsay("post --yes").exits(0);
    let host = github.url.trim_start_matches("http://");
    assert_eq!(world.read("../home/asked"), format!("auth token --hostname {host}\n"));
    github.mishap(|it| Some(refusal(401, &it.headers["authorization"])));
    world.gainsay("post --yes").refuses("401 Bearer [masked]");
}

#[test]
fn token_reaches_no_agent_sandbox_or_file() {
    if !has_program("python3") {
        return;
    }
    let command = json!({"command": "echo \"token: ${GH_ENTERPRISE_TOKEN:-none}\"; exit 1"});
    let mut world = shop::reported(json!({"reproduction": with(shop::reproduction(), command)}));
    let github = GitHub::new(&mut world);
    github.state().fields.insert("body".into(), json!(format!("I pasted {TOKEN}")));
    world.script("examine.sh", "env > \"$HOME/seen\"; echo '{\"responses\": []}'");
    let ran = world.review_and_run("12 --pass-env GH_ENTERPRISE_TOKEN").exits(1);
    assert_eq!(ran.finding()["proof"]["head"]["output"], "token: none");
    world.gainsay("post --yes").exits(0);
    assert_eq!(world.sh(&format!("test -s ../home/seen; grep -rl {TOKEN} .. || true")), "");
}
