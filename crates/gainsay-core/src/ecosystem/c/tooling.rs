//! How C and C++ projects are built and tested.

use super::{cmake, ctest, lending, meson};
use crate::ecosystem::Suite;
use crate::ecosystem::detect::SourceFolder;
use crate::ecosystem::harness::restore_lines;
use crate::ecosystem::tooling::{
    Build, Detection, ErrorPatterns, HarnessFiles, Layout, SharedFile, Tooling,
};

pub const TOOLING: Tooling = Tooling {
    lender: lending::LENDER,
    own_variables: &[],
    package_manager: None,
    layout: Layout {
        manifests: &[cmake::MANIFEST, meson::MANIFEST],
        download_lists: &[],
        dependency_folders: &[],
        usually_ignored: &["CMakeFiles", "*.o"],
        common_names: &["include"],
        package_name: None,
    },
    build: Build {
        compiled_extensions: &["c", "cc", "cpp", "cxx"],
        program: None,
        names_files_from_package: true,
    },
    detection: Some(Detection { suites, is_fallback: false }),
    runners: &[ctest::RUNNER, meson::RUNNER],
    harness: HarnessFiles {
        with_commands: &[],
        interpreters: &[],
        settings: &[r"CTestCustom\.cmake"],
        loaded_unasked: &[],
        shared: &[SharedFile { names: &[cmake::MANIFEST, meson::MANIFEST], restore }],
    },
    errors: ErrorPatterns {
        error_line: &[
            "^CMake Error",
            "undefined reference to",
            r"\bAssertion .* failed",
            r"^\S+:\d+: ?(Failure|FAILED|ERROR)",
        ],
        wrapper_line: &["^ninja: ", "^FAILED: ", "^Errors while running CTest"],
        assertion: &[],
        place: &[],
        cannot_load: &[
            "undefined reference to",
            r"^\S+\.[ch](c|h|pp|xx)?:\d+:\d+: (fatal )?error:",
            "error while loading shared libraries",
        ],
        missing: &[
            r"fatal error: ([\w./+-]+): No such file",
            r"ERROR: Dependency .([\w.+-]+). not found",
        ],
        download: &[],
        service: &[],
        access: &[],
        git_call: &[],
    },
};

/// Where a project is built. It is no folder that holds any of its `files`.
pub fn build_folder<'a>(files: impl Iterator<Item = &'a str>) -> &'static str {
    let mut names = files.filter_map(|file| file.split('/').next());
    if names.any(|name| name.eq_ignore_ascii_case("build")) { "build-for-tests" } else { "build" }
}

fn suites(root: SourceFolder) -> Vec<Suite> {
    let manifests = [cmake::MANIFEST, meson::MANIFEST];
    root.outermost_projects(&manifests, |folder| {
        let with_cmake = folder.text(cmake::MANIFEST).and_then(|_| cmake::suite(folder));
        with_cmake.or_else(|| folder.text(meson::MANIFEST).and_then(|_| meson::suite(folder)))
    })
}

fn restore(base: &str, head: &str, moved: &[&str]) -> Option<String> {
    Some(restore_lines(base, head, moved, |changed, _| {
        // A test may be commented out.
        let changed = changed.replace('#', "");
        cmake::ABOUT_TESTS.is_match(&changed) || meson::ADDS_A_TEST.is_match(&changed)
    }))
}
