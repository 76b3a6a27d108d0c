//! A stand-in for GitHub Enterprise. When a test ends, all that it saw is held against the API's
//! description.

use std::ops::Deref;

use serde_json::{Value, json};

use crate::forges::stand_in::{StandIn, State, is_authorized, page, refusal};
use crate::forges::{TOKEN, openapi};
use crate::models::mock::{Request, Response};
use crate::world::{World, text, with};

/// The description leaves it out.
const GRAPHQL: &str = "/api/graphql";

pub struct GitHub(StandIn);

impl GitHub {
    /// Has the world's branch as pull request 12 of `own/shop`, and the world set up to reach it.
    pub fn new(world: &mut World) -> Self {
        let github = Self::unknown(world);
        world.set("GH_HOST", &github.url);
        world.set("GH_ENTERPRISE_TOKEN", TOKEN);
        github
    }

    pub fn unknown(world: &mut World) -> Self {
        Self(StandIn::new(world, "own/shop", "refs/pull/12/head", route))
    }
}

impl Deref for GitHub {
    type Target = StandIn;

    fn deref(&self) -> &StandIn {
        &self.0
    }
}

impl Drop for GitHub {
    fn drop(&mut self) {
        for (request, answer) in &self.state().exchanges {
            if request.path != GRAPHQL && !std::thread::panicking() {
                openapi::check(request, answer.as_ref());
            }
        }
    }
}

fn route(state: &mut State, request: &Request) -> Response {
    let path = request.path.split('?').next().unwrap().trim_start_matches("/api/v3/");
    let path: Vec<_> = path.trim_start_matches("repos/own/shop/").split('/').collect();
    let list = |items| match page(request, items) {
        (response, Some(_)) => response.with("link", "<http://127.0.0.1:1/>; rel=\"next\""),
        (response, None) => response,
    };
    let body = &request.body;
    match (&*request.method, &path[..]) {
        ("POST" | "PATCH", _) | (_, ["user"]) if !is_authorized(request) => {
            refusal(401, "Bad credentials")
        }
        ("POST", _) if request.path == GRAPHQL => Response::json(200, graphql(state, body)),
        ("POST" | "PATCH", _) if text(&body["body"]).chars().count() > 65_536 => {
            refusal(422, "Body is too long")
        }
        ("GET", ["user"]) => Response::json(200, json!({"login": "bot", "id": 1})),
        ("GET", ["pulls", "12"]) => {
            let pull = json!({
                "title": "Tidy", "body": null, "labels": [], "state": "open", "merged": false,
                "head": {"ref": "topic", "sha": state.head()},
                "base": {"ref": "main", "sha": state.base()},
                "changed_files": state.files().len(),
            });
            Response::json(200, with(pull, state.fields.clone().into()))
        }
        ("GET", ["issues", "3"]) => Response::json(200, json!({"title": "Untidy", "body": null})),
        ("GET", ["pulls", "12", "files"]) => {
            list(state.files().iter().map(|name| json!({"filename": name})).collect())
        }
        ("GET", [folder, "12", "comments"]) => {
            let belongs = |it: &&Value| it["path"].is_string() == (*folder == "pulls");
            list(state.comments.iter().filter(belongs).map(shown).collect())
        }
        ("GET", ["collaborators", name, "permission"]) => Response::json(
            200,
            json!({"permission": if *name == "own" { "write" } else { "read" }}),
        ),
        ("POST", ["pulls", "12", "comments"]) if !is_in_diff(state, body) => {
            refusal(422, "Validation Failed")
        }
        ("POST", ["pulls", "12", "reviews"]) => {
            let at_commit = |it: &Value| with(it.clone(), json!({"commit_id": body["commit_id"]}));
            let comments =
                Vec::from_iter(body["comments"].as_array().unwrap().iter().map(at_commit));
            if !comments.iter().all(|comment| is_in_diff(state, comment)) {
                return refusal(422, "Line could not be resolved");
            }
            for comment in comments {
                state.add("bot", comment);
            }
            Response::json(200, json!({"id": 1}))
        }
        ("POST", ["pulls", "12", "comments", id, "replies"]) => {
            let first = state.comment(id);
            let thread = json!({"path": first["path"], "in_reply_to_id": first["id"]});
            Response::json(201, shown(&state.add("bot", with(body.clone(), thread))))
        }
        ("POST", [_, "12", "comments"]) => {
            Response::json(201, shown(&state.add("bot", body.clone())))
        }
        ("PATCH", [folder, "comments", id])
            if state.comment(id)["path"].is_string() == (*folder == "pulls") =>
        {
            state.comment(id)["body"] = body["body"].clone();
            Response::json(200, shown(state.comment(id)))
        }
        _ => refusal(404, "Not Found"),
    }
}

/// Lists the threads, or resolves one. A thread has the id of its first comment.
fn graphql(state: &mut State, request: &Value) -> Value {
    if let Some(id) = request["variables"]["id"].as_str() {
        state.comment(id)["resolved"] = (!text(&request["query"]).contains("unresolve")).into();
        return json!({"data": {}});
    }
    let firsts = state.comments.iter();
    let firsts = firsts.filter(|it| it["path"].is_string() && it.get("in_reply_to_id").is_none());
    let threads = Vec::from_iter(firsts.map(|first| {
        let (id, is_resolved) = (first["id"].to_string(), first["resolved"] == true);
        json!({"id": id, "isResolved": is_resolved, "comments": {"nodes": [{"fullDatabaseId": id}]}})
    }));
    let threads = json!({"nodes": threads, "pageInfo": {"hasNextPage": false}});
    json!({"data": {"repository": {"pullRequest": {"reviewThreads": threads}}}})
}

fn is_in_diff(state: &State, comment: &Value) -> bool {
    let (lines, side) = (state.shown_lines(), if comment["side"] == "LEFT" { 2 } else { 3 });
    let is_shown =
        |line: &Value| lines.iter().any(|it| it[1] == comment["path"] && it[side] == *line);
    comment["commit_id"] == state.head()
        && is_shown(&comment["line"])
        && comment.get("start_line").is_none_or(is_shown)
}

fn shown(comment: &Value) -> Value {
    let mut shown =
        json!({"id": comment["id"], "body": comment["body"], "user": {"login": comment["author"]}});
    if let Some(id) = comment.get("in_reply_to_id") {
        shown["in_reply_to_id"] = id.clone();
    }
    shown
}
