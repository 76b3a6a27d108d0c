//! Real commands in real sandboxes, against checkouts and home folders that each test makes.

#![expect(clippy::print_stderr, reason = "skipped tests and benchmarks say so")]

/// Declares a test for each Linux back end. Its body gets a new [`World`].
macro_rules! on_both {
    ($(async fn $name:ident($($world:ident)+) $body:block)*) => {$(
        mod $name {
            use super::*;

            async fn check($($world)+: World) $body

            #[tokio::test]
            async fn bwrap() {
                if let Some(world) = World::with(SandboxKind::Bwrap).await {
                    check(world).await;
                }
            }

            #[tokio::test]
            async fn builtin() {
                if let Some(world) = World::with(SandboxKind::Builtin).await {
                    check(world).await;
                }
            }
        }
    )*};
}

mod benchmark;
mod choice;
mod compiled;
mod confinement;
mod jobs;
mod limits;
mod node;
mod python;

use std::fs;

use tempfile::TempDir;

use super::*;
use crate::process::Process;

type Files<'a> = &'a [(&'a str, &'a str)];

/// A user's machine: a checkout inside a home folder.
struct World {
    root: PathBuf,
    home: PathBuf,
    checkout: PathBuf,
    options: SandboxOptions,
    variables: BTreeMap<String, String>,
    _folder: TempDir,
}

impl World {
    fn new(kind: SandboxKind) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        let (home, checkout) = (root.join("home"), root.join("home/my project"));
        fs::create_dir_all(&checkout).unwrap();
        fs::create_dir(root.join("tmp")).unwrap();
        let mut world = Self {
            options: SandboxOptions { kind, ..SandboxOptions::default() },
            variables: BTreeMap::new(),
            _folder: folder,
            root,
            home,
            checkout,
        };
        world.set("HOME", world.home.clone());
        world.set("TMPDIR", world.root.join("tmp"));
        world.set("PATH", "/usr/bin:/bin");
        world
    }

    async fn with(kind: SandboxKind) -> Option<Self> {
        let world = Self::new(kind);
        world.try_open().await.map_err(|error| skip(&error.to_string())).ok().map(|_| world)
    }

    fn set(&mut self, name: &str, value: impl AsRef<Path>) {
        self.variables.insert(name.to_owned(), value.as_ref().display().to_string());
    }

    fn put_on_path(&mut self, folder: &Path) {
        self.set("PATH", format!("{}:{}", folder.display(), self.variables["PATH"]));
    }

    /// Makes one of this machine's programs the user's, or says that the test is skipped.
    fn needs(&mut self, name: &str) -> bool {
        let real: Environment = std::env::vars_os().collect();
        let Some(program) = real.find_program(name) else {
            skip(&format!("{name} is not installed"));
            return false;
        };
        self.put_on_path(program.parent().unwrap());
        let rustup = real.get("RUSTUP_HOME").map(PathBuf::from);
        self.set(
            "RUSTUP_HOME",
            rustup.or(real.home().map(|h| h.join(".rustup"))).unwrap_or_default(),
        );
        true
    }

    /// Runs a command as the user, in the checkout.
    fn shell(&self, command: &str) -> String {
        let shell = Process::new("/bin/sh", &self.checkout).envs(&self.variables);
        let output = shell.args(["-ec", command]).complete().unwrap();
        assert!(output.ending.is_success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }

    async fn try_open(&self) -> Result<Sandbox, Unavailable> {
        Sandbox::open(&self.options, &self.checkout, &self.variables.iter().collect()).await
    }

    async fn open(&self) -> Sandbox {
        self.try_open().await.unwrap()
    }

    async fn bench(&self, files: Files<'_>) -> Bench {
        prepare(&self.open().await, files).await.unwrap()
    }

    /// Base and head, with `SIDE` in the files replaced by their names.
    async fn sides(&self, files: Files<'_>) -> [(&'static str, Bench); 2] {
        let sandbox = self.open().await;
        let side = async |name| (name, prepare_as(&sandbox, files, name).await.unwrap());
        [side("base").await, side("head").await]
    }

    /// Checks that the command prints the name of the side that it runs on, time after time.
    async fn assert_each_side_runs_its_own(&self, files: Files<'_>, command: &str) {
        let sides = self.sides(files).await;
        for (name, bench) in sides.iter().chain(&sides) {
            assert_eq!(output(bench, command).await, *name);
        }
    }
}

fn skip(reason: &str) {
    assert!(std::env::var_os("GAINSAY_TEST_NO_SKIP").is_none_or(|value| value != "1"), "{reason}");
    eprintln!("skipped: {reason}");
}

/// Writes files with `SIDE` replaced by `checkout`.
fn write(root: &Path, files: Files<'_>) {
    for (name, text) in files {
        let text = text.replace("SIDE", "checkout");
        files::overwrite(&root.join(name), text.as_bytes(), SystemTime::now()).unwrap();
    }
}

async fn prepare(sandbox: &Sandbox, files: Files<'_>) -> Result<Bench, PrepareError> {
    prepare_as(sandbox, files, "head").await
}

async fn prepare_as(
    sandbox: &Sandbox,
    files: Files<'_>,
    side: &str,
) -> Result<Bench, PrepareError> {
    let files = files.iter().map(|&(name, text)| (name.to_owned(), text.replace("SIDE", side)));
    let files: Vec<_> = files.collect();
    let write = move |tree: &Path| {
        files.iter().try_for_each(|(name, text)| match text.strip_prefix("-> ") {
            Some(target) => files::link(target, &tree.join(name)),
            None => files::overwrite(&tree.join(name), text.as_bytes(), SystemTime::now()),
        })
    };
    sandbox.prepare(write, Duration::from_secs(600)).await
}

fn job(command: &str, files: Files<'_>) -> Job {
    Job {
        command: command.to_owned(),
        files: files.iter().map(|&(name, text)| (name.to_owned(), text.into())).collect(),
        collect: Vec::new(),
        time: Duration::from_secs(600),
    }
}

async fn run(bench: &Bench, command: &str) -> Execution {
    bench.run(&job(command, &[])).await.unwrap()
}

/// What a command prints. It has to succeed.
async fn output(bench: &Bench, command: &str) -> String {
    let execution = run(bench, command).await;
    assert!(execution.ending.is_success(), "{command}: {execution:?}");
    execution.output.trim().to_owned()
}

async fn assert_fails(bench: &Bench, command: &str) {
    let execution = run(bench, command).await;
    assert!(matches!(execution.ending, Ending::Exited(1..)), "{command}: {execution:?}");
}

fn quoted(path: impl AsRef<Path>) -> String {
    shell_words::quote(path.as_ref().to_str().unwrap()).into_owned()
}
