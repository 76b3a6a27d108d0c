//! What the process knows of its surroundings: the only place that reads them.

use std::env;
use std::fs;
use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;
use gainsay_core::program::read_file_at_most;
use gainsay_core::{Environment, Error, Folders, Project, Result, Settings};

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
        let environment: Environment = env::vars_os().collect();
        let homes = etcetera::choose_base_strategy().map_err(Error::input)?;
        let state = homes.state_dir().unwrap_or_else(|| homes.data_dir());
        let mut folders = Folders::new(state.join("gainsay"), homes.cache_dir().join("gainsay"));
        folders.everything = environment.get("GAINSAY_STATE_DIR").map(|path| folder.join(path));
        let settings_file = homes.config_dir().join("gainsay/gainsay.toml");
        Ok(Self { folder, environment, folders, home: homes.home_dir().to_owned(), settings_file })
    }

    pub fn project(&self) -> Result<Project> {
        self.project_at(&self.folder)
    }

    pub fn project_at(&self, folder: &Path) -> Result<Project> {
        Project::open(folder, &self.folders, &self.environment)
    }

    pub fn user_settings(&self) -> Result<Settings> {
        let path = &self.settings_file;
        let mut settings = match path.exists() {
            true => Settings::parse(&read(path)?, &path.display().to_string())?,
            false => Settings::default(),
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

/// A file that a person wrote.
pub fn read(path: &Path) -> Result<Vec<u8>> {
    const MAX_MEGABYTES: u64 = 1;
    read_file_at_most(path, MAX_MEGABYTES, &path.display().to_string())
}

pub fn cannot(action: &str, path: &Path, error: &std::io::Error) -> Error {
    Error::input(format!("cannot {action} {}: {error}", path.display()))
}
