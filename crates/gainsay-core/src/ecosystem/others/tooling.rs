//! The little that is known of the tools of languages that have no folder of their own.

use crate::ecosystem::tooling::{Build, ErrorPatterns, HarnessFiles, Layout, Tooling};
use crate::sandbox::Lender;

pub static TOOLING: Tooling = Tooling {
    lender: Lender {
        system_paths: &[],
        etc_prefixes: &["perl"],
        installation_marks: &[],
        program_folders: &[],
        programs: &["perl"],
        network_variables: &[],
        toolchain: None,
    },
    own_variables: &[],
    package_manager: None,
    layout: Layout {
        manifests: &[],
        download_lists: &[],
        dependency_folders: &[],
        usually_ignored: &["/dist", "/build"],
        common_names: &[],
        package_name: None,
    },
    build: Build {
        compiled_extensions: &["cs", "f90", "m", "scala", "swift", "zig"],
        program: None,
        names_files_from_package: false,
    },
    detection: None,
    runners: &[],
    harness: HarnessFiles {
        with_commands: &[],
        interpreters: &["perl"],
        settings: &[],
        loaded_unasked: &[],
        shared: &[],
    },
    errors: ErrorPatterns {
        error_line: &[],
        wrapper_line: &[],
        assertion: &[],
        place: &[],
        cannot_load: &[],
        missing: &[],
        download: &[],
        service: &[],
        access: &[],
        git_call: &[],
    },
};
