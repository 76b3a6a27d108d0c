//! Finds the packages outside a checkout that its manifests name by their paths.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

use super::layout::{is_foreign, is_manifest};
use super::tooling::ReadFile;
use crate::base::text::pattern;
use crate::base::{files, paths};

/// Every package manager writes such a path alike, whatever stands around it.
static WAY_UP: LazyLock<Regex> = LazyLock::new(|| pattern(r"(\.\./)+[\w@][\w@.+/-]*"));

/// The real paths of those packages, and of the ones that they name in turn.
pub fn siblings<'a>(
    checkout: &Path,
    files: impl Iterator<Item = &'a str>,
    read: ReadFile,
) -> Vec<PathBuf> {
    let manifests = files.filter(|file| is_manifest(file) && !is_foreign(file));
    let mut unread = Vec::from_iter(
        manifests.filter_map(|file| Some((checkout.join(paths::folder(file)), read(file)?))),
    );
    let mut found = BTreeSet::new();
    while let Some((folder, manifest)) = unread.pop() {
        for way in WAY_UP.find_iter(&manifest) {
            let package = folder.join(way.as_str()).canonicalize().ok();
            let Some(package) = package.filter(|it| !it.starts_with(checkout)) else { continue };
            let mut manifests = files::list(&package);
            manifests.retain(|file| is_manifest(files::name(file)));
            if !manifests.is_empty() && found.insert(package.clone()) {
                let texts = manifests.iter().filter_map(|file| files::read_text(file));
                unread.extend(texts.map(|text| (package.clone(), text)));
            }
        }
    }
    found.into_iter().collect()
}
