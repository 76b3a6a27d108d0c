//! AACR-Bench: pull requests, with the review comments that its authors labelled as correct.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::case::{Case, CaseError, CaseKind, KnownDefect};
use crate::base::error::{Error, Result};
use crate::domain::change::Side;

/// The file beside it holds the comments that were labelled as wrong.
const FILE: &str = "positive_samples.json";

#[derive(Deserialize)]
struct PullRequest {
    #[serde(rename = "githubPrUrl")]
    address: String,
    /// Despite the names, the change leads from the source to the target.
    source_commit: String,
    target_commit: String,
    project_main_language: Option<String>,
    comments: Vec<Comment>,
}

#[derive(Deserialize)]
struct Comment {
    note: String,
    path: String,
    side: Option<String>,
    from_line: Option<u32>,
    to_line: Option<u32>,
    category: Option<String>,
}

/// Why a file is not AACR-Bench's list.
#[derive(Debug, thiserror::Error)]
pub enum AacrError {
    #[error("it is neither a case on each line nor AACR-Bench's list: {0}")]
    Json(#[from] serde_json::Error),
    #[error("`{0}` is not the address of a pull request")]
    Address(String),
    #[error("{address}: {cause}")]
    Case { address: String, cause: CaseError },
}

pub fn file_in(folder: &Path) -> Result<PathBuf> {
    let places = [folder.join("dataset").join(FILE), folder.join(FILE)];
    places.into_iter().find(|file| file.exists()).ok_or_else(|| {
        Error::input(format!("{} has no dataset/{FILE}", folder.display()))
            .with_hint("a corpus is a file of JSON Lines, or a clone of alibaba/aacr-bench")
    })
}

pub fn parse(text: &str) -> Result<Vec<Case>, AacrError> {
    let pulls: Vec<PullRequest> = serde_json::from_str(text)?;
    pulls.into_iter().map(PullRequest::into_case).collect()
}

impl PullRequest {
    fn into_case(self) -> Result<Case, AacrError> {
        let address = self.address.trim_end_matches('/');
        let [.., owner, name, "pull", number] = address.split('/').collect::<Vec<_>>()[..] else {
            return Err(AacrError::Address(address.to_owned()));
        };
        let defect = |comment: Comment| KnownDefect {
            file: comment.path,
            line_start: comment.from_line,
            line_end: comment.to_line,
            side: if comment.side.as_deref() == Some("left") { Side::Base } else { Side::Head },
            summary: comment.note,
            category: comment.category,
        };
        let case = Case {
            id: format!("aacr-{name}-{number}"),
            repo: format!("{owner}/{name}"),
            base: self.source_commit,
            head: self.target_commit,
            kind: CaseKind::Commented,
            defects: self.comments.into_iter().map(defect).collect(),
            language: self.project_main_language,
            ..Case::default()
        };
        case.tidied().map_err(|cause| AacrError::Case { address: address.to_owned(), cause })
    }
}
