//! The user's machine as runs see it: readable folders, programs and variables.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::{fs, io};

use itertools::Itertools;

use super::scratch::Scratch;
use super::view::{Access, View};
use super::{SandboxOptions, files, paths};
use crate::Environment;
use crate::process::Process;

/// Programs, libraries, and the few settings without which they do not start.
const SYSTEM: &str = "
    /usr /bin /sbin /lib /lib32 /lib64 /libx32 /nix/store /gnu/store /home/linuxbrew/.linuxbrew
    /etc/alternatives /etc/ld.so.cache /etc/ld.so.conf /etc/ld.so.conf.d /etc/passwd /etc/group
    /etc/hosts /etc/host.conf /etc/nsswitch.conf /etc/localtime /etc/timezone /etc/os-release
    /etc/debian_version /etc/mime.types /etc/protocols /etc/services /etc/fonts
    /etc/maven/m2.conf /etc/maven/logging
    /etc/ssl/certs /etc/ssl/cert.pem /etc/ssl/openssl.cnf /etc/pki/tls/certs /etc/pki/ca-trust
    /etc/pki/tls/openssl.cnf /etc/crypto-policies /etc/ca-certificates /sys/devices/system/cpu
    /opt/homebrew /System/Library /System/Cryptexes /System/Volumes/Preboot/Cryptexes
    /Library/Apple /Library/Developer /Library/Frameworks /Library/Java /Applications/Xcode.app
    /var/db/timezone /var/db/dyld /var/db/xcode_select_link /var/select";
const SYSTEM_PATH: [&str; 3] = ["/usr/local/bin", "/usr/bin", "/bin"];
/// The parts of an installation that hold no settings, and so no tokens.
const INSTALLED_PARTS: [&str; 7] = ["bin", "lib", "lib64", "libexec", "include", "share", "ssl"];
/// What shows that a folder is an installation: of conda, Node or Java.
const INSTALLATION_MARKS: [&str; 3] = ["conda-meta", "include/node", "lib/jrt-fs.jar"];

pub struct Host {
    /// The real path of the user's working folder.
    pub checkout: PathBuf,
    /// The same, as the caller wrote it.
    spelling: PathBuf,
    pub home: Option<PathBuf>,
    pub environment: Environment,
    pub view: View,
    /// A read-only folder that both sides share, for links to programs and the like.
    pub tools: PathBuf,
    variables: BTreeMap<&'static str, Value>,
    passed: Vec<String>,
}

enum Value {
    Text(OsString),
    /// A path inside the run's folder.
    Inside(&'static str),
}

impl Host {
    pub fn new(
        checkout: &Path,
        environment: Environment,
        scratch: &Scratch,
        options: &SandboxOptions,
    ) -> io::Result<Self> {
        let mut host = Self {
            checkout: checkout.canonicalize()?,
            spelling: std::path::absolute(checkout)?.components().collect(),
            home: environment.home().and_then(|home| home.canonicalize().ok()),
            environment,
            view: View::default(),
            tools: scratch.root().join("tools"),
            variables: BTreeMap::new(),
            passed: options.pass_env.clone(),
        };
        fs::create_dir_all(host.tools.join("bin"))?;
        host.view.allow(&host.tools);
        SYSTEM.split_whitespace().for_each(|path| host.view.allow(path));
        for settings in files::list(Path::new("/etc")) {
            if ["java", "python3", "perl"].iter().any(|of| files::name(&settings).starts_with(of)) {
                host.view.allow(settings);
            }
        }
        if options.allow_network {
            host.view.allow("/etc/resolv.conf");
        }
        let private = [Some(host.checkout.clone()), host.home.clone(), host.main_worktree()];
        for folder in private.iter().flatten().map(PathBuf::as_path).chain([scratch.root()]) {
            host.view.set(folder, Access::Private);
        }
        for folder in host.search_path().iter().filter(|folder| folder.ends_with("bin")) {
            let prefix = folder.parent().unwrap_or(folder);
            let is_marked = INSTALLATION_MARKS.iter().any(|mark| prefix.join(mark).exists());
            if is_marked || prefix.starts_with("/opt") && !host.is_private(prefix) {
                host.allow_installation(prefix);
            }
        }

        host.set_inside("GAINSAY_TREE", "tree");
        host.set_inside("HOME", "home");
        host.set_inside("TMPDIR", "tmp");
        host.set("LANG", if cfg!(target_os = "macos") { "en_US.UTF-8" } else { "C.UTF-8" });
        host.set("TERM", "dumb");
        host.set("GIT_CONFIG_NOSYSTEM", "1");
        Ok(host)
    }

    pub fn set(&mut self, name: &'static str, value: impl Into<OsString>) {
        self.variables.insert(name, Value::Text(value.into()));
    }

    /// Points a variable into the run's folder. `--pass-env` cannot replace it.
    pub fn set_inside(&mut self, name: &'static str, relative: &'static str) {
        self.variables.insert(name, Value::Inside(relative));
    }

    /// The whole environment of a run that sees its folder at `root`. No commit has a say in it.
    pub fn variables(&self, root: &Path) -> BTreeMap<OsString, OsString> {
        let mut variables = BTreeMap::new();
        for (&name, value) in &self.variables {
            let value = match value {
                Value::Text(text) => text.clone(),
                Value::Inside(relative) => root.join(relative).into(),
            };
            variables.insert(name.into(), value);
        }
        for (name, value) in self.environment.iter() {
            let passed = self.passed.iter().find(|passed| name == passed.as_str());
            if passed
                .is_some_and(|name| !matches!(self.variables.get(&**name), Some(Value::Inside(_))))
            {
                let value = self.redirect(value.as_bytes(), &root.join("tree"));
                variables.insert(name.to_owned(), OsString::from_vec(value));
            }
        }
        let own =
            [root.join("venv/bin"), root.join("tree/node_modules/.bin"), self.tools.join("bin")];
        let users = self.search_path().into_iter().filter(|folder| self.view.can_read(folder));
        let folders = own.into_iter().chain(users).chain(SYSTEM_PATH.map(PathBuf::from)).unique();
        let folders: Vec<_> = folders.map(PathBuf::into_os_string).collect();
        variables.insert("PATH".into(), folders.join(":".as_ref()));
        variables
    }

    /// Makes every mention of the checkout in `text` name `tree` instead.
    pub fn redirect(&self, text: &[u8], tree: &Path) -> Vec<u8> {
        self.spellings().fold(text.to_vec(), |text, checkout| {
            paths::replace_whole(&text, checkout, paths::bytes(tree))
        })
    }

    /// Where a path lies within the checkout, if it does.
    pub fn in_checkout<'a>(&self, path: &'a Path) -> Option<&'a Path> {
        self.spellings().find_map(|checkout| path.strip_prefix(checkout).ok())
    }

    /// Each program of this name on the user's `PATH`, first to last. Links are not resolved.
    pub fn programs(&self, name: &str) -> Vec<PathBuf> {
        let programs = self.search_path().into_iter().map(|folder| folder.join(name));
        programs.filter(|program| program.is_file()).collect()
    }

    /// Prepares to run one of the user's programs unconfined, unless the checkout supplies it.
    ///
    /// It starts outside the checkout, where a version manager would obey the change's files.
    pub fn trusted(&self, program: &Path) -> Option<Process> {
        let real = program.canonicalize().ok()?;
        if self.in_checkout(program).or(self.in_checkout(&real)).is_some() {
            return None;
        }
        let folders = self.search_path().into_iter().filter(|f| self.in_checkout(f).is_none());
        let process = Process::new(program, Path::new("/")).envs(self.environment.iter());
        Some(process.env("PATH", std::env::join_paths(folders).ok()?))
    }

    /// Lets runs read an installation, unless its prefix is one that holds other things too.
    pub fn allow_installation(&mut self, prefix: &Path) {
        let holds_more = |folder: &PathBuf| folder.starts_with(prefix);
        let local = self.home.as_ref().map(|home| home.join(".local"));
        if !holds_more(&self.checkout) && !local.as_ref().is_some_and(holds_more) {
            INSTALLED_PARTS.iter().for_each(|part| self.allow_part(prefix, part));
        }
    }

    /// Lets runs read one part of a folder, unless a link leads it out of there.
    pub fn allow_part(&mut self, folder: &Path, part: impl AsRef<Path>) {
        let path = folder.join(part);
        if path.canonicalize().is_ok_and(|real| real.starts_with(folder) && real != folder) {
            self.view.allow(path);
        }
    }

    /// Puts a program on the `PATH` of runs, without the rest of its folder.
    pub fn offer(&mut self, name: &str, program: &Path) -> io::Result<()> {
        let Ok(real) = program.canonicalize() else { return Ok(()) };
        self.view.allow(&real);
        files::link(real, &self.tools.join("bin").join(name))
    }

    fn is_private(&self, path: &Path) -> bool {
        self.home.iter().chain([&self.checkout]).any(|folder| path.starts_with(folder))
    }

    fn spellings(&self) -> impl Iterator<Item = &PathBuf> {
        [&self.checkout, &self.spelling].into_iter().dedup()
    }

    fn search_path(&self) -> Vec<PathBuf> {
        let folders = std::env::split_paths(self.environment.get("PATH").unwrap_or_default());
        let folders = folders.filter(|folder| folder.is_absolute());
        folders.filter_map(|folder| folder.canonicalize().ok()).unique().collect()
    }

    /// The folder that holds the repository, when the checkout is a linked worktree or submodule.
    fn main_worktree(&self) -> Option<PathBuf> {
        let pointer = files::read_text(&self.checkout.join(".git"))?;
        let git_folder = self.checkout.join(pointer.strip_prefix("gitdir:")?.trim());
        let named = |name| git_folder.ancestors().find(|folder| folder.ends_with(name));
        let holder = named(".git").or(named("worktrees")).and_then(Path::parent);
        Some(holder.unwrap_or(&git_folder).to_owned())
    }
}

/// The lines that a trusted program prints, if it succeeds.
pub fn answer(process: Process) -> Option<Vec<String>> {
    let output = process.complete().ok().filter(|output| output.ending.is_success())?;
    Some(String::from_utf8_lossy(&output.stdout).lines().map(str::to_owned).collect())
}
