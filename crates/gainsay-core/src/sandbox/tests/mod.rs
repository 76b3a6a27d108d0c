//! Real commands in real sandboxes, against checkouts and home folders that each test makes.

#![expect(clippy::print_stderr, reason = "skipped tests and benchmarks say so")]

/// Declares a test for each Linux back end. Its body gets a new [`World`].
macro_rules! on_each_backend {
    ($($(#[$attribute:meta])* async fn $name:ident($($world:ident)+) $body:block)*) => {$(
        mod $name {
            use super::*;

            async fn check($($world)+: World) $body

            #[tokio::test]
            $(#[$attribute])*
            async fn bwrap() {
                if let Some(world) = World::with($crate::SandboxKind::Bwrap).await {
                    check(world).await;
                }
            }

            #[tokio::test]
            $(#[$attribute])*
            async fn builtin() {
                if let Some(world) = World::with($crate::SandboxKind::Builtin).await {
                    check(world).await;
                }
            }

            #[tokio::test]
            $(#[$attribute])*
            async fn landlock() {
                if let Some(world) = World::without_namespaces() {
                    check(world).await;
                }
            }
        }
    )*};
}

pub(crate) use on_each_backend;

mod benchmark;
mod choice;
mod commit;
mod confinement;
mod jobs;
mod limits;
mod outside;
mod workspaces;

use std::fs;

use tempfile::TempDir;

pub use self::commit::Commit;
use super::backend::builtin::Landlock;
use super::*;
use crate::base::files;
use crate::base::process::Process;
use crate::settings::SandboxKind;

pub type Files<'a> = &'a [(&'a str, &'a str)];

/// A user's machine: a checkout inside a home folder.
pub struct World {
    pub root: PathBuf,
    pub home: PathBuf,
    pub checkout: PathBuf,
    pub options: SandboxOptions,
    pub variables: BTreeMap<String, String>,
    /// Takes the place of the back end that is chosen.
    pub landlock: Option<Landlock>,
    _folder: TempDir,
}

impl World {
    pub fn new(kind: SandboxKind) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        let (home, checkout) = (root.join("home"), root.join("home/my project"));
        fs::create_dir_all(&checkout).unwrap();
        fs::create_dir(root.join("tmp")).unwrap();
        let mut world = Self {
            options: SandboxOptions { kind, ..SandboxOptions::default() },
            variables: BTreeMap::new(),
            landlock: None,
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

    pub async fn with(kind: SandboxKind) -> Option<Self> {
        let world = Self::new(kind);
        world.try_open().await.map_err(|error| skip(&error.to_string())).ok().map(|_| world)
    }

    pub fn without_namespaces() -> Option<Self> {
        let landlock = Landlock::new().map_err(|error| skip(&error.to_string())).ok()?;
        Some(Self { landlock: Some(landlock), ..Self::new(SandboxKind::Builtin) })
    }

    pub fn set(&mut self, name: &str, value: impl AsRef<Path>) {
        self.variables.insert(name.to_owned(), value.as_ref().display().to_string());
    }

    pub fn put_on_path(&mut self, folder: &Path) {
        self.set("PATH", format!("{}:{}", folder.display(), self.variables["PATH"]));
    }

    /// Makes one of this machine's programs the user's, or says that the test is skipped.
    pub fn needs(&mut self, name: &str) -> bool {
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
    pub fn shell(&self, command: &str) -> String {
        let shell = Process::new("/bin/sh", &self.checkout).envs(&self.variables);
        let output = shell.args(["-ec", command]).complete().unwrap();
        assert!(output.ending.is_success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }

    pub async fn try_open(&self) -> Result<Sandbox, OpenError> {
        // The probes of the confinement are programs in real languages, so they need real toolchains.
        let (environment, lenders) = (self.variables.iter().collect(), crate::ecosystem::lenders());
        Sandbox::open(
            &self.options,
            &self.checkout,
            &environment,
            lenders,
            Arc::new(super::NoDeclarations),
        )
        .await
    }

    pub async fn open(&self) -> Sandbox {
        let mut sandbox = self.try_open().await.unwrap();
        if let Some(landlock) = self.landlock {
            let state = Arc::get_mut(&mut sandbox.0).unwrap();
            (state.backend, state.tries_layers) = (Backend::Landlock(landlock), false);
        }
        sandbox
    }

    pub async fn prepared(&self, files: Files<'_>) -> Workspace {
        prepare(&self.open().await, files).await.unwrap()
    }

    /// Base and head, with `SIDE` in the files replaced by their names.
    pub async fn sides(&self, files: Files<'_>) -> [(&'static str, Workspace); 2] {
        let sandbox = self.open().await;
        let side = async |name| (name, prepare_as(&sandbox, files, name).await.unwrap());
        [side("base").await, side("head").await]
    }

    /// Checks that the command prints the name of the side that it runs on, time after time.
    pub async fn assert_each_side_runs_its_own(&self, files: Files<'_>, command: &str) {
        let sides = self.sides(files).await;
        for (name, prepared) in sides.iter().chain(&sides) {
            assert_eq!(output(prepared, command).await, *name);
        }
    }
}

pub fn skip(reason: &str) {
    assert!(std::env::var_os("GAINSAY_TEST_NO_SKIP").is_none_or(|value| value != "1"), "{reason}");
    eprintln!("skipped: {reason}");
}

/// Writes files with `SIDE` replaced by `checkout`.
pub fn write(root: &Path, files: Files<'_>) {
    for (name, text) in files {
        let text = text.replace("SIDE", "checkout");
        files::overwrite(&root.join(name), text.as_bytes(), SystemTime::now()).unwrap();
    }
}

pub async fn prepare(sandbox: &Sandbox, files: Files<'_>) -> Result<Workspace, PrepareError> {
    prepare_as(sandbox, files, "head").await
}

pub async fn prepare_as(
    sandbox: &Sandbox,
    files: Files<'_>,
    side: &str,
) -> Result<Workspace, PrepareError> {
    let source = Arc::new(Commit::new(files, side));
    sandbox.prepare(source, "", Duration::from_secs(600)).await
}

pub fn job(command: &str, files: Files<'_>) -> Job {
    Job {
        files: files.iter().map(|&(name, text)| (name.to_owned(), text.into())).collect(),
        ..Job::new(command, Duration::from_secs(600))
    }
}

pub async fn run(prepared: &Workspace, command: &str) -> Execution {
    prepared.run(&job(command, &[])).await.unwrap()
}

/// What a command prints. It has to succeed.
pub async fn output(prepared: &Workspace, command: &str) -> String {
    let execution = run(prepared, command).await;
    assert!(execution.ending.is_success(), "{command}: {execution:?}");
    execution.output.trim().to_owned()
}

pub async fn assert_fails(prepared: &Workspace, command: &str) {
    let execution = run(prepared, command).await;
    assert!(matches!(execution.ending, Ending::Exited(1..)), "{command}: {execution:?}");
}

pub fn quoted(path: impl AsRef<Path>) -> String {
    shell_words::quote(path.as_ref().to_str().unwrap()).into_owned()
}
