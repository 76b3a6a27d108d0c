//! What the ecosystems share whose projects are configured and built in the copy.
//!
//! A build tool keeps what it learnt in its last run, so by itself it may leave stale output. A
//! suite's build therefore calls it as `${GAINSAY_TOOL:-tool}`. In the sandbox that is a script
//! which clears what is stale, and anywhere else it is the tool.

use std::io;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use crate::base::files;
use crate::sandbox::{Commits, Host, PendingCommit, paths};

/// The folder for a commit's own programs, relative to the run's folder.
pub const PROGRAMS: &str = "home/.gainsay/bin";

/// How far below a project's folder its build folder may lie, as `out/build/debug` does.
const BUILD_FOLDER_DEPTH: usize = 3;

/// Puts a script on the `PATH` of the commit's runs.
pub fn add_program(commit: &PendingCommit<'_>, name: &str, script: &str) -> io::Result<()> {
    write(&commit.template.join(PROGRAMS).join(name), script, 0o755)
}

/// Writes a file in the home folder of the commit's runs.
pub fn add_to_home(
    commit: &PendingCommit<'_>,
    path: impl AsRef<Path>,
    text: &str,
) -> io::Result<()> {
    write(&commit.template.join("home").join(path), text, 0o644)
}

/// Makes a path in that home folder lead to one of the user's, which runs may then read.
pub fn link_in_home(commit: &mut PendingCommit<'_>, path: &str, target: &Path) -> io::Result<()> {
    let Ok(target) = target.canonicalize() else { return Ok(()) };
    let link = commit.template.join("home").join(path);
    link.parent().map_or(Ok(()), std::fs::create_dir_all)?;
    commit.view.allow(&target);
    files::link(target, &link)
}

/// Stores the arguments that a tool's script adds when it configures the project in `folder`.
pub fn add_options(
    commit: &PendingCommit<'_>,
    folder: &str,
    tool: &str,
    arguments: &[String],
) -> io::Result<()> {
    let tree = commit.root.join("tree");
    let in_copy = arguments.iter().map(|argument| {
        String::from_utf8_lossy(&commit.host.redirect(argument.as_bytes(), &tree)).into_owned()
    });
    let script = format!("set -- \"$@\" {}\n", shell_words::join(in_copy));
    add_to_home(commit, format!(".gainsay/options/{folder}{tool}"), &script)
}

/// Whether a build option is named like a credential, which no run is given.
pub fn is_credential(option: &str) -> bool {
    let name = option.split('=').next().unwrap_or_default().to_uppercase();
    ["TOKEN", "SECRET", "PASSWORD", "_KEY"].iter().any(|ending| name.ends_with(ending))
}

/// The checkout's untracked files of this name below a project's folder, the newest first.
pub fn build_records(commit: &PendingCommit<'_>, folder: &str, name: &str) -> Vec<PathBuf> {
    let mut records = records_below(commit.host, Path::new(folder), name);
    records.retain(|record| commit.host.in_checkout(record).is_some_and(|path| !commit.has(path)));
    records
}

/// Those files for each project that has a `manifest` and lies in no other.
pub fn all_build_records(
    host: &Host,
    commits: &Commits<'_>,
    manifest: &str,
    name: &str,
) -> Vec<PathBuf> {
    let is_nested = |folder: &&Path| {
        folder.ancestors().skip(1).any(|above| commits.paths.contains(&above.join(manifest)))
    };
    let folders = commits.folders_with(manifest).filter(|folder| !is_nested(folder));
    folders.flat_map(|folder| records_below(host, folder, name)).collect()
}

fn records_below(host: &Host, folder: &Path, name: &str) -> Vec<PathBuf> {
    let mut folders = Vec::from_iter(files::beneath(&host.checkout, folder));
    let mut records = Vec::new();
    for depth in 0..=BUILD_FOLDER_DEPTH {
        let found = folders.iter().filter_map(|folder| files::beneath(folder, Path::new(name)));
        records.extend(found.filter(|record| record.is_file()));
        let may_hold_builds = |folder: &&PathBuf| {
            let name = files::name(folder).to_lowercase();
            depth == 0 || ["build", "bld", "out"].iter().any(|word| name.contains(word))
        };
        let below = folders.iter().filter(may_hold_builds).flat_map(|folder| files::list(folder));
        folders = below.filter(|path| files::is_folder(path)).collect();
    }
    let modified = |record: &PathBuf| record.metadata().and_then(|found| found.modified()).ok();
    records.into_iter().sorted_by_key(modified).rev().collect()
}

/// Makes a path in the tree lead to a folder that runs may read, unless the commit has one there.
pub fn link_in_tree(commit: &PendingCommit<'_>, place: &Path, target: &Path) -> io::Result<()> {
    let inside = paths::inside_tree(&place.to_string_lossy()).ok();
    let Some(link) = inside.and_then(|place| files::beneath(&commit.tree, &place)) else {
        return Ok(());
    };
    if link.ancestors().any(Path::is_file) {
        return Ok(());
    }
    link.parent().map_or(Ok(()), std::fs::create_dir_all)?;
    files::link(target, &link)
}

fn write(path: &Path, text: &str, mode: u32) -> io::Result<()> {
    files::remove(path)?;
    files::create(path, text, mode)
}
