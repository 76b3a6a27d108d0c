//! The user's machine as runs see it: readable folders, programs and variables.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use itertools::Itertools;

use super::declarations::Declarations;
use super::fingerprint::Fingerprint;
use super::lender::Lender;
use super::scratch::Scratch;
use super::view::{Access, View};
use super::{lent_folders, paths, version_managers};
use crate::base::environment::Environment;
use crate::base::files;
use crate::base::process::Process;
use crate::settings::SandboxOptions;

/// Programs, libraries, and the few settings without which they do not start.
const SYSTEM: &str = "
    /usr /bin /sbin /lib /lib32 /lib64 /libx32 /nix/store /gnu/store /home/linuxbrew/.linuxbrew
    /etc/alternatives /etc/ld.so.cache /etc/ld.so.conf /etc/ld.so.conf.d /etc/passwd /etc/group
    /etc/hosts /etc/host.conf /etc/nsswitch.conf /etc/localtime /etc/timezone /etc/os-release
    /etc/debian_version /etc/mime.types /etc/protocols /etc/services /etc/fonts
    /etc/ssl/certs /etc/ssl/cert.pem /etc/ssl/openssl.cnf /etc/pki/tls/certs /etc/pki/ca-trust
    /etc/pki/tls/openssl.cnf /etc/crypto-policies /etc/ca-certificates /sys/devices/system/cpu
    /opt/homebrew /System/Library /System/Cryptexes /System/Volumes/Preboot/Cryptexes
    /Library/Apple /Library/Developer /Library/Frameworks /Applications/Xcode.app
    /var/db/timezone /var/db/dyld /var/db/xcode_select_link /var/select";
const SYSTEM_PATH: [&str; 3] = ["/usr/local/bin", "/usr/bin", "/bin"];
/// The parts of an installation that hold no settings, and so no tokens.
const INSTALLED_PARTS: [&str; 7] = ["bin", "lib", "lib64", "libexec", "include", "share", "ssl"];

#[derive(Clone)]
pub struct Host {
    /// The real path of the user's working folder.
    pub checkout: PathBuf,
    /// The checkout's path as the caller wrote it.
    spelling: PathBuf,
    pub home: Option<PathBuf>,
    pub environment: Environment,
    pub view: View,
    /// A read-only folder that both sides share, for links to programs and the like.
    pub tools: PathBuf,
    pub declared: Arc<dyn Declarations>,
    pub(super) lenders: Vec<&'static Lender>,
    /// The real folders of the user's `PATH`, each folder of shims after those that it stands for.
    pub(super) search_path: Vec<PathBuf>,
    /// The folders that are lent as they are.
    pub(super) lent: BTreeSet<PathBuf>,
    variables: BTreeMap<&'static str, VariableValue>,
    passed: Vec<String>,
    /// The variables that only an installer gets.
    online: BTreeMap<String, String>,
}

#[derive(Clone)]
enum VariableValue {
    Text(OsString),
    /// A path inside the run's folder.
    Inside(&'static str),
}

impl Host {
    pub(super) fn new(
        checkout: &Path,
        environment: Environment,
        scratch: &Scratch,
        options: &SandboxOptions,
        lenders: Vec<&'static Lender>,
        declared: Arc<dyn Declarations>,
    ) -> io::Result<Self> {
        let mut host = Self {
            checkout: checkout.canonicalize()?,
            spelling: std::path::absolute(checkout)?.components().collect(),
            home: environment.home().and_then(|home| home.canonicalize().ok()),
            environment,
            view: View::default(),
            tools: scratch.root().join("tools"),
            declared,
            lenders: lenders.clone(),
            search_path: Vec::new(),
            lent: BTreeSet::new(),
            variables: BTreeMap::new(),
            passed: options.pass_env.clone(),
            online: BTreeMap::new(),
        };
        fs::create_dir_all(host.tools.join("bin"))?;
        host.view.allow(&host.tools);
        SYSTEM.split_whitespace().for_each(|path| host.view.allow(path));
        for path in lenders.iter().flat_map(|lender| lender.system_paths) {
            host.view.allow(path);
        }
        for settings in files::list(Path::new("/etc")) {
            let mut prefixes = lenders.iter().flat_map(|lender| lender.etc_prefixes);
            if prefixes.any(|prefix| files::name(&settings).starts_with(prefix)) {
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
        options.lend.iter().for_each(|folder| host.lend(folder.clone()));
        host.declared.siblings().iter().for_each(|package| host.lend_sibling(package));
        host.read_search_path();
        for folder in host.search_path.clone().iter().filter(|folder| folder.ends_with("bin")) {
            let prefix = folder.parent().unwrap_or(folder);
            let mut marks = lenders.iter().flat_map(|lender| lender.installation_marks);
            let is_marked = marks.any(|mark| prefix.join(mark).exists());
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
        self.variables.insert(name, VariableValue::Text(value.into()));
    }

    /// Points a variable into the run's folder. `--pass-env` cannot replace it.
    pub fn set_inside(&mut self, name: &'static str, relative: &'static str) {
        self.variables.insert(name, VariableValue::Inside(relative));
    }

    /// Has runs use a copy of the folder of tools.
    pub(super) fn move_tools(&mut self, copy: PathBuf) {
        for value in self.variables.values_mut() {
            if let VariableValue::Text(text) = value {
                let moved =
                    paths::replace_unique(text.as_bytes(), &self.tools, paths::bytes(&copy));
                *text = OsString::from_vec(moved);
            }
        }
        self.view.allow(&copy);
        self.tools = copy;
    }

    /// The same machine with more variables, and with those of `--pass-env` only if it `passes`.
    pub fn for_installer(&self, variables: &BTreeMap<String, String>, passes: bool) -> Self {
        let passed = if passes { self.passed.clone() } else { Vec::new() };
        Self { passed, online: variables.clone(), ..self.clone() }
    }

    /// What a variable was [set](Self::set) to.
    pub fn text_of(&self, name: &str) -> Option<&OsString> {
        match self.variables.get(name)? {
            VariableValue::Text(text) => Some(text),
            VariableValue::Inside(_) => None,
        }
    }

    /// The whole environment of a run that sees its folder at `root`. No commit has a say in it.
    pub fn variables(&self, root: &Path) -> BTreeMap<OsString, OsString> {
        let mut variables = BTreeMap::new();
        for (&name, value) in &self.variables {
            let value = match value {
                VariableValue::Text(text) => text.clone(),
                VariableValue::Inside(relative) => root.join(relative).into(),
            };
            variables.insert(name.into(), value);
        }
        for (name, value) in self.environment.iter() {
            let passed = self.passed.iter().find(|passed| name == passed.as_str());
            if passed.is_some_and(|name| {
                !matches!(self.variables.get(&**name), Some(VariableValue::Inside(_)))
            }) {
                let value = self.redirect(value.as_bytes(), &root.join("tree"));
                variables.insert(name.to_owned(), OsString::from_vec(value));
            }
        }
        variables.extend(self.online.iter().map(|(name, value)| (name.into(), value.into())));
        let own = self.lenders.iter().flat_map(|lender| lender.program_folders).unique();
        let folders = own.map(|folder| root.join(folder)).chain(self.lent_path());
        let folders: Vec<_> = folders.map(PathBuf::into_os_string).collect();
        variables.insert("PATH".into(), folders.join(":".as_ref()));
        variables
    }

    /// Adds the variables, the programs and the system's libraries.
    pub fn add_to(&self, fingerprint: &mut Fingerprint<'_>) {
        for (name, value) in self.variables(Path::new("/")) {
            fingerprint.add_text(name.as_bytes());
            fingerprint.add_text(value.as_bytes());
        }
        // The name of the folder of tools says what gainsay has written into it.
        let programs = self.lent_path().flat_map(|folder| files::list(&folder));
        for program in programs.filter(|it| !it.starts_with(&self.tools) || it.is_symlink()) {
            fingerprint.add_file(&program);
        }
        for folder in &self.lent {
            fingerprint.add_presence(folder);
            fingerprint.add_folder(folder, lent_folders::UNUSED);
        }
        fingerprint.add_file(Path::new("/etc/ld.so.cache"));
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
        let programs = self.search_path.iter().map(|folder| folder.join(name));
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
        let folders = self.search_path.iter().filter(|f| self.in_checkout(f).is_none());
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
    pub fn put_on_path(&mut self, name: &str, program: &Path) -> io::Result<()> {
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

    /// The folders outside its own in which a run looks for programs.
    fn lent_path(&self) -> impl Iterator<Item = PathBuf> {
        let users = self.search_path.iter().filter(|folder| self.view.can_read(folder)).cloned();
        let system = SYSTEM_PATH.map(PathBuf::from);
        [self.tools.join("bin")].into_iter().chain(users).chain(system).unique()
    }

    fn read_search_path(&mut self) {
        let folders = std::env::split_paths(self.environment.get("PATH").unwrap_or_default());
        let folders = folders.filter(|folder| folder.is_absolute());
        for folder in folders.filter_map(|folder| folder.canonicalize().ok()).unique().collect_vec()
        {
            if self.in_checkout(&folder).is_none() {
                for chosen in version_managers::behind(&folder, &self.checkout, &self.environment) {
                    self.allow_installation(&chosen.prefix);
                    self.view.allow(&chosen.programs);
                    self.search_path.push(chosen.programs);
                }
            }
            self.search_path.push(folder);
        }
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
pub fn printed_lines(process: Process) -> Option<Vec<String>> {
    let output = process.complete().ok().filter(|output| output.ending.is_success())?;
    Some(String::from_utf8_lossy(&output.stdout).lines().map(str::to_owned).collect())
}
