//! Cargo: the user's downloaded crates, read-only, and a target folder for each side.
//!
//! The checkout's `target` is never used. Cargo trusts file times, and would run what is in it.

use std::path::{Path, PathBuf};
use std::{fs, io};

use regex::Regex;
use toml::Table;

use super::{Project, listed};
use crate::sandbox::files;
use crate::sandbox::host::{Host, answer};

const TARGET: &str = "cache/cargo";
const GIT_SETTINGS: &str = "/etc/gitconfig";

pub fn find(host: &mut Host, borrows_downloads: bool) -> io::Result<()> {
    let Some(sysroot) = sysroot(host) else { return Ok(()) };
    host.allow_installation(&sysroot);
    let names = "cargo rustc rustdoc rustfmt cargo-fmt cargo-clippy clippy-driver cargo-nextest";
    for name in names.split(' ') {
        // Outside the toolchain, all of these but nextest are proxies that need rustup's files.
        let users = host.programs(name).into_iter().filter(|_| name == "cargo-nextest");
        let users = users.filter(|program| host.trusted(program).is_some()).take(1);
        for program in users.chain([sysroot.join("bin").join(name)]).collect::<Vec<_>>() {
            host.offer(name, &program)?;
        }
    }
    host.set_inside("CARGO_TARGET_DIR", TARGET);
    // Cargo's git library opens no repository while this file can be seen but not read.
    if fs::read_to_string(GIT_SETTINGS).is_ok_and(|settings| !may_hold_secret(&settings)) {
        host.view.allow(GIT_SETTINGS);
    }

    if !borrows_downloads {
        host.set_inside("CARGO_HOME", "cache/cargo-home");
        return Ok(());
    }
    // Its path is part of every dependency's fingerprint, so all runs share one.
    let home = host.tools.join("cargo");
    fs::create_dir(&home)?;
    let named = host.environment.get("CARGO_HOME").map(PathBuf::from);
    if let Some(users) = named.or_else(|| Some(host.home.as_ref()?.join(".cargo"))) {
        for part in ["registry", "git"] {
            if let Ok(downloads) = users.join(part).canonicalize() {
                host.view.allow(&downloads);
                files::link(downloads, &home.join(part))?;
            }
        }
        let read = |name| fs::read_to_string(users.join(name));
        let settings = read("config.toml").or_else(|_| read("config")).unwrap_or_default();
        fs::write(home.join("config.toml"), sources(&settings).to_string())?;
    }
    host.set("CARGO_HOME", home);
    host.set("CARGO_NET_OFFLINE", "true");
    Ok(())
}

pub fn furnish(project: &mut Project<'_>, borrows_downloads: bool) -> io::Result<()> {
    if !project.compiles("Cargo.toml") {
        return Ok(());
    }
    let folders = project.folders_with("Cargo.toml");
    if borrows_downloads && project.host.tools.join("bin/cargo").exists() {
        project.notes.borrowed.push("Cargo's downloaded crates".to_owned());
        project.compare_locks(&["Cargo.lock"]);
    }
    // Where none is committed, the checkout's names the versions that have been downloaded.
    folders.iter().try_for_each(|folder| project.borrow_file(&folder.join("Cargo.lock")))?;
    if project.has("Cargo.toml") {
        files::link(Path::new("..").join(TARGET), &project.tree.join("target"))?;
    }

    let packages = folders.iter().filter_map(|folder| {
        let manifest: Table = project.read(folder.join("Cargo.toml"))?.parse().ok()?;
        Some(format!(
            "{} in {}",
            manifest.get("package")?.get("name")?.as_str()?,
            super::shown(folder)
        ))
    });
    let advice = format!(
        "Cargo: add `tests/NAME.rs` to a package and run `cargo test -q -p PACKAGE --test NAME`, or \
         use `cargo run -q`. Use only crates that it already depends on. Packages: {}.",
        listed(packages)
    );
    project.notes.versions.push("cargo --version");
    project.notes.advice.push(advice);
    Ok(())
}

/// The toolchain that the checkout pins if it is installed, or else the user's default.
fn sysroot(host: &Host) -> Option<PathBuf> {
    let default = host.programs("rustc").into_iter().find_map(|program| {
        let rustc = host.trusted(&program)?.env("RUSTUP_AUTO_INSTALL", "0");
        Path::new(answer(rustc.args(["--print", "sysroot"]))?.first()?).canonicalize().ok()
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
