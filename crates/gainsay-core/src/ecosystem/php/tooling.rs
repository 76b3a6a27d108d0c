//! How PHP projects are installed and tested.

use super::{dependencies, lending, phpunit};
use crate::ecosystem::tooling::{
    Build, Detection, ErrorPatterns, HarnessFiles, Layout, ReadFile, Tooling,
};

pub const TOOLING: Tooling = Tooling {
    lender: lending::LENDER,
    own_variables: &[],
    package_manager: Some(&dependencies::PACKAGE_MANAGER),
    layout: Layout {
        manifests: &[dependencies::MANIFEST],
        download_lists: &[],
        dependency_folders: &[],
        usually_ignored: &[".phpunit.cache", ".phpunit.result.cache"],
        common_names: &[],
        package_name: Some(package_name),
    },
    build: Build { compiled_extensions: &[], program: None, names_files_from_package: false },
    detection: Some(Detection { suites: phpunit::suites, is_fallback: false }),
    runners: &[phpunit::RUNNER],
    harness: HarnessFiles {
        with_commands: &[],
        interpreters: &["php"],
        settings: &[r"phpunit(\.dist)?\.xml.*"],
        loaded_unasked: &["Pest.php"],
        shared: &[],
    },
    errors: ErrorPatterns {
        error_line: &["^(PHP )?(Fatal|Parse) error"],
        wrapper_line: &[],
        assertion: &["Failed asserting"],
        place: &[r"([\w@./+-]+\.php) on line (\d+)"],
        cannot_load: &["Parse error:", "Failed opening required", r#"Class "[\w\\]+" not found"#],
        missing: &[],
        download: &[r"vendor/autoload\.php"],
        service: &[],
        access: &[],
        git_call: &[],
    },
};

fn package_name(read: ReadFile) -> Option<String> {
    let manifest: serde_json::Value = serde_json::from_str(&read(dependencies::MANIFEST)?).ok()?;
    Some(manifest["name"].as_str()?.to_owned())
}
