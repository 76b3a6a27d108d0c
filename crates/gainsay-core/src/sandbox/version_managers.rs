//! Finds the programs behind the shims of mise, asdf, and pyenv and its kin.
//!
//! No manager is started: it would obey the change's files, which can name code to run. Here they
//! can only choose among the versions that are installed.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use crate::base::environment::Environment;
use crate::base::files;
use crate::base::text::decode;

/// The names that one tool has in different managers.
const SYNONYMS: [&[&str]; 5] = [
    &["node", "nodejs", "nodenv"],
    &["go", "golang", "goenv"],
    &["python", "pyenv"],
    &["ruby", "rbenv"],
    &["java", "jenv"],
];

/// The installed version of one tool that its shims lead to.
pub struct ChosenVersion {
    pub prefix: PathBuf,
    pub programs: PathBuf,
}

/// What stands behind a folder on `PATH`, if that is a manager's folder of shims.
pub fn behind(shims: &Path, checkout: &Path, environment: &Environment) -> Vec<ChosenVersion> {
    let Some(root) = shims.parent().filter(|_| shims.ends_with("shims")) else { return Vec::new() };
    let manager = files::name(root).trim_start_matches('.');
    let tools = files::list(&root.join("installs")).into_iter();
    let tools = tools.map(|versions| (files::name(&versions).to_owned(), versions));
    let chosen = |(tool, versions): (String, PathBuf)| {
        let variables = [format!("{manager}_{tool}_VERSION"), format!("{tool}_VERSION")];
        let variables = variables.map(|name| name.to_uppercase());
        let named = variables.iter().filter_map(|name| environment.get(name)).map(str::to_owned);
        let home = environment.home();
        let own = home.iter().flat_map(|home| [home.to_path_buf(), home.join(".config")]);
        let folders = checkout.ancestors().map(Path::to_owned).chain(own);
        let pinned = folders.flat_map(|folder| pins_in(&folder, &tool));
        let mut wanted = named.chain(pinned).chain(first_word(&root.join("version")));
        let prefix = wanted.find_map(|version| installed(&versions, &version))??;
        Some(ChosenVersion { programs: programs_in(&prefix, shims)?, prefix })
    };
    tools.chain([(manager.to_owned(), root.join("versions"))]).filter_map(chosen).collect()
}

/// The versions of a tool that the files in one folder ask for.
fn pins_in(folder: &Path, tool: &str) -> Vec<String> {
    let alone = [tool];
    let names = SYNONYMS.into_iter().find(|names| names.contains(&tool)).unwrap_or(&alone);
    let read = |name: &str| read(&folder.join(name));
    let mut pins = Vec::new();
    for file in ["mise.local.toml", "mise.toml", ".mise.toml", "mise/config.toml"] {
        let settings = read(file).parse::<toml::Table>().unwrap_or_default();
        for pin in names.iter().filter_map(|name| settings.get("tools")?.get(name)) {
            let pin = pin.get(0).unwrap_or(pin);
            pins.extend(pin.get("version").unwrap_or(pin).as_str().map(str::to_owned));
        }
    }
    let listed = read(".tool-versions");
    let listed = listed.lines().filter_map(|line| line.split_whitespace().next_tuple());
    pins.extend(listed.filter(|(name, _)| names.contains(name)).map(|(_, pin)| pin.to_owned()));
    pins.extend(first_word(&folder.join(format!(".{}-version", names[0]))));
    pins
}

fn first_word(file: &Path) -> Option<String> {
    read(file).split_whitespace().next().map(str::to_owned)
}

/// A file of settings is often a link into a repository of them.
fn read(file: &Path) -> String {
    let bytes = file.canonicalize().ok().and_then(|real| files::read(&real));
    decode(&bytes.unwrap_or_default()).into_owned()
}

/// The newest installed version that `wanted` is the start of. `Some(None)` is the system's own.
fn installed(versions: &Path, wanted: &str) -> Option<Option<PathBuf>> {
    if wanted == "system" {
        return Some(None);
    }
    let start = format!("{}.", wanted.trim_start_matches('v'));
    let fits = |folder: &PathBuf| {
        wanted == "latest" || format!("{}.", files::name(folder)).starts_with(&start)
    };
    let numbers = |folder: &PathBuf| {
        files::name(folder).split('.').map(|part| part.parse::<u64>().ok()).collect_vec()
    };
    let newest = files::list(versions).into_iter().filter(fits).max_by_key(numbers)?;
    newest.canonicalize().ok().map(Some)
}

/// The folder of an installation that holds a program for which there is a shim.
fn programs_in(prefix: &Path, shims: &Path) -> Option<PathBuf> {
    let folders = [prefix.to_owned()].into_iter().chain(files::list(prefix));
    folders.flat_map(|folder| [folder.join("bin"), folder]).find(|folder| {
        files::list(folder).iter().any(|it| it.is_file() && shims.join(files::name(it)).exists())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nearest_pin_chooses_among_the_installed_versions() {
        let mise = ("mise/installs/node", "mise/shims");
        for ((versions, shims), file, pin, expected) in [
            (mise, "shop/mise.toml", "[tools]\nnode = '20'", Some("20.10.0")),
            (mise, "shop/.mise.toml", "tools.node = [{version = '20.9'}]", Some("20.9.0")),
            (mise, ".config/mise/config.toml", "tools.node = 'latest'", Some("22.1.0")),
            (mise, "shop/.tool-versions", "\u{feff}nodejs 20.9.0 # old\r\n", Some("20.9.0")),
            (mise, "shop/.tool-versions", "node ../../../shop", None),
            (mise, "shop/.tool-versions", "node 2", None),
            (
                (".asdf/installs/nodejs", ".asdf/shims"),
                ".tool-versions",
                "nodejs 22",
                Some("22.1.0"),
            ),
            ((".nodenv/versions", ".nodenv/shims"), "shop/.node-version", "v20", Some("20.10.0")),
            ((".nodenv/versions", ".nodenv/shims"), ".nodenv/version", "22.1.0", Some("22.1.0")),
            ((".nodenv/versions", ".nodenv/shims"), ".nodenv/version", "system", None),
        ] {
            let folder = tempfile::tempdir().unwrap();
            let home = folder.path().canonicalize().unwrap();
            let write = |path: String, text| files::create(&home.join(path), text, 0o755).unwrap();
            for version in ["20.9.0", "20.10.0", "22.1.0"] {
                write(format!("{versions}/{version}/bin/node"), "");
            }
            write(format!("{shims}/node"), "");
            write(file.to_owned(), pin);
            let environment = [("HOME", &home)].into_iter().collect();
            let chosen = behind(&home.join(shims), &home.join("shop"), &environment);
            assert_eq!(chosen.first().map(|it| files::name(&it.prefix)), expected, "{pin}");
        }
    }
}
