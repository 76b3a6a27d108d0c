//! GitLab.

use async_trait::async_trait;
use reqwest::Method;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::SuggestionStyle;
use super::api::{Api, ApiError, ApiResult};
use super::marker::is_marked;
use super::token::{Login, TokenSource};
use super::{Address, Anchor, Comment, Forge, ForgeKind, LineComment, User, below, escaped};
use crate::domain::pull_request::{Issue, PullRequest, State};

pub static GITLAB: ForgeKind = ForgeKind {
    name: "GitLab",
    home: "gitlab.com",
    pull_path: "-/merge_requests",
    has_nested_groups: true,
    api: |server| below(server, ["api", "v4"]),
    probe_path: "version",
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
    suggestions: SuggestionStyle::WithOffset,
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

#[derive(Deserialize)]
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

/// A comment of a review that the account has begun.
#[derive(Deserialize)]
struct Draft {
    id: u64,
    note: String,
}

#[derive(Deserialize)]
struct Author {
    id: i64,
    username: String,
}

#[async_trait]
impl Forge for GitLab {
    async fn pull_request(&self) -> ApiResult<PullRequest> {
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

    async fn changed_files(&self) -> ApiResult<Vec<String>> {
        #[derive(Deserialize)]
        struct Diff {
            new_path: String,
        }
        let diffs: Vec<Diff> = self.api.list(&self.path("diffs")).await?;
        Ok(diffs.into_iter().map(|diff| diff.new_path).collect())
    }

    async fn issue(&self, number: u64) -> ApiResult<Issue> {
        #[derive(Deserialize)]
        struct ApiIssue {
            title: String,
            description: Option<String>,
            confidential: bool,
        }
        let issue: ApiIssue = self.api.get(&format!("{}/issues/{number}", self.project)).await?;
        let text = issue.description.unwrap_or_default();
        Ok(Issue { number, title: issue.title, text, is_confidential: issue.confidential })
    }

    async fn account(&self) -> ApiResult<String> {
        Ok(self.api.get::<Author>("user").await?.username)
    }

    async fn is_maintainer(&self, user: &User) -> ApiResult<bool> {
        #[derive(Deserialize)]
        struct Member {
            access_level: u32,
        }
        match self.api.get::<Member>(&format!("{}/members/all/{}", self.project, user.id)).await {
            Err(failure) if failure.status == Some(404) => Ok(false),
            member => Ok(member?.access_level >= DEVELOPER),
        }
    }

    async fn comments(&self) -> ApiResult<Vec<Comment>> {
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

    async fn comment(&self, body: &str) -> ApiResult<User> {
        let path = self.path("notes");
        let note: Note = self.api.send(Method::POST, &path, json!({"body": body})).await?;
        Ok(note.author.into())
    }

    async fn review(&self, head: &str, _text: &str, comments: &[LineComment]) -> ApiResult<()> {
        let refs = self.refs_at(head).await?;
        // GitLab publishes all the drafts of an account together.
        if self.discard_own_drafts().await? > 0 {
            let why = "the account has begun a review that is not submitted";
            return Err(ApiError::new(Some(409), why.to_owned()));
        }
        if let Err(failure) = self.publish(&refs, comments).await {
            self.discard_own_drafts().await?;
            return Err(failure);
        }
        // A draft's line is checked only when it is published, and a refusal may not be told.
        let there = self.comments().await?;
        let is_there = |comment: &LineComment| {
            there.iter().any(|it| it.body.lines().next() == comment.body.lines().next())
        };
        if comments.iter().all(is_there) {
            Ok(())
        } else {
            Err(ApiError::new(Some(422), "GitLab dropped a comment of the review".to_owned()))
        }
    }

    async fn comment_at(&self, head: &str, comment: &LineComment) -> ApiResult<()> {
        let position = self.refs_at(head).await?.position(&comment.anchor);
        let discussion = json!({"body": comment.body, "position": position});
        self.change(Method::POST, "discussions", discussion).await
    }

    async fn reply(&self, _head: &str, comment: &Comment, body: &str) -> ApiResult<()> {
        let path = format!("{}/notes", discussion_of(comment));
        self.change(Method::POST, &path, json!({"body": body})).await
    }

    async fn edit(&self, comment: &Comment, body: &str) -> ApiResult<()> {
        self.change(Method::PUT, &format!("notes/{}", comment.id), json!({"body": body})).await
    }

    async fn resolve(&self, comment: &Comment, resolved: bool) -> ApiResult<()> {
        self.change(Method::PUT, &discussion_of(comment), json!({"resolved": resolved})).await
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

    async fn change(&self, method: Method, rest: &str, body: Value) -> ApiResult<()> {
        self.api.send::<IgnoredAny>(method, &self.path(rest), body).await.map(drop)
    }

    async fn refs_at(&self, head: &str) -> ApiResult<DiffRefs> {
        let request: MergeRequest = self.api.get(&self.merge_request).await?;
        let refs = request.diff_refs.filter(|refs| refs.head_sha.as_deref() == Some(head));
        refs.ok_or_else(|| ApiError::new(Some(409), "GitLab's diff is of another commit".into()))
    }

    async fn publish(&self, refs: &DiffRefs, comments: &[LineComment]) -> ApiResult<()> {
        for LineComment { anchor, body } in comments {
            let draft = json!({"note": body, "position": refs.position(anchor)});
            self.change(Method::POST, "draft_notes", draft).await?;
        }
        self.change(Method::POST, "draft_notes/bulk_publish", json!({})).await
    }

    /// Deletes the drafts that a failed posting left, and returns how many a person wrote.
    async fn discard_own_drafts(&self) -> ApiResult<usize> {
        // This list has no pages.
        let drafts: Vec<Draft> = self.api.get(&self.path("draft_notes")).await?;
        let (own, others): (Vec<_>, Vec<_>) = drafts.iter().partition(|it| is_marked(&it.note));
        for Draft { id, .. } in own {
            self.change(Method::DELETE, &format!("draft_notes/{id}"), json!({})).await?;
        }
        Ok(others.len())
    }
}

impl DiffRefs {
    fn position(&self, anchor: &Anchor) -> Value {
        let mut position = json!({
            "position_type": "text",
            "base_sha": self.base_sha, "start_sha": self.start_sha, "head_sha": self.head_sha,
            "old_path": anchor.old_path, "new_path": anchor.new_path,
        });
        for (field, line) in [("old_line", anchor.old_line), ("new_line", anchor.new_line)] {
            if let Some(line) = line {
                position[field] = json!(line);
            }
        }
        position
    }
}

impl From<Author> for User {
    fn from(author: Author) -> Self {
        Self { id: author.id, login: author.username }
    }
}

fn discussion_of(comment: &Comment) -> String {
    format!("discussions/{}", escaped(comment.thread.as_deref().unwrap_or_default()))
}
