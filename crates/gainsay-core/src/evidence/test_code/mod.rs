//! The code of the tests: what a change does to each, and how to put the old ones back.

mod declarations;
mod edits;
mod overlay;
mod reader;

pub use declarations::{Declaration, TestFile};
pub use edits::{Fate, TestEdits};
pub use overlay::{harness_of_base, tests_of};

use crate::base::paths;
use crate::domain::change::{Change, Side};
use crate::ecosystem;
use crate::ecosystem::code::import_root_files;
use crate::snapshot::Snapshot;

/// Whether a file is a test, or something that only tests use.
///
/// A package may ship a folder named `test` for its users, and that is no test.
pub fn is_test_file(snapshot: &Snapshot, side: Side, path: &str) -> bool {
    if !ecosystem::is_test(path) || paths::is_document(path) && !path.contains("test") {
        return false;
    }
    let mut folders = path.match_indices('/').map(|(at, _)| &path[..=at]);
    let Some(folder) = folders.find(|folder| ecosystem::is_test(folder)) else {
        return true;
    };
    let parent = paths::folder(folder.trim_end_matches('/'));
    let mut within = snapshot.paths(side).filter(|other| other.starts_with(folder));
    let is_shipped = import_root_files().any(|name| snapshot.has(side, &format!("{parent}{name}")));
    !is_shipped || within.any(|other| ecosystem::is_test(&other[folder.len()..]))
}

/// Whether the change touches more than documents and pictures.
pub fn changes_code(change: &Change) -> bool {
    let is_inert = |path: &str| paths::is_inert(path) && !ecosystem::is_test(path);
    let paths =
        change.files.iter().flat_map(|file| [file.path_on(Side::Base), file.path_on(Side::Head)]);
    !paths.flatten().all(is_inert)
}
