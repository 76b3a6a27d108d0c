//! How Rust projects are installed, built and tested.

use super::{cargo_test, lending};
use crate::ecosystem::Suite;
use crate::ecosystem::detect::SourceFolder;
use crate::ecosystem::harness::restore_toml;
use crate::ecosystem::layout::name_in_toml;
use crate::ecosystem::tooling::{
    Build, Detection, ErrorPatterns, HarnessFiles, Layout, ReadFile, SharedFile, Tooling,
};

pub const TOOLING: Tooling = Tooling {
    lender: lending::LENDER,
    own_variables: &[],
    package_manager: None,
    layout: Layout {
        manifests: &[],
        download_lists: &["Cargo.toml", "Cargo.lock"],
        dependency_folders: &[],
        usually_ignored: &["/target"],
        common_names: &["mod", "crates"],
        package_name: Some(package_name),
    },
    build: Build {
        compiled_extensions: &["rs"],
        program: Some("cargo"),
        names_files_from_package: false,
    },
    detection: Some(Detection { suites, is_fallback: false }),
    runners: &[cargo_test::RUNNER],
    harness: HarnessFiles {
        with_commands: &[],
        interpreters: &[],
        settings: &[r"nextest\.toml"],
        loaded_unasked: &[],
        shared: &[SharedFile { names: &["Cargo.toml"], restore: restore_manifest }],
    },
    errors: ErrorPatterns {
        error_line: &[r"\berror\[\w+\]:"],
        wrapper_line: &[],
        assertion: &[],
        place: &[],
        cannot_load: &["could not compile"],
        missing: &[],
        download: &["you're using offline mode", "--offline was specified", "in the offline mode"],
        service: &["failed to lookup address"],
        access: &[r"os error 13\)", "code: 13, kind"],
        git_call: &[],
    },
};

fn suites(root: SourceFolder) -> Vec<Suite> {
    let suites = root.outermost_with(&["Cargo.toml"], |_| Some(cargo_test::COMMAND.to_owned()));
    suites.into_iter().map(|suite| suite.warmed_up_by("cargo test --workspace --no-run")).collect()
}

pub fn package_name(read: ReadFile) -> Option<String> {
    name_in_toml(&read("Cargo.toml")?, "package")
}

fn restore_manifest(base: &str, head: &str, _moved: &[&str]) -> Option<String> {
    let keys = ["test", "package.autotests", "lib.test", "lib.doctest", "lib.harness"];
    restore_toml(base, head, &keys)
}
