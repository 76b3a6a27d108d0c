//! Accounts for the files that a placeholder stands for.

use std::fs::File;
use std::io::Read;
use std::path::PathBuf;

use super::files::{MAX_FILE_BYTES, Snapshot};
use crate::domain::change::{Action, FileChange, Side};
use crate::ecosystem;
use crate::git::blobs::Blob;
use crate::git::withheld::{Withheld, WithheldReason, placeholder_text};

impl Snapshot {
    /// Where the file really is, if this blob at this path is its placeholder.
    pub(super) fn file_behind(&self, path: &str, id: &str) -> Option<PathBuf> {
        let placeholder = self.withheld_at(path)?.placeholder.as_ref()?;
        (placeholder.id == id).then(|| self.repository.root.join(path))
    }

    /// The untracked data that a model's script must not find, since it could print it. The tests'
    /// own fixtures stay.
    pub fn private_data(&self) -> Vec<String> {
        let data = self.pinned.withheld.iter().filter(|file| file.reason == WithheldReason::Data);
        let paths = data.map(|file| file.path.clone());
        paths.filter(|path| self.is_placeholder(path) && !ecosystem::is_test(path)).collect()
    }

    /// Whether the head has a placeholder at this path.
    fn is_placeholder(&self, path: &str) -> bool {
        let entry = self.listing(Side::Head).get(path);
        entry.and_then(|entry| self.file_behind(path, &entry.id)).is_some()
    }

    /// Whether a changed path is only something untracked that lies beside the work.
    pub fn is_incidental(&self, path: &str) -> bool {
        self.withheld_at(path).is_some_and(Withheld::is_incidental)
    }

    /// Whether a changed path holds work that neither side's tree has.
    pub fn is_left_out(&self, path: &str) -> bool {
        self.withheld_at(path).is_some_and(|withheld| !withheld.is_incidental())
    }

    /// The credential file that a blob stands for, while it is as it was. Its values must be known
    /// to be masked elsewhere, and to be reported.
    pub(super) fn credentials_behind(&self, id: &str) -> Option<Blob> {
        let credentials =
            self.pinned.withheld.iter().filter(|file| file.reason == WithheldReason::Credentials);
        let mut placeholders =
            credentials.filter_map(|file| Some((file, file.placeholder.as_ref()?)));
        let (withheld, placeholder) = placeholders.find(|(_, placeholder)| placeholder.id == id)?;
        let file = File::open(self.repository.root.join(&withheld.path)).ok()?;
        let (metadata, mut bytes) = (file.metadata().ok()?, Vec::new());
        file.take(MAX_FILE_BYTES).read_to_end(&mut bytes).ok()?;
        let is_unchanged = placeholder_text(&withheld.path, &metadata) == placeholder.text;
        is_unchanged.then_some(Blob { bytes, size: metadata.len() })
    }

    /// Makes a list of changed files say what was withheld, and why.
    pub(super) fn account_for_withheld(
        &self,
        files: &mut Vec<FileChange>,
        excluded: &dyn Fn(&str) -> bool,
    ) {
        for file in files.iter_mut().filter(|file| self.is_placeholder(&file.path)) {
            let withheld = self.withheld_at(&file.path).expect("it has a placeholder");
            (file.treatment, file.hunks) = (withheld.treatment(), Vec::new());
        }
        let folders = self.pinned.withheld.iter().filter(|file| !file.has_placeholder());
        for withheld in folders.filter(|folder| !excluded(&folder.path)) {
            let (path, treatment) = (withheld.path.clone(), withheld.treatment());
            match files.iter_mut().find(|file| file.path == path) {
                Some(moved) if !withheld.is_incidental() => moved.treatment = treatment,
                Some(_) => {}
                None => {
                    let (action, hunks) = (Action::Modified, Vec::new());
                    files.push(FileChange { path, action, modes: None, treatment, hunks });
                }
            }
        }
    }

    fn withheld_at(&self, path: &str) -> Option<&Withheld> {
        let all = &self.pinned.withheld;
        all.binary_search_by(|file| file.path.as_str().cmp(path)).ok().map(|index| &all[index])
    }
}
