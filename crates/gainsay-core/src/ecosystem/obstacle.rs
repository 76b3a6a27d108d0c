//! Guesses from an error's words what a test lacks. It chooses a hint, and never makes a pass.

use std::sync::LazyLock;

use regex::Regex;

use super::errors::{any_of, is_assertion};
use crate::base::text::pattern;

/// What a test needs and does not have.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Obstacle {
    /// A network, or a server such as a database.
    Service,
    /// A file or a device outside the copy, or git's history.
    Access,
    /// A module or a program. It may be the project's own, which only the caller can tell.
    Missing(String),
    /// A package that would have to be downloaded.
    Download,
}

static SERVICE: LazyLock<Regex> = LazyLock::new(|| {
    let common = [
        "connection ?refused",
        "network is unreachable",
        "name or service not known",
        "failure in name resolution",
        "could not (translate host|resolve host|connect to)",
        r"\b(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|ENETUNREACH)\b",
        "can't (connect to|reach database)",
        "connection to server .*failed",
    ];
    pattern(&format!("(?i){}", any_of(&common, |errors| errors.service)))
});

static ACCESS: LazyLock<Regex> = LazyLock::new(|| {
    let common =
        ["operation not permitted", "read-only file system", "not a git repository", r"\bEACCES\b"];
    pattern(&format!("(?i){}", any_of(&common, |errors| errors.access)))
});

static MISSING: LazyLock<Regex> = LazyLock::new(|| {
    let by_shell = r"sh: (?:(?:line )?\d+: )?([\w.+-]+): (?:command )?not found$";
    pattern(&format!("(?m){}", any_of(&[by_shell], |errors| errors.missing)))
});

static DOWNLOAD: LazyLock<Regex> =
    LazyLock::new(|| pattern(&any_of(&[], |errors| errors.download)));

impl Obstacle {
    /// What an error says was lacking, if anything.
    pub fn in_message(message: &str) -> Option<Self> {
        // A test that looks for the text of an error has that text in its failure.
        if is_assertion(message) {
            None
        } else if DOWNLOAD.is_match(message) {
            Some(Self::Download)
        } else if SERVICE.is_match(message) {
            Some(Self::Service)
        } else if ACCESS.is_match(message) {
            Some(Self::Access)
        } else {
            let name = MISSING.captures(message)?.iter().skip(1).flatten().next()?;
            Some(Self::Missing(name.as_str().to_owned()))
        }
    }

    /// How to supply what is lacking.
    pub fn advice(&self) -> String {
        match self {
            Self::Service => "if it needs a server, `gainsay init` or `[[services]]` starts one; \
                `--allow-network` reaches yours, and `--pass-env` passes its address"
                .to_owned(),
            Self::Access => {
                "if it needs something that the sandbox withholds, such as a socket or \
                a file outside the repository, `--lend`, `--allow-network`, `--pass-env` or \
                `--setup-command` may supply it"
                    .to_owned()
            }
            Self::Missing(name) => {
                format!(
                    "if `{name}` is not installed, install it in the checkout, or use `--install`"
                )
            }
            Self::Download => {
                "download its packages in the checkout, or use `--install`".to_owned()
            }
        }
    }
}
