//! Finds the environment that Poetry keeps for a project, outside its folder.

use std::path::{Path, PathBuf};

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE;
use ring::digest::{SHA256, digest};

use crate::base::files;
use crate::sandbox::{Host, paths};

/// The environments of the project in a folder, the one in use first.
pub fn environments(host: &Host, project: &Path) -> Vec<PathBuf> {
    let Some(folder) = folder_of_environments(host) else { return Vec::new() };
    // Each is named `PROJECT-HASH-pyVERSION`, with a hash of the project's path.
    let mark = format!("-{}-py", &URL_SAFE.encode(digest(&SHA256, paths::bytes(project)))[..8]);
    let mut found = files::list(&folder);
    found.retain(|environment| files::name(environment).contains(&mark));

    let chosen = files::read_text(&folder.join("envs.toml")).unwrap_or_default();
    let chosen: toml::Table = chosen.parse().unwrap_or_default();
    let is_chosen = |environment: &PathBuf| {
        let (name, version) = files::name(environment).rsplit_once("-py")?;
        Some(chosen.get(name)?.get("minor")?.as_str()? == version)
    };
    found.sort_by_key(|environment| is_chosen(environment) != Some(true));
    found
}

fn folder_of_environments(host: &Host) -> Option<PathBuf> {
    let variable = |name| host.environment.get(name).map(PathBuf::from);
    let usual = if cfg!(target_os = "macos") { "Library/Caches" } else { ".cache" };
    let caches = || variable("XDG_CACHE_HOME").or_else(|| Some(host.home.as_ref()?.join(usual)));
    let cache = || variable("POETRY_CACHE_DIR").or_else(|| Some(caches()?.join("pypoetry")));
    variable("POETRY_VIRTUALENVS_PATH").or_else(|| Some(cache()?.join("virtualenvs")))
}
