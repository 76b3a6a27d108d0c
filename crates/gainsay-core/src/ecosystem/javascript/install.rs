//! How `--install` fills `node_modules` from a commit's files.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde_json::Value;

use super::lending::{LANGUAGE, LOCKS, MODULES, dependencies, normalise, packages};
use crate::ecosystem::lending::{in_folder, install_roots, quoted};
use crate::sandbox::{Host, PendingCommit, Recipe, RegistrySettings};

/// What else of a commit an installer reads.
const INSTALL_SETTINGS: &str = ".npmrc .yarnrc .yarnrc.yml .yarn/releases .yarn/plugins \
    .yarn/patches pnpm-workspace.yaml .pnpmfile.cjs patches";
/// The user's settings that say where packages come from. Tokens are not among them.
const INDEX_SETTINGS: [&str; 8] =
    ["registry", "proxy", "https-proxy", "noproxy", "cafile", "ca", "ca[]", "strict-ssl"];

pub fn index(host: &Host) -> RegistrySettings {
    let variable = |name: &str| {
        let name = format!("npm_config_{}", name.replace('-', "_"));
        host.environment.get(&name).or(host.environment.get(&name.to_uppercase()))
    };
    let node = host.tools.join("bin/node").canonicalize().unwrap_or_default();
    let machines = node.ancestors().nth(2).map(|prefix| prefix.join("etc/npmrc"));
    let users = variable("userconfig").map(PathBuf::from);
    let users = users.or_else(|| Some(host.home.as_ref()?.join(".npmrc")));
    let files = [machines, users].into_iter().flatten().filter(|f| host.in_checkout(f).is_none());
    let text = files.filter_map(|file| std::fs::read_to_string(file).ok()).join("\n");

    let pairs = text.lines().filter_map(|line| line.split_once('='));
    let mut settings = pairs.map(|(name, value)| (name.trim(), value.trim())).collect_vec();
    settings.retain(|(name, _)| {
        INDEX_SETTINGS.contains(name) || name.starts_with('@') && name.ends_with(":registry")
    });
    settings.extend(INDEX_SETTINGS.iter().filter_map(|&name| Some((name, variable(name)?))));

    let mut index = RegistrySettings::from_variables(host, "YARN_NPM_REGISTRY_SERVER");
    if let Some((_, registry)) = settings.iter().rfind(|(name, _)| *name == "registry") {
        let yarns = index.variables.entry("YARN_NPM_REGISTRY_SERVER".to_owned());
        yarns.or_insert_with(|| (*registry).to_owned());
    }
    let lines = settings.iter().map(|(name, value)| format!("{name}={value}\n"));
    index.files.insert("home/.npmrc", lines.collect());
    index
}

pub fn recipes(commit: &PendingCommit<'_>, index: &RegistrySettings) -> Vec<Recipe> {
    let Ok(node) = commit.host.tools.join("bin/node").canonicalize() else { return Vec::new() };
    let packages = packages(commit);
    let roots = install_roots(commit, "package.json", &LOCKS);
    let recipe = |root: &PathBuf| {
        let is_own = |folder: &&PathBuf| {
            folder.ancestors().find(|above| roots.iter().any(|root| root == above)) == Some(root)
        };
        let mut recipe = Recipe {
            language: LANGUAGE,
            folder: root.clone(),
            index: index.clone(),
            toolchain: node.clone(),
            ..Recipe::default()
        };
        let mut asks_for_any = LOCKS.iter().any(|lock| commit.has(root.join(lock)));
        for (folder, manifest) in packages.iter().filter(|(folder, _)| folder.starts_with(root)) {
            take_package(&mut recipe, folder, manifest);
            if is_own(&folder) {
                recipe.products.push(Path::new("tree").join(folder).join(MODULES));
                asks_for_any |= manifest.is_null() && folder == root
                    || dependencies(manifest).next().is_some()
                    || manifest.get("optionalDependencies").is_some();
            }
        }
        let settings = INSTALL_SETTINGS.split_whitespace().chain(LOCKS);
        recipe.inputs.extend(settings.map(|name| root.join(name)));
        choose_installer(commit, &mut recipe, &packages[root]);
        asks_for_any.then_some(recipe)
    };
    roots.iter().filter_map(recipe).collect()
}

/// Shows an installer one manifest, and the files of the commit that it names.
fn take_package(recipe: &mut Recipe, folder: &Path, manifest: &Value) {
    recipe.inputs.insert(folder.join("package.json"));
    let Some(mut fields) = manifest.as_object().cloned() else { return };
    // The project's own scripts need its sources, and get no network.
    fields.remove("scripts");
    recipe.stubs.insert(folder.join("package.json"), Value::Object(fields).to_string());

    let mut values = vec![manifest];
    while let Some(value) = values.pop() {
        values.extend(value.as_object().into_iter().flat_map(|fields| fields.values()));
        let Some(text) = value.as_str() else { continue };
        let path = ["file:", "link:", "portal:"].iter().find_map(|kind| text.strip_prefix(kind));
        let path = path.or([".tgz", ".tar.gz", ".patch"]
            .iter()
            .any(|end| text.ends_with(end))
            .then_some(text));
        recipe.inputs.extend(path.and_then(|path| normalise(&folder.join(path))));
    }
    // A workspace's program gets its link only if it exists.
    if folder != recipe.folder {
        let named = manifest["bin"].as_object().into_iter().flat_map(|programs| programs.values());
        let programs = named.chain([&manifest["bin"]]).filter_map(Value::as_str);
        recipe.inputs.extend(programs.filter_map(|program| normalise(&folder.join(program))));
    }
}

/// The lock file says which installer it is, and `packageManager` may say which release.
fn choose_installer(commit: &PendingCommit<'_>, recipe: &mut Recipe, manifest: &Value) {
    let named = manifest["packageManager"].as_str().and_then(|named| named.split_once('@'));
    let release = |manager: &str, usual: &str| {
        let named = named.filter(|(name, _)| *name == manager);
        let release = named.and_then(|(_, release)| release.split('+').next());
        release
            .filter(|release| semver::Version::parse(release).is_ok())
            .unwrap_or(usual)
            .to_owned()
    };
    let fetched = |package: String, command: &str| {
        format!(
            "(cd \"$TMPDIR\" && npm install --no-audit --no-fund --prefix tool {}) && \
             PATH=\"$TMPDIR/tool/node_modules/.bin:$PATH\" {command}",
            quoted(package.as_ref())
        )
    };
    let managers = [
        ("npm", "npm-shrinkwrap.json"),
        ("npm", "package-lock.json"),
        ("pnpm", "pnpm-lock.yaml"),
        ("yarn", "yarn.lock"),
    ];
    let present = managers.into_iter().filter(|(_, lock)| commit.has(recipe.folder.join(lock)));
    let chosen = present.min_by_key(|(manager, _)| named.is_none_or(|(name, _)| name != *manager));
    let lock = chosen.map(|(_, lock)| recipe.folder.join(lock));
    let text = lock.as_ref().and_then(|lock| commit.read(lock)).unwrap_or_default();
    let command = match chosen.map(|(manager, _)| manager) {
        Some("pnpm") => {
            let format = text.trim_start_matches(|c: char| !c.is_ascii_digit()).chars().next();
            let usual = match format {
                Some('5') => "7",
                Some('6') => "8",
                _ => "10",
            };
            fetched(format!("pnpm@{}", release("pnpm", usual)), "pnpm install --frozen-lockfile")
        }
        Some("yarn") if text.contains("\n__metadata:") => fetched(
            format!("@yarnpkg/cli-dist@{}", release("yarn", "4")),
            "YARN_NODE_LINKER=node-modules YARN_ENABLE_TELEMETRY=0 yarn install --immutable",
        ),
        Some("yarn") => fetched(
            format!("yarn@{}", release("yarn", "1")),
            "yarn install --frozen-lockfile --non-interactive",
        ),
        Some(_) => "npm ci --no-audit --no-fund".to_owned(),
        None => "npm install --no-audit --no-fund".to_owned(),
    };
    recipe.script = in_folder(&recipe.folder, &command);
    recipe.is_locked = lock.is_some();
    recipe.version_files.extend(lock.into_iter().chain([recipe.folder.join("package.json")]));
}
