//! The harness that starts every test: an empty environment, a throwaway home, and a repository.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::time::Duration;
use std::{env, fs};

use serde_json::Value;
use tempfile::TempDir;

pub struct World {
    folder: TempDir,
    /// Where commands start. It is the repository, unless a test moves it.
    pub current: PathBuf,
    variables: Vec<(String, String)>,
}

pub struct Ran {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl World {
    /// A repository on `main`, with no commit.
    pub fn new() -> Self {
        let world = Self::without_git();
        world.git("init --quiet --initial-branch=main");
        world
    }

    pub fn without_git() -> Self {
        let folder =
            TempDir::with_prefix_in("gainsay-test-", env::temp_dir().canonicalize().unwrap())
                .unwrap();
        for name in ["home", "repo", "script/calls", "tmp"] {
            fs::create_dir_all(folder.path().join(name)).unwrap();
        }
        Self { current: folder.path().join("repo"), folder, variables: Vec::new() }
    }

    /// A path beside the repository, such as `home/.config`.
    pub fn outside(&self, path: &str) -> PathBuf {
        self.folder.path().join(path)
    }

    pub fn set(&mut self, name: &str, value: impl AsRef<Path>) {
        self.variables.push((name.to_owned(), value.as_ref().to_str().unwrap().to_owned()));
    }

    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> &Self {
        let path = self.current.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    pub fn read(&self, path: impl AsRef<Path>) -> String {
        fs::read_to_string(self.current.join(path)).unwrap()
    }

    /// Commits everything, and returns the commit.
    pub fn commit(&self, message: &str) -> String {
        self.git("add --all");
        self.sh(&format!("git commit --quiet --allow-empty -m {}", shell_words::quote(message)));
        self.git("rev-parse HEAD")
    }

    pub fn git(&self, args: &str) -> String {
        self.sh(&format!("git {args}"))
    }

    pub fn sh(&self, script: &str) -> String {
        let ran = finish(self.command("sh").args(["-ec", script]), b"");
        assert_eq!(ran.code, 0, "{script}: {}", ran.stderr);
        ran.stdout.trim_end().to_owned()
    }

    /// Scripts an answer. `scripted-model.sh` says which calls a name stands for.
    pub fn script(&self, name: &str, answer: impl ToString) -> &Self {
        self.write(self.outside("script").join(name), answer.to_string())
    }

    /// The scripted model, as a value for `--agent`.
    pub fn agent(&self) -> String {
        let model = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/scripted-model.sh");
        shell_words::join(["sh", model, self.outside("script").to_str().unwrap()])
    }

    /// The flag that names the scripted model, for a command line.
    pub fn agent_flag(&self) -> String {
        format!("--agent {}", shell_words::quote(&self.agent()))
    }

    /// The calls that the scripted model got, such as `reader-review.1`, in sorted order.
    pub fn calls(&self) -> Vec<String> {
        let calls = fs::read_dir(self.outside("script/calls")).unwrap();
        let mut calls: Vec<_> =
            calls.map(|call| call.unwrap().file_name().into_string().unwrap()).collect();
        calls.sort();
        calls
    }

    pub fn request(&self, call: &str) -> Value {
        serde_json::from_str(&self.read(self.outside(&format!("script/calls/{call}/request.json"))))
            .unwrap()
    }

    pub fn prompt(&self, call: &str) -> String {
        self.request(call)["prompt"].as_str().unwrap().to_owned()
    }

    /// A JSON review by the scripted model, in which no code runs.
    pub fn review(&self, args: &str) -> Ran {
        self.review_and_run(&format!("--no-run {args}"))
    }

    pub fn review_and_run(&self, args: &str) -> Ran {
        self.gainsay(&format!("review --format json {} {args}", self.agent_flag()))
    }

    pub fn gainsay(&self, args: &str) -> Ran {
        self.gainsay_with_input(args, "")
    }

    pub fn gainsay_with_input(&self, args: &str, input: impl AsRef<[u8]>) -> Ran {
        finish(&mut self.gainsay_command(args), input.as_ref())
    }

    pub fn gainsay_command(&self, args: &str) -> Command {
        let mut command = self.command(env!("CARGO_BIN_EXE_gainsay"));
        command.args(shell_words::split(args).unwrap());
        command
    }

    /// The system's programs, after the git that `GAINSAY_TEST_GIT` names, if it is set.
    fn path(&self) -> String {
        let Some(git) = env::var_os("GAINSAY_TEST_GIT") else { return "/usr/bin:/bin".into() };
        let folder = self.outside("chosen-git");
        if fs::create_dir(&folder).is_ok() {
            std::os::unix::fs::symlink(git, folder.join("git")).unwrap();
        }
        format!("{}:/usr/bin:/bin", folder.display())
    }

    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.current).env_clear();
        command.env("HOME", self.outside("home")).env("TMPDIR", self.outside("tmp"));
        // No test may find a model that the developer has installed.
        command
            .env("PATH", self.path())
            .env("GAINSAY_MODEL", "none")
            .env("GIT_CONFIG_NOSYSTEM", "1");
        for who in ["AUTHOR", "COMMITTER"] {
            for (field, value) in
                [("NAME", "Test"), ("EMAIL", "test@example.com"), ("DATE", "@1 +0000")]
            {
                command.env(format!("GIT_{who}_{field}"), value);
            }
        }
        command.envs(self.variables.iter().cloned());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }
}

impl Ran {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "\n{}\n{}", self.stdout, self.stderr);
        self
    }

    /// Checks that the input was refused with these words.
    #[track_caller]
    pub fn refuses(self, words: &str) {
        assert!(self.stderr.contains(words), "{words} is not in:\n{}", self.stderr);
        assert_eq!((self.code, self.stdout.as_str()), (2, ""));
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|_| panic!("{}\n{}", self.stdout, self.stderr))
    }

    /// Each file of the coverage list, as `path: status`.
    pub fn coverage(&self) -> Vec<String> {
        rows(&self.json()["coverage"]["files"], |file| {
            format!("{}: {}", text(&file["path"]), text(&file["status"]))
        })
    }

    /// Each finding, as `F1 P1 upheld`.
    pub fn standings(&self) -> Vec<String> {
        listed(&self.json()["findings"], &["id", "severity", "standing"])
    }

    /// The finding that the report leads with.
    pub fn finding(&self) -> Value {
        self.json()["findings"][0].clone()
    }
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|it| String::from_utf8_lossy(&it).into_owned());
        Self { code: output.status.code().unwrap_or(-1), stdout, stderr }
    }
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is not text"))
}

/// A JSON object with some fields replaced.
pub fn with(mut value: Value, fields: Value) -> Value {
    value.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    value
}

/// Whether a test has what it needs. If not it says so, and on CI it fails.
pub fn has(what: &str, present: bool) -> bool {
    if !present {
        assert!(env::var_os("GAINSAY_TEST_NO_SKIP").is_none(), "this test needs {what}");
        // The test runner would swallow `eprintln!`.
        let _ = writeln!(std::io::stderr(), "skipped: a test needs {what}");
    }
    present
}

/// Something that `.ci/install-INSTALLER` has installed.
pub fn tool(installer: &str, path: &str) -> Option<PathBuf> {
    let tools = env::var_os("GAINSAY_CI_TOOLS").map(PathBuf::from);
    let path = tools.map(|tools| tools.join(installer).join(path)).filter(|path| path.exists());
    has(&format!("what .ci/install-{installer} puts in GAINSAY_CI_TOOLS"), path.is_some());
    path
}

pub fn has_program(name: &str) -> bool {
    has(&format!("/usr/bin/{name}"), Path::new("/usr/bin").join(name).exists())
}

/// Waits for something that another process is about to do.
#[track_caller]
pub fn eventually(condition: impl Fn() -> bool) {
    let happened = (0..6000).any(|_| {
        std::thread::sleep(Duration::from_millis(10));
        condition()
    });
    assert!(happened, "it never happened");
}

/// A line for each item of a list.
pub fn rows(list: &Value, row: impl Fn(&Value) -> String) -> Vec<String> {
    list.as_array().unwrap().iter().map(row).collect()
}

/// Some fields of each item of a list, joined by spaces.
pub fn listed(list: &Value, fields: &[&str]) -> Vec<String> {
    rows(list, |item| Vec::from_iter(fields.iter().map(|it| text(&item[it]))).join(" "))
}

pub fn finish(command: &mut Command, input: &[u8]) -> Ran {
    let mut child = command.spawn().unwrap();
    let _ = child.stdin.take().unwrap().write_all(input);
    child.wait_with_output().unwrap().into()
}
