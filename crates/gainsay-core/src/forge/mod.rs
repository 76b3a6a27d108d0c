//! GitHub, GitLab and Gitea: one trait, with a file for each.
//!
//! A forge is asked for words and comments only. Code always comes by git.

mod address;
mod api;
mod connection;
mod gitea;
mod github;
mod gitlab;
mod identify;
mod marker;
mod thread;
mod token;

use async_trait::async_trait;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::Url;

pub use address::{Address, Reference};
pub use connection::{ACCOUNT_VARIABLE, Connection};
pub use marker::{AnswerMarker, FindingMarker, FindingStatus};
pub use thread::{FindingComment, Threads};
pub use token::Token;

use self::api::{Api, ApiResult};
use self::token::{Login, TokenSource};
use crate::domain::pull_request::{Issue, PullRequest};

pub static KINDS: [&ForgeKind; 3] = [&github::GITHUB, &gitlab::GITLAB, &gitea::GITEA];

/// One pull request, or one issue, on its server.
#[async_trait]
pub trait Forge: Send + Sync {
    /// The pull request, as one request gives it. Its files, issues and dismissals are left empty.
    async fn pull_request(&self) -> ApiResult<PullRequest>;
    async fn changed_files(&self) -> ApiResult<Vec<String>>;
    /// An issue of the same repository.
    async fn issue(&self, number: u64) -> ApiResult<Issue>;
    /// The name of the account that the token belongs to.
    async fn account(&self) -> ApiResult<String>;
    /// Whether someone may push to the repository.
    async fn is_maintainer(&self, user: &User) -> ApiResult<bool>;
    /// Every comment, on lines or not.
    async fn comments(&self) -> ApiResult<Vec<Comment>>;
    /// Adds a comment to the conversation, and returns its author.
    async fn comment(&self, body: &str) -> ApiResult<User>;
    /// Adds comments on lines as one review, so that people are notified once.
    ///
    /// If it fails, some of them may be there all the same.
    async fn review(&self, head: &str, text: &str, comments: &[LineComment]) -> ApiResult<()>;
    async fn comment_at(&self, head: &str, comment: &LineComment) -> ApiResult<()>;
    /// Adds to the thread of a comment on a line.
    async fn reply(&self, head: &str, comment: &Comment, body: &str) -> ApiResult<()>;
    async fn edit(&self, comment: &Comment, body: &str) -> ApiResult<()>;
    /// Marks a comment's thread as dealt with, or not, where the API can.
    async fn resolve(&self, comment: &Comment, resolved: bool) -> ApiResult<()>;
}

/// What sets one kind of forge apart.
pub struct ForgeKind {
    pub name: &'static str,
    /// The host of its public service.
    home: &'static str,
    /// What stands between the repository and the number in a pull request's address.
    pull_path: &'static str,
    /// Whether a repository's path can have more than two parts.
    has_nested_groups: bool,
    /// The root of a server's API.
    api: fn(&Url) -> Url,
    /// A path below that root which only this kind answers, with or without a token.
    probe_path: &'static str,
    tokens: &'static [TokenSource],
    login: Option<Login>,
    /// The user name that goes with a token in git's requests.
    git_user: &'static str,
    /// What a token needs in order to read, and to comment.
    permissions: [&'static str; 2],
    /// The refs of pull requests are `refs/THIS/NUMBER/head`.
    ref_folder: &'static str,
    /// The size limit of a comment.
    pub body_bytes: usize,
    pub suggestions: SuggestionStyle,
    open: fn(Api, &Address) -> Box<dyn Forge>,
}

/// How a forge takes code that a click applies.
#[derive(Clone, Copy, PartialEq)]
pub enum SuggestionStyle {
    None,
    /// The comment is on all the lines that are replaced.
    OnRange,
    /// The comment is on the last of them, and the block says how many are above.
    WithOffset,
}

#[derive(Clone, Debug, Default, serde::Deserialize)]
pub struct User {
    #[serde(default)]
    pub id: i64,
    pub login: String,
}

#[derive(Clone, Debug)]
pub struct Comment {
    /// A later comment in a thread has a higher id.
    pub id: u64,
    pub author: User,
    pub body: String,
    /// The same for a comment on a line and for the replies to it.
    pub thread: Option<String>,
}

/// A comment on a line, which has yet to be posted.
pub struct LineComment {
    pub anchor: Anchor,
    pub body: String,
}

/// Where in the diff a comment goes. An unchanged line has both numbers.
#[derive(Clone, Debug, PartialEq)]
pub struct Anchor {
    pub old_path: String,
    pub new_path: String,
    pub old_line: Option<u32>,
    pub new_line: Option<u32>,
    /// How many lines of the head above it the comment covers too.
    pub lines_above: u32,
}

impl ForgeKind {
    /// The variable to name when there is no token.
    pub fn token_variable(&self) -> &'static str {
        self.tokens[0].variables[0]
    }

    pub fn token_variables(&self) -> impl Iterator<Item = &'static str> {
        self.tokens.iter().flat_map(|source| source.variables).copied()
    }
}

/// An address with more parts at the end of its path, each escaped.
fn below(url: &Url, parts: impl IntoIterator<Item = impl AsRef<str>>) -> Url {
    let mut url = url.clone();
    url.path_segments_mut().expect("it is a web address").pop_if_empty().extend(parts);
    url
}

/// A name as one part of a path.
fn escaped(name: &str) -> String {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
    utf8_percent_encode(name, RESERVED).to_string()
}
