//! Gives a tree a `.git` of its own. No workspace keeps one, since runs differ in what they may see.

use std::path::Path;
use std::{fs, io};

use crate::base::files;
use crate::sandbox::source::Source;
use crate::sandbox::state::SandboxState;
use crate::sandbox::view::View;

/// Returns whether the commit has a history.
pub fn place(
    shared: &SandboxState,
    source: &dyn Source,
    for_script: bool,
    tree: &Path,
    view: &mut View,
) -> io::Result<bool> {
    let Some(history) = source.history(for_script, &shared.cache) else { return Ok(false) };
    let own = tree.join(".git");
    files::remove(&own)?;
    fs::create_dir(&own)?;
    files::copy(&files::walk(&history.git_folder)?, (&history.git_folder, &own))?;
    history.objects.iter().for_each(|folder| view.allow(folder));
    Ok(true)
}
