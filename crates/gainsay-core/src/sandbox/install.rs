//! `--install`: each side gets the dependencies that its own files name.
//!
//! An installer has the network, and runs code that the commit chooses. So it works in a folder
//! that holds only what its [`Recipe`] lists, and all of that is in the key of the result. Two
//! commits share an install only if neither could have made it differ from the other's.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs::{self, Metadata};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use itertools::Itertools;
use tokio::sync::Mutex;

use super::PrepareError;
use super::SandboxState;
use super::backend::Launch;
use super::blocking;
use super::fingerprint::Fingerprint;
use super::host::Host;
use super::paths;
use super::scratch::ScratchFolder;
use crate::base::cache::{Cache, Entry};
use crate::base::files;

/// The variables with which any program finds the network and trusts its servers.
const NETWORK_VARIABLES: &str = "HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY http_proxy https_proxy \
    all_proxy no_proxy SSL_CERT_FILE SSL_CERT_DIR CURL_CA_BUNDLE GIT_SSL_CAINFO";

/// The note that holds the path at which the installer saw its folder.
const MADE_AT: &str = "made-at";

/// How one language's packages are installed for a commit.
#[derive(Default)]
pub struct Recipe {
    pub language: &'static str,
    /// The folder of the tree that it is for.
    pub folder: PathBuf,
    /// The manifests and lock files that decide which versions are installed.
    pub version_files: Vec<PathBuf>,
    /// Whether those leave the installer no choice.
    pub is_locked: bool,
    /// A script for `sh -e`, which starts at the root of the tree.
    pub script: String,
    /// The files and folders of the commit that the installer finds. The empty path means all.
    pub inputs: BTreeSet<PathBuf>,
    /// Files that it finds in place of the commit's, relative to the tree.
    pub stubs: BTreeMap<PathBuf, String>,
    pub index: RegistrySettings,
    /// The compiler or interpreter that the packages are for.
    pub toolchain: PathBuf,
    /// What is kept, relative to the run's folder.
    pub products: Vec<PathBuf>,
}

/// The user's settings that tell an installer where packages come from.
#[derive(Clone, Default)]
pub struct RegistrySettings {
    pub variables: BTreeMap<String, String>,
    /// Settings files, relative to the run's folder.
    pub files: BTreeMap<&'static str, String>,
}

/// A recipe with what it has made.
pub struct Install {
    pub recipe: Recipe,
    pub(super) key: String,
    entry: Arc<Entry>,
}

#[derive(Default)]
pub struct Installer {
    /// The installs in use, which stay in the cache for as long as the sandbox is open.
    used: Mutex<HashMap<String, Arc<Entry>>>,
}

impl RegistrySettings {
    /// Those of the user's variables that are listed.
    pub fn from_variables(host: &Host, names: &str) -> Self {
        let set = |name: &str| Some((name.to_owned(), host.environment.get(name)?.to_owned()));
        Self { variables: names.split_whitespace().filter_map(set).collect(), ..Self::default() }
    }

    pub fn add_to(&self, fingerprint: &mut Fingerprint<'_>) {
        let variables = self.variables.iter().map(|(name, value)| (name.as_str(), value));
        for (name, value) in variables.chain(self.files.iter().map(|(name, text)| (*name, text))) {
            fingerprint.add_text(name);
            fingerprint.add_text(value);
        }
    }

    /// The certificates and folders of packages that the settings name.
    fn paths(&self) -> impl Iterator<Item = &Path> {
        let texts = self.variables.values().chain(self.files.values());
        let words = texts.flat_map(|text| text.split([' ', '\n', ',', '|', '=', '"', '\'']));
        let paths = words.map(|word| Path::new(word.strip_prefix("file://").unwrap_or(word)));
        paths.filter(|path| path.is_absolute() && path.parent().is_some())
    }
}

impl Install {
    /// Where one of the recipe's products is, if the installer made it. No link leads there.
    pub fn product(&self, path: impl AsRef<Path>) -> Option<PathBuf> {
        files::beneath(&self.entry.contents(), path.as_ref()).filter(|path| path.exists())
    }

    /// The tree as the installer saw it.
    pub fn tree(&self) -> PathBuf {
        Path::new(&files::read_text(&self.entry.note(MADE_AT)).unwrap_or_default()).join("tree")
    }

    /// The words "installed from", with the files that named the versions.
    pub fn origin(&self) -> String {
        format!("installed from {}", self.recipe.sources())
    }
}

impl Recipe {
    pub fn sources(&self) -> String {
        self.version_files.iter().take(3).map(|file| format!("`{}`", file.display())).join(", ")
    }

    /// The files and links of the commit that the installer finds as they are.
    fn input_files(&self, tree: &Path) -> io::Result<Vec<(PathBuf, Metadata)>> {
        let mut input_files = files::walk(tree)?;
        input_files.retain(|(path, found)| {
            !found.is_dir()
                && !self.stubs.contains_key(path)
                && path.ancestors().any(|above| self.inputs.contains(above))
        });
        input_files.sort_by(|one, other| one.0.cmp(&other.0));
        Ok(input_files)
    }

    /// A digest of all that the installer can learn of the commit, and of where it runs.
    fn key(&self, shared: &SandboxState, tree: &Path) -> io::Result<String> {
        let mut key = Fingerprint::new(shared.scratch.root());
        let size = self.toolchain.metadata().map_or(0, |program| program.len());
        // Otherwise an old install of the base would be compared with a new one of the head.
        let day = if self.is_locked { 0 } else { shared.day() };
        let backend = (shared.backend.name(), shared.backend.has_namespaces());
        let place = (env!("CARGO_PKG_VERSION"), backend, &self.toolchain, size, day);
        key.add_text(format!("{:?}", (place, &self.script, &self.products, &self.stubs)));
        self.index.add_to(&mut key);
        for (path, found) in self.input_files(tree)? {
            let file = tree.join(&path);
            let mut contents = blake3::Hasher::new();
            if found.is_symlink() {
                contents.update(paths::bytes(&file.read_link()?));
            } else {
                contents.update_reader(fs::File::open(file)?)?;
            }
            let kind = (found.is_symlink(), found.permissions().mode() & 0o100);
            key.add_text(format!("{:?}", (path, kind, contents.finalize())));
        }
        Ok(format!("install-{}", &key.finish()[..32]))
    }

    /// Makes the folder that the installer runs in.
    fn lay_out(&self, shared: &SandboxState, tree: &Path) -> io::Result<ScratchFolder> {
        let folder = shared.scratch.folder()?;
        for part in ["tree", "home", "tmp", "cache"] {
            fs::create_dir(folder.path().join(part))?;
        }
        let copy = folder.path().join("tree");
        for (path, text) in &self.stubs {
            files::create(&copy.join(path), text, 0o644)?;
        }
        for (path, text) in &self.index.files {
            files::create(&folder.path().join(path), text, 0o600)?;
        }
        let input_files = self.input_files(tree)?;
        let mut parents = input_files.iter().filter_map(|(path, _)| path.parent());
        parents.try_for_each(|parent| fs::create_dir_all(copy.join(parent)))?;
        files::copy(&input_files, (tree, &copy))?;
        Ok(folder)
    }
}

impl Installer {
    /// Keeps the installs of a stored workspace in the cache, if they all are still there.
    pub async fn hold(&self, cache: &Cache, keys: &[String]) -> Option<()> {
        for key in keys {
            let entry = Arc::new(cache.open(key)?);
            self.used.lock().await.insert(key.clone(), entry);
        }
        Some(())
    }
}

/// Follows a recipe for the commit in `tree`, unless the cache has its result.
pub(super) async fn install(
    sandbox: &Arc<SandboxState>,
    recipe: Recipe,
    tree: &Path,
    time: Duration,
) -> Result<Install, PrepareError> {
    let (shared, tree) = (Arc::clone(sandbox), tree.to_owned());
    // The other side waits, since it most often needs the same.
    let mut used = sandbox.installer.used.lock().await;
    let (recipe, key, cached, tree) = blocking(move || {
        let key = recipe.key(&shared, &tree)?;
        let cached = shared.cache.open(&key);
        io::Result::Ok((recipe, key, cached, tree))
    })
    .await?;
    let (recipe, entry) = match cached {
        Some(entry) => (recipe, entry),
        None => run_installer(sandbox, recipe, key.clone(), tree, time).await?,
    };
    let entry = Arc::clone(used.entry(key.clone()).or_insert_with(|| Arc::new(entry)));
    Ok(Install { recipe, key, entry })
}

async fn run_installer(
    sandbox: &Arc<SandboxState>,
    recipe: Recipe,
    key: String,
    tree: PathBuf,
    time: Duration,
) -> Result<(Recipe, Entry), PrepareError> {
    let shared = Arc::clone(sandbox);
    let (folder, recipe) = blocking(move || (recipe.lay_out(&shared, &tree), recipe)).await;
    let folder = folder?;

    let host = online_host(sandbox, &recipe.index);
    let command = &format!("set -e\n{}", recipe.script);
    let launch = Launch::new(command, folder.path(), &host.view, time);
    let (ending, output) = sandbox.backend.launch(&launch, &host, true, sandbox.quota).await?;
    if !ending.is_success() {
        let output = without_passwords(&sandbox.last_lines(&output, folder.path()));
        return Err(PrepareError::Install { sources: recipe.sources(), ending, output });
    }

    let shared = Arc::clone(sandbox);
    blocking(move || {
        let (cache, made_at) = (&shared.cache, shared.backend.root_for(folder.path()));
        let entry = cache.open_or_fill(&key, |draft| {
            for product in &recipe.products {
                let from = files::beneath(folder.path(), product).filter(|from| from.exists());
                if let (Some(from), Some(to)) = (from, files::beneath(&draft.contents(), product)) {
                    files::relocate(&from, &to)?;
                }
            }
            fs::write(draft.note(MADE_AT), paths::bytes(made_at))
        });
        let entry = entry
            .map_err(|cause| PrepareError::Cache { folder: cache.folder().to_owned(), cause })?;
        Ok((recipe, entry))
    })
    .await
}

/// The machine as an installer sees it.
fn online_host(sandbox: &SandboxState, index: &RegistrySettings) -> Host {
    let names = sandbox.host.lenders.iter().flat_map(|lender| lender.network_variables).join(" ");
    let mut all =
        RegistrySettings::from_variables(&sandbox.host, &format!("{NETWORK_VARIABLES} {names}"));
    all.variables.extend(index.variables.clone());
    all.files.clone_from(&index.files);
    // What the user passes to runs that have no network must not meet one here.
    let mut host = sandbox.host.for_installer(&all.variables, sandbox.options.allow_network);
    host.view.allow("/etc/resolv.conf");
    // In the checkout, the change could have put a link to anything.
    for path in all.paths().filter(|path| sandbox.host.in_checkout(path).is_none()) {
        host.view.allow(path);
    }
    host
}

/// Installers print the addresses of proxies and indexes.
fn without_passwords(output: &str) -> String {
    let sign_in = regex::Regex::new(r"://[^/\s]+@").expect("the pattern is valid");
    sign_in.replace_all(output, "://").into_owned()
}
