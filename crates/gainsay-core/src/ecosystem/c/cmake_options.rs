//! The options that the user chose for a CMake project, as the checkout's build folder shows them.

use std::collections::BTreeMap;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::cmake;
use crate::base::files;
use crate::base::text::pattern;
use crate::ecosystem::build_tools::{build_records, is_credential};
use crate::sandbox::PendingCommit;

pub const CACHE: &str = "CMakeCache.txt";

static ENTRY: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?mR)^([\w.+-]+):([A-Z]+)=(.*)$"));

static DECLARATION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?imx) ^[\ \t]* option \s*\(\s* (\w+) \s+ "(?:[^"\\]|\\.)*" \s* ([^\s)]*) \s*\)
        | ^[\ \t]* set \s*\(\s* (\w+) \s+ "?([^"\n)]*?)"? \s+ CACHE\b"#,
    )
});

/// Those of CMake's own settings that a user chooses. The rest follow from them.
static CHOSEN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x)^CMAKE_( BUILD_TYPE | (C|CXX)_(COMPILER|FLAGS|STANDARD) | \w+_LINKER_FLAGS
        | (MODULE|PREFIX)_PATH | TOOLCHAIN_FILE | POLICY_\w+ | POSITION_INDEPENDENT_CODE
        | UNITY_BUILD | DISABLE_FIND_PACKAGE_\w+ )$",
    )
});

static BUILDS_THE_TESTS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)(^|_)(BUILD|ENABLE|WITH)_(UNIT_?)?TEST(S|ING)?$|^[a-z0-9]+_(BUILD)?TESTS?$")
});

/// One of the checkout's build folders.
pub struct BuildFolder {
    path: PathBuf,
    cache: String,
}

impl BuildFolder {
    /// The one that was last configured for the project in `folder`.
    pub fn find(commit: &PendingCommit<'_>, folder: &str) -> Option<Self> {
        build_records(commit, folder, CACHE).into_iter().find_map(|file| {
            let found = Self { cache: files::read_text(&file)?, path: file.parent()?.to_owned() };
            let source = Path::new(found.value("CMAKE_HOME_DIRECTORY")?);
            (commit.host.in_checkout(source)? == Path::new(folder)).then_some(found)
        })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// What `FetchContent` has downloaded: the name of each project, and its sources.
    pub fn downloads(&self) -> impl Iterator<Item = (String, PathBuf)> {
        let folders = files::beneath(&self.path, Path::new("_deps")).map(|it| files::list(&it));
        folders.into_iter().flatten().filter(|it| files::is_folder(it)).filter_map(|sources| {
            Some((files::name(&sources).strip_suffix("-src")?.to_uppercase(), sources.clone()))
        })
    }

    /// The first of the libraries and programs that it holds, outside the tests.
    pub fn products(&self) -> impl Iterator<Item = String> {
        const MOST: usize = 20;
        let is_aside = |path: &Path| {
            matches!(files::name(path), "CMakeFiles" | "_deps" | ".git" | "test" | "tests")
        };
        let mut entries = files::walk_except(&self.path, is_aside).unwrap_or_default();
        entries.retain(|(path, found)| match path.extension() {
            Some(extension) => ["a", "dylib", "so"].iter().any(|known| extension == *known),
            None => found.is_file() && found.permissions().mode() & 0o100 != 0,
        });
        let names = entries.into_iter().map(|(path, _)| path.display().to_string());
        names.sorted_by_key(|name| (name.len(), name.clone())).take(MOST)
    }

    fn value(&self, name: &str) -> Option<&str> {
        self.entries().find(|[other, ..]| *other == name).map(|[_, _, value]| value)
    }

    /// The name, the type and the value of each entry.
    fn entries(&self) -> impl Iterator<Item = [&str; 3]> {
        ENTRY.captures_iter(&self.cache).map(|entry| entry.extract().1)
    }

    /// Whether a run can follow a value, if it is a path.
    fn is_usable(commit: &PendingCommit<'_>, value: &str) -> bool {
        let path = Path::new(value);
        match commit.host.in_checkout(path) {
            Some(relative) => commit.files.iter().any(|file| file.starts_with(relative)),
            None if path.is_absolute() => {
                path.canonicalize().is_ok_and(|real| commit.view.can_read(&real))
            }
            None => !value.ends_with("NOTFOUND"),
        }
    }
}

/// The arguments that configure the project as the user's build folder is, and with its tests.
pub fn arguments(
    commit: &PendingCommit<'_>,
    folder: &str,
    build: Option<&BuildFolder>,
) -> Vec<String> {
    let defaults = declared_defaults(commit, folder);
    let mut options: BTreeMap<&str, &str> = BTreeMap::new();
    for (name, _) in defaults.iter().filter(|(_, default)| *default == "OFF") {
        options.extend(BUILDS_THE_TESTS.is_match(name).then_some((name.as_str(), "ON")));
    }
    let mut arguments = Vec::new();
    if let Some(build) = build {
        for [name, kind, value] in build.entries() {
            let is_own = name.starts_with("CMAKE_") || name.starts_with("FETCHCONTENT_");
            let is_choice =
                if is_own { CHOSEN.is_match(name) } else { !matches!(kind, "INTERNAL" | "STATIC") };
            // What the user left alone is each side's to decide.
            let is_default = defaults.get(name).map_or(value.is_empty(), |it| it == normal(value));
            if is_choice
                && !is_default
                && !is_credential(name)
                && BuildFolder::is_usable(commit, value)
            {
                options.insert(name, value);
            }
        }
        let has_ninja = build.value("CMAKE_GENERATOR").is_some_and(|it| it.starts_with("Ninja"))
            && build
                .value("CMAKE_MAKE_PROGRAM")
                .is_some_and(|it| BuildFolder::is_usable(commit, it));
        arguments.extend(has_ninja.then(|| "-GNinja".to_owned()));
    }
    arguments.extend(options.into_iter().map(|(name, value)| format!("-D{name}={value}")));
    arguments
}

/// The default of each option, as the checkout has it, so that both sides get the same arguments.
fn declared_defaults(commit: &PendingCommit<'_>, folder: &str) -> BTreeMap<String, String> {
    let scripts = commit
        .files
        .iter()
        .filter(|file| file.starts_with(folder) && cmake::is_script(&file.to_string_lossy()));
    let mut defaults = BTreeMap::new();
    for script in scripts.filter_map(|file| commit.read_checkout(file)) {
        defaults.extend(declarations(&String::from_utf8_lossy(&script)));
    }
    defaults
}

fn declarations(script: &str) -> impl Iterator<Item = (String, String)> {
    DECLARATION.captures_iter(script).map(|declaration| {
        let [name, default] = declaration.extract().1;
        let is_option = declaration.get(1).is_some();
        let default = if is_option && default.is_empty() { "OFF" } else { normal(default) };
        (name.to_owned(), default.to_owned())
    })
}

fn normal(value: &str) -> &str {
    match value.to_uppercase().as_str() {
        "1" | "ON" | "TRUE" | "YES" => "ON",
        "0" | "OFF" | "FALSE" | "NO" => "OFF",
        _ => value,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn defaults_are_read_however_they_are_written() {
        let script = "option(A \"a (\\\"b\\\")\")\r\n  OPTION( B\n \"b\" true )\n# option(C \"c\")\n\
            set(D \"x y\" CACHE STRING \"d\")\nset(E 1)\noption(F \"f\" ${G})";
        let read =
            declarations(script).map(|(name, default)| format!("{name}={default}")).join(" ");
        assert_eq!(read, "A=OFF B=ON D=x y F=${G}");
    }
}
