//! GitLab.

use async_trait::async_trait;
use reqwest::Method;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::api::{Api, Refusal, Reply};
use super::token::{Login, TokenSource};
use super::{Address, Anchor, Comment, Forge, Kind, User, below, escaped};
use crate::domain::pull_request::{Issue, PullRequest, State};
use crate::render::Suggestions;

pub static GITLAB: Kind = Kind {
    name: "GitLab",
    home: "gitlab.com",
    pull_path: "-/merge_requests",
    has_nested_groups: true,
    api: |server| below(server, ["api", "v4"]),
    telltale: "version",
    tokens: &[TokenSource {
        variables: &["GITLAB_TOKEN", "GITLAB_ACCESS_TOKEN"],
        servers: &["GITLAB_HOST", "CI_SERVER_URL"],
        suits: |_| true,
    }],
    login: Some(Login {
        program: "glab",
        args: &["config", "get", "token", "--host"],
        knows_its_hosts: false,
    }),
    git_user: "oauth2",
    permissions: ["the scope `read_api`", "the scope `api`, and the role Reporter or higher"],
    ref_folder: "merge-requests",
    body_bytes: 1_000_000,
    suggestions: Suggestions::WithOffset,
    open: |api, address| Box::new(GitLab::new(api, address)),
};

/// The lowest access level that may push.
const DEVELOPER: u32 = 30;

struct GitLab {
    api: Api,
    project: String,
    merge_request: String,
}

#[derive(Deserialize)]
struct MergeRequest {
    author: Option<Author>,
    title: String,
    description: Option<String>,
    labels: Vec<String>,
    state: String,
    #[serde(default)]
    draft: bool,
    sha: String,
    target_branch: String,
    /// Empty for a moment after it is opened.
    diff_refs: Option<DiffRefs>,
    /// Text, which is `1000+` if there are more.
    changes_count: Option<String>,
}

#[derive(Default, Deserialize)]
struct DiffRefs {
    base_sha: Option<String>,
    start_sha: Option<String>,
    head_sha: Option<String>,
}

#[derive(Deserialize)]
struct Discussion {
    id: String,
    notes: Vec<Note>,
}

#[derive(Deserialize)]
struct Note {
    id: u64,
    body: String,
    author: Author,
    system: bool,
}

#[derive(Deserialize)]
struct Author {
    id: i64,
    username: String,
}

#[async_trait]
impl Forge for GitLab {
    async fn pull_request(&self) -> Reply<PullRequest> {
        let request: MergeRequest = self.api.get(&self.merge_request).await?;
        Ok(PullRequest {
            state: match &*request.state {
                "merged" => State::Merged,
                "closed" => State::Closed,
                _ if request.draft => State::Draft,
                _ => State::Open,
            },
            author: request.author.map(|author| author.username).unwrap_or_default(),
            title: request.title,
            description: request.description.unwrap_or_default(),
            labels: request.labels,
            head: request.sha,
            base_branch: request.target_branch,
            base: request.diff_refs.and_then(|refs| refs.base_sha),
            file_count: request.changes_count.and_then(|count| count.parse().ok()),
            ..PullRequest::default()
        })
    }

    async fn changed_files(&self) -> Reply<Vec<String>> {
        #[derive(Deserialize)]
        struct Diff {
            new_path: String,
        }
        let diffs: Vec<Diff> = self.api.list(&self.path("diffs")).await?;
        Ok(diffs.into_iter().map(|diff| diff.new_path).collect())
    }

    async fn issue(&self, number: u64) -> Reply<Issue> {
        #[derive(Deserialize)]
        struct Words {
            title: String,
            description: Option<String>,
            confidential: bool,
        }
        let words: Words = self.api.get(&format!("{}/issues/{number}", self.project)).await?;
        let text = words.description.unwrap_or_default();
        Ok(Issue { number, title: words.title, text, is_confidential: words.confidential })
    }

    async fn account(&self) -> Reply<String> {
        Ok(self.api.get::<Author>("user").await?.username)
    }

    async fn is_maintainer(&self, user: &User) -> Reply<bool> {
        #[derive(Deserialize)]
        struct Member {
            access_level: u32,
        }
        match self.api.get::<Member>(&format!("{}/members/all/{}", self.project, user.id)).await {
            Err(refusal) if refusal.status == Some(404) => Ok(false),
            member => Ok(member?.access_level >= DEVELOPER),
        }
    }

    async fn comments(&self) -> Reply<Vec<Comment>> {
        let all: Vec<Discussion> = self.api.list(&self.path("discussions?per_page=100")).await?;
        let comments = all.into_iter().flat_map(|Discussion { id: thread, notes }| {
            notes.into_iter().filter(|note| !note.system).map(
                move |Note { id, body, author, .. }| Comment {
                    id,
                    author: author.into(),
                    body,
                    thread: Some(thread.clone()),
                },
            )
        });
        Ok(comments.collect())
    }

    async fn comment(&self, body: &str) -> Reply<User> {
        let path = self.path("notes");
        let note: Note = self.api.send(Method::POST, &path, json!({"body": body})).await?;
        Ok(note.author.into())
    }

    async fn comment_at(&self, head: &str, anchor: &Anchor, body: &str) -> Reply<()> {
        let request: MergeRequest = self.api.get(&self.merge_request).await?;
        let refs = request.diff_refs.unwrap_or_default();
        if refs.head_sha.as_deref() != Some(head) {
            return Err(Refusal::new(Some(409), "GitLab's diff is of another commit".to_owned()));
        }
        let mut position = json!({
            "position_type": "text",
            "base_sha": refs.base_sha, "start_sha": refs.start_sha, "head_sha": head,
            "old_path": anchor.old_path, "new_path": anchor.new_path,
        });
        for (field, line) in [("old_line", anchor.old_line), ("new_line", anchor.new_line)] {
            if let Some(line) = line {
                position[field] = json!(line);
            }
        }
        self.change(Method::POST, "discussions", json!({"body": body, "position": position})).await
    }

    async fn edit(&self, comment: &Comment, body: &str) -> Reply<()> {
        self.change(Method::PUT, &format!("notes/{}", comment.id), json!({"body": body})).await
    }

    async fn resolve(&self, comment: &Comment, resolved: bool) -> Reply<()> {
        let thread = escaped(comment.thread.as_deref().unwrap_or_default());
        let path = format!("discussions/{thread}");
        self.change(Method::PUT, &path, json!({"resolved": resolved})).await
    }
}

impl GitLab {
    fn new(api: Api, address: &Address) -> Self {
        let project = format!("projects/{}", escaped(&address.project));
        Self { api, merge_request: format!("{project}/merge_requests/{}", address.number), project }
    }

    fn path(&self, rest: &str) -> String {
        format!("{}/{rest}", self.merge_request)
    }

    async fn change(&self, method: Method, rest: &str, body: Value) -> Reply<()> {
        self.api.send::<IgnoredAny>(method, &self.path(rest), body).await.map(drop)
    }
}

impl From<Author> for User {
    fn from(author: Author) -> Self {
        Self { id: author.id, login: author.username }
    }
}
