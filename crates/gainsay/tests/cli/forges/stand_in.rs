//! What the stand-ins for GitHub and GitLab share: a bare repository, comments, pages and mishaps.

use std::process::Command;
use std::sync::{Arc, Mutex, MutexGuard};

use serde_json::{Value, json};

use super::TOKEN;
use crate::models::mock::{Mock, Request, Response};
use crate::world::World;

pub struct StandIn {
    pub url: String,
    state: Arc<Mutex<State>>,
}

/// It may answer a request in the forge's place.
type Mishap = Box<dyn FnMut(&Request) -> Option<Response> + Send>;

#[derive(Default)]
pub struct State {
    bare: String,
    head_ref: &'static str,
    /// Each with the fields that it was posted with, its `id` and its `author`.
    pub comments: Vec<Value>,
    /// The comments of a review that is not published yet.
    pub drafts: Vec<Value>,
    /// Each request, with the status and the body that the forge itself answered it with.
    pub exchanges: Vec<(Request, Option<(u16, Value)>)>,
    pub mishap: Option<Mishap>,
    /// Fields that replace those of the pull request.
    pub fields: serde_json::Map<String, Value>,
}

impl StandIn {
    /// Makes the branch `topic` a pull request, whose repository `origin` reaches as if by SSH.
    pub fn new(
        world: &mut World,
        project: &str,
        head_ref: &'static str,
        route: fn(&mut State, &Request) -> Response,
    ) -> Self {
        let bare = world.outside(&format!("server/{project}.git")).display().to_string();
        world.git(&format!("init --quiet --bare {bare}"));
        let ssh = format!("sh -c 'cd {}; eval \"$2\"' ssh", world.outside("server").display());
        world.set("GIT_SSH_COMMAND", ssh);
        world.set("GIT_SSH_VARIANT", "simple");
        world.git(&format!("remote add origin git@127.0.0.1:{project}.git"));
        world.git(&format!("push --quiet origin main topic:{head_ref}"));

        let state = Arc::new(Mutex::new(State { bare, head_ref, ..State::default() }));
        let shared = Arc::clone(&state);
        let mock = Mock::new(move |request| {
            let mut state = shared.lock().unwrap();
            let mishap = state.mishap.as_mut().and_then(|mishap| mishap(request));
            let is_own = mishap.is_none();
            let response = mishap.unwrap_or_else(|| route(&mut state, request));
            let answer =
                is_own.then(|| (response.status, response.body.parse().unwrap_or_default()));
            state.exchanges.push((request.clone(), answer));
            response
        });
        Self { url: mock.url, state }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
    }

    pub fn mishap(&self, mishap: impl FnMut(&Request) -> Option<Response> + Send + 'static) {
        self.state().mishap = Some(Box::new(mishap));
    }

    /// The comments whose first line has these words.
    pub fn marked(&self, words: &str) -> Vec<Value> {
        let is_it =
            |it: &&Value| it["body"].as_str().unwrap().lines().next().unwrap().contains(words);
        self.state().comments.iter().filter(is_it).cloned().collect()
    }

    pub fn summary(&self) -> String {
        let [summary] = &self.marked("gainsay summary")[..] else {
            panic!("there is not just one")
        };
        summary["body"].as_str().unwrap().to_owned()
    }

    pub fn saw_a_token(&self) -> bool {
        self.state().exchanges.iter().any(|(it, _)| it.headers.contains_key("authorization"))
    }
}

impl State {
    pub fn git(&self, args: &[&str]) -> String {
        let mut git = Command::new("git");
        let git = git.env_clear().env("PATH", "/usr/bin:/bin").args(["--git-dir", &self.bare]);
        String::from_utf8(git.args(args).output().unwrap().stdout).unwrap().trim_end().to_owned()
    }

    pub fn head(&self) -> String {
        self.git(&["rev-parse", self.head_ref])
    }

    pub fn base(&self) -> String {
        self.git(&["merge-base", "main", self.head_ref])
    }

    pub fn files(&self) -> Vec<String> {
        let names = self.git(&["diff", "--name-only", &self.base(), self.head_ref]);
        names.lines().map(str::to_owned).collect()
    }

    /// Each line that git's own diff shows: its old and new path, and its old and new number.
    pub fn shown_lines(&self) -> Vec<Value> {
        let (mut paths, mut numbers, mut lines) = (["", ""], [0, 0], Vec::new());
        let diff = self.git(&["diff", &self.base(), self.head_ref]);
        for line in diff.lines() {
            if let Some(names) = line.strip_prefix("diff --git a/") {
                (paths, numbers) = (names.split_once(" b/").unwrap().into(), [0, 0]);
            } else if line.starts_with("@@") {
                let mut ranges = line.split(' ').skip(1);
                let start = |range: &str| range[1..].split(',').next().unwrap().parse().unwrap();
                numbers = [(); 2].map(|()| start(ranges.next().unwrap()));
            } else if numbers != [0, 0] {
                let [old, new] = [(0, '+'), (1, '-')].map(|(side, other)| {
                    numbers[side] += u32::from(!line.starts_with(other));
                    (!line.starts_with(other)).then(|| numbers[side] - 1)
                });
                lines.push(json!([paths[0], paths[1], old, new]));
            }
        }
        lines
    }

    pub fn add(&mut self, author: &str, mut comment: Value) -> Value {
        (comment["id"], comment["author"]) = (json!(self.comments.len() + 1), json!(author));
        self.comments.push(comment.clone());
        comment
    }

    pub fn comment(&mut self, id: &str) -> &mut Value {
        &mut self.comments[id.parse::<usize>().unwrap() - 1]
    }
}

pub fn is_authorized(request: &Request) -> bool {
    request.headers.get("authorization") == Some(&format!("Bearer {TOKEN}"))
}

/// The page that was asked for, and the number of the next if there is one.
pub fn page(request: &Request, items: Vec<Value>) -> (Response, Option<usize>) {
    let pairs = request.path.split(['?', '&']).filter_map(|pair| pair.split_once('='));
    let number = |name| pairs.clone().find(|it| it.0 == name).map(|it| it.1.parse().unwrap());
    let (page, size): (usize, usize) =
        (number("page").unwrap_or(1), number("per_page").unwrap_or(20));
    let shown = items.chunks(size).nth(page - 1).unwrap_or_default();
    (Response::json(200, json!(shown)), (items.len() > page * size).then_some(page + 1))
}

pub fn refusal(status: u16, message: &str) -> Response {
    Response::json(status, json!({"message": message}))
}
