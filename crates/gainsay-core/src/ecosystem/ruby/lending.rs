//! Ruby: the user's gems, read-only, without an installed copy of the project's own.

use std::io;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::bundler;
use crate::base::files;
use crate::ecosystem::build_tools::PROGRAMS;
use crate::sandbox::{
    Access, Commits, Downloads, Fingerprint, Host, Lender, PendingCommit, Recipe, RegistrySettings,
    Toolchain, ToolchainFinder,
};

pub const LENDER: Lender = Lender {
    system_paths: &["/var/lib/gems", "/Library/Ruby"],
    etc_prefixes: &[],
    installation_marks: &["lib/ruby"],
    program_folders: &[PROGRAMS],
    programs: &["ruby"],
    network_variables: &[],
    toolchain: Some(ToolchainFinder { find, is_found_last: false, installs_first: false }),
};

/// Where `gem install --user-install` puts a folder for each version of Ruby.
const IN_HOME: [&str; 2] = [".gem/ruby", ".local/share/gem/ruby"];

struct Ruby {
    /// The folders of gems that runs can read.
    gem_folders: Vec<PathBuf>,
}

impl Toolchain for Ruby {
    fn lend(&self, commit: &mut PendingCommit<'_>) -> io::Result<()> {
        if !commit.files.iter().any(|file| has_extension(file, "rb")) {
            return Ok(());
        }
        self.lend_from_home(commit)?;
        self.hide_own_gems(commit);
        bundler::lend(commit)?;
        let prefix = if commit.has(bundler::GEMFILE) { "bundle exec " } else { "" };
        commit.notes.versions.push("ruby --version");
        commit.notes.advice.push(format!(
            "Ruby: run a script as `{prefix}ruby -Ilib repro.rb`, adding `-Itest` or `-Ispec` if it \
             needs the tests' helper. Use only gems that the project already has."
        ));
        Ok(())
    }

    fn add_to(&self, fingerprint: &mut Fingerprint<'_>, host: &Host, commits: &Commits<'_>) {
        if !commits.paths.iter().any(|file| has_extension(file, "rb")) {
            return;
        }
        let mut folders = self.gem_folders.clone();
        for folder in commits.folders_with(bundler::GEMFILE) {
            for name in [bundler::LOCK, bundler::CONFIG] {
                fingerprint.add_contents(&host.checkout.join(folder).join(name));
            }
            let bundle = bundler::installed(host, folder);
            folders.extend(bundle.iter().flat_map(|bundle| files::list(&bundle.join("ruby"))));
        }
        let lists =
            folders.iter().flat_map(|it| [it.join("specifications"), it.join("bundler/gems")]);
        lists.flat_map(|list| files::list(&list)).for_each(|gem| fingerprint.add_presence(&gem));
    }

    fn index(&self, host: &Host) -> RegistrySettings {
        bundler::index(host)
    }

    fn recipes(&self, commit: &PendingCommit<'_>, index: &RegistrySettings) -> Vec<Recipe> {
        bundler::recipes(commit, index)
    }
}

impl Ruby {
    /// Ruby looks for those gems in the run's home folder.
    fn lend_from_home(&self, commit: &PendingCommit<'_>) -> io::Result<()> {
        let Some(home) = &commit.host.home else { return Ok(()) };
        for place in IN_HOME.iter().filter(|place| home.join(place).is_dir()) {
            let link = commit.template.join("home").join(place);
            link.parent().map_or(Ok(()), std::fs::create_dir_all)?;
            files::link(home.join(place), &link)?;
        }
        Ok(())
    }

    /// A file that the commit lacks would be taken from an installed release.
    fn hide_own_gems(&self, commit: &mut PendingCommit<'_>) {
        let specifications = commit.files.iter().filter(|file| has_extension(file, "gemspec"));
        let names = specifications.map(|file| files::name(file).trim_end_matches(".gemspec"));
        let names = names.collect_vec();
        for gem in self.gem_folders.iter().flat_map(|folder| files::list(&folder.join("gems"))) {
            let versions = names.iter().filter_map(|name| files::name(&gem).strip_prefix(name));
            let mut versions = versions.filter_map(|rest| rest.strip_prefix('-'));
            if versions.any(|version| version.starts_with(|c: char| c.is_ascii_digit())) {
                commit.view.set(gem.join("lib"), Access::Stale);
            }
        }
    }
}

fn find(host: &mut Host, _downloads: Downloads) -> io::Result<Box<dyn Toolchain>> {
    let mut gem_folders = Vec::new();
    for name in ["GEM_HOME", "GEM_PATH"] {
        let Some(value) = host.environment.get(name).map(str::to_owned) else { continue };
        gem_folders.extend(std::env::split_paths(&value).filter(|folder| folder.is_absolute()));
        host.set(name, value);
    }
    let in_home = host.home.iter().flat_map(|home| IN_HOME.map(|place| home.join(place)));
    gem_folders.extend(in_home.flat_map(|folder| files::list(&folder)));
    for part in gem_folders.iter().flat_map(|folder| gem_parts(folder)) {
        host.view.allow(part);
    }

    let rubies = host.programs("ruby").into_iter().filter_map(|ruby| ruby.canonicalize().ok());
    let own = rubies.filter_map(|ruby| Some(ruby.parent()?.parent()?.join("lib/ruby/gems")));
    let system = ["/var/lib/gems", "/usr/share/rubygems-integration"].map(PathBuf::from);
    gem_folders.extend(own.chain(system).flat_map(|folder| files::list(&folder)));
    Ok(Box::new(Ruby { gem_folders }))
}

/// What a folder of gems may be lent. The user's key for publishing may lie beside these.
pub fn gem_parts(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let is_one = folder.join("specifications").is_dir() || folder.join("bundler/gems").is_dir();
    let parts = ["bin", "bundler/gems", "extensions", "gems", "plugins", "specifications"];
    parts
        .into_iter()
        .filter(move |_| is_one)
        .filter_map(|part| files::beneath(folder, Path::new(part)))
}

fn has_extension(file: &Path, extension: &str) -> bool {
    file.extension().is_some_and(|own| own == extension)
}
