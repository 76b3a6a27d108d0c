//! A snapshot whose files hold no secret, for the code that a model runs as it works.
//!
//! Masking what such code prints is not enough, since it can print a secret in any encoding.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use super::checkout::Checkout;
use super::files::{Snapshot, as_text};
use crate::base::encoding::encode_like;
use crate::base::error::Result;
use crate::base::secrets;
use crate::domain::change::Side;

impl Snapshot {
    /// The files of either side that hold a secret, or are private as a whole. It reads them all.
    pub fn paths_to_mask(&self) -> Result<BTreeSet<String>> {
        let private = self.pinned.withheld.iter().filter(|file| file.has_placeholder());
        let mut paths: BTreeSet<_> = private.map(|file| file.path.clone()).collect();
        let mut seen = HashMap::new();
        for side in [Side::Base, Side::Head] {
            let checkout = self.checkout(side)?;
            let versions = checkout.versions();
            let is_new = |path: &Path| seen.get(path) != versions.get(path);
            checkout.read_each(is_new, |path, bytes| {
                let path = path.to_string_lossy();
                if self.without_secrets(&path, bytes).is_some() {
                    paths.insert(path.into_owned());
                }
            })?;
            seen = versions;
        }
        Ok(paths)
    }

    /// The same commits, in which even the contents that are called exact are masked at `paths`.
    pub fn masked_copy(&self, paths: BTreeSet<String>) -> Result<Self> {
        let mut copy = Self::open(self.repository.clone(), self.pinned.clone())?;
        copy.masked_paths = Some(paths);
        Ok(copy)
    }

    pub fn is_masked_copy(&self) -> bool {
        self.masked_paths.is_some()
    }

    /// Whether its files are not all as the commits have them.
    pub fn has_masked_files(&self) -> bool {
        self.masked_paths.as_ref().is_some_and(|paths| !paths.is_empty())
    }

    /// A file's contents as this snapshot has them.
    pub(super) fn own_version(&self, path: &str, bytes: Vec<u8>) -> Vec<u8> {
        let masked = self.masks(path).then(|| self.without_secrets(path, &bytes));
        masked.flatten().unwrap_or(bytes)
    }

    pub(super) fn mask_checkout(&self, checkout: &mut Checkout) -> Result<()> {
        let mut masked = Vec::new();
        checkout.read_each(
            |path| self.masks(&path.to_string_lossy()),
            |path, bytes| {
                let contents = self.without_secrets(&path.to_string_lossy(), bytes);
                masked.extend(contents.map(|contents| (path.to_owned(), contents)));
            },
        )?;
        checkout.replace(masked);
        Ok(())
    }

    fn masks(&self, path: &str) -> bool {
        self.masked_paths.as_ref().is_some_and(|paths| paths.contains(path))
    }

    /// The masked contents of a file, in its own encoding, if masking alters it.
    fn without_secrets(&self, path: &str, bytes: &[u8]) -> Option<Vec<u8>> {
        let Some(text) = as_text(path, bytes) else {
            let is_secret =
                secrets::is_credential_file(path) || secrets::holds_binary_key(path, bytes);
            return is_secret.then(|| secrets::MASK.into());
        };
        let masked = self.masked(path, &text);
        (masked != text).then(|| encode_like(bytes, &masked))
    }
}
