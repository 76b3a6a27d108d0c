//! Brings a pull request's commits in. No branch, remote-tracking ref or `FETCH_HEAD` changes.

use std::fs;
use std::path::Path;

use jiff::Timestamp;

use super::git::{Git, Repository};
use crate::disk::Turn;
use crate::domain::{digest, secrets};
use crate::environment::Environment;
use crate::error::{Error, ErrorKind, IoContext, Result};
use crate::process::Process;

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
    /// For when git's own credentials do not suffice.
    pub authorization: Option<String>,
}

impl Repository {
    /// A repository with no checkout and no remote, made if it is not there yet.
    pub fn store_at(folder: &Path, environment: &Environment) -> Result<Self> {
        // A hook's variables would lead git back to the user's repository.
        let environment = environment.without_repository();
        fs::create_dir_all(folder).doing("create", folder)?;
        let _turn = Turn::wait_for(folder)?;
        // Only an `init` that was killed can have left these.
        for lock in [".git/config.lock", ".git/HEAD.lock"] {
            let _ = fs::remove_file(folder.join(lock));
        }
        let git = Process::new("git", folder).envs(environment.iter());
        Git(git.args(["init", "--quiet", "--template="])).text()?;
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
        let unique = digest([Timestamp::now().to_string(), origin.name.clone()]);
        let name = |index| format!("refs/gainsay/fetching/{}-{index}", &unique[..12]);
        let names: Vec<_> = (0..sources.len()).map(name).collect();
        let specs = sources.iter().zip(&names).map(|(source, name)| format!("+{source}:{name}"));
        let specs: Vec<_> = specs.collect();
        let fetch = || {
            let command = "fetch --quiet --no-tags --no-prune --no-write-fetch-head --refmap= \
                --no-recurse-submodules --no-auto-maintenance";
            // A merge base in a shallow history may be the wrong one.
            let deepen = self.is_shallow().then_some("--unshallow");
            let args = command.split(' ').chain(deepen).chain(["--", &origin.name]);
            self.git(args.chain(specs.iter().map(String::as_str)))
        };
        let fetched = fetch().text().or_else(|error| match &origin.authorization {
            Some(authorization) => self.authorized(fetch(), &origin.server, authorization).text(),
            None => Err(error),
        });
        let commits = fetched.map_err(|error| {
            let message = format!("cannot fetch from {}: {error}", origin.name);
            Error::new(ErrorKind::Git, secrets::mask(&message))
                .with_hint("git, or else the token, must be able to read the repository's contents")
        });
        let commits =
            commits.and_then(|_| names.iter().map(|it| Ok(self.named_commit(it)?.id)).collect());
        let deletions: String = names.iter().map(|name| format!("delete {name}\n")).collect();
        self.git(["update-ref", "--stdin"]).input(deletions).text()?;
        commits
    }

    /// The header goes in a variable, where no list of processes shows it, and to one server only.
    fn authorized(&self, git: Git, server: &str, authorization: &str) -> Git {
        let server = server.trim_end_matches('/');
        let settings = [
            // The empty value drops a header that a CI checkout left in the settings.
            (format!("http.{server}/.extraHeader"), String::new()),
            (format!("http.{server}/.extraHeader"), format!("Authorization: {authorization}")),
            // Git would take the header along to another host.
            (format!("http.{server}/.followRedirects"), "false".to_owned()),
        ];
        let first = self.environment.get("GIT_CONFIG_COUNT").and_then(|it| it.parse().ok());
        let first: usize = first.unwrap_or(0);
        let git = git.env("GIT_CONFIG_COUNT", (first + settings.len()).to_string());
        settings.iter().zip(first..).fold(git, |git, ((key, value), index)| {
            git.env(&format!("GIT_CONFIG_KEY_{index}"), key)
                .env(&format!("GIT_CONFIG_VALUE_{index}"), value)
        })
    }
}
