//! Against a stand-in for GitLab, written from its documentation. It lives under `/lab`.

use serde_json::{Value, json};

use super::stand_in::{StandIn, State, is_authorized, page, refusal};
use super::{TOKEN, every_kind_of_line, title};
use crate::models::mock::{Request, Response};
use crate::shop;
use crate::world::{World, has_program, text, with};

pub const HEAD_REF: &str = "refs/merge-requests/7/head";

pub fn gitlab(world: &mut World) -> StandIn {
    let gitlab = StandIn::new(world, "top/inner/shop", HEAD_REF, route);
    world.set("GITLAB_HOST", format!("{}/lab", gitlab.url));
    world.set("GITLAB_TOKEN", TOKEN);
    gitlab
}

fn route(state: &mut State, request: &Request) -> Response {
    let Some(path) = request.path.split('?').next().unwrap().strip_prefix("/lab/api/v4/") else {
        return Response { status: 404, headers: Vec::new(), body: "<html>".into() };
    };
    let path = path.trim_start_matches("projects/top%2Finner%2Fshop/");
    let path: Vec<_> = path.trim_start_matches("merge_requests/").split('/').collect();
    let list = |items| {
        let (response, next) = page(request, items);
        response.with("x-next-page", &next.map_or(String::new(), |it| it.to_string()))
    };
    let (body, ok) = (&request.body, |body| Response::json(200, body));
    let refs =
        json!({"base_sha": state.base(), "start_sha": state.base(), "head_sha": state.head()});
    match (&*request.method, &path[..]) {
        ("POST" | "PUT", _) | (_, ["version" | "user"]) if !is_authorized(request) => {
            refusal(401, "401 Unauthorized")
        }
        ("GET", ["user"]) => ok(json!({"id": 3, "username": "bot"})),
        ("GET", ["members", "all", "3"]) => ok(json!({"access_level": 30})),
        ("GET", ["members", "all", "5"]) => ok(json!({"access_level": 20})),
        ("GET", ["issues", number]) => ok(json!({
            "title": "Untidy", "description": format!("Words of {number}"), "confidential": *number == "2",
        })),
        ("GET", ["7"]) => ok(json!({
            "title": "Tidy", "description": "Closes #1, closes #2", "labels": ["type::bug"],
            "state": "opened", "draft": true, "sha": state.head(), "target_branch": "main",
            "diff_refs": refs, "changes_count": "1000+",
        })),
        ("GET", ["7", "diffs"]) => {
            list(state.files().iter().map(|it| json!({"new_path": it})).collect())
        }
        ("GET", ["7", "discussions"]) => {
            let firsts = state.comments.iter().filter(|it| it.get("thread").is_none());
            let thread = |first: &Value| {
                let all =
                    state.comments.iter().filter(|it| *it == first || it["thread"] == first["id"]);
                json!({"id": first["id"].to_string(), "notes": all.map(note).collect::<Vec<_>>()})
            };
            list(firsts.map(thread).collect())
        }
        ("POST", ["7", "discussions"]) => match is_in_diff(state, &refs, &body["position"]) {
            true => Response::json(201, json!({"notes": [note(&state.add("bot", body.clone()))]})),
            false => refusal(400, "line_code must be a valid line code"),
        },
        ("POST", ["7", "discussions", id, "notes"]) => {
            let thread = json!({"thread": state.comment(id)["id"]});
            Response::json(201, note(&state.add("bot", with(body.clone(), thread))))
        }
        ("GET", ["7", "draft_notes"]) => ok(json!(state.drafts)),
        ("POST", ["7", "draft_notes"]) => {
            state.drafts.push(with(body.clone(), json!({"id": state.drafts.len() + 1})));
            Response::json(201, json!(state.drafts.last()))
        }
        ("POST", ["7", "draft_notes", "bulk_publish"]) => {
            for draft in std::mem::take(&mut state.drafts) {
                if is_in_diff(state, &refs, &draft["position"]) {
                    state.add("bot", json!({"body": draft["note"], "position": draft["position"]}));
                }
            }
            Response { status: 204, headers: Vec::new(), body: String::new() }
        }
        ("POST", ["7", "notes"]) => Response::json(201, note(&state.add("bot", body.clone()))),
        ("PUT", ["7", folder @ ("notes" | "discussions"), id]) => {
            let field = if *folder == "notes" { "body" } else { "resolved" };
            state.comment(id)[field] = body[field].clone();
            ok(note(state.comment(id)))
        }
        _ => refusal(404, "404 Not found"),
    }
}

fn is_in_diff(state: &State, refs: &Value, at: &Value) -> bool {
    let line = json!([at["old_path"], at["new_path"], at["old_line"], at["new_line"]]);
    let is_whole = *at == with(at.clone(), with(refs.clone(), json!({"position_type": "text"})));
    is_whole && state.shown_lines().contains(&line)
}

/// An account's id is the length of its name.
fn note(comment: &Value) -> Value {
    let author = json!({"id": text(&comment["author"]).len(), "username": comment["author"]});
    json!({"id": comment["id"], "body": comment["body"], "author": author, "system": false})
}

#[test]
#[ignore = "slow"]
fn nested_group_under_a_sub_path_is_found_from_its_address_alone() {
    let mut world = shop::world();
    let gitlab = StandIn::new(&mut world, "top/inner/shop", HEAD_REF, route);
    let ran = world.review(&format!("{}/lab/top/inner/shop/-/merge_requests/7/diffs", gitlab.url));
    let target = &ran.exits(0).json()["target"];
    assert_eq!([&target["description"], &target["type"]], ["draft pull request 7", "bugfix"]);
    let prompt = world.prompt("critic-examine.1");
    assert!(prompt.contains("Words of 1") && !prompt.contains("Words of 2"));
}

#[test]
#[ignore = "slow"]
fn every_kind_of_line_gets_both_paths_and_the_numbers_that_it_has() {
    let mut world = every_kind_of_line();
    let gitlab = gitlab(&mut world);
    world.review("'!7' --depth quick").exits(1);
    assert!(!world.gainsay("post --yes").exits(0).stderr.contains("warning"));
    let comments = gitlab.marked("gainsay finding");
    let unchanged = &comments[1];
    assert_eq!((comments.len(), title(&unchanged["body"])), (7, "Unchanged"));
    assert_eq!([&unchanged["position"]["old_line"], &unchanged["position"]["new_line"]], [11, 13]);
}

#[test]
#[ignore = "slow"]
fn fixed_finding_on_a_later_page_is_marked_and_its_thread_resolved() {
    if !has_program("python3") {
        return;
    }
    let mut world = shop::reported(json!({"reproduction": shop::reproduction()}));
    let gitlab = gitlab(&mut world);
    for _ in 0..210 {
        gitlab.state().add("other", json!({"body": "Hm."}));
    }
    world.review_and_run("7 --since last").exits(1);
    world.gainsay("post --yes").exits(0);
    let comment = gitlab.marked("gainsay finding").remove(0);
    assert!(text(&comment["body"]).contains("```suggestion:-0+0\n    if total >= 50:\n```"));

    world.write("shop.py", shop::BASE).commit("Undo");
    world.git(&format!("push --quiet origin topic:{HEAD_REF}"));
    world.review_and_run("7 --since last").exits(0);
    world.gainsay("post --yes").exits(0);
    let [comment] = &gitlab.marked("gainsay finding")[..] else { panic!() };
    assert!(text(&comment["body"]).contains("**Fixed**") && comment["resolved"] == true);
    assert!(gitlab.summary().contains("0 new, 0 open, 1 fixed"));
}

#[test]
#[ignore = "slow"]
fn developer_may_dismiss_and_a_reporter_or_a_stranger_may_not() {
    let mut world = shop::reported(json!({}));
    let gitlab = gitlab(&mut world);
    world.review("7").exits(1);
    world.gainsay("post --yes").exits(0);
    for (author, code) in [("guest", 1), ("stranger", 1), ("dev", 0)] {
        gitlab.state().add(author, json!({"body": "gainsay dismiss meant", "thread": 1}));
        world.review("7").exits(code);
    }
}
