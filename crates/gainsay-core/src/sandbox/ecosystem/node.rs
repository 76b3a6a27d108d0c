//! Node: the checkout's `node_modules` folders, laid into the tree.
//!
//! A workspace package is a relative link there, which then leads to the commit's code by itself.

use std::collections::BTreeMap;
use std::io;
use std::path::{Component, Path, PathBuf};

use serde_json::Value;

use super::{Project, listed};
use crate::sandbox::host::{Host, answer};
use crate::sandbox::layer::Layer;
use crate::sandbox::{files, paths};

const MODULES: &str = "node_modules";
const LOCKS: [&str; 5] =
    ["package-lock.json", "npm-shrinkwrap.json", "yarn.lock", "pnpm-lock.yaml", "bun.lock"];

pub fn find(host: &mut Host) -> io::Result<()> {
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
        answer(node.args(["-p", "process.execPath"]))?.first().map(PathBuf::from)
    });
    let Some(node) = found else { return Ok(()) };
    host.offer("node", &node)?;
    let Some(prefix) = node.parent().and_then(Path::parent) else { return Ok(()) };
    host.allow_installation(prefix);
    host.allow_part(prefix, "lib/node_modules");
    for name in ["npm", "npx", "yarn", "pnpm"] {
        let program = prefix.join("bin").join(name);
        if program.canonicalize().is_ok_and(|real| host.view.can_read(&real)) {
            host.offer(name, &program)?;
        }
    }
    Ok(())
}

pub fn furnish(project: &mut Project<'_>) -> io::Result<()> {
    let mut packages = BTreeMap::new();
    for folder in project.folders_with("package.json") {
        let manifest = project.read(folder.join("package.json")).unwrap_or_default();
        if !folder.iter().any(|part| part == MODULES) {
            let manifest = manifest.trim_start_matches('\u{feff}');
            packages.insert(folder, serde_json::from_str(manifest).unwrap_or(Value::Null));
        }
    }
    if packages.is_empty() {
        return Ok(());
    }
    let local = local_packages(&packages);
    let mut is_installed = false;
    for folder in packages.keys() {
        is_installed |= lay(project, &folder.join(MODULES), &local)?;
    }
    if is_installed {
        project.compare_locks(&LOCKS);
    }
    advise(project, &packages, is_installed);
    Ok(())
}

/// Lends the checkout's folder at `place`, and returns whether there is one.
fn lay(
    project: &mut Project<'_>,
    place: &Path,
    local: &BTreeMap<String, PathBuf>,
) -> io::Result<bool> {
    let destination = project.tree.join(place);
    if !files::is_absent(&destination) {
        return Ok(false);
    }
    project.notes.installable.insert(place.to_owned());
    let source = project.host.checkout.join(place).canonicalize().ok();
    let Some(source) = source.filter(|real| real.ends_with(MODULES) && real.is_dir()) else {
        return Ok(false);
    };
    project.notes.borrowed.push(format!("`{}`, from the checkout", place.display()));

    let repairs = repairs(project, place, &source, local);
    let layer = Layer::borrowed(place.to_owned(), source);
    if repairs.is_empty() && !project.has_setup {
        project.layers.push(layer);
        return Ok(true);
    }
    layer.copy_to(&destination)?;
    for (entry, target) in repairs {
        let entry = place.join(entry);
        if entry.parent().and_then(|scope| files::beneath(&project.tree, scope)).is_some() {
            files::remove(&project.tree.join(&entry))?;
            files::link(paths::relative_link(&entry, &target), &project.tree.join(&entry))?;
        }
    }
    Ok(true)
}

/// The entries that would give the checkout's code, each with where it should lead in the tree.
fn repairs(
    project: &Project<'_>,
    place: &Path,
    source: &Path,
    local: &BTreeMap<String, PathBuf>,
) -> Vec<(PathBuf, PathBuf)> {
    let entries = files::list(source).into_iter().flat_map(|entry| {
        let name = files::name(&entry);
        if name.starts_with('@') || name == ".bin" { files::list(&entry) } else { vec![entry] }
    });
    let repair = |entry: PathBuf| {
        let name = entry.strip_prefix(source).ok()?;
        let link = entry.read_link().ok();
        if let Some(target) = link.as_deref().and_then(|link| project.host.in_checkout(link)) {
            return Some((name.to_owned(), target.to_owned()));
        }
        let target = local.get(name.to_str()?)?;
        let leads_to = link.and_then(|link| normalise(&place.join(name).parent()?.join(link)));
        (leads_to.as_ref() != Some(target)).then(|| (name.to_owned(), target.clone()))
    };
    entries.filter_map(repair).collect()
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

fn dependencies(manifest: &Value) -> impl Iterator<Item = (&String, &Value)> {
    ["dependencies", "devDependencies"]
        .iter()
        .filter_map(|kind| manifest[kind].as_object())
        .flatten()
}

/// Resolves `..` in a relative path, unless that leaves the tree.
fn normalise(path: &Path) -> Option<PathBuf> {
    path.components().try_fold(PathBuf::new(), |mut clean, part| match part {
        Component::Normal(name) => Some(clean.join(name)),
        Component::CurDir => Some(clean),
        Component::ParentDir => clean.pop().then_some(clean),
        Component::RootDir | Component::Prefix(_) => None,
    })
}

fn advise(project: &mut Project<'_>, packages: &BTreeMap<PathBuf, Value>, is_installed: bool) {
    project.notes.versions.push("node --version");
    let Some(root) = packages.get(Path::new("")) else { return };
    let installed = dependencies(root).filter_map(|(name, _)| {
        let manifest = project.host.checkout.join(MODULES).join(normalise(name.as_ref())?);
        let manifest: Value =
            serde_json::from_slice(&files::read(&manifest.join("package.json"))?).ok()?;
        Some(format!("{name} {}", manifest["version"].as_str()?))
    });
    let scripts = root["scripts"].as_object().into_iter().flatten().map(|(name, _)| name.clone());
    let kind = if root["type"] == "module" { "ES modules" } else { "CommonJS" };
    project.notes.advice.push(format!(
        "Node: `.js` files are {kind}. Load the project by relative path, and run `node FILE`. \
         Programs in node_modules/.bin are on PATH. Installed: {}. Scripts: {}.",
        listed(installed),
        listed(scripts)
    ));
    if project.has_setup {
        return;
    }
    if !is_installed && dependencies(root).next().is_some() {
        let limitation = "the checkout has no `node_modules`; install the dependencies there";
        project.notes.limitations.push(limitation.to_owned());
    }
    let unbuilt = packages.iter().filter_map(|(folder, manifest)| {
        let main = normalise(&folder.join(manifest["main"].as_str()?))?;
        let is_missing =
            !project.tree.join(&main).exists() && !project.has(main.with_extension("js"));
        (is_missing && manifest["scripts"]["build"].is_string()).then(|| main.display().to_string())
    });
    let unbuilt: Vec<_> = unbuilt.collect();
    if !unbuilt.is_empty() {
        project.notes.limitations.push(format!(
            "built files are not borrowed ({}); `--setup-command 'npm run build'` makes them",
            listed(unbuilt)
        ));
    }
}
