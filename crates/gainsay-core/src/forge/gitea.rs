//! Gitea and Forgejo.

use async_trait::async_trait;
use itertools::Itertools;
use reqwest::Method;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::SuggestionStyle;
use super::api::{ApiError, ApiResult};
use super::github::{ApiComment, Repo};
use super::marker::is_marked;
use super::token::TokenSource;
use super::{Comment, Forge, ForgeKind, LineComment, User, below};
use crate::domain::pull_request::{Issue, PullRequest};

pub static GITEA: ForgeKind = ForgeKind {
    name: "Gitea",
    home: "codeberg.org",
    pull_path: "pulls",
    has_nested_groups: false,
    api: |server| below(server, ["api", "v1"]),
    probe_path: "version",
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
    // Gitea states no limit. This is the least that its databases hold.
    body_bytes: 65_535,
    suggestions: SuggestionStyle::None,
    open: |api, address| Box::new(Gitea(Repo::new(api, address))),
};

struct Gitea(Repo);

/// A review, to which every comment on a line belongs.
#[derive(Deserialize)]
struct Review {
    id: u64,
    user: Option<User>,
    state: String,
    comments_count: u32,
}

#[derive(Deserialize)]
struct ReviewComment {
    #[serde(flatten)]
    comment: ApiComment,
    path: String,
    position: u64,
    original_position: u64,
}

#[async_trait]
impl Forge for Gitea {
    async fn pull_request(&self) -> ApiResult<PullRequest> {
        self.0.pull_request().await
    }

    async fn changed_files(&self) -> ApiResult<Vec<String>> {
        self.0.changed_files("limit=50").await
    }

    async fn issue(&self, number: u64) -> ApiResult<Issue> {
        self.0.issue(number).await
    }

    async fn account(&self) -> ApiResult<String> {
        Ok(self.0.api.get::<User>("user").await?.login)
    }

    async fn is_maintainer(&self, user: &User) -> ApiResult<bool> {
        let Repo { api, path, .. } = &self.0;
        let failure = match self.0.may_push(user).await {
            Err(failure) if failure.status == Some(403) => failure,
            answer => return answer,
        };
        // Only an administrator may ask that. Where there are no teams, only those who may push
        // can be assigned, and anyone may list them.
        let teams = api.get::<IgnoredAny>(&format!("{path}/teams")).await;
        if !teams.is_err_and(|failure| failure.status == Some(405)) {
            return Err(failure.with_hint("the account must administer the repository"));
        }
        let assignees: Vec<User> = api.get(&format!("{path}/assignees")).await?;
        Ok(assignees.iter().any(|assignee| assignee.id == user.id))
    }

    async fn comments(&self) -> ApiResult<Vec<Comment>> {
        let Repo { api, conversation, .. } = &self.0;
        // This list has no pages.
        let general: Vec<ApiComment> = api.get(conversation).await?;
        let mut comments: Vec<_> =
            general.into_iter().map(|comment| comment.in_thread(None)).collect();
        let reviews = self.reviews().await?;
        for review in
            reviews.iter().filter(|review| review.comments_count > 0 && !review.is_draft())
        {
            comments.extend(self.comments_of(review).await?);
        }
        Ok(comments)
    }

    async fn comment(&self, body: &str) -> ApiResult<User> {
        self.0.comment(body).await
    }

    async fn review(&self, head: &str, text: &str, comments: &[LineComment]) -> ApiResult<()> {
        let placed = comments.iter().map(|LineComment { anchor, body }| {
            let old_line = anchor.old_line.filter(|_| anchor.new_line.is_none());
            placed(&anchor.new_path, old_line.unwrap_or(0), anchor.new_line.unwrap_or(0), body)
        });
        self.submit(head, text, placed.collect()).await
    }

    async fn comment_at(&self, head: &str, comment: &LineComment) -> ApiResult<()> {
        self.review(head, "", std::slice::from_ref(comment)).await
    }

    async fn reply(&self, head: &str, comment: &Comment, body: &str) -> ApiResult<()> {
        match (self.0.reply(comment, body).await, line_of(comment)) {
            // Gitea 1.25 takes no replies, but shows all that is said on a line together.
            (Err(failure), Some((path, old, new))) if failure.is_unknown_request() => {
                self.submit(head, "", vec![placed(path, old, new, body)]).await
            }
            (outcome, _) => outcome,
        }
    }

    async fn edit(&self, comment: &Comment, body: &str) -> ApiResult<()> {
        self.0.edit("issues", comment, body).await
    }

    async fn resolve(&self, comment: &Comment, resolved: bool) -> ApiResult<()> {
        let verb = if resolved { "resolve" } else { "unresolve" };
        let path = format!("{}/pulls/comments/{}/{verb}", self.0.path, comment.id);
        match self.0.api.send::<IgnoredAny>(Method::POST, &path, json!({})).await {
            // Gitea 1.25 cannot.
            Err(failure) if failure.is_unknown_request() => Ok(()),
            outcome => outcome.map(drop),
        }
    }
}

impl Gitea {
    async fn reviews(&self) -> ApiResult<Vec<Review>> {
        self.0.api.list(&format!("{}/reviews?limit=50", self.0.pull)).await
    }

    async fn comments_of(&self, review: &Review) -> ApiResult<Vec<Comment>> {
        let path = format!("{}/reviews/{}/comments", self.0.pull, review.id);
        let on_lines: Vec<ReviewComment> = self.0.api.get(&path).await?;
        // A thread is all that was said on one line.
        let comments = on_lines.into_iter().map(|line| {
            let thread = format!("{}:{}:{}", line.path, line.original_position, line.position);
            line.comment.in_thread(Some(thread))
        });
        Ok(comments.collect())
    }

    async fn submit(&self, head: &str, text: &str, comments: Vec<Value>) -> ApiResult<()> {
        self.discard_own_draft().await?;
        let review =
            json!({"event": "COMMENT", "commit_id": head, "body": text, "comments": comments});
        self.0.add_to_pull("reviews", review).await
    }

    /// Gitea would add the comments to a review that the account has begun, and publish all of it.
    ///
    /// One that a failed posting left is deleted, and a person's is refused.
    async fn discard_own_draft(&self) -> ApiResult<()> {
        for draft in self.reviews().await?.into_iter().filter(Review::is_draft) {
            let account = self.account().await?;
            if draft.user.as_ref().is_none_or(|author| author.login != account) {
                continue;
            }
            let comments = self.comments_of(&draft).await?;
            if comments.is_empty() || !comments.iter().all(|comment| is_marked(&comment.body)) {
                let why = format!("{account} has begun a review that is not submitted");
                return Err(ApiError::new(Some(409), why));
            }
            let path = format!("{}/reviews/{}", self.0.pull, draft.id);
            self.0.api.send::<IgnoredAny>(Method::DELETE, &path, json!({})).await?;
        }
        Ok(())
    }
}

impl Review {
    fn is_draft(&self) -> bool {
        self.state == "PENDING"
    }
}

/// A comment has one of the two lines, and 0 for the other.
fn placed(path: &str, old_line: u32, new_line: u32, body: &str) -> Value {
    json!({"path": path, "body": body, "old_position": old_line, "new_position": new_line})
}

/// The path, the old line and the new line that a thread is named for.
fn line_of(comment: &Comment) -> Option<(&str, u32, u32)> {
    let [new, old, path] = comment.thread.as_ref()?.rsplitn(3, ':').collect_array()?;
    Some((path, old.parse().ok()?, new.parse().ok()?))
}
