//! Connects to a forge, and gathers what it knows about a pull request or an issue.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::address::Location;
use super::api::Api;
use super::identify::identify;
use super::{Address, FindingComment, Forge, KINDS, Reference, Threads, Token};
use crate::base::environment::Environment;
use crate::base::error::{Error, Result};
use crate::base::text::clip;
use crate::domain::pull_request::{Issue, PullRequest};
use crate::domain::reply::{Incoming, MAX_REPLY_BYTES};
use crate::git::Remote;

/// Names the account that gainsay posts as, where the token does not tell.
pub const ACCOUNT_VARIABLE: &str = "GAINSAY_FORGE_ACCOUNT";

/// A bare number is looked for on the first of these that exists. A fork's is `upstream`.
const PREFERRED_REMOTES: [&str; 2] = ["upstream", "origin"];
const MAX_ISSUES: usize = 3;
/// How many new replies one review answers.
const MAX_REPLIES: usize = 10;
const MAX_TEXT_BYTES: usize = 6000;

static CLOSES: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?\s+(?:#|(\S+?)(?:/-)?/issues/)([0-9]+)\b";
    Regex::new(pattern).expect("it is valid")
});

pub struct Connection {
    pub address: Address,
    pub forge: Box<dyn Forge>,
    /// The remote that leads to the same repository.
    pub remote: Option<String>,
    token: Option<Token>,
    environment: Environment,
}

impl Connection {
    pub async fn open(
        reference: &Reference,
        remotes: &[Remote],
        environment: &Environment,
    ) -> Result<Self> {
        let rank =
            |name: &str| PREFERRED_REMOTES.iter().rev().position(|preferred| *preferred == name);
        let (names, remotes): (Vec<_>, Vec<_>) = remotes
            .iter()
            .sorted_by_key(|remote| std::cmp::Reverse(rank(&remote.name)))
            .filter_map(|remote| Some((&remote.name, Location::of_remote(&remote.address)?)))
            .unzip();
        let (location, kind_name, number) = match reference {
            Reference::WebAddress(page) => (&page.location, page.kind_name, page.number),
            Reference::Number(number) => (remotes.first().ok_or_else(no_remote)?, None, *number),
        };
        let kinds = KINDS.into_iter().filter(|kind| kind_name.is_none_or(|name| name == kind.name));
        let (kind, server, project) = identify(location, &kinds.collect_vec(), environment).await?;

        let is_same = |remote: &Location| {
            remote.project_on(&server).is_some_and(|other| other.eq_ignore_ascii_case(&project))
        };
        let remote = remotes.iter().position(is_same).map(|index| names[index].clone());
        let token = kind.token(&server, &remotes, environment).await?;
        let address = Address { kind, server, project, number };
        let forge = (kind.open)(Api::new(&address, token.clone(), environment)?, &address);
        Ok(Self { address, forge, remote, token, environment: environment.clone() })
    }

    /// The value of an `Authorization` header for git's requests to the server.
    pub fn git_authorization(&self) -> Option<String> {
        self.token.as_ref().map(|token| token.basic(self.address.kind.git_user))
    }

    pub fn require_token(&self) -> Result<()> {
        let Address { kind, server, .. } = &self.address;
        if self.token.is_none() {
            let message = format!("there is no token for {}", server.authority());
            return Err(Error::input(message).with_hint(kind.how_to_log_in(server)));
        }
        Ok(())
    }

    /// The pull request's words, state and commits.
    pub async fn pull_request(&self) -> Result<PullRequest> {
        let pull = self.forge.pull_request().await?;
        Ok(PullRequest { address: self.address.to_string(), number: self.address.number, ..pull })
    }

    /// Whether the token's account opened the pull request.
    pub async fn is_own_pull_request(&self) -> Result<bool> {
        self.require_token()?;
        let author = self.forge.pull_request().await?.author;
        Ok(author.eq_ignore_ascii_case(&self.forge.account().await?))
    }

    pub async fn issue(&self) -> Result<Issue> {
        Ok(self.forge.issue(self.address.number).await?)
    }

    /// Adds the files, the issues and what maintainers replied. A review can do without any of them.
    pub async fn fill_in(&self, pull: &mut PullRequest) {
        match self.forge.changed_files().await {
            Ok(files) => pull.files = files,
            Err(failure) => pull.note_unread("the forge's list of files", &failure.error),
        }
        let words = format!("{}\n{}", pull.title, pull.description);
        for number in closed_issues(&words, self.address.repository().as_str()) {
            match self.forge.issue(number).await {
                // A review is read by all who can read the pull request.
                Ok(issue) if issue.is_confidential => {
                    pull.note_unread(&format!("issue {number}"), &"it is confidential");
                }
                Ok(issue) => pull.issues.push(issue),
                Err(failure) => pull.note_unread(&format!("issue {number}"), &failure.error),
            }
        }
        // Without a token or an account's name, nothing tells gainsay's comments from imitations.
        if self.token.is_some() || self.environment.get(ACCOUNT_VARIABLE).is_some() {
            match self.threads().await {
                Ok(threads) => self.add_replies(pull, threads),
                Err(error) => pull.note_unread("what maintainers have replied", &error),
            }
        }

        let issues = pull.issues.iter_mut().flat_map(|issue| [&mut issue.title, &mut issue.text]);
        for text in issues.chain([&mut pull.title, &mut pull.description]) {
            *text = clip(self.masked(text).trim(), MAX_TEXT_BYTES).into_owned();
        }
    }

    fn add_replies(&self, pull: &mut PullRequest, threads: Threads) {
        let due = threads.notes.iter().flat_map(FindingComment::due);
        let due = due.sorted_by_key(|reply| reply.message.comment);
        let (conceded, mut new): (Vec<_>, Vec<_>) = due.partition(|reply| reply.was_conceded);
        if new.len() > MAX_REPLIES {
            pull.limitations.push(format!(
                "a review answers {MAX_REPLIES} replies, and {} are waiting: post it, and review \
                 again for the rest",
                new.len()
            ));
            new.truncate(MAX_REPLIES);
        }
        pull.replies = [conceded, new].concat();
        pull.lessons = threads.lessons().collect();
        pull.dismissals = threads.dismissals;
        pull.limitations.extend(threads.doubts);

        let replies = pull.replies.iter_mut().flat_map(Incoming::texts);
        for text in replies.chain(pull.lessons.iter_mut().map(|lesson| &mut lesson.reason)) {
            let masked = self.masked(&text.replace("\r\n", "\n"));
            *text = clip(masked.trim(), MAX_REPLY_BYTES).into_owned();
        }
    }

    /// What gainsay has posted here, and what was replied.
    pub async fn threads(&self) -> Result<Threads> {
        let account = match self.environment.get(ACCOUNT_VARIABLE) {
            Some(account) => account.trim().to_owned(),
            None => self.forge.account().await?,
        };
        Ok(Threads::read(&*self.forge, account).await?)
    }

    /// A text without the token, or anything else that looks like a secret.
    pub fn masked(&self, text: &str) -> String {
        crate::base::secrets::mask(&self.hidden(text)).into_owned()
    }

    /// A text without the token, or any other key of the user's.
    pub fn hidden(&self, text: &str) -> String {
        let text = self.environment.secrets().hide(text);
        self.token.as_ref().map_or(text.clone(), |token| token.hide(&text))
    }
}

impl PullRequest {
    fn note_unread(&mut self, what: &str, why: &dyn std::fmt::Display) {
        self.limitations.push(format!("{what} was not read: {why}"));
    }
}

fn no_remote() -> Error {
    Error::input("no remote here leads to a forge, so a number names nothing")
        .with_hint("give the whole address")
}

/// The issues that a text says it closes. Those of other repositories are left out, so that an
/// author cannot read them with the user's token.
fn closed_issues(text: &str, repository: &str) -> Vec<u64> {
    let here = CLOSES.captures_iter(text).filter(|found| {
        found.get(1).is_none_or(|named| named.as_str().eq_ignore_ascii_case(repository))
    });
    here.filter_map(|found| found[2].parse().ok()).unique().take(MAX_ISSUES).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_issues_of_this_repository_that_it_closes_are_linked() {
        let text = "See #1. Fixes: #2, closes c/d#3\r\nresolves https://h.test/c/d/issues/4 and \
            CLOSED https://h.test/a/b/-/issues/5. Prefix #6; fix #2";
        assert_eq!(closed_issues(text, "https://h.test/a/b"), [2, 5]);
    }
}
