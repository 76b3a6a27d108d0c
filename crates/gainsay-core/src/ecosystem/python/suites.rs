//! Finds a Python project's test command.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::{extensions, pytest, unittest};
use crate::base::paths;
use crate::base::text::{has_word, pattern};
use crate::ecosystem::detect::{SAMPLED_FILES, SourceFolder};
use crate::ecosystem::{self, Suite};

pub const MANIFESTS: &[&str] =
    &["pyproject.toml", "setup.cfg", "setup.py", "tox.ini", "pytest.ini", "manage.py"];

static BARE_TEST: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^(async )?def test|\bpytest\b"));

pub fn detect(root: SourceFolder) -> Vec<Suite> {
    let mut suites = root.outermost_with(MANIFESTS, python_command);
    if suites.is_empty() {
        suites.extend(root.suite(python_command));
    }
    for suite in &mut suites {
        let build = extensions::build(&|name| root.text(&format!("{}{name}", suite.folder)));
        suite.build = build.map(|build| Suite::in_folder(&suite.folder, build).command);
    }
    suites
}

fn python_command(folder: SourceFolder) -> Option<String> {
    let is_test = |path: &&str| {
        pytest::collects(path) || matches!(paths::file_name(path), "test.py" | "tests.py")
    };
    let tests = folder.files().filter(is_test).collect_vec();
    let names_pytest = |name| folder.text(name).is_some_and(|text| text.contains("pytest"));
    let is_configured = MANIFESTS.iter().copied().any(names_pytest);
    let samples = tests.iter().take(SAMPLED_FILES).filter_map(|path| folder.text(path)).join("\n");

    if is_configured && folder.files().any(|path| ecosystem::is_test(path) && path.ends_with(".py"))
        || tests.iter().any(|path| pytest::collects(path)) && BARE_TEST.is_match(&samples)
    {
        return Some(pytest::COMMAND.to_owned());
    }
    if !samples.contains("TestCase") {
        return scripts_command(&tests, &samples);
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

/// Tests that need no runner: each is a script that asserts.
fn scripts_command(tests: &[&str], samples: &str) -> Option<String> {
    let mut commands = tests.iter().map(|path| shell_words::join(["python", path]));
    (tests.len() <= SAMPLED_FILES && has_word(samples, "assert")).then(|| commands.join(" && "))
}
