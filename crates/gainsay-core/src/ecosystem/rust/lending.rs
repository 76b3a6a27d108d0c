//! Cargo: the user's downloaded crates, read-only, and a target folder for each side.
//!
//! The checkout's `target` is never used. Cargo trusts file times, and would run what is in it.

use std::path::{Path, PathBuf};
use std::{fs, io};

use itertools::Itertools;
use regex::Regex;
use serde::Deserialize;
use toml::Table;

use super::tooling::package_name;
use crate::base::files;
use crate::ecosystem::lending::{in_folder, install_roots, listed, shown};
use crate::sandbox::{
    Commits, Downloads, Fingerprint, Host, Install, Lender, PendingCommit, Recipe,
    RegistrySettings, Toolchain, ToolchainFinder, printed_lines,
};

const LANGUAGE: &str = "cargo";
/// The side's own Cargo home, in the run's folder.
const INSTALLED: &str = "cargo-home";
const INSTALLED_SETTINGS: &str = "cargo-home/config.toml";
const DOWNLOADS: [&str; 2] = ["registry", "git"];
const TARGET: &str = "cache/cargo";
const GIT_SETTINGS: &str = "/etc/gitconfig";

#[derive(Deserialize)]
struct Lock {
    package: Vec<LockedPackage>,
}

#[derive(Deserialize)]
struct LockedPackage {
    name: String,
    version: String,
    #[serde(default)]
    source: String,
}

pub const LENDER: Lender = Lender {
    system_paths: &[],
    etc_prefixes: &[],
    installation_marks: &[],
    program_folders: &[],
    programs: &["cargo"],
    network_variables: &[],
    toolchain: Some(ToolchainFinder { find, is_found_last: false, installs_first: false }),
};

struct Cargo {
    downloads: Downloads,
}

impl Toolchain for Cargo {
    fn lend(&self, commit: &mut PendingCommit<'_>) -> io::Result<()> {
        lend(commit, self.downloads)
    }

    fn add_to(&self, fingerprint: &mut Fingerprint<'_>, host: &Host, commits: &Commits<'_>) {
        add_to(fingerprint, host, commits);
    }

    fn index(&self, host: &Host) -> RegistrySettings {
        index(host)
    }

    fn recipes(&self, commit: &PendingCommit<'_>, index: &RegistrySettings) -> Vec<Recipe> {
        recipe(commit, index).into_iter().collect()
    }
}

fn find(host: &mut Host, downloads: Downloads) -> io::Result<Box<dyn Toolchain>> {
    share_toolchain(host, downloads)?;
    Ok(Box::new(Cargo { downloads }))
}

fn share_toolchain(host: &mut Host, downloads: Downloads) -> io::Result<()> {
    let Some(sysroot) = sysroot(host) else { return Ok(()) };
    host.allow_installation(&sysroot);
    let names = "cargo rustc rustdoc rustfmt cargo-fmt cargo-clippy clippy-driver cargo-nextest";
    for name in names.split(' ') {
        // Outside the toolchain, all of these but nextest are proxies that need rustup's files.
        let users = host.programs(name).into_iter().filter(|_| name == "cargo-nextest");
        let users = users.filter(|program| host.trusted(program).is_some()).take(1);
        for program in users.chain([sysroot.join("bin").join(name)]).collect::<Vec<_>>() {
            host.put_on_path(name, &program)?;
        }
    }
    host.set_inside("CARGO_TARGET_DIR", TARGET);
    // Cargo's git library opens no repository while this file can be seen but not read.
    if fs::read_to_string(GIT_SETTINGS).is_ok_and(|settings| !may_hold_secret(&settings)) {
        host.view.allow(GIT_SETTINGS);
    }

    if downloads == Downloads::BySetup {
        host.set_inside("CARGO_HOME", "cache/cargo-home");
        return Ok(());
    }
    host.set("CARGO_NET_OFFLINE", "true");
    if downloads == Downloads::Installed {
        host.set_inside("CARGO_HOME", INSTALLED);
        return Ok(());
    }
    // Its path is part of every dependency's fingerprint, so all runs share one.
    let home = host.tools.join("cargo");
    fs::create_dir(&home)?;
    if let Some(users) = users_home(host) {
        for part in DOWNLOADS {
            if let Ok(downloads) = users.join(part).canonicalize() {
                host.view.allow(&downloads);
                files::link(downloads, &home.join(part))?;
            }
        }
        fs::write(home.join("config.toml"), sources(&users_settings(host)).to_string())?;
    }
    host.set("CARGO_HOME", home);
    Ok(())
}

fn index(host: &Host) -> RegistrySettings {
    let mut index = RegistrySettings::from_variables(host, "CARGO_HTTP_PROXY CARGO_HTTP_CAINFO");
    index.variables.insert("CARGO_NET_OFFLINE".to_owned(), "false".to_owned());
    let text = users_settings(host);
    let settings: Table = text.parse().unwrap_or_default();
    for (key, variable) in [("proxy", "CARGO_HTTP_PROXY"), ("cainfo", "CARGO_HTTP_CAINFO")] {
        if let Some(value) = settings.get("http").and_then(|http| http.get(key)?.as_str()) {
            index.variables.entry(variable.to_owned()).or_insert_with(|| value.to_owned());
        }
    }
    index.files.insert(INSTALLED_SETTINGS, sources(&text).to_string());
    index
}

fn recipe(commit: &PendingCommit<'_>, index: &RegistrySettings) -> Option<Recipe> {
    let toolchain = commit.host.tools.join("bin/cargo").canonicalize().ok()?;
    let roots = install_roots(commit, "Cargo.toml", &["Cargo.lock"]);
    if roots.is_empty() {
        return None;
    }
    let names = ["Cargo.toml", "Cargo.lock", ".cargo/config.toml", ".cargo/config"];
    let mut recipe = Recipe {
        language: LANGUAGE,
        is_locked: true,
        inputs: commit.files_named(&names).collect(),
        index: index.clone(),
        toolchain,
        products: DOWNLOADS.map(|part| Path::new(INSTALLED).join(part)).into(),
        ..Recipe::default()
    };
    for root in roots {
        let lock = root.join("Cargo.lock");
        if commit.has(&lock) {
            recipe.script += &in_folder(&root, "cargo fetch --locked");
            recipe.version_files.push(lock);
        } else {
            recipe.script += &in_folder(&root, "cargo fetch");
            recipe.version_files.push(root.join("Cargo.toml"));
            recipe.products.push(Path::new("tree").join(lock));
            recipe.is_locked = false;
        }
        recipe.script.push('\n');
    }

    // Cargo reads no manifest whose targets are missing, but they may be empty.
    let manifests = recipe.inputs.iter().filter(|file| file.ends_with("Cargo.toml"));
    let manifests = manifests.filter_map(|file| commit.read(file)).join("\n");
    let may_be_target = |file: &&PathBuf| {
        let Some(stem) = files::name(file).strip_suffix(".rs") else { return false };
        ["lib", "main"].contains(&stem)
            || file.parent().is_some_and(|folder| folder.ends_with("bin"))
            || manifests.contains(&format!("\"{stem}\""))
            || manifests.contains(&format!("'{stem}'"))
    };
    let targets = commit.files.iter().filter(may_be_target);
    recipe.stubs = targets.map(|file| (file.clone(), String::new())).collect();
    // These hold the sources of dependencies that the commit has itself.
    if commit.files_named(&[".cargo-checksum.json"]).next().is_some() {
        recipe.inputs.insert(PathBuf::new());
        recipe.stubs.clear();
    }
    Some(recipe)
}

/// Gives the side a Cargo home that leads to what was fetched for it.
fn lend_install(commit: &mut PendingCommit<'_>, install: &Install) -> io::Result<()> {
    let settings = install.recipe.index.files.get(INSTALLED_SETTINGS).map_or("", String::as_str);
    files::create(&commit.template.join(INSTALLED_SETTINGS), settings, 0o644)?;
    for product in &install.recipe.products {
        let Some(made) = install.product(product) else { continue };
        let place = commit.template.join(product);
        if product.starts_with(INSTALLED) {
            commit.view.allow(&made);
            files::link(made, &place)?;
        } else if let Some(lock) = files::read(&made).filter(|_| files::is_absent(&place)) {
            files::create(&place, lock, 0o644)?;
        }
    }
    commit.notes.borrowed.push(format!("crates, {}", install.origin()));
    Ok(())
}

fn users_home(host: &Host) -> Option<PathBuf> {
    let named = host.environment.get("CARGO_HOME").map(PathBuf::from);
    named.or_else(|| Some(host.home.as_ref()?.join(".cargo")))
}

fn users_settings(host: &Host) -> String {
    let read = |name| fs::read_to_string(users_home(host)?.join(name)).ok();
    read("config.toml").or_else(|| read("config")).unwrap_or_default()
}

fn lend(commit: &mut PendingCommit<'_>, downloads: Downloads) -> io::Result<()> {
    let folders = commit.folders_with("Cargo.toml");
    if folders.is_empty() {
        return Ok(());
    }
    commit.installs_for(LANGUAGE).try_for_each(|install| lend_install(commit, install))?;
    if downloads == Downloads::Borrowed && commit.host.tools.join("bin/cargo").exists() {
        commit.notes.borrowed.push("Cargo's downloaded crates".to_owned());
        commit.compare_locks(&["Cargo.lock"]);
    }
    if downloads != Downloads::Installed {
        // Where none is committed, the checkout's names the versions that have been downloaded.
        folders.iter().try_for_each(|folder| commit.borrow_file(&folder.join("Cargo.lock")))?;
    }
    if commit.has("Cargo.toml") {
        files::link(Path::new("..").join(TARGET), &commit.tree.join("target"))?;
    }

    let packages = folders.iter().filter_map(|folder| {
        let name = package_name(&|file| commit.read(folder.join(file)))?;
        Some(format!("{name} in {}", shown(folder)))
    });
    let advice = format!(
        "Cargo: add `tests/NAME.rs` to a package and run `cargo test -q -p PACKAGE --test NAME`, or \
         use `cargo run -q`. Use only crates that it already depends on. Packages: {}.",
        listed(packages)
    );
    commit.notes.versions.push("cargo --version");
    commit.notes.advice.push(advice);
    Ok(())
}

/// Of the downloads, only those count that a lock file names: other projects add theirs all day.
fn add_to(fingerprint: &mut Fingerprint<'_>, host: &Host, commits: &Commits<'_>) {
    let home = host.tools.join("cargo");
    let registries = ["cache", "src"].map(|part| files::list(&home.join("registry").join(part)));
    for lock in commits.folders_with("Cargo.toml").map(|folder| folder.join("Cargo.lock")) {
        let checkouts = host.checkout.join(&lock);
        fingerprint.add_contents(&checkouts);
        fingerprint.add_contents(&home.join("config.toml"));
        let locks = (commits.read)(&lock).into_iter().chain(files::read_text(&checkouts));
        for package in locks
            .filter_map(|text| toml::from_str::<Lock>(&text).ok())
            .flat_map(|lock| lock.package)
        {
            let release = format!("{}-{}", package.name, package.version);
            for registry in registries.as_slice().iter().flatten() {
                fingerprint.add_presence(&registry.join(&release));
                fingerprint.add_presence(&registry.join(format!("{release}.crate")));
            }
            // The folder of a git dependency is named by its commit, in seven digits or more.
            if let Some(commit) = package.source.split_once('#').map(|(_, commit)| commit) {
                let repositories = files::list(&home.join("git/checkouts"));
                let folders = repositories.iter().flat_map(|repository| files::list(repository));
                for folder in folders.filter(|folder| commit.starts_with(files::name(folder))) {
                    fingerprint.add_presence(&folder);
                }
            }
        }
    }
}

/// The toolchain that the checkout pins if it is installed, or else the user's default.
fn sysroot(host: &Host) -> Option<PathBuf> {
    let default = host.programs("rustc").into_iter().find_map(|program| {
        let rustc = host.trusted(&program)?.env("RUSTUP_AUTO_INSTALL", "0");
        Path::new(printed_lines(rustc.args(["--print", "sysroot"]))?.first()?).canonicalize().ok()
    })?;
    let pinned = pinned_channel(&host.checkout).and_then(|channel| {
        let installed = default.parent().filter(|folder| folder.ends_with("toolchains"))?;
        let name = format!("{channel}-{}", std::env::consts::ARCH);
        files::list(installed).into_iter().find(|folder| files::name(folder).starts_with(&name))
    });
    Some(pinned.unwrap_or(default))
}

fn pinned_channel(checkout: &Path) -> Option<String> {
    let names = ["rust-toolchain", "rust-toolchain.toml"];
    let pin = names.iter().find_map(|name| files::read_text(&checkout.join(name)))?;
    match pin.parse::<Table>() {
        Ok(table) => Some(table.get("toolchain")?.get("channel")?.as_str()?.to_owned()),
        Err(_) => Some(pin.trim().to_owned()),
    }
}

/// Of the user's settings, only where crates come from. That names the folders they were saved in.
fn sources(settings: &str) -> Table {
    let mut settings: Table = settings.parse().unwrap_or_default();
    settings.retain(|section, _| ["source", "registries"].contains(&section));
    let sections = settings.iter_mut().filter_map(|(_, section)| section.as_table_mut());
    for source in sections.flatten().filter_map(|(_, source)| source.as_table_mut()) {
        source.retain(|key, value| {
            ["index", "registry", "replace-with", "protocol"].contains(&key)
                && !value.as_str().is_none_or(may_hold_secret)
        });
    }
    settings
}

/// Whether settings name a user or a password in an address, or mention a way to sign in.
fn may_hold_secret(settings: &str) -> bool {
    let pattern = r"(?i)https?://[^/\s]*@|extraheader|token|password";
    Regex::new(pattern).expect("the pattern is valid").is_match(settings)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn settings_keep_mirrors_and_lose_secrets() {
        let settings = r#"
            registry.token = "secret"
            env.KEY = "secret"
            source.crates-io.replace-with = "mirror"
            registries.mirror = { index = "sparse+https://mirror.example/", token = "secret" }
            registries.other.index = "https://me:secret@other.example/"
        "#;
        let kept = sources(settings).to_string();
        assert!(kept.contains("replace-with") && kept.contains("mirror.example"), "{kept}");
        assert!(!kept.contains("secret"), "{kept}");
    }
}
