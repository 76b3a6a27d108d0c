//! What the ecosystems share when they lend and install packages.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::tooling::toolings;
use crate::sandbox::{Lender, PendingCommit};

/// What a sandbox is told of every ecosystem.
pub fn lenders() -> Vec<&'static Lender> {
    toolings().map(|tooling| &tooling.lender).collect()
}

/// The folders with a `manifest` that are installed by themselves: the outermost, and those that
/// have one of `locks`.
pub fn install_roots(commit: &PendingCommit<'_>, manifest: &str, locks: &[&str]) -> Vec<PathBuf> {
    let mut folders = commit.folders_with(manifest);
    folders.retain(|folder| {
        let has_lock = locks.iter().any(|lock| commit.has(folder.join(lock)));
        let is_nested = folder.ancestors().skip(1).any(|above| commit.has(above.join(manifest)));
        !is_aside(folder) && (has_lock || !is_nested)
    });
    folders
}

/// Whether a path lies where a manifest is a sample or a tool's, and not the project's.
pub fn is_aside(path: &Path) -> bool {
    const FOLDERS: &str = "test tests __tests__ testdata fixtures __fixtures__ example examples \
        doc docs website bench benches benchmark benchmarks fuzz template templates vendor \
        third_party";
    path.iter().filter_map(|part| part.to_str()).any(|part| {
        part.starts_with('.')
            || FOLDERS.split_whitespace().any(|folder| folder == part)
            || toolings().any(|tooling| tooling.layout.dependency_folders.contains(&part))
    })
}

/// How many jobs a build may run at once.
pub fn cores() -> String {
    std::thread::available_parallelism().map_or(1, usize::from).to_string()
}

/// A path as one word of a script.
pub fn quoted(path: &Path) -> String {
    shell_words::quote(&path.to_string_lossy()).into_owned()
}

/// A line of a script that runs a command in a folder of the tree.
pub fn in_folder(folder: &Path, command: &str) -> String {
    format!("(cd {} && {command})", quoted(&Path::new(".").join(folder)))
}

/// A list for a prompt. The names come from the repository, so only plain ones are kept.
pub fn listed(names: impl IntoIterator<Item = String>) -> String {
    const MOST: usize = 60;
    let is_plain = |name: &String| {
        name.len() <= 80 && name.chars().all(|c| c.is_alphanumeric() || " @/._:+-".contains(c))
    };
    let names = names.into_iter().filter(is_plain).unique().collect_vec();
    match names.len() {
        0 => "none".to_owned(),
        1..=MOST => names.join(", "),
        all => format!("{} and {} more", names[..MOST].join(", "), all - MOST),
    }
}

/// A folder of the tree, for a reader.
pub fn shown(folder: &Path) -> String {
    if folder.as_os_str().is_empty() { "the root".to_owned() } else { folder.display().to_string() }
}
