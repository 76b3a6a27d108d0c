//! Python: a shadow environment that links to the user's packages and to the commit's sources.
//!
//! It is made whether or not the user has a virtual environment, so `python` always works.

mod distribution;
mod installation;
mod shadow;

use std::io;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use self::distribution::Distribution;
pub use self::installation::{Installation, find};
use super::{Project, listed, shown};
use crate::sandbox::{files, paths};

const LOCKS: [&str; 5] = ["uv.lock", "poetry.lock", "pdm.lock", "Pipfile.lock", "requirements.txt"];
/// Files that build tools write into a package, and that hold only its version.
const GENERATED: [&str; 5] =
    ["_version.py", "version.py", "__version__.py", "_version_meson.py", "_scm_version.py"];
/// Where a project may keep its packages, apart from its root.
const LAYOUTS: [&str; 3] = ["src", "lib", "python"];

pub fn furnish(project: &mut Project<'_>, installation: &Installation) -> io::Result<()> {
    let name = project_name(project);
    let distributions = installation.sites.iter().flat_map(|site| Distribution::all_in(site));
    let (own, others): (Vec<_>, Vec<_>) = distributions.partition(|distribution| {
        distribution.folder_in(project.host).is_some() || name.as_ref() == Some(&distribution.name)
    });
    let sources = source_folders(project, &own);
    shadow::build(project, installation, &sources, &own, &others)?;

    if !project.files.iter().any(|file| is_python(file)) {
        return Ok(());
    }
    // Makefiles and scripts often name the environment by its place in the checkout.
    let place = installation.venv.as_deref().and_then(|venv| project.host.in_checkout(venv));
    if let Some(place) = place.filter(|place| place.components().count() == 1) {
        files::link("../venv", &project.tree.join(place))?;
    }
    project.notes.borrowed.push(match (place, &installation.venv) {
        (Some(place), _) => format!("the packages in `{}`, from the checkout", shown(place)),
        (None, Some(_)) => "the packages of the active virtual environment".to_owned(),
        (None, None) => format!("the packages installed for {}", installation.name),
    });
    borrow_generated(project)?;
    project.compare_locks(&LOCKS);
    if !project.has_setup && own.iter().any(Distribution::is_compiled) {
        let limitation = "the project's compiled Python extensions are not borrowed; \
                          `--setup-command` can build them";
        project.notes.limitations.push(limitation.to_owned());
    }

    let has_pytest = others.iter().chain(&own).any(|distribution| distribution.name == "pytest");
    let tests = if has_pytest { "`python -m pytest -q FILE`" } else { "unittest (no pytest)" };
    project.notes.versions.push("python --version");
    project.notes.advice.push(format!(
        "Python: use `python FILE` or {tests}. The commit's own code is imported from: {}. \
         Installed: {}.",
        listed(sources.iter().map(|folder| shown(folder))),
        listed(others.iter().map(|other| format!("{} {}", other.name, other.version)))
    ));
    Ok(())
}

fn is_python(file: &Path) -> bool {
    file.extension().is_some_and(|extension| extension == "py")
}

fn project_name(project: &Project<'_>) -> Option<String> {
    let declared = project.read("pyproject.toml").and_then(|text| {
        let settings: toml::Table = text.parse().ok()?;
        let section = settings.get("project").or_else(|| settings.get("tool")?.get("poetry"))?;
        Some(section.get("name")?.as_str()?.to_owned())
    });
    let assigned = || {
        let text =
            ["setup.cfg", "setup.py"].iter().filter_map(|file| project.read(file)).join("\n");
        let pattern = r#"(?m)^name\s*=\s*([\w.-]+)\s*$|\bname\s*=\s*["']([\w.-]+)["']"#;
        let pattern = regex::Regex::new(pattern).expect("the pattern is valid");
        let (_, [name]) = pattern.captures(&text)?.extract();
        Some(name.to_owned())
    };
    declared.or_else(assigned).map(|name| distribution::normalise(&name))
}

/// The folders that the commit's packages are imported from, relative to the tree.
fn source_folders(project: &Project<'_>, own: &[Distribution]) -> Vec<PathBuf> {
    let installed = own.iter().filter_map(|distribution| distribution.folder_in(project.host));
    let projects = installed.chain([PathBuf::new()]);
    let folders = projects.flat_map(|root| {
        // With an `__init__.py`, such a folder is a package itself.
        let nested = LAYOUTS.map(|layout| root.join(layout)).into_iter();
        nested.filter(|folder| !project.has(folder.join("__init__.py"))).chain([root])
    });
    let holds_python = |folder: &PathBuf| {
        project.files.iter().any(|file| file.starts_with(folder) && is_python(file))
    };
    folders.unique().filter(holds_python).collect()
}

/// Copies version files. One that git does not ignore is a source that this commit lacks.
fn borrow_generated(project: &mut Project<'_>) -> io::Result<()> {
    let host = project.host;
    let packages = project.folders_with("__init__.py");
    let candidates = packages.iter().flat_map(|package| GENERATED.map(|name| package.join(name)));
    let candidates =
        candidates.filter(|file| !project.has(file) && project.read_checkout(file).is_some());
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
    generated.try_for_each(|file| project.borrow_file(file))
}
