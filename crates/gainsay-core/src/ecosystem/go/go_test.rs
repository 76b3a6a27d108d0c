//! `go test`: each package's tests, and then a line that names the package.

use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use crate::base::paths;
use crate::base::text::{clip, pattern};
use crate::domain::suite::TestId;
use crate::ecosystem::output::{part, sections, shared};
use crate::ecosystem::tooling::{Runner, Selection};
use crate::ecosystem::{Failure, Results, Status, headline};

pub const RUNNER: Runner = Runner {
    read,
    is_read_last: false,
    options: Some(OPTIONS),
    no_tests_exit_code: None,
    subtest_separator: Some("/"),
    narrow: Some(narrow),
    #[cfg(test)]
    samples: &[("go", include_str!("samples/go.txt"))],
};

pub const COMMAND: &str = "go test ./...";

const OPTIONS: &str = r#"GOFLAGS="$GOFLAGS -v""#;

/// One package's errors may stand for those of all others.
const ERROR_BYTES: usize = 2000;

static PACKAGE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?m)^(?<word>ok  |FAIL|\?   )\t(?<package>\S+)(?<rest>.*)$"));

static EVENT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?m)^ *(=== [A-Z]+ +|--- (?<word>PASS|FAIL|SKIP): )(?<name>\S+).*\n|^(FAIL|PASS)$")
});

static COMPILER_ERRORS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?m)^# \[?(?<package>[^\s\]]+).*(?<errors>(\n(\S+\.go:|\t).*)+)"));

static LOGGED_AT: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^\s*\S+\.go:\d+(:\d+)?: "));

/// A file brings the rest of its package along.
fn narrow(command: &str, selection: Selection) -> Option<String> {
    let Selection::Files(files) = selection else { return None };
    let start = command.strip_suffix(" ./...").filter(|start| start.starts_with("go test"))?;
    let packages = files.iter().map(|file| format!("./{}", paths::folder(file))).unique();
    let takes = |file: &&str| file.ends_with("_test.go") && !file.contains("testdata/");
    files.iter().all(takes).then(|| format!("{start} {}", shell_words::join(packages)))
}

fn read(output: &str, results: &mut Results) {
    let errors = COMPILER_ERRORS.captures_iter(output);
    let errors =
        errors.map(|found| (part(&found, "package"), clip(part(&found, "errors"), ERROR_BYTES)));
    let errors = errors.collect_vec();
    let by_package: HashMap<_, _> = errors.iter().map(|(package, text)| (*package, text)).collect();
    let mut start = 0;
    for line in PACKAGE.captures_iter(output) {
        let package = shared(part(&line, "package"));
        let printed = &output[start..line.get_match().start()];
        start = line.get_match().end();
        let (ran, has_failure) = read_package(package, printed, results);
        let is_unlisted = ran == 0 && part(&line, "word") == "ok  " && !printed.contains("=== RUN");
        results.count(ran + usize::from(is_unlisted && !part(&line, "rest").contains("no tests")));

        if part(&line, "word") == "FAIL" && !has_failure {
            // A package also fails to build when one that it imports does.
            let errors =
                by_package.get(package).copied().or(errors.first().map(|(_, errors)| errors));
            let errors = errors.filter(|_| part(&line, "rest").ends_with("failed]"));
            let text = errors.map_or(printed, |errors| errors).trim();
            let message = if errors.is_some() { text } else { headline(text) };
            let failure = Failure {
                message: LOGGED_AT.replace_all(message, "").into_owned(),
                text: text.to_owned(),
                sign: format!("FAIL\t{package}"),
                alone: Some(format!("go test {}", shell_words::quote(package))),
            };
            results.record(TestId::new(package, ""), Status::Failed(failure));
        }
        results.stopped_early |= has_failure && printed.contains("\npanic: ");
    }
}

/// Returns how many tests ran, and whether one failed.
fn read_package(package: &str, output: &str, results: &mut Results) -> (usize, bool) {
    let events = sections(output, &EVENT);
    // Parallel tests take turns to print.
    let mut printed: HashMap<&str, String> = HashMap::new();
    for (event, text) in &events {
        printed.entry(part(event, "name")).or_default().push_str(text);
    }
    let named = |word| {
        let events = events.iter().filter(move |(event, _)| part(event, "word") == word);
        events.map(|(event, _)| part(event, "name"))
    };
    named("PASS").for_each(|name| results.record(TestId::new(package, name), Status::Passed));
    named("SKIP").for_each(|name| results.record(TestId::new(package, name), Status::Skipped));
    results.count_skipped(named("SKIP").count());

    // A test fails with its subtests, which say more.
    let failed: BTreeSet<_> = named("FAIL").collect();
    let is_parent = |name: &str| {
        let start = format!("{name}/");
        failed.range(start.as_str()..).next().is_some_and(|next| next.starts_with(&start))
    };
    for &name in failed.iter().filter(|name| !is_parent(name)) {
        let text = printed[name].trim_matches('\n');
        let message = text.split("\n\ngoroutine ").next().unwrap_or_default();
        let only = name.split('/').map(|level| format!("^{}$", regex::escape(level))).join("/");
        let failure = Failure {
            message: LOGGED_AT.replace_all(message, "").into_owned(),
            text: text.to_owned(),
            sign: format!("--- FAIL: {name} "),
            alone: Some(shell_words::join(["go", "test", "-run", &only, package])),
        };
        results.record(TestId::new(package, name), Status::Failed(failure));
    }
    (named("PASS").count() + named("FAIL").count(), !failed.is_empty())
}
