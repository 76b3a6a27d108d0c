//! Gathers what a forge knows about a pull request.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::{Connection, Threads};
use crate::domain::pull_request::{Issue, PullRequest};
use crate::domain::text::clip;
use crate::error::Result;

/// Names the account that gainsay posts as, where the token does not tell.
pub const ACCOUNT_VARIABLE: &str = "GAINSAY_FORGE_ACCOUNT";

const MAX_ISSUES: usize = 3;
const MAX_TEXT_BYTES: usize = 6000;

static CLOSES: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?\s+(?:#|(\S+?)(?:/-)?/issues/)([0-9]+)\b";
    Regex::new(pattern).expect("it is valid")
});

impl Connection {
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

    /// Adds the files, issues and dismissals. A review can do without any of them.
    pub async fn fill_in(&self, pull: &mut PullRequest) {
        match self.forge.changed_files().await {
            Ok(files) => pull.files = files,
            Err(refusal) => pull.lacks("the forge's list of files", &refusal.error),
        }
        let words = format!("{}\n{}", pull.title, pull.description);
        for number in closed_issues(&words, self.address.repository().as_str()) {
            match self.forge.issue(number).await {
                // A review is read by all who can read the pull request.
                Ok(issue) if issue.is_confidential => {
                    pull.lacks(&format!("issue {number}"), &"it is confidential");
                }
                Ok(issue) => pull.issues.push(issue),
                Err(refusal) => pull.lacks(&format!("issue {number}"), &refusal.error),
            }
        }
        // With neither, nothing tells gainsay's comments from imitations.
        if self.token.is_some() || self.environment.get(ACCOUNT_VARIABLE).is_some() {
            match self.threads().await {
                Ok(threads) => {
                    pull.dismissals = threads.dismissals;
                    pull.limitations.extend(threads.doubts);
                }
                Err(error) => pull.lacks("what maintainers have dismissed", &error),
            }
        }

        let issues = pull.issues.iter_mut().flat_map(|it| [&mut it.title, &mut it.text]);
        for text in issues.chain([&mut pull.title, &mut pull.description]) {
            *text = clip(self.masked(text).trim(), MAX_TEXT_BYTES).into_owned();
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
        crate::domain::secrets::mask(&self.hidden(text)).into_owned()
    }

    /// A text without the token, or any other key of the user's.
    pub fn hidden(&self, text: &str) -> String {
        let text = self.environment.secrets().hide(text);
        self.token.as_ref().map_or(text.clone(), |token| token.hide(&text))
    }
}

impl PullRequest {
    fn lacks(&mut self, what: &str, why: &dyn std::fmt::Display) {
        self.limitations.push(format!("{what} was not read: {why}"));
    }
}

/// Only this repository's count: an author must not get at another's issues with the user's token.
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
