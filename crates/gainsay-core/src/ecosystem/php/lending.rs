//! PHP: a copy of Composer's `vendor`, whose list of classes the build then writes anew.

use std::io;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::dependencies::{LOCK, MANIFEST};
use crate::base::files;
use crate::ecosystem::build_tools::{PROGRAMS, add_program};
use crate::ecosystem::dependencies::items;
use crate::ecosystem::lending::{in_folder, install_roots};
use crate::sandbox::{
    Commits, DependencyFolder, Downloads, Fingerprint, Host, Lender, PendingCommit, Recipe,
    RegistrySettings, Toolchain, ToolchainFinder, paths,
};

const LANGUAGE: &str = "php";
const VENDOR: &str = "vendor";

pub const LENDER: Lender = Lender {
    system_paths: &["/etc/php.ini", "/etc/php.d", "/etc/php/php.ini", "/etc/php/conf.d"],
    etc_prefixes: &[],
    installation_marks: &["include/php"],
    program_folders: &[PROGRAMS, "tree/vendor/bin"],
    programs: &["php"],
    network_variables: &["COMPOSER_CAFILE"],
    toolchain: Some(ToolchainFinder { find, is_found_last: false, installs_first: false }),
};

struct Php;

impl Toolchain for Php {
    fn lend(&self, commit: &mut PendingCommit<'_>) -> io::Result<()> {
        let folders = install_roots(commit, MANIFEST, &[MANIFEST]);
        if folders.is_empty() {
            return Ok(());
        }
        add_program(commit, "gainsay-composer", include_str!("composer.sh"))?;
        folders.iter().try_for_each(|folder| lend_vendor(commit, folder))?;
        commit.notes.versions.push("php --version");
        commit.notes.advice.push(
            "PHP: start a script with `require 'vendor/autoload.php';` and run it with `php`, or \
             add a test and run `phpunit` on its file. Use only packages that the project already has."
                .to_owned(),
        );
        Ok(())
    }

    fn add_to(&self, fingerprint: &mut Fingerprint<'_>, host: &Host, commits: &Commits<'_>) {
        for folder in commits.folders_with(MANIFEST) {
            fingerprint.add_folder(&host.checkout.join(folder).join(VENDOR), &[]);
        }
    }

    fn index(&self, _host: &Host) -> RegistrySettings {
        // The lock file has each package's address.
        RegistrySettings::default()
    }

    fn recipes(&self, commit: &PendingCommit<'_>, _index: &RegistrySettings) -> Vec<Recipe> {
        let folders = install_roots(commit, MANIFEST, &[LOCK]).into_iter();
        folders.filter_map(|folder| recipe(commit, folder)).collect()
    }
}

fn find(host: &mut Host, _downloads: Downloads) -> io::Result<Box<dyn Toolchain>> {
    // The settings of a web server lie beside these, and may hold passwords.
    for version in files::list(Path::new("/etc/php")) {
        ["cli", "mods-available"].iter().for_each(|part| host.allow_part(&version, part));
    }
    host.set("GAINSAY_COMPOSER", "gainsay-composer");
    host.set("COMPOSER_ALLOW_SUPERUSER", "1");
    Ok(Box::new(Php))
}

fn recipe(commit: &PendingCommit<'_>, folder: PathBuf) -> Option<Recipe> {
    let lock: Value = serde_json::from_str(&commit.read(folder.join(LOCK))?).ok()?;
    let inputs = if local_packages(&lock).next().is_some() {
        [PathBuf::new()].into()
    } else {
        [folder.join(MANIFEST), folder.join(LOCK)].into()
    };
    let install = "composer install --no-interaction --no-progress --no-scripts --no-autoloader";
    Some(Recipe {
        language: LANGUAGE,
        version_files: vec![folder.join(LOCK)],
        is_locked: true,
        script: in_folder(&folder, install),
        inputs,
        toolchain: commit.host.programs("php").into_iter().next()?,
        products: vec![Path::new("tree").join(&folder).join(VENDOR)],
        folder,
        ..Recipe::default()
    })
}

fn lend_vendor(commit: &mut PendingCommit<'_>, folder: &Path) -> io::Result<()> {
    let place = folder.join(VENDOR);
    let own = commit.installs_for(LANGUAGE).find(|install| install.recipe.folder == folder);
    let source = match own {
        Some(install) => install.product(Path::new("tree").join(&place)),
        None => files::beneath(&commit.host.checkout, &place),
    };
    let destination = commit.tree.join(&place);
    let source = source.filter(|it| it.join("composer").is_dir() && files::is_absent(&destination));
    let Some(source) = source else { return Ok(()) };
    DependencyFolder::borrowed(place.clone(), source, &[]).copy_to(&destination)?;
    relink_local_packages(commit, folder)?;
    if own.is_some() {
        commit.own_scripts.push(in_folder(folder, "gainsay-composer dump-autoload --no-scripts"));
    }
    let origin = own.map_or("from the checkout".to_owned(), |install| install.origin());
    commit.notes.borrowed.push(format!("`{}`, {origin}", place.display()));
    Ok(())
}

/// A package from a folder of the project may have been installed as a copy, or as an absolute link.
fn relink_local_packages(commit: &PendingCommit<'_>, folder: &Path) -> io::Result<()> {
    let list = commit.read(folder.join("vendor/composer/installed.json")).unwrap_or_default();
    let list: Value = serde_json::from_str(&list).unwrap_or_default();
    for (name, address) in local_packages(&list) {
        let address = commit
            .host
            .in_checkout(Path::new(address))
            .map_or(folder.join(address), Path::to_owned);
        let target = commit.tree.join(address).canonicalize().ok();
        let tree = commit.tree.canonicalize()?;
        let Some(target) = target.as_ref().and_then(|it| it.strip_prefix(tree).ok()) else {
            continue;
        };
        let Ok(name) = paths::inside_tree(name) else { continue };
        let entry = folder.join(VENDOR).join(name);
        if entry
            .parent()
            .and_then(|it| files::beneath(&commit.tree, it))
            .is_some_and(|it| it.is_dir())
        {
            files::remove(&commit.tree.join(&entry))?;
            files::link(paths::relative_link(&entry, target), &commit.tree.join(&entry))?;
        }
    }
    Ok(())
}

/// The name and the folder of each package that is not downloaded.
fn local_packages(list: &Value) -> impl Iterator<Item = (&str, &str)> {
    let packages = items(&list["packages"]).chain(items(&list["packages-dev"]));
    let local = packages.filter(|package| package["dist"]["type"] == "path");
    local.filter_map(|package| package["name"].as_str().zip(package["dist"]["url"].as_str()))
}
