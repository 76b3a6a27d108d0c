//! GitHub and GitHub Enterprise. Gitea's API has many of the same shapes, and borrows them.

mod resolve;

use async_trait::async_trait;
use reqwest::{Method, Url};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::SuggestionStyle;
use super::api::{Api, ApiResult};
use super::token::{Login, TokenSource};
use super::{Address, Comment, Forge, ForgeKind, LineComment, User, below, escaped};
use crate::domain::pull_request::{Issue, PullRequest, State};

pub static GITHUB: ForgeKind = ForgeKind {
    name: "GitHub",
    home: "github.com",
    pull_path: "pull",
    has_nested_groups: false,
    api,
    probe_path: "meta",
    tokens: &[
        TokenSource {
            variables: &["GH_TOKEN", "GITHUB_TOKEN"],
            servers: &["GITHUB_SERVER_URL"],
            suits: is_cloud,
        },
        TokenSource {
            variables: &["GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"],
            servers: &["GH_HOST"],
            suits: |server| !is_cloud(server),
        },
    ],
    login: Some(Login {
        program: "gh",
        args: &["auth", "token", "--hostname"],
        knows_its_hosts: true,
    }),
    git_user: "x-access-token",
    permissions: [
        "the permission `pull-requests: read`, or the scope `repo`",
        "the permission `pull-requests: write`, or the scope `repo`",
    ],
    ref_folder: "pull",
    body_bytes: 65_536,
    suggestions: SuggestionStyle::OnRange,
    open: |api, address| Box::new(GitHub(Repo::new(api, address), address.clone())),
};

/// The account of a workflow's token, which cannot ask for its own name.
const WORKFLOW_ACCOUNT: &str = "github-actions[bot]";

struct GitHub(Repo, Address);

/// The requests that GitHub and Gitea have in common.
pub(super) struct Repo {
    pub api: Api,
    /// `repos/OWNER/NAME`
    pub path: String,
    /// The pull request's path.
    pub pull: String,
    /// The path of its conversation.
    pub conversation: String,
}

#[derive(Deserialize)]
struct Pull {
    user: Option<User>,
    title: String,
    body: Option<String>,
    labels: Option<Vec<Label>>,
    state: String,
    #[serde(default)]
    draft: bool,
    merged: bool,
    head: Branch,
    base: Branch,
    /// Only Gitea has it, and its `base` moves on with the branch.
    merge_base: Option<String>,
    changed_files: Option<usize>,
}

#[derive(Deserialize)]
struct Label {
    name: String,
}

#[derive(Deserialize)]
struct Branch {
    r#ref: String,
    sha: String,
}

#[derive(Deserialize)]
pub(super) struct ApiComment {
    pub id: u64,
    /// Absent once the account is deleted.
    user: Option<User>,
    body: Option<String>,
    in_reply_to_id: Option<u64>,
}

#[async_trait]
impl Forge for GitHub {
    async fn pull_request(&self) -> ApiResult<PullRequest> {
        self.0.pull_request().await
    }

    async fn changed_files(&self) -> ApiResult<Vec<String>> {
        self.0.changed_files("per_page=100").await
    }

    async fn issue(&self, number: u64) -> ApiResult<Issue> {
        self.0.issue(number).await
    }

    async fn account(&self) -> ApiResult<String> {
        match self.0.api.get::<User>("user").await {
            Err(failure) if failure.status == Some(403) => Ok(WORKFLOW_ACCOUNT.to_owned()),
            user => Ok(user?.login),
        }
    }

    async fn is_maintainer(&self, user: &User) -> ApiResult<bool> {
        self.0.may_push(user).await
    }

    async fn comments(&self) -> ApiResult<Vec<Comment>> {
        let Repo { api, pull, conversation, .. } = &self.0;
        let general: Vec<ApiComment> = api.list(&format!("{conversation}?per_page=100")).await?;
        let on_lines: Vec<ApiComment> = api.list(&format!("{pull}/comments?per_page=100")).await?;
        let on_lines = on_lines.into_iter().map(|comment| {
            let thread = comment.in_reply_to_id.unwrap_or(comment.id);
            comment.in_thread(Some(thread.to_string()))
        });
        Ok(general.into_iter().map(|comment| comment.in_thread(None)).chain(on_lines).collect())
    }

    async fn comment(&self, body: &str) -> ApiResult<User> {
        self.0.comment(body).await
    }

    async fn review(&self, head: &str, text: &str, comments: &[LineComment]) -> ApiResult<()> {
        let comments = Vec::from_iter(comments.iter().map(placed));
        let review =
            json!({"event": "COMMENT", "commit_id": head, "body": text, "comments": comments});
        self.0.add_to_pull("reviews", review).await
    }

    async fn comment_at(&self, head: &str, comment: &LineComment) -> ApiResult<()> {
        let mut comment = placed(comment);
        comment["commit_id"] = json!(head);
        self.0.add_to_pull("comments", comment).await
    }

    async fn reply(&self, _head: &str, comment: &Comment, body: &str) -> ApiResult<()> {
        self.0.reply(comment, body).await
    }

    async fn edit(&self, comment: &Comment, body: &str) -> ApiResult<()> {
        self.0.edit(if comment.thread.is_some() { "pulls" } else { "issues" }, comment, body).await
    }

    async fn resolve(&self, comment: &Comment, resolved: bool) -> ApiResult<()> {
        resolve::set_resolved(&self.0.api, &self.1, comment, resolved).await
    }
}

impl Repo {
    pub fn new(api: Api, Address { project, number, .. }: &Address) -> Self {
        let path =
            project.split('/').fold("repos".to_owned(), |path, part| path + "/" + &escaped(part));
        let conversation = format!("{path}/issues/{number}/comments");
        Self { api, pull: format!("{path}/pulls/{number}"), conversation, path }
    }

    pub async fn pull_request(&self) -> ApiResult<PullRequest> {
        let pull: Pull = self.api.get(&self.pull).await?;
        Ok(PullRequest {
            state: match &*pull.state {
                _ if pull.merged => State::Merged,
                "open" if pull.draft => State::Draft,
                "open" => State::Open,
                _ => State::Closed,
            },
            author: pull.user.unwrap_or_default().login,
            title: pull.title,
            description: pull.body.unwrap_or_default(),
            labels: pull.labels.into_iter().flatten().map(|label| label.name).collect(),
            head: pull.head.sha,
            base_branch: pull.base.r#ref,
            base: Some(pull.merge_base.unwrap_or(pull.base.sha)),
            file_count: pull.changed_files,
            ..PullRequest::default()
        })
    }

    pub async fn changed_files(&self, page_size: &str) -> ApiResult<Vec<String>> {
        #[derive(Deserialize)]
        struct File {
            filename: String,
        }
        let files: Vec<File> = self.api.list(&format!("{}/files?{page_size}", self.pull)).await?;
        Ok(files.into_iter().map(|file| file.filename).collect())
    }

    pub async fn issue(&self, number: u64) -> ApiResult<Issue> {
        #[derive(Deserialize)]
        struct ApiIssue {
            title: String,
            body: Option<String>,
        }
        let ApiIssue { title, body } =
            self.api.get(&format!("{}/issues/{number}", self.path)).await?;
        Ok(Issue { number, title, text: body.unwrap_or_default(), is_confidential: false })
    }

    pub async fn may_push(&self, user: &User) -> ApiResult<bool> {
        #[derive(Deserialize)]
        struct Access {
            permission: String,
        }
        let path = format!("{}/collaborators/{}/permission", self.path, escaped(&user.login));
        match self.api.get::<Access>(&path).await {
            Err(failure) if failure.status == Some(404) => Ok(false),
            access => Ok(matches!(&*access?.permission, "write" | "admin" | "owner")),
        }
    }

    pub async fn comment(&self, body: &str) -> ApiResult<User> {
        let made =
            self.api.send::<ApiComment>(Method::POST, &self.conversation, json!({"body": body}));
        Ok(made.await?.user.unwrap_or_default())
    }

    pub async fn reply(&self, comment: &Comment, body: &str) -> ApiResult<()> {
        self.add_to_pull(&format!("comments/{}/replies", comment.id), json!({"body": body})).await
    }

    pub async fn add_to_pull(&self, folder: &str, item: Value) -> ApiResult<()> {
        let path = format!("{}/{folder}", self.pull);
        self.api.send::<IgnoredAny>(Method::POST, &path, item).await.map(drop)
    }

    pub async fn edit(&self, folder: &str, comment: &Comment, body: &str) -> ApiResult<()> {
        let path = format!("{}/{folder}/comments/{}", self.path, comment.id);
        self.api.send::<IgnoredAny>(Method::PATCH, &path, json!({"body": body})).await.map(drop)
    }
}

impl ApiComment {
    pub fn in_thread(self, thread: Option<String>) -> Comment {
        let (author, body) = (self.user.unwrap_or_default(), self.body.unwrap_or_default());
        Comment { id: self.id, author, body, thread }
    }
}

fn placed(LineComment { anchor, body }: &LineComment) -> Value {
    let side = if anchor.new_line.is_some() { "RIGHT" } else { "LEFT" };
    let line = anchor.new_line.or(anchor.old_line);
    let mut comment = json!({"body": body, "path": anchor.new_path, "side": side, "line": line});
    if let Some(line) = anchor.new_line.filter(|_| anchor.lines_above > 0) {
        comment["start_line"] = json!(line - anchor.lines_above);
        comment["start_side"] = json!(side);
    }
    comment
}

/// Whether GitHub runs the server itself.
fn is_cloud(server: &Url) -> bool {
    server.domain().is_some_and(|host| host == "github.com" || host.ends_with(".ghe.com"))
}

fn api(server: &Url) -> Url {
    if is_cloud(server) {
        format!("https://api.{}", server.authority()).parse().expect("it has a valid host")
    } else {
        below(server, ["api", "v3"])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn api_is_beside_the_cloud_and_below_any_other_server() {
        let servers = ["https://github.com", "https://a.ghe.com", "https://github.com.test"];
        assert_eq!(
            servers.map(|server| api(&server.parse().unwrap()).to_string()),
            ["https://api.github.com/", "https://api.a.ghe.com/", "https://github.com.test/api/v3"]
        );
    }
}
