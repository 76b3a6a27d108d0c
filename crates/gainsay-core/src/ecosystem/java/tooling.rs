//! How Java and Kotlin projects are built and tested.

use std::sync::LazyLock;

use regex::Regex;

use super::{gradle, lending, maven};
use crate::base::paths;
use crate::base::text::pattern;
use crate::ecosystem::detect::SourceFolder;
use crate::ecosystem::harness::restore_lines;
use crate::ecosystem::tooling::{
    Build, Detection, ErrorPatterns, HarnessFiles, Layout, SharedFile, Tooling,
};
use crate::ecosystem::{Suite, is_test};

const MANIFESTS: &[&str] = &[
    maven::MANIFEST,
    "build.gradle",
    "build.gradle.kts",
    "settings.gradle",
    "settings.gradle.kts",
];

pub const TOOLING: Tooling = Tooling {
    lender: lending::LENDER,
    own_variables: &["GRADLE_USER_HOME", "JAVA_HOME"],
    package_manager: None,
    layout: Layout {
        manifests: MANIFESTS,
        download_lists: &[
            maven::MANIFEST,
            "build.gradle",
            "build.gradle.kts",
            "libs.versions.toml",
        ],
        dependency_folders: &[],
        usually_ignored: &[".gradle", "*.class"],
        common_names: &["com", "java", "kotlin", "org", "resources"],
        package_name: Some(maven::package_name),
    },
    build: Build {
        compiled_extensions: &["java", "kt"],
        program: None,
        names_files_from_package: true,
    },
    detection: Some(Detection { suites, is_fallback: false }),
    runners: &[maven::RUNNER, gradle::RUNNER],
    harness: HarnessFiles {
        with_commands: &[],
        interpreters: &[],
        settings: &[r"junit-platform\.properties", r"testng\.xml"],
        loaded_unasked: &[],
        shared: &[SharedFile {
            names: &[maven::MANIFEST, "build.gradle", "build.gradle.kts", "maven.config"],
            restore,
        }],
    },
    errors: ErrorPatterns {
        error_line: &[r"^\[ERROR\] .*\w\.\w", "^Exception in thread", "^e: ", "^> Could not "],
        wrapper_line: &[r"^\[INFO\]", "^BUILD FAILED", "^FAILURE: Build"],
        assertion: &[r"(java\.lang|org\.opentest4j)\.Assertion"],
        place: &[],
        cannot_load: &[
            "cannot find symbol",
            "COMPILATION ERROR",
            "Compilation failed",
            "Could not find or load main class",
        ],
        missing: &[],
        download: &["in offline mode", "available for offline mode"],
        service: &[r"\bUnknownHostException\b"],
        access: &[],
        git_call: &[],
    },
};

/// The settings of either tool that choose tests, or forgive their failures.
static STEERS_TESTS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x) skipTests | maven\.test\. | testFailureIgnore | ignoreFailures | (?i:excludedGroups)
        | (in|ex)clude(Tags|Categories|TestsMatching) | \btest\.(enabled|onlyIf)
        | (in|ex)clude\b.*Test",
    )
});

fn suites(root: SourceFolder) -> Vec<Suite> {
    root.outermost_projects(MANIFESTS, |folder| {
        let is_code =
            |file: &str| matches!(paths::extension(file), "groovy" | "java" | "kt" | "scala");
        folder.files().find(|file| is_code(file) && is_test(file))?;
        maven::suite(folder).or_else(|| Some(gradle::suite(folder)))
    })
}

fn restore(base: &str, head: &str, moved: &[&str]) -> Option<String> {
    Some(restore_lines(base, head, moved, |changed, _| STEERS_TESTS.is_match(changed)))
}
