//! Finds the suite of a project that Make builds, with or without Autotools.

use std::sync::LazyLock;

use regex::Regex;

use super::tooling::MAKEFILES;
use crate::base::paths;
use crate::base::text::pattern;
use crate::ecosystem::Suite;
use crate::ecosystem::detect::SourceFolder;

pub const AUTOCONF: &str = "configure.ac";

const MAKE: &str = "make -j\"$(getconf _NPROCESSORS_ONLN)\"";

static RULE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?m)^(?<targets>[\w$][^:=#\n]*)::?(?<needs>([^:=\n][^=\n]*)?)$"));

static AUTOMAKE_TESTS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?m)^\s*(TESTS\s*\+?=|check(-local)?:)"));

pub fn suites(root: SourceFolder) -> Vec<Suite> {
    with_makefile(root).or_else(|| with_autotools(root)).into_iter().collect()
}

fn with_makefile(folder: SourceFolder) -> Option<Suite> {
    let makefile = MAKEFILES.iter().find_map(|name| folder.text(name))?;
    let rules = RULE.captures_iter(&makefile);
    let rules: Vec<_> =
        rules.map(|rule| (words(&rule["targets"]), words(&rule["needs"]))).collect();
    let has = |target: &str| rules.iter().any(|(targets, _)| targets.iter().any(|it| it == target));
    let is_compiled =
        folder.files().any(|file| matches!(paths::extension(file), "c" | "cc" | "cpp" | "cxx"));
    // In other languages, `check` is as often a linter.
    let names = if is_compiled { &["test", "check"][..] } else { &["test"] };
    let command = format!("make {}", names.iter().find(|name| has(name))?);

    let (first, needs) = rules.iter().find(|(targets, _)| !targets.concat().contains('%'))?;
    let is_no_build = |target: &String| {
        matches!(target.as_str(), "check" | "clean" | "help" | "install" | "test" | "usage")
    };
    Some(if is_compiled && !first.iter().chain(needs).any(is_no_build) {
        // Not every Makefile can be made in parallel.
        folder.built_suite(&format!("{MAKE} || make"), &command)
    } else {
        Suite::new(command)
    })
}

fn with_autotools(folder: SourceFolder) -> Option<Suite> {
    folder.text(AUTOCONF)?;
    let makefiles = folder
        .files()
        .filter(|file| matches!(paths::file_name(file), "Makefile.am" | "Makefile.in"));
    makefiles.filter_map(|file| folder.text(file)).find(|text| AUTOMAKE_TESTS.is_match(text))?;
    let build = format!("${{GAINSAY_CONFIGURE:-./configure}} && {MAKE}");
    Some(folder.built_suite(&build, "make -k check VERBOSE=1"))
}

fn words(text: &str) -> Vec<String> {
    text.split_whitespace().map(str::to_owned).collect()
}
