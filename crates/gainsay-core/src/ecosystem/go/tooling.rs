//! How Go projects are installed, built and tested.

use super::{go_test, lending};
use crate::ecosystem::Suite;
use crate::ecosystem::detect::SourceFolder;
use crate::ecosystem::tooling::{
    Build, Detection, ErrorPatterns, HarnessFiles, Layout, ReadFile, Tooling,
};

pub const TOOLING: Tooling = Tooling {
    lender: lending::LENDER,
    own_variables: &[],
    package_manager: None,
    layout: Layout {
        manifests: &[],
        download_lists: &["go.mod", "go.sum"],
        dependency_folders: &[],
        usually_ignored: &[],
        common_names: &[],
        package_name: Some(package_name),
    },
    build: Build {
        compiled_extensions: &["go"],
        program: Some("go"),
        names_files_from_package: true,
    },
    detection: Some(Detection { suites, is_fallback: false }),
    runners: &[go_test::RUNNER],
    harness: HarnessFiles {
        with_commands: &[],
        interpreters: &[],
        settings: &[],
        loaded_unasked: &[],
        shared: &[],
    },
    errors: ErrorPatterns {
        error_line: &["^panic:"],
        wrapper_line: &[],
        assertion: &[],
        place: &[],
        cannot_load: &[r"\[(build|setup) failed\]"],
        missing: &[r#"exec: "([\w.+-]+)": executable file not found"#],
        download: &["disabled by GOPROXY=off"],
        service: &[r"\b(dial|listen) (tcp|udp)"],
        access: &[r"open /\S+: permission denied"],
        git_call: &[],
    },
};

/// Each module is a suite, since a module leaves out the modules within it.
fn suites(root: SourceFolder) -> Vec<Suite> {
    let modules = root.all_with(&["go.mod"]);
    let suites = modules.filter_map(|module| module.suite(|_| Some(go_test::COMMAND.to_owned())));
    suites.map(|suite| suite.warmed_up_by("go test -exec true ./...")).collect()
}

pub fn package_name(read: ReadFile) -> Option<String> {
    let manifest = read("go.mod")?;
    let name = manifest.lines().find_map(|line| line.strip_prefix("module "))?;
    Some(name.trim().to_owned())
}
