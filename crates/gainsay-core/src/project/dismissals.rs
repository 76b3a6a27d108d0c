//! Dismisses findings: for the user in the journal, and for everyone in a file of the repository.

use std::fs;
use std::path::PathBuf;

use toml_edit::{ArrayOfTables, DocumentMut};

use super::Project;
use crate::disk::{Turn, read_if_there};
use crate::domain::dismissal::{Dismissal, SHARED_FILE, SharedDismissals};
use crate::domain::text::decode;
use crate::error::{Error, IoContext, Result};
use crate::repo::Snapshot;

#[non_exhaustive]
pub struct Dismissed {
    pub dismissal: Dismissal,
    /// The repository's file, if it was written.
    pub file: Option<PathBuf>,
}

#[doc(hidden)]
impl Project {
    /// Dismisses a finding of a run, or of the latest.
    pub fn dismiss(
        &self,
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
        let dismissal = Dismissal::of(self.report(run)?.finding(finding)?, reason.trim());
        let file =
            if share { self.edit_shared(&dismissal.fingerprint, Some(&dismissal))? } else { None };
        self.journal.dismiss(&dismissal)?;
        Ok(Dismissed { dismissal, file })
    }

    /// Takes a dismissal back, by a finding's id in a run or by its fingerprint.
    pub fn undismiss(&self, run: Option<&str>, finding: &str) -> Result<Dismissed> {
        let known = self.dismissals()?;
        let with =
            |fingerprint: &str| known.iter().find(|it| it.fingerprint == fingerprint).cloned();
        let dismissal = match with(finding) {
            Some(dismissal) => dismissal,
            None => with(&self.report(run)?.finding(finding)?.fingerprint).ok_or_else(|| {
                Error::input(format!("{finding} is not dismissed"))
                    .with_hint("`gainsay undismiss` lists those that are")
            })?,
        };
        let file = self.edit_shared(&dismissal.fingerprint, None)?;
        self.journal.undismiss(&dismissal.fingerprint)?;
        Ok(Dismissed { dismissal, file })
    }

    /// The user's own, and those in the working tree's shared file.
    pub fn dismissals(&self) -> Result<Vec<Dismissal>> {
        let mut dismissals = self.journal.dismissals()?;
        for shared in parse(&self.shared_text()?, SHARED_FILE)? {
            if dismissals.iter().all(|own| own.fingerprint != shared.fingerprint) {
                dismissals.push(shared);
            }
        }
        Ok(dismissals)
    }

    /// Replaces or removes one entry, and leaves the rest of the file as people wrote it.
    fn edit_shared(
        &self,
        fingerprint: &str,
        replacement: Option<&Dismissal>,
    ) -> Result<Option<PathBuf>> {
        let turn = Turn::wait_for(self.root())?;
        let text = self.shared_text()?;
        if parse(&text, SHARED_FILE)?.iter().all(|it| it.fingerprint != fingerprint)
            && replacement.is_none()
        {
            return Ok(None);
        }
        let mut document: DocumentMut = text.parse().map_err(Error::input)?;
        let entries =
            document.remove("dismissed").and_then(|item| item.into_array_of_tables().ok());
        let mut entries: ArrayOfTables = entries.unwrap_or_default();
        entries.retain(|entry| {
            entry.get("fingerprint").and_then(|it| it.as_str()) != Some(fingerprint)
        });
        if let Some(dismissal) = replacement {
            entries
                .push(toml_edit::ser::to_document(dismissal).map_err(Error::input)?.into_table());
        }
        document.insert("dismissed", entries.into());

        let path = self.root().join(SHARED_FILE);
        let folder = path.parent().unwrap_or(self.root());
        // The change under review may have put a link there.
        if path.is_symlink() || folder.is_symlink() {
            return Err(Error::input(format!(
                "{SHARED_FILE} is behind a symbolic link, so it was not written"
            )));
        }
        fs::create_dir_all(folder).doing("create", folder)?;
        turn.write(&path, document.to_string())?;
        Ok(Some(path))
    }

    fn shared_text(&self) -> Result<String> {
        Ok(decode(&read_if_there(&self.root().join(SHARED_FILE))?).into_owned())
    }
}

/// The dismissals that count for everyone: those that the change did not write itself.
pub(super) fn shared_on_base(snapshot: &Snapshot) -> Result<Vec<Dismissal>> {
    let text = snapshot.trusted_file(SHARED_FILE)?.unwrap_or_default();
    parse(&text, &format!("{SHARED_FILE} of the base commit"))
}

fn parse(text: &str, name: &str) -> Result<Vec<Dismissal>> {
    let file = toml::from_str::<SharedDismissals>(text);
    Ok(file.map_err(|error| Error::input(format!("cannot use {name}: {error}")))?.dismissed)
}
