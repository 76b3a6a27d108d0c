//! How Make projects are installed, built and tested.

use super::{automake, lending, suites};
use crate::ecosystem::harness::{ABOUT_TESTS, restore_lines};
use crate::ecosystem::tooling::{
    Build, Detection, ErrorPatterns, HarnessFiles, Layout, SharedFile, Tooling,
};

pub const TOOLING: Tooling = Tooling {
    lender: lending::LENDER,
    own_variables: &[],
    package_manager: None,
    layout: Layout {
        manifests: &[],
        download_lists: &[],
        dependency_folders: &[],
        usually_ignored: &[],
        common_names: &[],
        package_name: None,
    },
    build: Build { compiled_extensions: &[], program: None, names_files_from_package: false },
    detection: Some(Detection { suites: suites::suites, is_fallback: true }),
    runners: &[automake::RUNNER],
    harness: HarnessFiles {
        with_commands: MAKEFILES,
        interpreters: &[],
        settings: &[],
        loaded_unasked: &[],
        shared: &[SharedFile { names: MAKEFILES, restore: restore_makefile }],
    },
    errors: ErrorPatterns {
        error_line: &[],
        wrapper_line: &[r"^g?make(\[\d+\])?:"],
        assertion: &[],
        place: &[],
        cannot_load: &["No rule to make target"],
        missing: &[r"^make.*: ([\w.+-]+): No such file"],
        download: &[],
        service: &[],
        access: &[],
        git_call: &[],
    },
};

pub const MAKEFILES: &[&str] = &["GNUmakefile", "makefile", "Makefile"];

fn restore_makefile(base: &str, head: &str, moved: &[&str]) -> Option<String> {
    Some(restore_lines(base, head, moved, is_about_tests))
}

/// Whether changed lines speak of tests, or are commands of a rule that does.
fn is_about_tests(changed: &str, above: &[&str]) -> bool {
    let rule = above.iter().rfind(|line| !line.starts_with('\t')).copied().unwrap_or_default();
    changed.starts_with('\t') && ABOUT_TESTS.is_match(rule) || ABOUT_TESTS.is_match(changed)
}
