//! Node: the checkout's `node_modules` folders, or the side's own, laid into the tree.
//!
//! A workspace package is a relative link there, which then leads to the commit's code by itself.

use std::collections::BTreeMap;
use std::io;
use std::path::{Component, Path, PathBuf};

use serde_json::Value;

use super::install;
use crate::base::files;
use crate::ecosystem::lending::{in_folder, listed};
use crate::sandbox::{
    Commits, DependencyFolder, Downloads, Fingerprint, Host, Lender, PendingCommit, Recipe,
    RegistrySettings, Toolchain, ToolchainFinder, paths, printed_lines,
};

pub const LANGUAGE: &str = "node";
pub const MODULES: &str = "node_modules";
pub const LOCKS: [&str; 5] =
    ["package-lock.json", "npm-shrinkwrap.json", "yarn.lock", "pnpm-lock.yaml", "bun.lock"];

/// Where tools keep what they compiled from the checkout's sources.
const CACHES: &[&str] = &[".cache", ".vite", ".vite-temp", ".vitest"];

type Packages = BTreeMap<PathBuf, Value>;

pub const LENDER: Lender = Lender {
    system_paths: &[],
    etc_prefixes: &[],
    installation_marks: &["include/node"],
    program_folders: &["tree/node_modules/.bin"],
    programs: &["node"],
    network_variables: &["NODE_EXTRA_CA_CERTS"],
    toolchain: Some(ToolchainFinder { find, is_found_last: false, installs_first: true }),
};

struct Node;

impl Toolchain for Node {
    fn lend(&self, commit: &mut PendingCommit<'_>) -> io::Result<()> {
        lend(commit)
    }

    fn add_to(&self, fingerprint: &mut Fingerprint<'_>, host: &Host, commits: &Commits<'_>) {
        add_to(fingerprint, host, commits);
    }

    fn index(&self, host: &Host) -> RegistrySettings {
        install::index(host)
    }

    fn recipes(&self, commit: &PendingCommit<'_>, index: &RegistrySettings) -> Vec<Recipe> {
        install::recipes(commit, index)
    }
}

fn find(host: &mut Host, _downloads: Downloads) -> io::Result<Box<dyn Toolchain>> {
    share_toolchain(host)?;
    lend_linked(host);
    Ok(Box::new(Node))
}

/// Lends the packages that `npm link` has put among the checkout's.
fn lend_linked(host: &mut Host) {
    if !host.declared.is_committed(MODULES.as_ref()) {
        let links = entries(&host.checkout.join(MODULES)).filter(|entry| entry.is_symlink());
        links
            .filter(|link| link.join("package.json").is_file())
            .for_each(|it| host.lend_sibling(&it));
    }
}

/// The packages and the programs in a `node_modules`.
fn entries(modules: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    files::list(modules).into_iter().flat_map(|entry| {
        let name = files::name(&entry);
        if name.starts_with('@') || name == ".bin" { files::list(&entry) } else { vec![entry] }
    })
}

fn share_toolchain(host: &mut Host) -> io::Result<()> {
    host.set_inside("npm_config_cache", "tmp/npm");
    host.set("npm_config_update_notifier", "false");
    // The machine's own file may hold tokens, or name a certificate that npm dies without.
    host.set_inside("npm_config_globalconfig", "home/.npmrc-global");
    let found = host.programs("node").into_iter().find_map(|program| {
        let real = program.canonicalize().ok()?;
        let prefix = real.parent()?.parent()?;
        if prefix.join("include/node").is_dir() {
            return Some(real);
        }
        // It may be a version manager's stand-in.
        let node = host.trusted(&program)?.env("NODE_OPTIONS", "");
        printed_lines(node.args(["-p", "process.execPath"]))?.first().map(PathBuf::from)
    });
    let Some(node) = found else { return Ok(()) };
    host.put_on_path("node", &node)?;
    let Some(prefix) = node.parent().and_then(Path::parent) else { return Ok(()) };
    host.allow_installation(prefix);
    host.allow_part(prefix, "lib/node_modules");
    for name in ["npm", "npx", "yarn", "pnpm"] {
        let program = prefix.join("bin").join(name);
        if program.canonicalize().is_ok_and(|real| host.view.can_read(&real)) {
            host.put_on_path(name, &program)?;
        }
    }
    Ok(())
}

fn lend(commit: &mut PendingCommit<'_>) -> io::Result<()> {
    let packages = packages(commit);
    if packages.is_empty() {
        return Ok(());
    }
    // It may patch or generate dependencies, which then have to be copies.
    let mut will_change = commit.has_setup;
    for folder in commit.installs_for(LANGUAGE).map(|install| &install.recipe.folder) {
        if packages[folder]["scripts"]["postinstall"].is_string() {
            commit.own_scripts.push(in_folder(folder, "npm run postinstall"));
            will_change = true;
        }
    }
    let local = local_packages(&packages);
    let mut is_installed = false;
    for folder in packages.keys() {
        is_installed |= lend_folder(commit, &folder.join(MODULES), &local, will_change)?;
    }
    if is_installed && commit.installs.is_none() {
        commit.compare_locks(&LOCKS);
    }
    advise(commit, &packages, is_installed);
    Ok(())
}

/// The commit's manifests, by folder. One that cannot be read is null.
pub fn packages(commit: &PendingCommit<'_>) -> Packages {
    let mut packages = BTreeMap::new();
    for folder in commit.folders_with("package.json") {
        let manifest = commit.read(folder.join("package.json")).unwrap_or_default();
        if !folder.iter().any(|part| part == MODULES) {
            let manifest = manifest.trim_start_matches('\u{feff}');
            packages.insert(folder, serde_json::from_str(manifest).unwrap_or(Value::Null));
        }
    }
    packages
}

/// The folder that is lent at `place`, and where it comes from.
fn source(commit: &PendingCommit<'_>, place: &Path) -> Option<(PathBuf, String)> {
    if commit.installs.is_some() {
        return commit.installs_for(LANGUAGE).find_map(|install| {
            let made = install.product(Path::new("tree").join(place))?;
            made.is_dir().then(|| (made, install.origin()))
        });
    }
    let real = commit.host.checkout.join(place).canonicalize().ok()?;
    (real.ends_with(MODULES) && real.is_dir()).then(|| (real, "from the checkout".to_owned()))
}

fn add_to(fingerprint: &mut Fingerprint<'_>, host: &Host, commits: &Commits<'_>) {
    for folder in commits.folders_with("package.json") {
        fingerprint.add_folder(&host.checkout.join(folder).join(MODULES), CACHES);
    }
    LOCKS.iter().for_each(|lock| fingerprint.add_contents(&host.checkout.join(lock)));
}

/// Lends a folder at `place`, and returns whether there is one.
fn lend_folder(
    commit: &mut PendingCommit<'_>,
    place: &Path,
    local: &BTreeMap<String, PathBuf>,
    will_change: bool,
) -> io::Result<bool> {
    let destination = commit.tree.join(place);
    if !files::is_absent(&destination) {
        return Ok(false);
    }
    commit.notes.installable.insert(place.to_owned(), CACHES);
    let Some((source, origin)) = source(commit, place) else { return Ok(false) };
    commit.notes.borrowed.push(format!("`{}`, {origin}", place.display()));

    let repairs = repairs(commit, place, &source, local);
    let dependencies = DependencyFolder::borrowed(place.to_owned(), source, CACHES);
    if repairs.is_empty() && !will_change {
        commit.dependency_folders.push(dependencies);
        return Ok(true);
    }
    dependencies.copy_to(&destination)?;
    for (entry, target) in repairs {
        let entry = place.join(entry);
        if entry.parent().and_then(|scope| files::beneath(&commit.tree, scope)).is_some() {
            files::remove(&commit.tree.join(&entry))?;
            files::link(paths::relative_link(&entry, &target), &commit.tree.join(&entry))?;
        }
    }
    Ok(true)
}

/// The entries that would give the checkout's code, each with where it should lead in the tree.
fn repairs(
    commit: &PendingCommit<'_>,
    place: &Path,
    source: &Path,
    local: &BTreeMap<String, PathBuf>,
) -> Vec<(PathBuf, PathBuf)> {
    let repair = |entry: PathBuf| {
        let name = entry.strip_prefix(source).ok()?;
        let link = entry.read_link().ok();
        if let Some(target) = link.as_deref().and_then(|link| commit.host.in_checkout(link)) {
            return Some((name.to_owned(), target.to_owned()));
        }
        let target = local.get(name.to_str()?)?;
        let leads_to = link.and_then(|link| normalise(&place.join(name).parent()?.join(link)));
        (leads_to.as_ref() != Some(target)).then(|| (name.to_owned(), target.clone()))
    };
    entries(source).filter_map(repair).collect()
}

/// The folders that are depended on by path. Some installers copy those.
fn local_packages(packages: &BTreeMap<PathBuf, Value>) -> BTreeMap<String, PathBuf> {
    let by_name = |name: &str| packages.iter().find(|(_, manifest)| manifest["name"] == name);
    let wanted = packages.iter().flat_map(|(folder, manifest)| {
        dependencies(manifest).filter_map(move |(name, version)| {
            let target = match version.as_str()?.split_once(':')? {
                ("file" | "link", path) => normalise(&folder.join(path))?,
                ("workspace", _) => by_name(name)?.0.clone(),
                _ => return None,
            };
            packages.contains_key(&target).then(|| (name.clone(), target))
        })
    });
    wanted.collect()
}

pub fn dependencies(manifest: &Value) -> impl Iterator<Item = (&String, &Value)> {
    ["dependencies", "devDependencies"]
        .iter()
        .filter_map(|kind| manifest[kind].as_object())
        .flatten()
}

/// Resolves `..` in a relative path, unless that leaves the tree.
pub fn normalise(path: &Path) -> Option<PathBuf> {
    path.components().try_fold(PathBuf::new(), |mut clean, part| match part {
        Component::Normal(name) => Some(clean.join(name)),
        Component::CurDir => Some(clean),
        Component::ParentDir => clean.pop().then_some(clean),
        Component::RootDir | Component::Prefix(_) => None,
    })
}

fn advise(commit: &mut PendingCommit<'_>, packages: &BTreeMap<PathBuf, Value>, is_installed: bool) {
    commit.notes.versions.push("node --version");
    let Some(root) = packages.get(Path::new("")) else { return };
    let modules = source(commit, MODULES.as_ref());
    let installed = dependencies(root).filter_map(|(name, _)| {
        let manifest = modules.as_ref()?.0.join(normalise(name.as_ref())?);
        let manifest: Value =
            serde_json::from_slice(&files::read(&manifest.join("package.json"))?).ok()?;
        Some(format!("{name} {}", manifest["version"].as_str()?))
    });
    let scripts = root["scripts"].as_object().into_iter().flatten().map(|(name, _)| name.clone());
    let kind = if root["type"] == "module" { "ES modules" } else { "CommonJS" };
    commit.notes.advice.push(format!(
        "Node: `.js` files are {kind}. Load the project by relative path, and run `node FILE`. \
         Programs in node_modules/.bin are on PATH. Installed: {}. Scripts: {}.",
        listed(installed),
        listed(scripts)
    ));
    if commit.has_setup {
        return;
    }
    if !is_installed && commit.installs.is_none() && dependencies(root).next().is_some() {
        let limitation = "the checkout has no `node_modules`; install the dependencies there";
        commit.notes.limitations.push(limitation.to_owned());
    }
    let unbuilt = packages.iter().filter_map(|(folder, manifest)| {
        let main = normalise(&folder.join(manifest["main"].as_str()?))?;
        let is_missing =
            !commit.tree.join(&main).exists() && !commit.has(main.with_extension("js"));
        (is_missing && manifest["scripts"]["build"].is_string()).then(|| main.display().to_string())
    });
    let unbuilt: Vec<_> = unbuilt.collect();
    if !unbuilt.is_empty() && !commit.has_build {
        commit.notes.limitations.push(format!(
            "built files are not borrowed ({}); `--build-command 'npm run build'` makes them",
            listed(unbuilt)
        ));
    }
}
