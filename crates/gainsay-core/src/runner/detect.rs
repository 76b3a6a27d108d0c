//! Works out a project's test commands from its files.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use serde_json::Value;

use super::{Suite, cargo, go, node, pytest, unittest};
use crate::domain::paths;
use crate::domain::text::pattern;

/// How many test files are opened to see what they are written for.
const SAMPLED_FILES: usize = 20;

const PYTHON_SETTINGS: [&str; 6] =
    ["pyproject.toml", "setup.cfg", "setup.py", "tox.ini", "pytest.ini", "manage.py"];

/// Folders whose manifests are not those of the project.
static FOREIGN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(^|/)(node_modules|vendor|third_party|examples?|docs?|fuzz|templates?|\.(?-u:\w)+)/")
});

static MAKE_TARGET: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?m)^([\w-]+ +)*test( +[\w-]+)* *:([^=]|$)"));

static BUILDS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\b(build|compile|generate|tsc|babel)\b"));

static ENDS_WITH_JEST: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(^|[ /])jest(\.js)?( [^&|;]*)?$"));

static BARE_TEST: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^(async )?def test|\bpytest\b"));

/// The suites of the project with these tracked files. `read` gives a file's text.
pub fn detect(paths: &[&str], read: &dyn Fn(&str) -> Option<String>) -> Vec<Suite> {
    let paths = paths.iter().copied().filter(|path| !FOREIGN.is_match(path)).sorted().collect_vec();
    let root = Folder { path: "", paths: &paths, read };
    let mut python = root.outermost_with(&PYTHON_SETTINGS, python_command);
    if python.is_empty() {
        python.extend(root.suite(python_command));
    }
    let mut npm = root.outermost_with(&["package.json"], npm_command);
    if npm.is_empty() {
        npm.extend(root.suite(node_command));
    }
    let cargo = root.outermost_with(&["Cargo.toml"], |_| Some(cargo::COMMAND.to_owned()));
    // A Go module leaves out the modules within it.
    let go = root.all_with(&["go.mod"]).filter_map(|it| it.suite(|_| Some(go::COMMAND.to_owned())));

    let mut suites = python.into_iter().chain(npm).chain(cargo).chain(go).collect_vec();
    if suites.iter().all(|suite| !suite.folder.is_empty()) {
        suites.extend(root.suite(make_command));
    }
    suites
}

#[derive(Clone, Copy)]
struct Folder<'a> {
    path: &'a str,
    /// All of the repository's, in order.
    paths: &'a [&'a str],
    read: &'a dyn Fn(&str) -> Option<String>,
}

impl<'a> Folder<'a> {
    fn text(self, name: &str) -> Option<String> {
        (self.read)(&format!("{}{name}", self.path))
    }

    /// The files below it, by their paths from it.
    fn files(self) -> impl Iterator<Item = &'a str> {
        let first = self.paths.partition_point(|path| *path < self.path);
        self.paths[first..].iter().map_while(move |path| path.strip_prefix(self.path))
    }

    fn all_with(self, manifests: &[&str]) -> impl Iterator<Item = Self> + use<'a> {
        let found = self.files().filter(|it| manifests.contains(&paths::file_name(it)));
        let folders = found.filter(|it| !paths::is_test(it)).map(paths::folder);
        folders.sorted().dedup().map(move |path| Self { path, ..self })
    }

    fn outermost_with(
        self,
        manifests: &[&str],
        command: fn(Folder) -> Option<String>,
    ) -> Vec<Suite> {
        let mut suites: Vec<Suite> = Vec::new();
        for folder in self.all_with(manifests) {
            if suites.last().is_none_or(|outer| !folder.path.starts_with(&outer.folder)) {
                suites.extend(folder.suite(command));
            }
        }
        suites
    }

    fn suite(self, command: fn(Folder) -> Option<String>) -> Option<Suite> {
        Some(Suite::in_folder(self.path, &command(self)?))
    }
}

fn python_command(folder: Folder) -> Option<String> {
    let is_test = |path: &&str| {
        pytest::collects(path) || matches!(paths::file_name(path), "test.py" | "tests.py")
    };
    let tests = folder.files().filter(is_test).collect_vec();
    let names_pytest = |name| folder.text(name).is_some_and(|text| text.contains("pytest"));
    let is_configured = PYTHON_SETTINGS.into_iter().any(names_pytest);
    let samples = tests.iter().take(SAMPLED_FILES).filter_map(|path| folder.text(path)).join("\n");

    if is_configured && folder.files().any(|it| paths::is_test(it) && it.ends_with(".py"))
        || tests.iter().any(|it| pytest::collects(it)) && BARE_TEST.is_match(&samples)
    {
        return Some(pytest::COMMAND.to_owned());
    }
    if !samples.contains("TestCase") {
        return None;
    }
    if folder.text("manage.py").is_some() {
        return Some("python manage.py test -v 2".to_owned());
    }
    // Discovery enters only packages, so it starts in the innermost folder that is none.
    let is_package = |path: &str| folder.text(&format!("{path}__init__.py")).is_some();
    let outermost = tests.iter().min_by_key(|path| path.matches('/').count())?;
    let mut start = paths::folder(outermost);
    while !start.is_empty() && is_package(start) {
        start = paths::folder(start.trim_end_matches('/'));
    }
    Some(match start.trim_end_matches('/') {
        "" => format!("{} discover -v", unittest::COMMAND),
        start => format!("{} discover -v -s {}", unittest::COMMAND, shell_words::quote(start)),
    })
}

/// The hooks around `npm test` mostly lint or audit, so only one that builds is run.
fn npm_command(folder: Folder) -> Option<String> {
    let manifest: Value = serde_json::from_str(&folder.text("package.json")?).ok()?;
    let script = |name: &str| manifest["scripts"][name].as_str();
    let test = script("test").filter(|test| !test.contains("no test specified"))?;
    let builds = script("pretest").is_some_and(|hook| BUILDS.is_match(hook));
    let has_hooks = script("pretest").or(script("posttest")).is_some();
    let parts = [
        (builds, "npm run pretest && "),
        (true, "npm test"),
        (has_hooks, " --ignore-scripts"),
        (ENDS_WITH_JEST.is_match(test), " -- --verbose"),
    ];
    Some(parts.into_iter().filter_map(|(applies, part)| applies.then_some(part)).collect())
}

fn node_command(folder: Folder) -> Option<String> {
    let is_script = |path: &&str| matches!(paths::extension(path), "js" | "mjs" | "cjs");
    let tests = folder.files().filter(is_script).filter(|path| paths::is_test(path));
    let mut samples = tests.take(SAMPLED_FILES).filter_map(|path| folder.text(path));
    samples.any(|text| text.contains("node:test")).then(|| node::COMMAND.to_owned())
}

fn make_command(folder: Folder) -> Option<String> {
    let makefile = ["GNUmakefile", "makefile", "Makefile"].iter().find_map(|it| folder.text(it))?;
    MAKE_TARGET.is_match(&makefile).then(|| "make test".to_owned())
}
