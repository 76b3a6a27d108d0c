//! A pull request or an issue, as its forge describes it. All of its text is untrusted.

use std::collections::BTreeSet;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::change::{Change, Side};
use super::dismissal::Dismissal;
use super::reply::Incoming;
use super::steering::Lesson;
use crate::base::error::{Error, Result};
use crate::base::text::count;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PullRequest {
    /// Its page on the forge.
    pub address: String,
    pub number: u64,
    /// The name of the account that opened it.
    #[serde(default)]
    pub author: String,
    pub title: String,
    pub description: String,
    pub labels: Vec<String>,
    pub state: State,
    pub head: String,
    /// The branch that it is to be merged into.
    pub base_branch: String,
    /// A commit of that branch from before any merge, if the forge knows one.
    pub base: Option<String>,
    /// How many files the forge says it changes.
    pub file_count: Option<usize>,
    /// The forge's list of them, which it may have cut short or refused.
    pub files: Vec<String>,
    /// The issues of the same repository that it says it closes.
    pub issues: Vec<Issue>,
    /// What maintainers have dismissed in their replies.
    pub dismissals: Vec<Dismissal>,
    /// Maintainers' other replies to findings, where an answer is due.
    #[serde(default)]
    pub(crate) replies: Vec<Incoming>,
    /// Why findings were set aside in their threads.
    #[serde(default)]
    pub(crate) lessons: Vec<Lesson>,
    /// What the forge would not tell.
    pub limitations: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[derive(schemars::JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum State {
    #[default]
    Open,
    Draft,
    Merged,
    Closed,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Issue {
    pub number: u64,
    pub title: String,
    pub text: String,
    /// Whether fewer people may read it than the repository.
    pub is_confidential: bool,
}

impl State {
    pub fn is_open(self) -> bool {
        matches!(self, Self::Open | Self::Draft)
    }
}

impl PullRequest {
    /// What its author says it is for: its issues, and then its own description.
    pub(crate) fn statements(&self) -> impl Iterator<Item = String> {
        let issues = self.issues.iter().map(|Issue { number, title, text, .. }| {
            format!("Issue {number}, which it closes: {title}\n\n{text}")
        });
        issues.chain([format!("The pull request: {}\n\n{}", self.title, self.description)])
    }

    /// Fails unless the forge counts as many changed files as were found here.
    pub(crate) fn check_files(&self, change: &Change) -> Result<()> {
        let Some(expected) = self.file_count else { return Ok(()) };
        let theirs: BTreeSet<_> = self.files.iter().map(String::as_str).collect();
        // A forge may list as a deletion and an addition what git takes for a rename.
        let old_names = change.files.iter().filter_map(|file| file.path_on(Side::Base));
        let ours: BTreeSet<_> = (change.files.iter().map(|file| file.path.as_str()))
            .chain(old_names.filter(|path| theirs.contains(path)))
            .collect();
        if ours.len() == expected {
            return Ok(());
        }
        let error = Error::input(format!(
            "the forge counts {} in pull request {}, and git finds {}\nthe forge: {}\ngit: {}",
            count(expected, "changed file"),
            self.number,
            ours.len(),
            theirs.iter().join(", "),
            ours.iter().join(", "),
        ));
        Err(error.with_hint("the forge may not have caught up with a push; try again"))
    }
}
