//! CMake: how a project is built, and which command runs its tests.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::tooling::build_folder;
use crate::base::paths;
use crate::base::text::pattern;
use crate::ecosystem::Suite;
use crate::ecosystem::detect::SourceFolder;

pub const MANIFEST: &str = "CMakeLists.txt";

pub static ABOUT_TESTS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?imx) ^[\ \t]* (add_test|enable_testing|set_tests_properties|\w+_(discover|add)_tests) \s*\(
        | ^[\ \t]* include \s*\(\s* CTest \s*\)",
    )
});

static ADDS_A_TEST: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?im)^[ \t]*(\w*add_\w*tests?|\w+_discover_tests)\s*\("));

static CHECK_TARGET: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?m)^[ \t]*(?i:add_custom_target)\s*\(\s*check[\s)]"));

pub fn is_script(path: &str) -> bool {
    paths::file_name(path) == MANIFEST || paths::extension(path) == "cmake"
}

pub fn configure_and_build(build: &str) -> String {
    format!("${{GAINSAY_CMAKE:-cmake}} -S . -B {build} && cmake --build {build}")
}

pub fn suite(folder: SourceFolder) -> Option<Suite> {
    let scripts = folder.files().filter(|file| is_script(file));
    let scripts = scripts.filter_map(|file| folder.text(file)).join("\n");
    let has_ctest = ABOUT_TESTS.is_match(&scripts) && ADDS_A_TEST.is_match(&scripts);
    let build = build_folder(folder.files());
    // Such a target is there to build the tests that the usual build leaves out.
    let needs_target = !has_ctest || scripts.contains("EXCLUDE_FROM_ALL");
    let command = if needs_target && CHECK_TARGET.is_match(&scripts) {
        format!("cmake --build {build} --target check")
    } else if has_ctest {
        format!("ctest --test-dir {build}")
    } else {
        return None;
    };
    Some(folder.built_suite(&configure_and_build(build), &command))
}
