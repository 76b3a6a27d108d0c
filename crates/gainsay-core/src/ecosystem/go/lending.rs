//! Go: the user's module cache, read-only, and a build cache for each side.

use std::io;
use std::path::Path;

use itertools::Itertools;

use super::tooling::package_name;
use crate::base::files;
use crate::ecosystem::lending::{in_folder, install_roots, listed, shown};
use crate::sandbox::{
    Commits, Downloads, Fingerprint, Host, Lender, PendingCommit, Recipe, RegistrySettings,
    Toolchain, ToolchainFinder, printed_lines,
};

const LANGUAGE: &str = "go";
/// The side's own module cache, in the run's folder.
const INSTALLED: &str = "go-modules";
const SETTINGS: [&str; 6] =
    ["GOPROXY", "GONOPROXY", "GOSUMDB", "GONOSUMDB", "GOPRIVATE", "GOINSECURE"];

pub const LENDER: Lender = Lender {
    system_paths: &[],
    etc_prefixes: &[],
    installation_marks: &[],
    program_folders: &[],
    programs: &["go"],
    network_variables: &[],
    toolchain: Some(ToolchainFinder { find, is_found_last: false, installs_first: false }),
};

struct Go {
    downloads: Downloads,
}

impl Toolchain for Go {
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
    Ok(Box::new(Go { downloads }))
}

fn share_toolchain(host: &mut Host, downloads: Downloads) -> io::Result<()> {
    let found = host.programs("go").into_iter().find_map(|program| {
        let go = host.trusted(&program)?.env("GOTOOLCHAIN", "local");
        <[String; 2]>::try_from(printed_lines(go.args(["env", "GOROOT", "GOMODCACHE"]))?).ok()
    });
    let Some([root, modules]) = found else { return Ok(()) };
    let Ok(root) = Path::new(&root).canonicalize() else { return Ok(()) };
    for part in ["bin", "pkg", "src", "lib", "api", "misc", "go.env", "VERSION"] {
        host.allow_part(&root, part);
    }
    for name in ["go", "gofmt"] {
        host.put_on_path(name, &root.join("bin").join(name))?;
    }
    host.set("GOROOT", root);
    host.set_inside("GOCACHE", "cache/go");
    // A cached result would stand in for a run that has to happen.
    host.set("GOFLAGS", "-count=1 -buildvcs=false");
    if downloads == Downloads::BySetup {
        host.set_inside("GOMODCACHE", "cache/go-modules");
        return Ok(());
    }
    host.set("GOPROXY", "off");
    if downloads == Downloads::Installed {
        host.set_inside("GOMODCACHE", INSTALLED);
    } else if let Ok(modules) = Path::new(&modules).canonicalize() {
        host.view.allow(&modules);
        host.set("GOMODCACHE", modules);
    }
    Ok(())
}

fn index(host: &Host) -> RegistrySettings {
    let values = host.programs("go").into_iter().find_map(|program| {
        printed_lines(host.trusted(&program)?.env("GOTOOLCHAIN", "local").arg("env").args(SETTINGS))
    });
    let variables = SETTINGS.map(str::to_owned).into_iter().zip(values.unwrap_or_default());
    RegistrySettings { variables: variables.collect(), ..RegistrySettings::default() }
}

fn recipe(commit: &PendingCommit<'_>, index: &RegistrySettings) -> Option<Recipe> {
    let toolchain = commit.host.tools.join("bin/go").canonicalize().ok()?;
    let mut modules = install_roots(commit, "go.mod", &["go.mod"]);
    modules.retain(|module| !commit.has(module.join("vendor/modules.txt")));
    let steps = modules.iter().map(|module| in_folder(module, "go mod download -modcacherw"));
    (!modules.is_empty()).then(|| Recipe {
        language: LANGUAGE,
        version_files: modules.iter().map(|module| module.join("go.mod")).collect(),
        is_locked: true,
        script: steps.clone().join("\n"),
        inputs: commit.files_named(&["go.mod", "go.sum", "go.work", "go.work.sum"]).collect(),
        index: index.clone(),
        toolchain,
        products: vec![INSTALLED.into()],
        ..Recipe::default()
    })
}

fn lend(commit: &mut PendingCommit<'_>, downloads: Downloads) -> io::Result<()> {
    if commit.folders_with("go.mod").is_empty() {
        return Ok(());
    }
    for install in commit.installs_for(LANGUAGE) {
        if let Some(modules) = install.product(INSTALLED) {
            commit.view.allow(&modules);
            files::link(modules, &commit.template.join(INSTALLED))?;
            commit.notes.borrowed.push(format!("Go modules, {}", install.origin()));
        }
    }
    if downloads == Downloads::Borrowed && commit.host.tools.join("bin/go").exists() {
        commit.notes.borrowed.push("Go's module cache".to_owned());
        commit.compare_locks(&["go.sum"]);
    }
    let modules = commit.folders_with("go.mod").into_iter().filter_map(|folder| {
        let name = package_name(&|file| commit.read(folder.join(file)))?;
        Some(format!("{name} in {}", shown(&folder)))
    });
    let advice = format!(
        "Go: add a `_test.go` file to the package and run `go test -run Name ./folder`. \
         Use only modules that go.mod already requires. Modules: {}.",
        listed(modules)
    );
    commit.notes.versions.push("go version");
    commit.notes.advice.push(advice);
    Ok(())
}

/// Of the module cache, only what a `go.sum` names counts: other projects add theirs all day.
fn add_to(fingerprint: &mut Fingerprint<'_>, host: &Host, commits: &Commits<'_>) {
    let Some(cache) = host.text_of("GOMODCACHE").map(Path::new) else { return };
    for sums in commits.folders_with("go.mod").map(|folder| folder.join("go.sum")) {
        fingerprint.add_contents(&host.checkout.join(&sums));
        for line in (commits.read)(&sums).iter().flat_map(|text| text.lines()) {
            let Some((module, version)) = line.split(' ').map(escaped).next_tuple() else {
                continue;
            };
            fingerprint.add_presence(&cache.join(match version.strip_suffix("/go.mod") {
                Some(version) => format!("cache/download/{module}/@v/{version}.mod"),
                None => format!("{module}@{version}"),
            }));
        }
    }
}

/// A name as the module cache spells it, for file systems that ignore case.
fn escaped(name: &str) -> String {
    let marked =
        name.chars().flat_map(|c| c.is_ascii_uppercase().then_some('!').into_iter().chain([c]));
    marked.map(|c| c.to_ascii_lowercase()).collect()
}
