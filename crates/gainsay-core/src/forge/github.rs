//! GitHub and GitHub Enterprise. Gitea's API has many of the same shapes, and borrows them.

use async_trait::async_trait;
use reqwest::{Method, Url};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;

use super::api::{Api, Reply};
use super::token::{Login, TokenSource};
use super::{Address, Anchor, Comment, Forge, Kind, User, below, escaped};
use crate::domain::pull_request::{Issue, PullRequest, State};
use crate::render::Suggestions;

pub static GITHUB: Kind = Kind {
    name: "GitHub",
    home: "github.com",
    pull_path: "pull",
    has_nested_groups: false,
    api,
    telltale: "meta",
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
    suggestions: Suggestions::OnRange,
    open: |api, address| Box::new(GitHub(Repo::new(api, address))),
};

/// A workflow's token cannot ask whose it is.
const WORKFLOW_ACCOUNT: &str = "github-actions[bot]";

struct GitHub(Repo);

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
pub(super) struct Remark {
    pub id: u64,
    /// Absent once the account is deleted.
    user: Option<User>,
    body: Option<String>,
    in_reply_to_id: Option<u64>,
}

#[async_trait]
impl Forge for GitHub {
    async fn pull_request(&self) -> Reply<PullRequest> {
        self.0.pull_request().await
    }

    async fn changed_files(&self) -> Reply<Vec<String>> {
        self.0.changed_files("per_page=100").await
    }

    async fn issue(&self, number: u64) -> Reply<Issue> {
        self.0.issue(number).await
    }

    async fn account(&self) -> Reply<String> {
        match self.0.api.get::<User>("user").await {
            Err(refusal) if refusal.status == Some(403) => Ok(WORKFLOW_ACCOUNT.to_owned()),
            user => Ok(user?.login),
        }
    }

    async fn is_maintainer(&self, user: &User) -> Reply<bool> {
        self.0.may_push(user).await
    }

    async fn comments(&self) -> Reply<Vec<Comment>> {
        let Repo { api, pull, conversation, .. } = &self.0;
        let general: Vec<Remark> = api.list(&format!("{conversation}?per_page=100")).await?;
        let on_lines: Vec<Remark> = api.list(&format!("{pull}/comments?per_page=100")).await?;
        let on_lines = on_lines.into_iter().map(|remark| {
            let thread = remark.in_reply_to_id.unwrap_or(remark.id);
            remark.in_thread(Some(thread.to_string()))
        });
        Ok(general.into_iter().map(|remark| remark.in_thread(None)).chain(on_lines).collect())
    }

    async fn comment(&self, body: &str) -> Reply<User> {
        self.0.comment(body).await
    }

    async fn comment_at(&self, head: &str, anchor: &Anchor, body: &str) -> Reply<()> {
        let side = if anchor.new_line.is_some() { "RIGHT" } else { "LEFT" };
        let line = anchor.new_line.or(anchor.old_line);
        let mut comment = json!({
            "body": body, "commit_id": head, "path": anchor.new_path, "side": side, "line": line,
        });
        if let Some(line) = anchor.new_line.filter(|_| anchor.lines_above > 0) {
            comment["start_line"] = json!(line - anchor.lines_above);
            comment["start_side"] = json!(side);
        }
        let path = format!("{}/comments", self.0.pull);
        self.0.api.send::<IgnoredAny>(Method::POST, &path, comment).await.map(drop)
    }

    async fn edit(&self, comment: &Comment, body: &str) -> Reply<()> {
        self.0.edit(if comment.thread.is_some() { "pulls" } else { "issues" }, comment, body).await
    }
}

impl Repo {
    pub fn new(api: Api, Address { project, number, .. }: &Address) -> Self {
        let path =
            project.split('/').fold("repos".to_owned(), |path, it| path + "/" + &escaped(it));
        let conversation = format!("{path}/issues/{number}/comments");
        Self { api, pull: format!("{path}/pulls/{number}"), conversation, path }
    }

    pub async fn pull_request(&self) -> Reply<PullRequest> {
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

    pub async fn changed_files(&self, page_size: &str) -> Reply<Vec<String>> {
        #[derive(Deserialize)]
        struct File {
            filename: String,
        }
        let files: Vec<File> = self.api.list(&format!("{}/files?{page_size}", self.pull)).await?;
        Ok(files.into_iter().map(|file| file.filename).collect())
    }

    pub async fn issue(&self, number: u64) -> Reply<Issue> {
        #[derive(Deserialize)]
        struct Words {
            title: String,
            body: Option<String>,
        }
        let Words { title, body } = self.api.get(&format!("{}/issues/{number}", self.path)).await?;
        Ok(Issue { number, title, text: body.unwrap_or_default(), is_confidential: false })
    }

    pub async fn may_push(&self, user: &User) -> Reply<bool> {
        #[derive(Deserialize)]
        struct Access {
            permission: String,
        }
        let path = format!("{}/collaborators/{}/permission", self.path, escaped(&user.login));
        match self.api.get::<Access>(&path).await {
            Err(refusal) if refusal.status == Some(404) => Ok(false),
            access => Ok(matches!(&*access?.permission, "write" | "admin" | "owner")),
        }
    }

    pub async fn comment(&self, body: &str) -> Reply<User> {
        let made = self.api.send::<Remark>(Method::POST, &self.conversation, json!({"body": body}));
        Ok(made.await?.user.unwrap_or_default())
    }

    pub async fn edit(&self, folder: &str, comment: &Comment, body: &str) -> Reply<()> {
        let path = format!("{}/{folder}/comments/{}", self.path, comment.id);
        self.api.send::<IgnoredAny>(Method::PATCH, &path, json!({"body": body})).await.map(drop)
    }
}

impl Remark {
    pub fn in_thread(self, thread: Option<String>) -> Comment {
        let (author, body) = (self.user.unwrap_or_default(), self.body.unwrap_or_default());
        Comment { id: self.id, author, body, thread }
    }
}

/// Whether GitHub runs the server itself.
fn is_cloud(server: &Url) -> bool {
    server.domain().is_some_and(|host| host == "github.com" || host.ends_with(".ghe.com"))
}

fn api(server: &Url) -> Url {
    match is_cloud(server) {
        true => format!("https://api.{}", server.authority()).parse().expect("it has a valid host"),
        false => below(server, ["api", "v3"]),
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
