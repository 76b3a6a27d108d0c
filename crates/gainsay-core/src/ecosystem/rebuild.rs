//! Which edits an incremental build can be trusted to notice.

use super::tooling::all_texts;
use super::{is_manifest, is_test};
use crate::base::paths;

/// The extensions of the files in which compilers list what each source includes.
const INCLUDE_LISTS: [&str; 4] = ["d", "Po", "Plo", "ninja_deps"];

/// Whether a build's product lists the files that a source includes.
pub fn lists_includes(path: &str) -> bool {
    INCLUDE_LISTS.contains(&paths::extension(path))
}

/// Whether a file says how to build. Few builds remake their products when it changes.
pub fn is_recipe(path: &str) -> bool {
    let name = paths::file_name(path);
    is_manifest(path) || all_texts(|tooling| tooling.harness.with_commands).any(|it| it == name)
}

/// Whether a file is one that builds have a rule for, or have nothing to do with.
pub fn is_ordinary(path: &str) -> bool {
    !is_recipe(path) && (paths::is_source(path) || paths::is_inert(path) || is_test(path))
}
