//! Lends a commit the dependencies that the user has installed, but never the checkout's code.
//!
//! Each ecosystem has two steps. `find` runs once, and settles toolchains and variables for both
//! sides alike. `furnish` runs for each commit.

mod cargo;
mod go;
mod make;
mod node;
mod python;

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::bench::Builds;
use super::host::Host;
use super::layer::Layer;
use super::view::View;
use super::{SandboxOptions, files};

/// Programs that a reproduction may want, whatever the project is written in.
const COMMON_PROGRAMS: &str = "bash python node cargo go make cc c++ java ruby perl git jq sqlite3";

pub struct Toolchains {
    python: Option<python::Installation>,
    /// Whether Cargo and Go use the user's downloads, and not ones that the setup command makes.
    borrows_downloads: bool,
}

/// A commit that is being furnished with dependencies.
pub struct Project<'a> {
    pub host: &'a Host,
    pub stage: &'a Path,
    /// The stage as a run sees it.
    pub root: &'a Path,
    pub tree: PathBuf,
    /// The commit's plain files, relative to the tree and sorted.
    pub files: Vec<PathBuf>,
    pub has_setup: bool,
    pub view: View,
    pub layers: Vec<Layer>,
    pub notes: Notes,
}

/// What was learnt about a commit. None of it holds an absolute path.
#[derive(Default)]
pub struct Notes {
    pub borrowed: Vec<String>,
    pub limitations: Vec<String>,
    pub builds: Builds,
    /// For the model.
    advice: Vec<String>,
    /// Commands whose first line names a program and its version.
    versions: Vec<&'static str>,
    /// Where a dependency folder may have been put into the tree itself.
    installable: BTreeSet<PathBuf>,
}

impl Toolchains {
    pub fn find(host: &mut Host, options: &SandboxOptions) -> io::Result<Self> {
        let borrows_downloads = !(options.allow_network && options.setup_command.is_some());
        node::find(host)?;
        cargo::find(host, borrows_downloads)?;
        go::find(host, borrows_downloads)?;
        Ok(Self { python: python::find(host), borrows_downloads })
    }

    pub fn furnish(&self, project: &mut Project<'_>) -> io::Result<()> {
        if let Some(installation) = &self.python {
            python::furnish(project, installation)?;
        }
        node::furnish(project)?;
        cargo::furnish(project, self.borrows_downloads)?;
        go::furnish(project, self.borrows_downloads);
        make::furnish(project);
        Ok(())
    }
}

impl Project<'_> {
    /// The folders that hold a file of this name. The root is the empty path.
    fn folders_with(&self, name: &str) -> Vec<PathBuf> {
        let files = self.files.iter().filter(|file| file.ends_with(name));
        files.filter_map(|file| file.parent()).map(Path::to_owned).collect()
    }

    fn has(&self, file: impl AsRef<Path>) -> bool {
        self.files.binary_search_by(|other| other.as_path().cmp(file.as_ref())).is_ok()
    }

    /// A plain file of the commit.
    fn read(&self, file: impl AsRef<Path>) -> Option<String> {
        files::read_text(&files::beneath(&self.tree, file.as_ref())?)
    }

    /// A plain file of the checkout.
    fn read_checkout(&self, file: &Path) -> Option<Vec<u8>> {
        files::read(&files::beneath(&self.host.checkout, file)?)
    }

    /// Copies a file from the checkout, if the commit has nothing in its place.
    fn borrow_file(&mut self, file: &Path) -> io::Result<()> {
        let copy = self.tree.join(file);
        if let Some(contents) = self.read_checkout(file).filter(|_| files::is_absent(&copy)) {
            files::create(&copy, contents, 0o644)?;
            self.notes.borrowed.push(format!("`{}`, from the checkout", file.display()));
        }
        Ok(())
    }

    /// Notes each lock file that asks for other dependencies than the checkout's does.
    fn compare_locks(&mut self, names: &[&str]) {
        if self.has_setup {
            return;
        }
        // A checkout may have had its line ends converted.
        let differs = |name: &&&str| {
            let theirs = self.read_checkout(Path::new(name)).unwrap_or_default();
            let theirs = String::from_utf8_lossy(&theirs);
            self.read(name).is_some_and(|ours| ours.lines().ne(theirs.lines()))
        };
        for name in names.iter().filter(differs).collect_vec() {
            self.notes.limitations.push(format!(
                "`{name}` differs from the checkout's, whose dependencies are used; \
                 `--setup-command` with `--allow-network` can install the commit's own"
            ));
        }
    }

    /// Notes that a compiled language is present, and returns whether it is.
    fn compiles(&mut self, manifest: &str) -> bool {
        let builds = match self.folders_with(manifest).as_slice() {
            [] => return false,
            _ if self.has(manifest) => Builds::Always,
            _ => Builds::InPart,
        };
        self.notes.builds = self.notes.builds.max(builds);
        true
    }
}

impl Notes {
    /// The dependency folders that are in the tree by now, and were not committed.
    pub fn installed_in(&self, tree: &Path) -> Vec<PathBuf> {
        let is_there = |place: &&PathBuf| {
            files::beneath(tree, place).is_some_and(|path| files::is_folder(&path))
        };
        self.installable.iter().filter(is_there).cloned().collect()
    }

    /// A command that prints what really starts inside the sandbox.
    pub fn probe(&self) -> String {
        format!(
            r#"for asked in {}; do
                 if said=$(cd "$HOME" && $asked 2>/dev/null); then echo "${{asked%% *}}: $said" | head -n 1
                 else echo "${{asked%% *}}: not available"; fi
               done
               printf 'On PATH:'
               for name in {COMMON_PROGRAMS}; do command -v $name >/dev/null && printf ' %s' $name; done"#,
            shell_words::join(&self.versions)
        )
    }

    pub fn describe(&self, probed: &str, surroundings: &[&str]) -> String {
        let basics = "A command runs under `sh -c` at the root of a fresh copy of the commit, \
                      without `.git` or ignored files. Install nothing.";
        let lines = [basics].into_iter().chain(surroundings.iter().copied()).chain(probed.lines());
        let notes = self.advice.iter().chain(&self.limitations).map(String::as_str);
        lines.chain(notes).map(|line| format!("- {line}\n")).collect()
    }
}

/// A list for a prompt. The names come from the repository, so only plain ones are kept.
fn listed(names: impl IntoIterator<Item = String>) -> String {
    const MOST: usize = 60;
    let is_plain = |name: &String| {
        name.len() <= 80 && name.chars().all(|c| c.is_alphanumeric() || " @/._:+-".contains(c))
    };
    let names = names.into_iter().filter(is_plain).unique().collect_vec();
    match names.len() {
        0 => "none".to_owned(),
        1..=MOST => names.join(", "),
        all => format!("{} and {} more", names[..MOST].join(", "), all - MOST),
    }
}

/// A folder of the tree, for a reader.
fn shown(folder: &Path) -> String {
    if folder.as_os_str().is_empty() { "the root".to_owned() } else { folder.display().to_string() }
}
