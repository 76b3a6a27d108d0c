//! A commit while it is given its dependencies, and what is learnt of it on the way.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::dependency_folder::{CacheNames, DependencyFolder};
use super::host::Host;
use super::install::Install;
use super::lender::Lender;
use super::view::View;
use crate::base::files;

/// A commit whose files are written, and that is being given its dependencies.
pub struct PendingCommit<'a> {
    pub host: &'a Host,
    /// The folder that becomes the workspace.
    pub template: &'a Path,
    /// The path at which a run sees that folder.
    pub root: &'a Path,
    pub tree: PathBuf,
    /// The commit's plain files, relative to the tree and sorted.
    pub files: &'a [PathBuf],
    pub has_setup: bool,
    /// Whether a build runs before anything else does, and again after each edit.
    pub has_build: bool,
    /// What was installed for the commit, with `--install`.
    pub installs: Option<&'a [Install]>,
    /// Scripts that install the project itself. They run in the template, as the setup command does.
    pub own_scripts: Vec<String>,
    pub view: View,
    pub dependency_folders: Vec<DependencyFolder>,
    pub notes: CommitNotes,
}

/// What was learnt about a commit. None of it holds an absolute path.
#[derive(Default)]
pub struct CommitNotes {
    pub borrowed: Vec<String>,
    pub installed_from: Vec<String>,
    pub limitations: Vec<String>,
    /// Sentences that tell a model how to run code here.
    pub advice: Vec<String>,
    /// Commands whose first line names a program and its version.
    pub versions: Vec<&'static str>,
    /// Where a dependency folder may have been put into the tree itself.
    pub installable: BTreeMap<PathBuf, CacheNames>,
}

impl<'a> PendingCommit<'a> {
    /// What was installed for one language.
    pub fn installs_for(
        &self,
        language: &'static str,
    ) -> impl Iterator<Item = &'a Install> + use<'a> {
        self.installs.into_iter().flatten().filter(move |made| made.recipe.language == language)
    }

    /// The commit's files that have one of these names.
    pub fn files_named(&self, names: &[&str]) -> impl Iterator<Item = PathBuf> {
        self.files.iter().filter(|file| names.iter().any(|name| file.ends_with(name))).cloned()
    }

    /// The folders that hold a file of this name. The root is the empty path.
    pub fn folders_with(&self, name: &str) -> Vec<PathBuf> {
        let files = self.files.iter().filter(|file| file.ends_with(name));
        files.filter_map(|file| file.parent()).map(Path::to_owned).collect()
    }

    pub fn has(&self, file: impl AsRef<Path>) -> bool {
        self.files.binary_search_by(|other| other.as_path().cmp(file.as_ref())).is_ok()
    }

    /// A plain file of the commit.
    pub fn read(&self, file: impl AsRef<Path>) -> Option<String> {
        files::read_text(&files::beneath(&self.tree, file.as_ref())?)
    }

    /// A plain file of the checkout.
    pub fn read_checkout(&self, file: &Path) -> Option<Vec<u8>> {
        files::read(&files::beneath(&self.host.checkout, file)?)
    }

    /// Copies a file from the checkout, if the commit has nothing in its place.
    pub fn borrow_file(&mut self, file: &Path) -> io::Result<()> {
        let copy = self.tree.join(file);
        if let Some(contents) = self.read_checkout(file).filter(|_| files::is_absent(&copy)) {
            files::create(&copy, contents, 0o644)?;
            self.notes.borrowed.push(format!("`{}`, from the checkout", file.display()));
        }
        Ok(())
    }

    /// Notes each lock file that asks for other dependencies than the checkout's does.
    pub fn compare_locks(&mut self, names: &[&str]) {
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
                 `--install` gives each side its own"
            ));
        }
    }
}

impl CommitNotes {
    /// The dependency folders that are in the tree by now, and were not committed.
    pub(super) fn installed_in(&self, tree: &Path) -> Vec<PathBuf> {
        let is_there =
            |place: &Path| files::beneath(tree, place).is_some_and(|path| files::is_folder(&path));
        self.installable.keys().filter(|place| is_there(place)).cloned().collect()
    }

    /// A command that prints what really starts inside the sandbox.
    pub(super) fn probe(&self, lenders: &[&Lender]) -> String {
        let programs = lenders.iter().flat_map(|lender| lender.programs).join(" ");
        format!(
            r#"for asked in {}; do
                 if said=$(cd "$HOME" && $asked 2>/dev/null); then echo "${{asked%% *}}: $said" | head -n 1
                 else echo "${{asked%% *}}: not available"; fi
               done
               printf 'On PATH:'
               for name in bash {programs} git jq sqlite3; do command -v $name >/dev/null && printf ' %s' $name; done"#,
            shell_words::join(&self.versions)
        )
    }

    pub(super) fn describe(&self, probed: &str, conditions: &[&str]) -> String {
        let basics = "A command runs under `sh -c` at the root of a fresh copy of the commit, \
                      without the files that git ignores. Its `.git` is the base's on both \
                      sides. Install nothing.";
        let lines = [basics].into_iter().chain(conditions.iter().copied()).chain(probed.lines());
        let notes = self.advice.iter().chain(&self.limitations).map(String::as_str);
        lines.chain(notes).map(|line| format!("- {line}\n")).collect()
    }
}
