//! The packages that a Python project asks for.

use std::str::FromStr;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::distribution;
use crate::base::paths;
use crate::base::text::pattern;
use crate::ecosystem::dependencies::{Declared, PackageManager, entries, items, pair};

pub const PACKAGE_MANAGER: PackageManager = PackageManager {
    reads,
    parse,
    listing_command: LISTING,
    is_in_range,
    usual_name: distribution::normalise,
};

const FILES: [&str; 5] = ["pyproject.toml", "uv.lock", "poetry.lock", "pdm.lock", "Pipfile.lock"];

const LISTING: &str = r#"python -c 'import importlib.metadata as m
for d in m.distributions(): print("installed", d.metadata["Name"], d.version)'"#;

static REQUIREMENT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^\s*(?<name>[A-Za-z0-9][\w.-]*)\s*(\[[^\]]*\])?\s*\(?(?<wanted>[^;#\\)]*?)(\s+--.*)?\s*([;#\\)]|$)",
    )
});

fn reads(path: &str) -> bool {
    FILES.contains(&paths::file_name(path)) || is_list_name(path)
}

/// Whether a path is that of a list of requirements or constraints.
pub fn is_list_name(path: &str) -> bool {
    (path.contains("requirements") || path.contains("constraints"))
        && (path.ends_with(".txt") || path.ends_with(".in"))
}

fn parse(path: &str, text: &str) -> Option<Declared> {
    Some(match paths::file_name(path) {
        "Pipfile.lock" => in_pipfile_lock(&serde_json::from_str(text).ok()?),
        "pyproject.toml" => in_pyproject(&toml::from_str(text).ok()?),
        name if name.ends_with(".lock") => in_python_lock(&toml::from_str(text).ok()?),
        _ => text.lines().filter_map(requirement).collect(),
    })
}

fn is_in_range(range: &str, version: &str) -> Option<bool> {
    let range = pep440_rs::VersionSpecifiers::from_str(range).ok()?;
    Some(range.contains(&version.parse().ok()?))
}

fn in_pipfile_lock(lock: &Value) -> Declared {
    let packages = entries(&lock["default"]).chain(entries(&lock["develop"]));
    packages.filter_map(|(name, package)| pair(name, &package["version"])).collect()
}

fn in_pyproject(manifest: &Value) -> Declared {
    let project = &manifest["project"];
    let groups =
        entries(&project["optional-dependencies"]).chain(entries(&manifest["dependency-groups"]));
    let lists = [&project["dependencies"]].into_iter().chain(groups.map(|(_, list)| list));
    let required = lists.flat_map(items).filter_map(|line| requirement(line.as_str()?));
    // Poetry's own ranges are another language, and its lock file has the versions.
    let poetry =
        entries(&manifest["tool"]["poetry"]["dependencies"]).filter(|(name, _)| *name != "python");
    required.chain(poetry.map(|(name, _)| (name.clone(), String::new()))).collect()
}

fn in_python_lock(lock: &Value) -> Declared {
    let is_own = |package: &&Value| {
        ["editable", "virtual"].iter().any(|kind| package["source"][kind].is_string())
    };
    let packages = items(&lock["package"]).filter(|package| !is_own(package));
    let locked =
        packages.filter_map(|package| pair(package["name"].as_str()?, &package["version"]));
    locked.map(|(name, version)| (name, format!("=={version}"))).collect()
}

fn requirement(line: &str) -> Option<(String, String)> {
    let found = REQUIREMENT.captures(line)?;
    Some((found["name"].to_owned(), found["wanted"].to_owned()))
}
