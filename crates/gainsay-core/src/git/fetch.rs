//! Brings a pull request's commits in. Nothing in the user's repository changes.

use std::fs;
use std::path::Path;

use jiff::Timestamp;

use super::repository::{Git, Repository};
use crate::base::disk::DirLock;
use crate::base::environment::Environment;
use crate::base::error::{Error, ErrorKind, IoContext, Result};
use crate::base::{digest, secrets};

/// The key and the value of one of git's settings.
type ConfigEntry = (String, String);

pub struct Remote {
    pub name: String,
    /// It may hold a password.
    pub address: String,
}

/// Where to fetch from.
pub struct Origin {
    /// A remote's name, or an address with no secret in it.
    pub name: String,
    /// The server that `authorization` is for.
    pub server: String,
    /// The header that is sent if git's own credentials do not suffice.
    pub authorization: Option<String>,
}

impl Repository {
    /// A repository with no checkout and no remote, made if it is not there yet.
    pub fn store_at(folder: &Path, environment: &Environment) -> Result<Self> {
        // A hook's variables would lead git back to the user's repository.
        let environment = environment.without_repository();
        Self::at(folder, folder.join(".git"), "sha1", &environment)
            .persistent_git_dir(&folder.join(".git"))?;
        Self::around(folder, folder, &environment)
    }

    pub fn remotes(&self) -> Result<Vec<Remote>> {
        if self.is_plain_folder {
            return Ok(Vec::new());
        }
        let listing = self.git(["remote", "--verbose"]).text()?;
        let remotes = listing.lines().filter_map(|line| {
            let (name, address) = line.split_once(" (fetch)")?.0.split_once('\t')?;
            Some(Remote { name: name.to_owned(), address: address.to_owned() })
        });
        Ok(remotes.collect())
    }

    /// Fetches refs or commits with all their history, and returns the commit of each.
    pub fn fetch(&self, origin: &Origin, sources: &[&str]) -> Result<Vec<String>> {
        // What is fetched needs refs, so it arrives in a git directory of our own.
        let folder = self.temporary_folder()?;
        let receiver = match &self.store {
            None => self.clone(),
            // A merge base in a shallow history may be the wrong one.
            Some(store) if self.is_shallow() => {
                let receiver = self.persistent_git_dir(&self.common_dir.join("gainsay-history"))?;
                store.history.get_or_init(|| receiver.objects.clone());
                receiver
            }
            Some(_) => {
                let (objects, store) = (self.objects.clone(), self.store.clone());
                Self { objects, store, ..self.init_at(folder.path())? }
            }
        };
        let unique = digest([Timestamp::now().to_string(), origin.name.clone()]);
        let name = |index| format!("refs/fetched/{}-{index}", &unique[..12]);
        let names: Vec<_> = (0..sources.len()).map(name).collect();
        let specs = sources.iter().zip(&names).map(|(source, name)| format!("+{source}:{name}"));
        let specs: Vec<_> = specs.collect();
        let settings = self.settings()?;
        let fetch = |more: &[ConfigEntry]| {
            let command = "fetch --quiet --no-tags --no-prune --no-write-fetch-head --refmap= \
                --no-recurse-submodules --no-auto-maintenance --";
            let git = receiver.git(command.split(' ')).args([&origin.name]).args(&specs);
            with_settings(git, &[&settings, more].concat()).text()
        };
        let fetched = fetch(&[]).or_else(|error| match &origin.authorization {
            Some(authorization) => fetch(&authorization_settings(&origin.server, authorization)),
            None => Err(error),
        });
        fetched.map_err(|error| {
            let message = format!("cannot fetch from {}: {error}", origin.name);
            Error::new(ErrorKind::Git, secrets::mask(&message))
                .with_hint("git, or else the token, must be able to read the repository's contents")
        })?;
        names.iter().map(|name| Ok(receiver.named_commit(name)?.id)).collect()
    }

    /// A git directory of our own that outlives this process, so that the next fetch is small.
    fn persistent_git_dir(&self, git_dir: &Path) -> Result<Self> {
        fs::create_dir_all(git_dir).doing("create", git_dir)?;
        let _lock = DirLock::wait_for(git_dir)?;
        // Only an `init` that was killed can have left these.
        for lock in ["config.lock", "HEAD.lock"] {
            let _ = fs::remove_file(git_dir.join(lock));
        }
        self.init_at(git_dir)
    }

    /// The settings in force here, which say how to reach a remote and to log in there.
    fn settings(&self) -> Result<Vec<ConfigEntry>> {
        let listing = self.git(["config", "--list", "-z"]).text()?;
        let settings = listing.split_terminator('\0');
        let settings =
            settings.map(|setting| setting.split_once('\n').unwrap_or((setting, "true")));
        // What they include is in the list already.
        let settings = settings.filter(|(key, _)| !key.starts_with("include"));
        Ok(settings.map(|(key, value)| (key.to_owned(), value.to_owned())).collect())
    }
}

/// The header goes to one server only.
fn authorization_settings(server: &str, authorization: &str) -> [ConfigEntry; 3] {
    let server = server.trim_end_matches('/');
    [
        // The empty value drops a header that a CI checkout left in the settings.
        (format!("http.{server}/.extraHeader"), String::new()),
        (format!("http.{server}/.extraHeader"), format!("Authorization: {authorization}")),
        // Git would take the header along to another host.
        (format!("http.{server}/.followRedirects"), "false".to_owned()),
    ]
}

/// Puts these settings in place of the user's, in variables, where no list of processes shows them.
fn with_settings(git: Git, settings: &[ConfigEntry]) -> Git {
    let git = (git.env("GIT_CONFIG_NOSYSTEM", "1").env("GIT_CONFIG_GLOBAL", "/dev/null"))
        .env("GIT_CONFIG_COUNT", settings.len().to_string());
    settings.iter().enumerate().fold(git, |git, (index, (key, value))| {
        git.env(&format!("GIT_CONFIG_KEY_{index}"), key)
            .env(&format!("GIT_CONFIG_VALUE_{index}"), value)
    })
}
