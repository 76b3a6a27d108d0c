//! Finds a repository, and runs git in it so that the user's settings cannot change the result.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;
use tempfile::TempDir;

use super::store::Store;
use crate::base::digest;
use crate::base::disk::Outputs;
use crate::base::environment::Environment;
use crate::base::error::{Error, ErrorKind, IoContext, Result};
use crate::base::process::{Output, Process};

/// The git of Ubuntu 22.04.
const OLDEST: Version = (2, 34);
/// Older versions ignore `GIT_ATTR_SOURCE` without a word.
const FIRST_WITH_ATTRIBUTE_SOURCE: Version = (2, 41);

type Version = (u32, u32);

const EMPTY_TREE_SHA1: &str = "4b825dc642cb6eb9a060e54bf8d69288fbee4904";
const EMPTY_TREE_SHA256: &str = "6ef19b41225c5369f1c104d45d8d85efa9b057b53b14b4b9b939dd74decc5321";

/// The folders of other version control systems.
const FOREIGN_METADATA: [&str; 2] = [".hg", ".svn"];

const SETTINGS: [&str; 9] = [
    "core.filesRefLockTimeout=10000",
    "core.fsmonitor=false",
    "core.hooksPath=/dev/null",
    "core.splitIndex=false",
    "core.safecrlf=false",
    "color.ui=never",
    "diff.orderFile=/dev/null",
    "log.showSignature=false",
    "i18n.commitEncoding=UTF-8",
];

/// Variables by which a caller of git, such as a hook, changes what our commands would mean.
const MISLEADING_VARIABLES: [&str; 6] = [
    "GIT_INDEX_FILE",
    "GIT_WORK_TREE",
    "GIT_DIFF_OPTS",
    "GIT_GLOB_PATHSPECS",
    "GIT_NOGLOB_PATHSPECS",
    "GIT_ICASE_PATHSPECS",
];

pub(crate) const ALTERNATES: &str = "GIT_ALTERNATE_OBJECT_DIRECTORIES";

/// Variables that would lead a git directory of our own back to the user's.
const LOCATIONS: [&str; 3] = ["GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_QUARANTINE_PATH"];

#[derive(Clone)]
pub struct Repository {
    /// The top of the working tree.
    pub root: PathBuf,
    /// The git directory that all worktrees share.
    pub common_dir: PathBuf,
    /// Whether the folder has no repository of its own, so that ours stands in.
    pub is_plain_folder: bool,
    pub empty_tree: &'static str,
    /// The files of the working tree that gainsay wrote.
    pub outputs: Outputs,
    /// What is ignored if the folder is no repository, and so has no ignore rules.
    pub default_ignores: Vec<&'static str>,
    pub(crate) object_format: &'static str,
    pub(crate) index: PathBuf,
    pub(crate) git_dir: PathBuf,
    pub(crate) objects: PathBuf,
    /// Where new objects go. A repository that is gainsay's own needs none.
    pub(crate) store: Option<Arc<Store>>,
    /// Whether this git can take attributes from a commit, in place of the working tree.
    pub(crate) has_attribute_source: bool,
    /// Git's full path, with which it can be started without a fork of this process.
    pub(crate) program: PathBuf,
    pub(crate) environment: Environment,
}

impl Repository {
    /// The repository around a folder. If there is none, one under `stand_ins` will hold its files.
    pub fn around(folder: &Path, stand_ins: &Path, environment: &Environment) -> Result<Self> {
        let folder = folder.canonicalize().doing("open", folder)?;
        let query = "rev-parse --path-format=absolute --show-toplevel --git-dir --git-common-dir \
            --git-path index --git-path objects --show-object-format";
        let git = |args: &str| {
            let git = Process::new(program(environment), &folder).envs(environment.iter());
            start(git.env("LC_ALL", "C").args(args.split(' ')))
        };
        let (version, output) = rayon::join(|| git("version"), || git(query));
        let version = supported_version(&text(&succeeded(version?)?))?;
        let has_attribute_source = version >= FIRST_WITH_ATTRIBUTE_SOURCE;

        let output = output?;
        if String::from_utf8_lossy(&output.stderr).contains("not a git repository (or any") {
            return Ok(Self {
                has_attribute_source,
                ..Self::plain(folder, stand_ins, environment)
            });
        }
        let answer = text(&succeeded(output)?);
        let (root, git_dir, common_dir, index, objects, format) = (answer.lines().collect_tuple())
            .ok_or_else(|| Error::new(ErrorKind::Git, "git cannot describe this repository"))?;
        Ok(Self {
            common_dir: common_dir.into(),
            index: index.into(),
            objects: objects.into(),
            has_attribute_source,
            ..Self::at(root.as_ref(), git_dir.into(), format, environment)
        })
    }

    /// A folder, as if no repository were around it.
    pub fn plain(folder: PathBuf, stand_ins: &Path, environment: &Environment) -> Self {
        let git_dir = stand_ins.join(&digest([folder.as_os_str().as_encoded_bytes()])[..16]);
        Self { is_plain_folder: true, ..Self::at(&folder, git_dir, "sha1", environment) }
    }

    pub(crate) fn at(
        root: &Path,
        git_dir: PathBuf,
        format: &str,
        environment: &Environment,
    ) -> Self {
        let (object_format, empty_tree) = match format {
            "sha256" => ("sha256", EMPTY_TREE_SHA256),
            _ => ("sha1", EMPTY_TREE_SHA1),
        };
        Self {
            root: root.to_owned(),
            common_dir: git_dir.clone(),
            is_plain_folder: false,
            empty_tree,
            outputs: Outputs::default(),
            default_ignores: Vec::new(),
            object_format,
            index: git_dir.join("index"),
            objects: git_dir.join("objects"),
            store: None,
            has_attribute_source: false,
            git_dir,
            program: program(environment),
            environment: environment.clone(),
        }
    }

    /// Makes the repository that stands in for a plain folder's, if it is not there yet.
    pub(crate) fn ensure_exists(&self) -> Result<()> {
        if !self.is_plain_folder || self.git_dir.exists() {
            return Ok(());
        }
        let stand_ins = self.git_dir.parent().expect("a stand-in lies among the others");
        fs::create_dir_all(stand_ins).doing("create", stand_ins)?;
        // It appears whole, since git cannot finish an `init` that was killed or runs twice at once.
        let draft = tempfile::tempdir_in(stand_ins).doing("write in", stand_ins)?;
        self.init_at(draft.path())?;
        let info = draft.path().join("info");
        let finished = fs::create_dir(&info)
            .and_then(|()| {
                let rules = FOREIGN_METADATA.iter().chain(&self.default_ignores);
                fs::write(info.join("exclude"), rules.format("\n").to_string())
            })
            .and_then(|()| fs::rename(&draft, &self.git_dir));
        if self.git_dir.exists() { Ok(()) } else { finished.doing("create", &self.git_dir) }
    }

    /// A git directory of our own for the same working tree. It may be there already.
    pub(crate) fn init_at(&self, git_dir: &Path) -> Result<Self> {
        let own = self.with_git_dir(git_dir);
        own.git(["init", "--quiet", "--template=", "--object-format", self.object_format])
            .text()?;
        Ok(own)
    }

    /// Another git directory for the same working tree, which shares nothing with this one.
    pub(crate) fn with_git_dir(&self, git_dir: &Path) -> Self {
        let environment = self.environment.iter();
        let environment =
            environment.filter(|(name, _)| !LOCATIONS.iter().any(|listed| listed == name));
        Self::at(&self.root, git_dir.to_owned(), self.object_format, &environment.collect())
    }

    pub(crate) fn temporary_folder(&self) -> Result<TempDir> {
        let parent = self.environment.temporary_folder();
        TempDir::with_prefix_in("gainsay-git-", &parent).doing("write in", &parent)
    }

    pub(crate) fn git<'a>(&self, args: impl IntoIterator<Item = &'a str>) -> Git {
        let inherited = self.environment.iter();
        let inherited =
            inherited.filter(|(name, _)| !MISLEADING_VARIABLES.iter().any(|listed| listed == name));
        let process = Process::new(&self.program, &self.root)
            .envs(inherited)
            .env("GIT_DIR", &self.git_dir)
            .env("GIT_WORK_TREE", &self.root)
            .env("GIT_ATTR_SOURCE", self.empty_tree)
            .envs([("LC_ALL", "C"), ("GIT_LITERAL_PATHSPECS", "1"), ("GIT_TERMINAL_PROMPT", "0")])
            .args(["--no-replace-objects", "--no-optional-locks"])
            .args(SETTINGS.iter().flat_map(|setting| ["-c", setting]));
        let git = Git(process.args(args));
        let Some(store) = &self.store else { return git };

        let folders = self.object_folders();
        let git = git.env("GIT_OBJECT_DIRECTORY", &folders[0]);
        let git = git.env(ALTERNATES, self.alternates(&folders[1..]));
        if store.history.get().is_some() { git.env("GIT_SHALLOW_FILE", "") } else { git }
    }

    /// The value of [`ALTERNATES`] that adds these folders to those that our caller named.
    pub(crate) fn alternates(&self, folders: &[PathBuf]) -> OsString {
        let inherited = self.environment.get(ALTERNATES).map(Vec::from);
        let folders = folders.iter().map(|folder| quoted(folder)).chain(inherited);
        OsString::from_vec(folders.collect_vec().join(&b':'))
    }
}

/// One git command.
pub(crate) struct Git(pub Process);

impl Git {
    pub fn input(self, input: impl Into<Vec<u8>>) -> Self {
        Self(self.0.input(input))
    }

    pub fn env(self, name: &str, value: impl AsRef<OsStr>) -> Self {
        Self(self.0.env(name, value))
    }

    pub fn without(mut self, variable: &str) -> Self {
        self.0.command_mut().env_remove(variable);
        self
    }

    pub fn args(self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        Self(self.0.args(args))
    }

    /// Lets it finish, holding the lock, whatever happens to this process or to its group.
    pub fn detached(mut self, lock: File) -> Self {
        self.0.command_mut().process_group(0).stdout(lock);
        self
    }

    /// Gives a commit a fixed author and date, so that its id follows from its contents.
    pub fn by_gainsay(mut self) -> Self {
        for who in ["AUTHOR", "COMMITTER"] {
            for (field, value) in [("NAME", "gainsay"), ("EMAIL", ""), ("DATE", "@0 +0000")] {
                self = self.env(&format!("GIT_{who}_{field}"), value);
            }
        }
        self
    }

    pub fn bytes(self) -> Result<Vec<u8>> {
        succeeded(start(self.0)?)
    }

    pub fn text(self) -> Result<String> {
        Ok(text(&self.bytes()?))
    }

    /// The output, or `None` if git fails without a message, which is how some commands say no.
    pub fn answer(self) -> Result<Option<String>> {
        let output = start(self.0)?;
        if !output.ending.is_success() && output.stderr.is_empty() {
            return Ok(None);
        }
        Ok(Some(text(&succeeded(output)?)))
    }
}

fn program(environment: &Environment) -> PathBuf {
    environment.find_program("git").unwrap_or_else(|| "git".into())
}

/// Reads what `git version` prints.
fn supported_version(answer: &str) -> Result<Version> {
    let name = answer.trim_start_matches("git version ");
    let version = name.split('.').map_while(|number| number.parse().ok()).next_tuple();
    version.filter(|&version| version >= OLDEST).ok_or_else(|| {
        let (major, minor) = OLDEST;
        let message = format!("gainsay needs git {major}.{minor} or later, and this is {name}");
        Error::new(ErrorKind::Git, message).with_hint("install a newer git, and put it on PATH")
    })
}

/// A path as git's lists take it, since it may hold the colon or the line feed that parts them.
pub(crate) fn quoted(path: &Path) -> Vec<u8> {
    let escaped = path.as_os_str().as_bytes().iter().flat_map(|&byte| match byte {
        b'"' | b'\\' | b'\n' => format!("\\{byte:03o}").into_bytes(),
        _ => vec![byte],
    });
    [b'"'].into_iter().chain(escaped).chain([b'"']).collect()
}

fn start(git: Process) -> Result<Output> {
    git.complete().map_err(|error| {
        Error::new(ErrorKind::Git, format!("cannot run git: {error}"))
            .with_hint("install git, and put it on PATH")
    })
}

fn succeeded(output: Output) -> Result<Vec<u8>> {
    if output.ending.is_success() {
        return Ok(output.stdout);
    }
    let message = text(&output.stderr).replace("fatal: ", "").replace("error: ", "");
    let message = if message.is_empty() { output.ending.to_string() } else { message };
    Err(Error::new(ErrorKind::Git, format!("git: {message}")))
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).trim_end_matches('\n').to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_are_compared_as_numbers_and_old_ones_refused() {
        for (name, version) in [
            ("2.34.1", Some((2, 34))),
            ("2.39.5 (Apple Git-154)", Some((2, 39))),
            ("2.100.0.rc1", Some((2, 100))),
            ("3.0.0", Some((3, 0))),
            ("2.33.8", None),
            ("2.9.5", None),
            ("unknown", None),
        ] {
            assert_eq!(supported_version(&format!("git version {name}")).ok(), version, "{name}");
        }
    }
}
