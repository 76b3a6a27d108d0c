//! A generated repository with a throwaway home, and the commands that run in it.

use std::io::{BufWriter, Write};
use std::ops::Range;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::{env, fs, process};

use tempfile::TempDir;

use crate::code::{self, LINES_PER_EDIT};
use crate::model::Model;
use crate::stopwatch::{self, Cost};

pub const PANEL: &str = "--base main --protocol panel";

#[derive(Clone, Copy)]
pub struct Shape {
    pub changed_lines: usize,
    pub changed_files: usize,
    pub other_files: usize,
}

impl Shape {
    /// A change with up to a hundred lines in each file.
    pub fn of(changed_lines: usize) -> Self {
        Self { changed_lines, changed_files: changed_lines.div_ceil(100), other_files: 200 }
    }
}

/// Holds all repositories until the end, since removing one would disturb the next measurement.
pub fn scratch() -> PathBuf {
    env::temp_dir().join(format!("gainsay-bench-{}", process::id()))
}

pub struct Repository(PathBuf);

impl Repository {
    pub fn empty() -> Self {
        let repository = Self(TempDir::new_in(scratch()).unwrap().keep());
        fs::create_dir(repository.path("code")).unwrap();
        repository.git("init --quiet --initial-branch=change");
        repository
    }

    /// The change is one commit after `main`, and is checked out.
    pub fn new(Shape { changed_lines, changed_files, other_files }: Shape) -> Self {
        let repository = Self::empty();
        let mut import = repository.prepare(Command::new("git"));
        import.args(["fast-import", "--quiet"]).stdin(Stdio::piped());
        let mut import = import.spawn().expect("git is installed");
        let mut stream = BufWriter::new(import.stdin.take().unwrap());
        let mut commit = |branch: &str, parent: &str, files: Range<usize>, edits: usize| {
            let header = "committer Bench <bench@example.com> 1 +0000\ndata 7\nSettle\n";
            write!(stream, "commit refs/heads/{branch}\n{header}{parent}").unwrap();
            for file in files {
                let (path, code) = (code::path(file), code::module(file, edits));
                write!(stream, "M 644 inline {path}\ndata {}\n{code}", code.len()).unwrap();
            }
        };
        commit("main", "", 0..changed_files + other_files, 0);
        let edits = changed_lines / changed_files / LINES_PER_EDIT;
        commit("change", "from refs/heads/main\n", 0..changed_files, edits);
        drop(stream);
        assert!(import.wait().unwrap().success());
        repository.git("reset --quiet --hard");
        repository
    }

    /// `code` is the working tree, and `home` holds the settings and the cache.
    pub fn path(&self, name: &str) -> PathBuf {
        self.0.join(name)
    }

    pub fn write(&self, name: &str, text: &str) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(path, text)).unwrap();
    }

    pub fn git(&self, args: &str) -> String {
        let output = self.prepare(Command::new("git")).args(args.split(' ')).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).into_owned()
    }

    pub fn commit(&self) {
        self.git("add --all");
        self.git(
            "-c user.name=Bench -c user.email=bench@example.com commit --quiet --message=Edit",
        );
    }

    /// A program under the stopwatch.
    pub fn timed(&self, program: &str, args: &str) -> Command {
        let mut command = self.prepare(stopwatch::command());
        command.arg(program).args(args.split_whitespace());
        command
    }

    /// gainsay with these arguments alone, so that it may run code.
    pub fn running(&self, args: &str) -> Command {
        let program = env::var("GAINSAY_BENCH_PROGRAM");
        self.timed(program.as_deref().unwrap_or(env!("CARGO_BIN_EXE_gainsay")), args)
    }

    pub fn gainsay(&self, args: &str) -> Command {
        self.running(&format!("review --no-run --fresh {args}"))
    }

    /// A review, which must end with exit code 0: every line was read.
    pub fn review(&self, args: &str, model: Model) -> Cost {
        Cost::of(self.gainsay(args).arg("--agent").arg(model.command(self)), 0)
    }

    fn prepare(&self, mut command: Command) -> Command {
        command.current_dir(self.path("code")).env_clear();
        command.env("HOME", self.path("home")).env("PATH", env::var_os("PATH").unwrap_or_default());
        command.env("GIT_CONFIG_NOSYSTEM", "1");
        command
    }
}
