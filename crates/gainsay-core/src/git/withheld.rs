//! What the working folder has and no model may see, above all untracked data and credentials.
//!
//! Such a file is never copied to the store. In the frozen tree a placeholder stands for it, so no
//! prompt, search or copy can show it. Only the sandbox and the checks take the file itself.

use std::ffi::OsStr;
use std::fs::{File, Metadata};
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{data_file, path_name};
use crate::base::{digest, secrets};
use crate::domain::change::Treatment;

/// How much of a file is looked at to tell what it is.
const START_BYTES: u64 = 16 << 10;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Withheld {
    pub path: String,
    pub reason: WithheldReason,
    pub placeholder: Option<Placeholder>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum WithheldReason {
    Data,
    Credentials,
    Repository,
    EditsInSubmodule,
    UntrackedInSubmodule,
}

/// The blob that stands for a file. It changes when the file does, and so does the tree.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Placeholder {
    pub id: String,
    pub text: String,
}

/// Why an untracked file is withheld, if it is, and the text of its placeholder.
///
/// Data that the user has `named` by its own path is shown.
pub fn examine(root: &Path, path: &[u8], named: Option<&str>) -> Option<(WithheldReason, String)> {
    let (file, name) = (root.join(OsStr::from_bytes(path)), path_name(path));
    let metadata = file.symlink_metadata().ok().filter(Metadata::is_file)?;
    let is_data = || {
        let mut start = Vec::new();
        let _ =
            File::open(&file).and_then(|opened| opened.take(START_BYTES).read_to_end(&mut start));
        data_file::is_data(&name, &start)
    };
    let reason = if secrets::is_credential_file(&name) {
        WithheldReason::Credentials
    } else if named != Some(&name) && is_data() {
        WithheldReason::Data
    } else {
        return None;
    };
    Some((reason, placeholder_text(&name, &metadata)))
}

/// The text that stands for a file. It hashes only the size and the date: a hash of the contents
/// would let a short secret be guessed, and take long for a large dump.
pub fn placeholder_text(path: &str, file: &Metadata) -> String {
    let stamp = format!("{} {} {}", file.len(), file.mtime(), file.mtime_nsec());
    format!("# This file is untracked, and is not shown. {:.16}\n", digest([path, &stamp]))
}

impl Withheld {
    pub(crate) fn new(
        path: &[u8],
        reason: WithheldReason,
        placeholder: Option<Placeholder>,
    ) -> Self {
        Self { path: path_name(path), reason, placeholder }
    }

    pub(crate) fn has_placeholder(&self) -> bool {
        self.placeholder.is_some()
    }

    pub(crate) fn overlaps(&self, scope: &str) -> bool {
        Path::new(&self.path).starts_with(scope) || Path::new(scope).starts_with(&self.path)
    }

    /// Whether it lies beside the work, so that a change with nothing else is as good as empty.
    pub fn is_incidental(&self) -> bool {
        self.reason != WithheldReason::EditsInSubmodule
    }

    pub fn treatment(&self) -> Treatment {
        let skip = |reason: &str| Treatment::Skip(reason.to_owned());
        match self.reason {
            WithheldReason::Data => {
                skip("untracked data, which no model is shown until you `git add` it")
            }
            WithheldReason::Credentials => {
                skip("an untracked credential file, which no model is shown")
            }
            WithheldReason::Repository => skip("an untracked repository of its own"),
            WithheldReason::UntrackedInSubmodule => {
                skip("a submodule, whose untracked files are left out")
            }
            WithheldReason::EditsInSubmodule => Treatment::Unreadable(
                "the edits inside this submodule are left out: review them from its folder, \
                and commit them there"
                    .to_owned(),
            ),
        }
    }
}
