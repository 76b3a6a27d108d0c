//! Python: a shadow environment that links to the user's packages and to the commit's sources.
//!
//! It is made whether or not the user has a virtual environment, so `python` always works.

use std::io;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::distribution::{self, Distribution};
use super::installation::{self, Installation};
use super::{extensions, install, shadow};
use crate::base::files;
use crate::ecosystem::lending::{listed, shown};
use crate::sandbox::{
    Commits, Downloads, Fingerprint, Host, Lender, PendingCommit, Recipe, RegistrySettings,
    Toolchain, ToolchainFinder, paths,
};

const LOCKS: [&str; 5] = ["uv.lock", "poetry.lock", "pdm.lock", "Pipfile.lock", "requirements.txt"];
/// Files that build tools write into a package, and that hold only its version.
const GENERATED: [&str; 5] =
    ["_version.py", "version.py", "__version__.py", "_version_meson.py", "_scm_version.py"];
/// Where a project may keep its packages, apart from its root.
const LAYOUTS: [&str; 3] = ["src", "lib", "python"];

pub const LENDER: Lender = Lender {
    system_paths: &[],
    etc_prefixes: &["python3"],
    installation_marks: &["conda-meta"],
    program_folders: &["venv/bin"],
    programs: &["python"],
    network_variables: &["REQUESTS_CA_BUNDLE"],
    toolchain: Some(ToolchainFinder { find, is_found_last: true, installs_first: false }),
};

/// The user's Python, if there is one.
struct Python(Option<Installation>);

impl Toolchain for Python {
    fn lend(&self, commit: &mut PendingCommit<'_>) -> io::Result<()> {
        self.0.as_ref().map_or(Ok(()), |installation| lend(commit, installation))
    }

    fn add_to(&self, fingerprint: &mut Fingerprint<'_>, host: &Host, commits: &Commits<'_>) {
        if let Some(installation) = &self.0 {
            add_to(fingerprint, host, commits, installation);
        }
    }

    fn index(&self, host: &Host) -> RegistrySettings {
        install::index(host)
    }

    fn recipes(&self, commit: &PendingCommit<'_>, index: &RegistrySettings) -> Vec<Recipe> {
        self.0
            .iter()
            .filter_map(|installation| install::recipe(commit, installation, index))
            .collect()
    }
}

fn find(host: &mut Host, _downloads: Downloads) -> io::Result<Box<dyn Toolchain>> {
    extensions::provide_builder(host)?;
    let installation = installation::find(host);
    installation.iter().flat_map(|it| &it.sites).for_each(|site| lend_editables(host, site));
    Ok(Box::new(Python(installation)))
}

/// Lends the folders from which the user has installed other projects with `pip install -e`.
fn lend_editables(host: &mut Host, site: &Path) {
    let is_own = host.environment.get("VIRTUAL_ENV").is_some_and(|venv| site.starts_with(venv));
    if host.in_checkout(site).map_or(is_own, |site| !host.declared.is_committed(site)) {
        for distribution in Distribution::all_in(site) {
            distribution.editable_folder().into_iter().for_each(|it| host.lend_sibling(it));
        }
    }
}

fn lend(commit: &mut PendingCommit<'_>, installation: &Installation) -> io::Result<()> {
    let users_venv = installation.venv.as_deref();
    let install = commit.installs_for(install::LANGUAGE).next();
    let installed = install.map(|install| installation.with_packages_of(install));
    installed.iter().flat_map(|own| &own.sites).for_each(|site| commit.view.allow(site));
    let installation = installed.as_ref().unwrap_or(installation);

    let name = project_name(commit);
    let mut distributions =
        installation.sites.iter().flat_map(|site| Distribution::all_in(site)).collect_vec();
    if let Some(tree) = install.map(|install| install.tree()) {
        distributions.iter_mut().for_each(|made| made.move_origin(&tree, &commit.host.checkout));
    }
    let distributions = distributions.into_iter();
    let (own, others): (Vec<_>, Vec<_>) = distributions.partition(|distribution| {
        distribution.folder_in(commit.host).is_some() || name.as_ref() == Some(&distribution.name)
    });
    let sources = source_folders(commit, &own);
    shadow::build(commit, installation, &sources, &own, &others)?;

    if !commit.files.iter().any(|file| is_python(file)) {
        return Ok(());
    }
    // Makefiles and scripts often name the environment by its place in the checkout.
    let place = users_venv.and_then(|venv| commit.host.in_checkout(venv));
    if let Some(place) = place.filter(|place| place.components().count() == 1) {
        files::link("../venv", &commit.tree.join(place))?;
    }
    borrow_generated(commit)?;
    if let Some(install) = install {
        let place = place.map_or_else(|| "venv".to_owned(), shown);
        commit.notes.borrowed.push(format!("the packages in `{place}`, {}", install.origin()));
        install::install_project(commit, install);
    } else {
        note_borrowing(commit, installation, place, &own);
    }

    let has_pytest = others.iter().chain(&own).any(|distribution| distribution.name == "pytest");
    let tests = if has_pytest { "`python -m pytest -q FILE`" } else { "unittest (no pytest)" };
    commit.notes.versions.push("python --version");
    commit.notes.advice.push(format!(
        "Python: use `python FILE` or {tests}. The commit's own code is imported from: {}. \
         Installed: {}.",
        listed(sources.iter().map(|folder| shown(folder))),
        listed(others.iter().map(|other| format!("{} {}", other.name, other.version)))
    ));
    Ok(())
}

fn note_borrowing(
    commit: &mut PendingCommit<'_>,
    installation: &Installation,
    place: Option<&Path>,
    own: &[Distribution],
) {
    commit.notes.borrowed.insert(
        0,
        match (place, &installation.venv) {
            (Some(place), _) => format!("the packages in `{}`, from the checkout", shown(place)),
            (None, Some(_)) => "the packages of the active virtual environment".to_owned(),
            (None, None) => format!("the packages installed for {}", installation.name),
        },
    );
    commit.compare_locks(&LOCKS);
    if !commit.has_setup && !commit.has_build && own.iter().any(Distribution::is_compiled) {
        let limitation = "the project's compiled Python extensions are not borrowed; \
                          `--build-command` can build them";
        commit.notes.limitations.push(limitation.to_owned());
    }
}

fn add_to(
    fingerprint: &mut Fingerprint<'_>,
    host: &Host,
    commits: &Commits<'_>,
    installation: &Installation,
) {
    fingerprint.add_file(&installation.interpreter);
    let has_python = commits.paths.iter().any(|file| is_python(file));
    for site in &installation.sites {
        fingerprint.add_presence(site);
        if has_python || installation.venv.is_some() {
            fingerprint.add_folder(site, &["__pycache__"]);
        } else {
            // The machine's own packages can be many, and here they are tools at most.
            Distribution::all_in(site)
                .iter()
                .for_each(|tool| fingerprint.add_presence(&tool.record));
        }
    }
    let packages = commits.folders_with("__init__.py");
    let generated = packages.flat_map(|package| GENERATED.map(|name| package.join(name)));
    let generated = generated.filter(|file| !commits.paths.contains(file));
    for file in generated.chain(LOCKS.map(PathBuf::from)) {
        fingerprint.add_contents(&host.checkout.join(file));
    }
}

pub fn is_python(file: &Path) -> bool {
    file.extension().is_some_and(|extension| extension == "py")
}

fn project_name(commit: &PendingCommit<'_>) -> Option<String> {
    let declared = commit.read("pyproject.toml").and_then(|text| {
        let settings: toml::Table = text.parse().ok()?;
        let section = settings.get("project").or_else(|| settings.get("tool")?.get("poetry"))?;
        Some(section.get("name")?.as_str()?.to_owned())
    });
    let assigned = || {
        let text = ["setup.cfg", "setup.py"].iter().filter_map(|file| commit.read(file)).join("\n");
        let pattern = r#"(?m)^name\s*=\s*([\w.-]+)\s*$|\bname\s*=\s*["']([\w.-]+)["']"#;
        let pattern = regex::Regex::new(pattern).expect("the pattern is valid");
        let (_, [name]) = pattern.captures(&text)?.extract();
        Some(name.to_owned())
    };
    declared.or_else(assigned).map(|name| distribution::normalise(&name))
}

/// The folders that the commit's packages are imported from, relative to the tree.
fn source_folders(commit: &PendingCommit<'_>, own: &[Distribution]) -> Vec<PathBuf> {
    let installed = own.iter().filter_map(|distribution| distribution.folder_in(commit.host));
    let projects = installed.chain([PathBuf::new()]);
    let folders = projects.flat_map(|root| {
        // With an `__init__.py`, such a folder is a package itself.
        let nested = LAYOUTS.map(|layout| root.join(layout)).into_iter();
        nested.filter(|folder| !commit.has(folder.join("__init__.py"))).chain([root])
    });
    let holds_python = |folder: &PathBuf| {
        commit.files.iter().any(|file| file.starts_with(folder) && is_python(file))
    };
    folders.unique().filter(holds_python).collect()
}

/// Copies version files. One that git does not ignore is a source that this commit lacks.
fn borrow_generated(commit: &mut PendingCommit<'_>) -> io::Result<()> {
    let host = commit.host;
    let packages = commit.folders_with("__init__.py");
    let candidates = packages.iter().flat_map(|package| GENERATED.map(|name| package.join(name)));
    let candidates =
        candidates.filter(|file| !commit.has(file) && commit.read_checkout(file).is_some());
    let candidates = candidates.collect_vec();
    let git = host.programs("git").into_iter().find_map(|git| host.trusted(&git));
    let Some(git) = git.filter(|_| !candidates.is_empty()) else { return Ok(()) };

    let asked = candidates.iter().flat_map(|file| [b"./", paths::bytes(file), b"\0"].concat());
    let git = git.arg("-C").arg(&host.checkout).args(["-c", "core.fsmonitor=false"]);
    let ignored =
        git.args(["check-ignore", "-z", "--stdin"]).input(asked.collect_vec()).complete()?;
    let ignored = ignored.stdout.split(|&byte| byte == 0).filter_map(|p| p.strip_prefix(b"./"));
    let ignored = ignored.collect_vec();
    let mut generated = candidates.iter().filter(|file| ignored.contains(&paths::bytes(file)));
    generated.try_for_each(|file| commit.borrow_file(file))
}
