//! Jest: a block for each file. Only with `--verbose` does it name the tests that pass.

use std::collections::{BTreeMap, VecDeque};
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::node_test::Nesting;
use crate::base::text::pattern;
use crate::domain::suite::TestId;
use crate::ecosystem::output::{part, sections, shared, sum_of};
use crate::ecosystem::tooling::{Runner, Selection};
use crate::ecosystem::{Failure, Results, Status};

pub const RUNNER: Runner = Runner {
    read,
    is_read_last: true,
    options: None,
    no_tests_exit_code: None,
    subtest_separator: Some(" › "),
    narrow: Some(narrow),
    #[cfg(test)]
    samples: &[("jest", include_str!("samples/jest.txt"))],
};

const FAILED_TO_LOAD: &str = "Test suite failed to run";

/// A project's name may stand before the file's, and the time after it.
static FILE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?m)^ ?(PASS|FAIL) +([\w@/-]+ +)?(\./)?(?<file>\S.*?\.[cm]?[jt]sx?)( \(.*\))?$|^Test Suites: ",
    )
});

static LISTED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?m)^(?<indent> +)(?<mark>✓ |✕ |○ skipped |✎ todo )?(?<title>\S.*?)( \(\d+ m?s\))?$")
});

static REPORT: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^  ● (?<name>.+)$"));

static CODE_OR_STACK: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\s*(>? *\d+ \||at )"));

static TOTALS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?m)^Test Suites: (?<files>.*)\nTests: +(?<tests>.*)"));

static RAN: LazyLock<Regex> = LazyLock::new(|| pattern(r"(\d+) (?:passed|failed)"));

static SKIPPED: LazyLock<Regex> = LazyLock::new(|| pattern(r"(\d+) (?:skipped|todo)"));

static STARTS_IT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(^|[ /])jest( -[^\s;&|]+)*$|\bnpm .*-- (\S+=false )*--verbose$"));

static COLLECTED: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(\.(test|spec)|(^|/)__tests__/.*)\.[cm]?[jt]sx?$"));

fn narrow(command: &str, selection: Selection) -> Option<String> {
    let arguments = match selection {
        _ if !STARTS_IT.is_match(command) => return None,
        // Patterns, unlike paths, pick only among the files that its settings call tests.
        Selection::Files(files) if files.iter().all(|file| COLLECTED.is_match(file)) => {
            let patterns = files.iter().map(|file| format!("/{}$", regex::escape(file)));
            format!("--passWithNoTests {}", shell_words::join(patterns))
        }
        Selection::Test(test) if !test.group.is_empty() => arguments_for(&test.group, &test.name),
        _ => return None,
    };
    Some(format!("{command} {arguments}"))
}

fn arguments_for(file: &str, name: &str) -> String {
    let only = format!("^{}$", regex::escape(&name.replace(" › ", " ")));
    let only = (!name.is_empty()).then_some(["-t", &only]).into_iter().flatten();
    shell_words::join(["--runTestsByPath", file].into_iter().chain(only))
}

fn read(output: &str, results: &mut Results) {
    if !TOTALS.is_match(output) {
        return;
    }
    // The summary repeats the failures.
    let listing = output.split("\nSummary of all failing tests\n").next().unwrap_or_default();
    for (heading, block) in sections(listing, &FILE) {
        if let Some(file) = heading.name("file") {
            read_file(shared(file.as_str()), block, results);
        }
    }
    for totals in TOTALS.captures_iter(output) {
        results.count(sum_of(&RAN, part(&totals, "tests")));
        results.count_skipped(sum_of(&SKIPPED, part(&totals, "tests")));
        let files = part(&totals, "files");
        results.stopped_early |= files.contains(" of ") && !files.contains("skipped");
    }
}

fn read_file(file: &str, block: &str, results: &mut Results) {
    let mut failures: BTreeMap<&str, VecDeque<Failure>> = BTreeMap::new();
    for (heading, report) in sections(block, &REPORT) {
        let name = match part(&heading, "name") {
            "Console" => continue,
            FAILED_TO_LOAD => "",
            name => name,
        };
        failures.entry(name).or_default().push_back(failure(file, name, &heading[0], report));
    }
    let listing = block.split("\n\n").next().unwrap_or_default();
    let mut nesting = Nesting::default();
    for line in LISTED.captures_iter(listing) {
        let name = nesting.enter(part(&line, "indent"), part(&line, "title"));
        let status = match part(&line, "mark") {
            "✓ " => Some(Status::Passed),
            "○ skipped " | "✎ todo " => Some(Status::Skipped),
            "✕ " => failures.get_mut(&*name).and_then(VecDeque::pop_front).map(Status::Failed),
            _ => None,
        };
        status.into_iter().for_each(|status| results.add(TestId::new(file, &name), status));
    }
    for (name, unlisted) in failures {
        for failure in unlisted {
            results.add(TestId::new(file, name), Status::Failed(failure));
        }
    }
}

fn failure(file: &str, name: &str, heading: &str, report: &str) -> Failure {
    let arguments = arguments_for(file, name);
    let message = report.lines().take_while(|line| !CODE_OR_STACK.is_match(line));
    Failure {
        message: message.map(str::trim).join("\n").trim().to_owned(),
        text: report.trim_matches('\n').to_owned(),
        sign: heading.trim().to_owned(),
        alone: Some(format!("npx --offline --no-install jest --verbose {arguments}")),
    }
}
