//! What the sandbox needs to be told of a language, in order to lend its tools and packages to runs.
//!
//! A commit is lent the dependencies that the user has installed, but never the checkout's code.

use std::io;

use itertools::Itertools;

use super::fingerprint::{Commits, Fingerprint};
use super::host::Host;
use super::install::{Recipe, RegistrySettings};
use super::pending::PendingCommit;
use crate::settings::SandboxOptions;

/// What one language needs of the machine.
pub struct Lender {
    /// Paths that every run may read. None of them may hold a secret.
    pub system_paths: &'static [&'static str],
    /// How the names start of the entries in `/etc` that every run may read.
    pub etc_prefixes: &'static [&'static str],
    /// Paths whose presence beside a `bin` folder on the user's `PATH` shows an installation.
    pub installation_marks: &'static [&'static str],
    /// Folders that come first on a run's `PATH`, relative to the run's folder.
    pub program_folders: &'static [&'static str],
    /// Programs that a model is told of if they are there, whatever the project is written in.
    pub programs: &'static [&'static str],
    /// The user's variables with which its programs find the network. Every installer gets them.
    pub network_variables: &'static [&'static str],
    pub toolchain: Option<ToolchainFinder>,
}

/// Finds a language's toolchain, once for both sides.
pub struct ToolchainFinder {
    /// Makes the user's toolchain readable, and sets the variables of runs.
    pub find: fn(&mut Host, Downloads) -> io::Result<Box<dyn Toolchain>>,
    /// Whether it waits for the others, which then cannot rely on what it makes readable.
    pub is_found_last: bool,
    /// Whether its packages are installed before those of the others.
    pub installs_first: bool,
}

/// A language's tools on this machine.
pub trait Toolchain: Send + Sync {
    /// Gives one commit its dependencies: those installed for it, or else the user's.
    fn lend(&self, commit: &mut PendingCommit<'_>) -> io::Result<()>;

    /// Adds everything that finding the toolchain and lending take from the machine.
    fn add_to(&self, fingerprint: &mut Fingerprint<'_>, host: &Host, commits: &Commits<'_>);

    /// Where the user's packages come from. It is asked only with `--install`.
    fn index(&self, host: &Host) -> RegistrySettings;

    /// How to install a commit's own packages. It is asked only with `--install`.
    fn recipes(&self, commit: &PendingCommit<'_>, index: &RegistrySettings) -> Vec<Recipe>;
}

/// Where a build that downloads its own packages gets them from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Downloads {
    /// It reads the user's downloads.
    Borrowed,
    /// The setup command downloads them.
    BySetup,
    /// `--install` downloads them.
    Installed,
}

/// The toolchains of one sandbox, in the order of their lenders.
pub(super) struct Toolchains(Vec<FoundToolchain>);

struct FoundToolchain {
    toolchain: Box<dyn Toolchain>,
    installs_first: bool,
    /// It is present with `--install`.
    index: Option<RegistrySettings>,
}

impl Toolchains {
    pub fn find(host: &mut Host, options: &SandboxOptions) -> io::Result<Self> {
        let downloads = if options.install {
            Downloads::Installed
        } else if options.allow_network && options.setup_command.is_some() {
            Downloads::BySetup
        } else {
            Downloads::Borrowed
        };
        let lenders = host.lenders.clone();
        let finders = lenders.iter().filter_map(|lender| lender.toolchain.as_ref());
        let mut found = Vec::new();
        for (place, finder) in finders.enumerate().sorted_by_key(|(_, it)| it.is_found_last) {
            let toolchain = (finder.find)(host, downloads)?;
            let index = options.install.then(|| toolchain.index(host));
            let installs_first = finder.installs_first;
            found.push((place, FoundToolchain { toolchain, installs_first, index }));
        }
        found.sort_by_key(|(place, _)| *place);
        Ok(Self(found.into_iter().map(|(_, toolchain)| toolchain).collect()))
    }

    pub fn recipes(&self, commit: &PendingCommit<'_>) -> Vec<Recipe> {
        let mut recipes = Vec::new();
        for found in self.0.iter().sorted_by_key(|found| !found.installs_first) {
            if let Some(index) = &found.index {
                recipes.extend(found.toolchain.recipes(commit, index));
            }
        }
        recipes
    }

    pub fn add_to(&self, fingerprint: &mut Fingerprint<'_>, host: &Host, commits: &Commits<'_>) {
        for found in &self.0 {
            found.toolchain.add_to(fingerprint, host, commits);
        }
        for index in self.0.iter().filter_map(|found| found.index.as_ref()) {
            index.add_to(fingerprint);
        }
    }

    pub fn lend(&self, commit: &mut PendingCommit<'_>) -> io::Result<()> {
        for found in &self.0 {
            found.toolchain.lend(commit)?;
        }
        let installs = commit.installs.into_iter().flatten();
        let sources = installs.flat_map(|install| &install.recipe.version_files);
        commit.notes.installed_from = sources.map(|file| file.display().to_string()).collect();
        Ok(())
    }
}
