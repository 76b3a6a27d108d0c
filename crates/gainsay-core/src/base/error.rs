//! Why a command could not be carried out, and what to try.

use std::path::Path;
use std::{fmt, io};

/// The result of all that can fail here.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure that leaves no report. A model or a test that fails is part of a report instead.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    message: String,
    hint: Option<String>,
}

/// What failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A target, a setting, a name or an answer cannot be used.
    Input,
    /// Git failed.
    Git,
    /// GitHub, GitLab or Gitea failed or refused.
    Forge,
    /// The journal cannot be read or written.
    Journal,
    /// A file or a process failed.
    Io,
    /// A cap or a missing answer stopped a run that has no partial result. It can be resumed.
    Incomplete,
}

impl Error {
    #[doc(hidden)]
    pub fn input(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Input, message)
    }

    pub(crate) fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self { kind, message: message.to_string(), hint: None }
    }

    #[must_use]
    #[doc(hidden)]
    pub fn with_hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }

    /// What failed.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// What to try.
    pub fn hint(&self) -> Option<&str> {
        self.hint.as_deref()
    }
}

/// Adds the action and the path to an I/O failure.
pub trait IoContext<T> {
    /// `action` is a verb, such as "read".
    fn doing(self, action: &str, path: &Path) -> Result<T>;
}

impl<T> IoContext<T> for io::Result<T> {
    fn doing(self, action: &str, path: &Path) -> Result<T> {
        let describe = |error| format!("cannot {action} {}: {error}", path.display());
        self.map_err(|error| Error::new(ErrorKind::Io, describe(error)))
    }
}
