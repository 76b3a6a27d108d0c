//! Gitea and Forgejo.

use async_trait::async_trait;
use reqwest::Method;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;

use super::api::{Refusal, Reply};
use super::github::{Remark, Repo};
use super::token::TokenSource;
use super::{Anchor, Comment, Forge, Kind, User, below};
use crate::domain::pull_request::{Issue, PullRequest};
use crate::render::Suggestions;

pub static GITEA: Kind = Kind {
    name: "Gitea",
    home: "codeberg.org",
    pull_path: "pulls",
    has_nested_groups: false,
    api: |server| below(server, ["api", "v1"]),
    telltale: "version",
    tokens: &[TokenSource {
        variables: &["GITEA_TOKEN", "FORGEJO_TOKEN"],
        servers: &["GITEA_SERVER_URL", "FORGEJO_SERVER_URL"],
        suits: |_| true,
    }],
    login: None,
    git_user: "oauth2",
    permissions: [
        "the scopes `read:repository`, `read:issue` and `read:user`",
        "the scopes `write:repository` and `write:issue`",
    ],
    ref_folder: "pull",
    // It states no limit. This is the least that its databases hold.
    body_bytes: 65_535,
    suggestions: Suggestions::None,
    open: |api, address| Box::new(Gitea(Repo::new(api, address))),
};

struct Gitea(Repo);

/// Comments on lines belong to reviews.
#[derive(Deserialize)]
struct Review {
    id: u64,
    user: Option<User>,
    state: String,
    comments_count: u32,
}

#[derive(Deserialize)]
struct LineRemark {
    #[serde(flatten)]
    remark: Remark,
    path: String,
    position: u64,
    original_position: u64,
}

#[async_trait]
impl Forge for Gitea {
    async fn pull_request(&self) -> Reply<PullRequest> {
        self.0.pull_request().await
    }

    async fn changed_files(&self) -> Reply<Vec<String>> {
        self.0.changed_files("limit=50").await
    }

    async fn issue(&self, number: u64) -> Reply<Issue> {
        self.0.issue(number).await
    }

    async fn account(&self) -> Reply<String> {
        Ok(self.0.api.get::<User>("user").await?.login)
    }

    async fn is_maintainer(&self, user: &User) -> Reply<bool> {
        let Repo { api, path, .. } = &self.0;
        let refusal = match self.0.may_push(user).await {
            Err(refusal) if refusal.status == Some(403) => refusal,
            answer => return answer,
        };
        // Only an administrator may ask that. Where there are no teams, only those who may push
        // can be assigned, and anyone may list them.
        let teams = api.get::<IgnoredAny>(&format!("{path}/teams")).await;
        if !teams.is_err_and(|refusal| refusal.status == Some(405)) {
            let error = refusal.error.with_hint("the account must administer the repository");
            return Err(Refusal { error, ..refusal });
        }
        let assignees: Vec<User> = api.get(&format!("{path}/assignees")).await?;
        Ok(assignees.iter().any(|assignee| assignee.id == user.id))
    }

    async fn comments(&self) -> Reply<Vec<Comment>> {
        let Repo { api, pull, conversation, .. } = &self.0;
        // This list has no pages.
        let general: Vec<Remark> = api.get(conversation).await?;
        let mut comments: Vec<_> = general.into_iter().map(|it| it.in_thread(None)).collect();
        let reviews = self.reviews().await?;
        for review in reviews.iter().filter(|it| it.comments_count > 0 && !it.is_draft()) {
            let on_lines: Vec<LineRemark> =
                api.get(&format!("{pull}/reviews/{}/comments", review.id)).await?;
            // A thread is all that was said on one line.
            comments.extend(on_lines.into_iter().map(|it| {
                let thread = format!("{}:{}:{}", it.path, it.original_position, it.position);
                it.remark.in_thread(Some(thread))
            }));
        }
        Ok(comments)
    }

    async fn comment(&self, body: &str) -> Reply<User> {
        self.0.comment(body).await
    }

    async fn comment_at(&self, head: &str, anchor: &Anchor, body: &str) -> Reply<()> {
        // Gitea would add the comment to a review that the account has begun, and publish all of it.
        let drafts = self.reviews().await?.into_iter().filter(Review::is_draft);
        for author in drafts.filter_map(|review| review.user) {
            if author.login == self.account().await? {
                let why = format!("{} has begun a review that is not submitted", author.login);
                return Err(Refusal::new(Some(409), why));
            }
        }
        let comment = json!({
            "path": anchor.new_path,
            "body": body,
            "new_position": anchor.new_line.unwrap_or(0),
            "old_position": anchor.old_line.filter(|_| anchor.new_line.is_none()).unwrap_or(0),
        });
        let review = json!({"event": "COMMENT", "commit_id": head, "comments": [comment]});
        let path = format!("{}/reviews", self.0.pull);
        self.0.api.send::<IgnoredAny>(Method::POST, &path, review).await.map(drop)
    }

    async fn edit(&self, comment: &Comment, body: &str) -> Reply<()> {
        self.0.edit("issues", comment, body).await
    }
}

impl Gitea {
    async fn reviews(&self) -> Reply<Vec<Review>> {
        self.0.api.list(&format!("{}/reviews?limit=50", self.0.pull)).await
    }
}

impl Review {
    fn is_draft(&self) -> bool {
        self.state == "PENDING"
    }
}
