//! Dismisses findings: for the user in the journal, and for everyone in a file of the repository.

pub mod upgrade;

use std::fs;
use std::path::PathBuf;

use toml_edit::{ArrayOfTables, DocumentMut};

use crate::base::disk::{DirLock, read_if_there};
use crate::base::encoding::decode_strictly;
use crate::base::error::{Error, IoContext, Result};
use crate::commands::review::memory::suggest_rule;
use crate::commands::stored_report::stored_report;
use crate::domain::dismissal::{Dismissal, SHARED_FILE};
use crate::engine::project::Project;
use crate::engine::shared_dismissals::parse;

/// A dismissal that was made or taken back.
#[non_exhaustive]
pub struct Dismissed {
    pub dismissal: Dismissal,
    /// The repository's file, if it was written.
    pub file: Option<PathBuf>,
    /// A rule for the settings, if this reason has set other findings aside too.
    pub suggested_rule: Option<String>,
}

/// Dismisses a finding of a run, or of the latest.
pub fn dismiss(
    project: &Project,
    run: Option<&str>,
    finding: &str,
    reason: &str,
    share: bool,
) -> Result<Dismissed> {
    if reason.trim().is_empty() {
        return Err(
            Error::input("the reason is empty").with_hint("say why this finding is not wanted")
        );
    }
    let dismissal = Dismissal::of(stored_report(project, run)?.finding(finding)?, reason.trim());
    let file =
        if share { edit_shared(project, &dismissal.fingerprint, Some(&dismissal))? } else { None };
    project.journal.dismiss(&dismissal)?;
    // A shared file that cannot be read must not fail a dismissal that has been made.
    let suggested_rule = suggest_rule(project, &dismissals(project).unwrap_or_default(), reason)?;
    Ok(Dismissed { dismissal, file, suggested_rule })
}

/// Takes a dismissal back, by a finding's id in a run or by its fingerprint.
pub fn undismiss(project: &Project, run: Option<&str>, finding: &str) -> Result<Dismissed> {
    let known = dismissals(project)?;
    let dismissal_of = |fingerprint: &str| {
        known.iter().find(|dismissal| dismissal.fingerprint == fingerprint).cloned()
    };
    let dismissal = match dismissal_of(finding) {
        Some(dismissal) => dismissal,
        None => dismissal_of(&stored_report(project, run)?.finding(finding)?.fingerprint)
            .ok_or_else(|| {
                Error::input(format!("{finding} is not dismissed"))
                    .with_hint("`gainsay undismiss` lists those that are")
            })?,
    };
    let file = edit_shared(project, &dismissal.fingerprint, None)?;
    project.journal.undismiss(&dismissal.fingerprint)?;
    Ok(Dismissed { dismissal, file, suggested_rule: None })
}

/// The user's own dismissals, and those in the working tree's shared file.
pub fn dismissals(project: &Project) -> Result<Vec<Dismissal>> {
    let mut dismissals = project.journal.dismissals()?;
    for shared in parse(&shared_text(project)?, SHARED_FILE)? {
        if dismissals.iter().all(|own| own.fingerprint != shared.fingerprint) {
            dismissals.push(shared);
        }
    }
    Ok(dismissals)
}

/// Replaces or removes one entry, and leaves the rest of the file as people wrote it.
fn edit_shared(
    project: &Project,
    fingerprint: &str,
    replacement: Option<&Dismissal>,
) -> Result<Option<PathBuf>> {
    let lock = DirLock::wait_for(project.root())?;
    let text = shared_text(project)?;
    if parse(&text, SHARED_FILE)?.iter().all(|shared| shared.fingerprint != fingerprint)
        && replacement.is_none()
    {
        return Ok(None);
    }
    let mut document: DocumentMut = text.parse().map_err(Error::input)?;
    let entries = document.remove("dismissed").and_then(|item| item.into_array_of_tables().ok());
    let mut entries: ArrayOfTables = entries.unwrap_or_default();
    entries.retain(|entry| {
        entry.get("fingerprint").and_then(|value| value.as_str()) != Some(fingerprint)
    });
    if let Some(dismissal) = replacement {
        entries.push(toml_edit::ser::to_document(dismissal).map_err(Error::input)?.into_table());
    }
    document.insert("dismissed", entries.into());

    let path = project.root().join(SHARED_FILE);
    let folder = path.parent().unwrap_or(project.root());
    // The change under review may have put a link there.
    if path.is_symlink() || folder.is_symlink() {
        return Err(Error::input(format!(
            "{SHARED_FILE} is behind a symbolic link, so it was not written"
        )));
    }
    fs::create_dir_all(folder).doing("create", folder)?;
    lock.write(&path, document.to_string())?;
    Ok(Some(path))
}

fn shared_text(project: &Project) -> Result<String> {
    decode_strictly(&read_if_there(&project.root().join(SHARED_FILE))?, SHARED_FILE)
}
