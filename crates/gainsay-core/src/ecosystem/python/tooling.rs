//! How Python projects are installed, built and tested.

use std::sync::LazyLock;

use regex::Regex;

use super::{dependencies, lending, pytest, suites, unittest};
use crate::base::text::pattern;
use crate::ecosystem::harness::restore_toml;
use crate::ecosystem::layout::name_in_toml;
use crate::ecosystem::tooling::{
    Build, Detection, ErrorPatterns, HarnessFiles, Layout, ReadFile, SharedFile, Tooling,
};

pub const TOOLING: Tooling = Tooling {
    lender: lending::LENDER,
    own_variables: &["VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT"],
    package_manager: Some(&dependencies::PACKAGE_MANAGER),
    layout: Layout {
        manifests: suites::MANIFESTS,
        download_lists: &[],
        dependency_folders: &[],
        usually_ignored: &[
            ".venv",
            "venv",
            "__pycache__",
            ".tox",
            ".mypy_cache",
            ".pytest_cache",
            ".ruff_cache",
        ],
        common_names: &["__init__"],
        package_name: Some(package_name),
    },
    build: Build { compiled_extensions: &["pyx"], program: None, names_files_from_package: false },
    detection: Some(Detection { suites: suites::detect, is_fallback: false }),
    runners: &[pytest::RUNNER, unittest::RUNNER],
    harness: HarnessFiles {
        with_commands: &["tox.ini"],
        interpreters: &["python", "python3"],
        settings: &[
            r"\.?pytest\.(ini|toml)",
            r"tox\.ini",
            r"noxfile\.py",
            r"(site|user)customize\.py",
        ],
        loaded_unasked: &["conftest.py"],
        shared: &[
            SharedFile { names: &["pyproject.toml"], restore: restore_pyproject },
            SharedFile { names: &["setup.cfg"], restore: restore_setup_cfg },
        ],
    },
    errors: ErrorPatterns {
        error_line: &[r"^E\s+[\w.]*(Error|Exception)(:|$| \[)"],
        wrapper_line: &[],
        assertion: &["failed: did not", "regex pattern"],
        place: &[r#"File "([^"\n]+)", line (\d+)"#],
        cannot_load: &[
            r"\b(Import|ModuleNotFound|Indentation)Error\b",
            "No module named",
            r"module '[\w.]+' has no attribute",
            "can't open file",
        ],
        missing: &[r"No module named '?([\w.]+)"],
        download: &[],
        service: &[
            r"\b(gaierror|ServerSelectionTimeoutError)\b",
            "failed to establish a new connection",
            "urlopen error",
        ],
        access: &[r"\[Errno 13\]"],
        git_call: &[r"\['git', "],
    },
};

static PYTEST_SECTION: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?m)^\[tool:pytest\].*(\n([^\[\n].*)?)*"));

fn package_name(read: ReadFile) -> Option<String> {
    name_in_toml(&read("pyproject.toml")?, "project")
}

fn restore_pyproject(base: &str, head: &str, _moved: &[&str]) -> Option<String> {
    restore_toml(base, head, &["tool.pytest", "tool.tox"])
}

fn restore_setup_cfg(base: &str, head: &str, _moved: &[&str]) -> Option<String> {
    let [old, new] =
        [base, head].map(|text| PYTEST_SECTION.find(text).map(|section| section.as_str()));
    let rest = PYTEST_SECTION.replace(head, "");
    (old != new).then(|| format!("{rest}\n{}", old.unwrap_or_default()))
}
