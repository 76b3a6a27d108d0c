//! Makes a repository from nothing, for a demonstration.

use std::fs;
use std::path::Path;

use super::repository::Git;
use crate::base::environment::Environment;
use crate::base::error::{IoContext, Result};
use crate::base::process::Process;

/// A commit's message, and the files that it writes, by name.
pub type SampleCommit<'a> = (&'a str, &'a [(&'a str, &'a str)]);

/// Commits files in an empty folder. None of the user's git settings or hooks take part.
pub fn sample_repository(
    folder: &Path,
    commits: &[SampleCommit],
    environment: &Environment,
) -> Result<()> {
    let git = |args: &[&str]| {
        let git =
            Process::new("git", folder).envs(environment.get("PATH").map(|path| ("PATH", path)));
        Git(git.env("GIT_CONFIG_NOSYSTEM", "1").args(args)).by_gainsay().text()
    };
    git(&["init", "--quiet", "--template="])?;
    for (message, files) in commits {
        for (name, content) in *files {
            fs::write(folder.join(name), content).doing("write in", folder)?;
        }
        git(&["add", "--all"])?;
        git(&["commit", "--quiet", "--message", message])?;
    }
    Ok(())
}
