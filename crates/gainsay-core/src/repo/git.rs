//! Finds a repository, and runs git in it so that the user's settings cannot change the result.

use std::fs::{self, File};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};

use crate::domain::digest;
use crate::environment::Environment;
use crate::error::{Error, ErrorKind, IoContext, Result};
use crate::process::{Output, Process};

const EMPTY_TREE_SHA1: &str = "4b825dc642cb6eb9a060e54bf8d69288fbee4904";
const EMPTY_TREE_SHA256: &str = "6ef19b41225c5369f1c104d45d8d85efa9b057b53b14b4b9b939dd74decc5321";

/// A folder that is no repository has nobody's ignore rules to leave these out.
const IGNORED_IN_PLAIN_FOLDERS: &str = ".hg .svn .venv venv node_modules __pycache__ .tox \
    .mypy_cache .pytest_cache .ruff_cache .next /target /dist /build";

const SETTINGS: [&str; 8] = [
    "core.filesRefLockTimeout=10000",
    "core.fsmonitor=false",
    "core.hooksPath=/dev/null",
    "core.splitIndex=false",
    "core.safecrlf=false",
    "color.ui=never",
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

#[derive(Clone)]
pub struct Repository {
    /// The top of the working tree.
    pub root: PathBuf,
    /// The git directory that all worktrees share.
    pub common_dir: PathBuf,
    /// Whether the folder has no repository of its own, so that ours stands in.
    pub is_plain_folder: bool,
    pub empty_tree: &'static str,
    pub(super) index: PathBuf,
    pub(super) git_dir: PathBuf,
    /// With its whole path, a program starts without a copy of this process being made first.
    program: PathBuf,
    pub(super) environment: Environment,
}

impl Repository {
    /// The repository around a folder. If there is none, one under `stand_ins` will hold its files.
    pub fn around(folder: &Path, stand_ins: &Path, environment: &Environment) -> Result<Self> {
        let folder = folder.canonicalize().doing("open", folder)?;
        let query = "rev-parse --path-format=absolute --show-toplevel --git-dir --git-common-dir \
            --git-path index --show-object-format";
        let git =
            Process::new(program(environment), &folder).envs(environment.iter()).env("LC_ALL", "C");
        let output = start(git.args(query.split(' ')))?;

        if String::from_utf8_lossy(&output.stderr).contains("not a git repository (or any") {
            return Ok(Self::plain(folder, stand_ins, environment));
        }
        let answer = text(&succeeded(output)?);
        let [root, git_dir, common_dir, index, format] = answer.lines().collect::<Vec<_>>()[..]
        else {
            let error = Error::new(ErrorKind::Git, "git cannot describe this repository");
            return Err(error.with_hint("gainsay needs git 2.31 or later"));
        };
        let repository = Self::at(root.as_ref(), git_dir.into(), format, environment);
        Ok(Self { common_dir: common_dir.into(), index: index.into(), ..repository })
    }

    /// A folder, as if no repository were around it.
    pub fn plain(folder: PathBuf, stand_ins: &Path, environment: &Environment) -> Self {
        let git_dir = stand_ins.join(&digest([folder.as_os_str().as_encoded_bytes()])[..16]);
        Self { is_plain_folder: true, ..Self::at(&folder, git_dir, "sha1", environment) }
    }

    pub(super) fn at(
        root: &Path,
        git_dir: PathBuf,
        format: &str,
        environment: &Environment,
    ) -> Self {
        Self {
            root: root.to_owned(),
            common_dir: git_dir.clone(),
            is_plain_folder: false,
            empty_tree: if format == "sha256" { EMPTY_TREE_SHA256 } else { EMPTY_TREE_SHA1 },
            index: git_dir.join("index"),
            git_dir,
            program: program(environment),
            environment: environment.clone(),
        }
    }

    /// Makes the repository that stands in for a plain folder's, if it is not there yet.
    pub(super) fn ensure_exists(&self) -> Result<()> {
        if !self.is_plain_folder || self.git_dir.exists() {
            return Ok(());
        }
        let stand_ins = self.git_dir.parent().expect("a stand-in lies among the others");
        fs::create_dir_all(stand_ins).doing("create", stand_ins)?;
        // It appears whole, since git cannot finish an `init` that was killed or runs twice at once.
        let draft = tempfile::tempdir_in(stand_ins).doing("write in", stand_ins)?;
        let init = self.git(["init", "--quiet", "--template=", "--object-format=sha1"]);
        init.env("GIT_DIR", draft.path()).text()?;
        let info = draft.path().join("info");
        let finished = fs::create_dir(&info)
            .and_then(|()| {
                fs::write(info.join("exclude"), IGNORED_IN_PLAIN_FOLDERS.replace(' ', "\n"))
            })
            .and_then(|()| fs::rename(&draft, &self.git_dir));
        if self.git_dir.exists() { Ok(()) } else { finished.doing("create", &self.git_dir) }
    }

    pub(super) fn git<'a>(&self, args: impl IntoIterator<Item = &'a str>) -> Git {
        let inherited = self.environment.iter();
        let inherited =
            inherited.filter(|(name, _)| !MISLEADING_VARIABLES.iter().any(|it| it == name));
        let process = Process::new(&self.program, &self.root)
            .envs(inherited)
            .env("GIT_DIR", &self.git_dir)
            .env("GIT_WORK_TREE", &self.root)
            .env("GIT_ATTR_SOURCE", self.empty_tree)
            .envs([("LC_ALL", "C"), ("GIT_LITERAL_PATHSPECS", "1"), ("GIT_TERMINAL_PROMPT", "0")])
            .args(["--no-replace-objects", "--no-optional-locks"])
            .args(SETTINGS.iter().flat_map(|setting| ["-c", setting]));
        Git(process.args(args))
    }

    /// Keeps a run's commits from garbage collection. The caller has the run to itself.
    pub fn keep(&self, run: &str, commit: &str) -> Result<()> {
        let name = format!("refs/gainsay/{run}");
        let update = || self.git(["update-ref", &name, commit]).text().map(drop);
        // A lock that outlasts git's patience was left by a git that was killed.
        update().or_else(|error| {
            fs::remove_file(self.common_dir.join(format!("{name}.lock"))).map_err(|_| error)?;
            update()
        })
    }

    pub fn release(&self, run: &str) -> Result<()> {
        self.git(["update-ref", "-d", &format!("refs/gainsay/{run}")]).text().map(drop)
    }
}

/// One git command.
pub(super) struct Git(pub Process);

impl Git {
    pub fn input(self, input: impl Into<Vec<u8>>) -> Self {
        Self(self.0.input(input))
    }

    pub fn env(self, name: &str, value: impl AsRef<std::ffi::OsStr>) -> Self {
        Self(self.0.env(name, value))
    }

    /// Takes another folder for the working tree.
    pub fn within(mut self, folder: &Path) -> Self {
        self.0.command_mut().current_dir(folder);
        self.env("GIT_WORK_TREE", folder)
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

    /// For a question to which git says no by failing without a word.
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
    let complaint = text(&output.stderr).replace("fatal: ", "").replace("error: ", "");
    Err(Error::new(ErrorKind::Git, format!("git: {complaint}")))
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).trim_end_matches('\n').to_owned()
}
