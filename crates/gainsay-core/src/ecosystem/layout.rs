//! What a file's name and place say of its part in a project.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::PackageManager;
use super::tooling::{ReadFile, all_texts, toolings};
use crate::base::paths;
use crate::base::text::pattern;

const COMMON_NAMES: [&str; 6] = ["src", "lib", "main", "test", "tests", "packages"];

/// Folders whose manifests are not those of the project.
static FOREIGN: LazyLock<Regex> = LazyLock::new(|| {
    let common =
        ["vendor", "third_party", "examples?", "docs?", "fuzz", "templates?", r"\.(?-u:\w)+"];
    let installed = all_texts(|tooling| tooling.layout.dependency_folders).map(regex::escape);
    pattern(&format!("(^|/)({})/", installed.chain(common.map(str::to_owned)).join("|")))
});

/// Whether a file lies in a folder of other people's code, or of examples.
pub fn is_foreign(path: &str) -> bool {
    FOREIGN.is_match(path)
}

pub fn is_manifest(path: &str) -> bool {
    toolings().any(|tooling| tooling.layout.manifests.contains(&paths::file_name(path)))
        || PackageManager::of_file(path).is_some()
        || names_downloads(path)
}

/// Whether a file names packages that a build takes from the user's downloads.
pub fn names_downloads(path: &str) -> bool {
    toolings().any(|tooling| tooling.layout.download_lists.contains(&paths::file_name(path)))
}

/// Whether so many projects give this name to a file or a folder that it identifies none.
pub fn is_common_name(name: &str) -> bool {
    COMMON_NAMES.contains(&name)
        || toolings().any(|tooling| tooling.layout.common_names.contains(&name))
}

/// Whether a failure names this file from its package's folder, and not from the project's.
pub fn is_named_from_package(path: &str) -> bool {
    toolings().map(|tooling| &tooling.build).any(|build| {
        build.names_files_from_package
            && build.compiled_extensions.contains(&paths::extension(path))
    })
}

/// The names by which others depend on a folder's packages. `read` gives a file in that folder.
pub fn package_names(read: ReadFile) -> Vec<String> {
    toolings().filter_map(|tooling| tooling.layout.package_name?(read)).collect()
}

/// The `name` in one table of a TOML file.
pub fn name_in_toml(text: &str, table: &str) -> Option<String> {
    let manifest: toml::Table = text.parse().ok()?;
    Some(manifest.get(table)?.get("name")?.as_str()?.to_owned())
}
