//! Bundler: the gems of the user's bundle, or of one that is installed for the commit.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use super::lending::gem_parts;
use crate::base::files;
use crate::ecosystem::build_tools::{add_program, link_in_tree};
use crate::ecosystem::lending::{in_folder, install_roots};
use crate::sandbox::{Host, PendingCommit, Recipe, RegistrySettings};

pub const GEMFILE: &str = "Gemfile";
pub const LOCK: &str = "Gemfile.lock";
pub const CONFIG: &str = ".bundle/config";

const LANGUAGE: &str = "ruby";
const PATH: &str = "BUNDLE_PATH";
/// Where a bundle lies in the tree.
const VENDOR: &str = "vendor/bundle";

type Settings = BTreeMap<String, String>;

/// The user's settings for the bundle in a folder of the checkout. They hold passwords too.
fn settings(host: &Host, folder: &Path) -> Settings {
    let mut settings = global_settings(host);
    settings.extend(read_settings(files::beneath(&host.checkout, &folder.join(CONFIG))));
    settings
}

fn global_settings(host: &Host) -> Settings {
    let mut settings =
        read_settings(host.home.as_ref().and_then(|home| home.join(CONFIG).canonicalize().ok()));
    settings.extend(host.environment.iter().filter_map(|(name, value)| {
        Some((name.to_str().filter(|it| it.starts_with("BUNDLE_"))?.into(), value.to_str()?.into()))
    }));
    settings
}

fn read_settings(file: Option<PathBuf>) -> Settings {
    let text = file.and_then(|file| files::read_text(&file)).unwrap_or_default();
    let pairs = text.lines().filter_map(|line| line.split_once(": "));
    pairs
        .map(|(name, value)| (name.into(), value.trim().trim_matches(['"', '\'']).into()))
        .collect()
}

fn as_yaml(settings: &Settings) -> String {
    let lines = settings.iter().map(|(name, value)| format!("{name}: {value:?}\n"));
    format!("---\n{}", lines.collect::<String>())
}

/// The folder into which the user's bundle was installed, unless it is among the other gems.
pub fn installed(host: &Host, folder: &Path) -> Option<PathBuf> {
    let settings = settings(host, folder);
    let is_deployed = settings.get("BUNDLE_DEPLOYMENT").is_some_and(|it| it == "true");
    let path = settings.get(PATH).map(String::as_str).or(is_deployed.then_some(VENDOR))?;
    let path = match path.strip_prefix("~/") {
        Some(path) => host.home.as_ref()?.join(path),
        None => host.checkout.join(folder).join(path),
    };
    path.canonicalize().ok()
}

pub fn lend(commit: &mut PendingCommit<'_>) -> io::Result<()> {
    for folder in install_roots(commit, GEMFILE, &[GEMFILE]) {
        let own = commit.installs_for(LANGUAGE).find(|install| install.recipe.folder == folder);
        let mut settings = settings(commit.host, &folder);
        settings.retain(|name, _| {
            own.is_none() && matches!(&**name, "BUNDLE_WITH" | "BUNDLE_WITHOUT" | "BUNDLE_ONLY")
        });
        let bundle = match own {
            Some(install) => install.product(Path::new("tree").join(&folder).join(VENDOR)),
            None => installed(commit.host, &folder),
        };
        if let Some(bundle) = bundle {
            for gems in files::list(&bundle.join("ruby")) {
                gem_parts(&gems).for_each(|part| commit.view.allow(part));
            }
            // A committed setting outranks the one that is written here.
            let committed = read_settings(files::beneath(&commit.tree, &folder.join(CONFIG)));
            let place = committed.get(PATH).map_or(VENDOR, String::as_str);
            link_in_tree(commit, &folder.join(place), &bundle)?;
            settings.insert(PATH.to_owned(), VENDOR.to_owned());
            let origin =
                own.map_or("from the user's bundle".to_owned(), |install| install.origin());
            commit.notes.borrowed.push(format!("gems, {origin}"));
        }
        write_settings(commit, &folder, &settings)?;
        commit.borrow_file(&folder.join(LOCK))?;
        if files::is_absent(&commit.tree.join(&folder).join(LOCK)) {
            add_program(commit, "bundle", include_str!("bundle.sh"))?;
        }
    }
    Ok(())
}

fn write_settings(
    commit: &PendingCommit<'_>,
    folder: &Path,
    settings: &Settings,
) -> io::Result<()> {
    let file = files::beneath(&commit.tree, &folder.join(CONFIG));
    let is_free = |file: &PathBuf| files::is_absent(file) && !file.ancestors().any(Path::is_file);
    let Some(file) = file.filter(|file| is_free(file) && !settings.is_empty()) else {
        return Ok(());
    };
    files::create(&file, as_yaml(settings), 0o644)
}

/// The mirrors that the user has named.
pub fn index(host: &Host) -> RegistrySettings {
    let mut mirrors = global_settings(host);
    mirrors.retain(|name, _| name.starts_with("BUNDLE_MIRROR__"));
    let files = (!mirrors.is_empty()).then(|| ("home/.bundle/config", as_yaml(&mirrors)));
    let files = files.into_iter().collect();
    RegistrySettings { files, ..RegistrySettings::default() }
}

pub fn recipes(commit: &PendingCommit<'_>, index: &RegistrySettings) -> Vec<Recipe> {
    let Some(ruby) = commit.host.programs("ruby").into_iter().next() else { return Vec::new() };
    let folders = install_roots(commit, GEMFILE, &[LOCK]).into_iter();
    let recipes = folders.filter(|folder| commit.has(folder.join(LOCK))).map(|folder| {
        let gemfile = commit.read(folder.join(GEMFILE)).unwrap_or_default();
        // A Gemfile is a program, and these let it read any other file.
        let reads_more = ["gemspec", "path", "eval", "require_relative", "File.", "Dir"];
        let inputs = if reads_more.iter().any(|word| gemfile.contains(word)) {
            [PathBuf::new()].into()
        } else {
            [GEMFILE, LOCK, ".ruby-version", "vendor/cache"].map(|name| folder.join(name)).into()
        };
        let install =
            format!("rm -rf .bundle && {PATH}={VENDOR} BUNDLE_FROZEN=true bundle install");
        Recipe {
            language: LANGUAGE,
            version_files: vec![folder.join(LOCK)],
            is_locked: true,
            script: in_folder(&folder, &install),
            inputs,
            index: index.clone(),
            toolchain: ruby.clone(),
            products: vec![Path::new("tree").join(&folder).join(VENDOR)],
            folder,
            ..Recipe::default()
        }
    });
    recipes.collect()
}
