//! Where an agent program runs.

use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::base::environment::Environment;
use crate::base::error::{IoContext, Result};
use crate::base::process::Process;

/// A program with a private, empty folder to start in.
///
/// These programs load hooks, plugins and instructions from the folder that they start in, so
/// that is never the code under review.
pub struct ProgramSetup {
    pub program: PathBuf,
    pub environment: Environment,
    pub base_url: Option<String>,
    folder: TempDir,
}

impl ProgramSetup {
    pub fn new(program: PathBuf, environment: &Environment, url: Option<String>) -> Result<Self> {
        use std::os::unix::fs::PermissionsExt;
        let parent = environment.temporary_folder();
        let mut folder = tempfile::Builder::new();
        folder.prefix("gainsay-").permissions(fs::Permissions::from_mode(0o700));
        let folder = folder.tempdir_in(&parent).doing("create a folder in", &parent)?;
        let setup = Self { program, environment: environment.clone(), base_url: url, folder };
        fs::create_dir(setup.start()).doing("create", &setup.start())?;
        Ok(setup)
    }

    /// The folder that the program starts in.
    pub fn start(&self) -> PathBuf {
        self.folder.path().join("review")
    }

    pub fn process(&self) -> Process {
        let start = self.start();
        Process::new(&self.program, &start).envs(self.environment.for_agents()).env("PWD", &start)
    }

    /// Writes a file for the program. A model can read those under `review/`, and no others.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> Result<PathBuf> {
        let path = self.folder.path().join(name);
        let parent = path.parent().unwrap_or(Path::new("/"));
        fs::create_dir_all(parent)
            .and_then(|()| fs::write(&path, content))
            .doing("write", &path)?;
        Ok(path)
    }
}
