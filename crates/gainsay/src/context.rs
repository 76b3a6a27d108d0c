//! The current folder, the environment and the user's settings, which only this file reads.

use std::env;
use std::fs;
use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;
use gainsay_core::program::read_file_at_most;
use gainsay_core::{Environment, Error, Folders, Project, Result, Settings, program};

use crate::packaging;

pub struct Context {
    pub folder: PathBuf,
    pub environment: Environment,
    pub folders: Folders,
    pub home: PathBuf,
    settings_file: PathBuf,
}

impl Context {
    pub fn gather(folder: Option<&Path>) -> Result<Self> {
        if let Some(folder) = folder {
            env::set_current_dir(folder).map_err(|error| cannot("enter", folder, &error))?;
        }
        let folder = env::current_dir().map_err(|error| cannot("open", ".".as_ref(), &error))?;
        let environment: Environment = packaging::users_variables().collect();
        let homes = etcetera::choose_base_strategy().map_err(Error::input)?;
        let state = homes.state_dir().unwrap_or_else(|| homes.data_dir());
        let mut folders = Folders::new(state.join("gainsay"), homes.cache_dir().join("gainsay"));
        folders.everything = environment.get("GAINSAY_STATE_DIR").map(|path| folder.join(path));
        folders.program = env::current_exe().ok();
        let settings_file = homes.config_dir().join("gainsay/gainsay.toml");
        Ok(Self { folder, environment, folders, home: homes.home_dir().to_owned(), settings_file })
    }

    pub fn project(&self) -> Result<Project> {
        self.project_at(&self.folder)
    }

    pub fn project_at(&self, folder: &Path) -> Result<Project> {
        Project::open(folder, &self.folders, &self.environment)
    }

    /// Writes a report or the like, which no later review will take for a part of the change.
    pub fn write(&self, path: &Path, text: &str) -> Result<()> {
        fs::write(path, text).map_err(|error| cannot("write", path, &error))?;
        program::outputs(&self.folders).record(path);
        Ok(())
    }

    pub fn user_settings(&self) -> Result<Settings> {
        let path = &self.settings_file;
        let mut settings = if path.exists() {
            Settings::parse(&read(path)?, &path.display().to_string())?
        } else {
            Settings::default()
        };
        let roles = path.with_file_name("roles");
        if roles.is_dir() {
            for entry in fs::read_dir(&roles).map_err(|error| cannot("read", &roles, &error))? {
                let entry = entry.map_err(|error| cannot("read", &roles, &error))?;
                let name = entry.file_name().to_string_lossy().to_lowercase();
                if name.ends_with(".md") && entry.path().is_file() {
                    settings.add_role(&name, &read(&entry.path())?);
                }
            }
        }
        Ok(settings)
    }
}

/// Reads a file that a person wrote, and so is small.
pub fn read(path: &Path) -> Result<Vec<u8>> {
    const MAX_MEGABYTES: u64 = 1;
    read_file_at_most(path, MAX_MEGABYTES, &path.display().to_string())
}

/// Reads a JSON report, which may come from another machine.
pub fn read_report(path: &Path) -> Result<Vec<u8>> {
    const MAX_MEGABYTES: u64 = 64;
    read_file_at_most(path, MAX_MEGABYTES, "the report")
}

pub fn cannot(action: &str, path: &Path, error: &std::io::Error) -> Error {
    Error::input(format!("cannot {action} {}: {error}", path.display()))
}
