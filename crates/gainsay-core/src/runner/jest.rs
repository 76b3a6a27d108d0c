//! Jest: a block for each file. Only with `--verbose` does it name the tests that pass.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::node::Nesting;
use super::{Failure, Results, Status, TestId, part, sections, shared};
use crate::domain::text::pattern;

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

pub fn read(output: &str, results: &mut Results) {
    if !TOTALS.is_match(output) {
        return;
    }
    for (heading, block) in sections(output, &FILE) {
        if let Some(file) = heading.name("file") {
            read_file(shared(file.as_str()), block, results);
        }
    }
    for totals in TOTALS.captures_iter(output) {
        let numbers = RAN.captures_iter(part(&totals, "tests"));
        results.count(numbers.filter_map(|it| it[1].parse().ok()).fold(0, usize::saturating_add));
        let files = part(&totals, "files");
        results.stopped_early |= files.contains(" of ") && !files.contains("skipped");
    }
}

fn read_file(file: &str, block: &str, results: &mut Results) {
    let listing = block.split("\n\n").next().unwrap_or_default();
    let mut nesting = Nesting::default();
    for line in LISTED.captures_iter(listing) {
        let test = TestId::new(file, &nesting.enter(part(&line, "indent"), part(&line, "title")));
        match part(&line, "mark") {
            "✓ " => results.record(test, Status::Passed),
            "○ skipped " => results.record(test, Status::Skipped),
            _ => {}
        }
    }
    for (heading, report) in sections(block, &REPORT) {
        let name = match part(&heading, "name") {
            "Console" => continue,
            FAILED_TO_LOAD => "",
            name => name,
        };
        let only = format!("^{}$", regex::escape(&name.replace(" › ", " ")));
        let only = (!name.is_empty()).then_some(["-t", &only]).into_iter().flatten();
        let arguments = shell_words::join(["--runTestsByPath", file].into_iter().chain(only));
        let message = report.lines().take_while(|line| !CODE_OR_STACK.is_match(line));
        let failure = Failure {
            message: message.map(str::trim).join("\n").trim().to_owned(),
            text: report.trim_matches('\n').to_owned(),
            sign: heading[0].trim().to_owned(),
            alone: Some(format!("npx --offline --no-install jest --verbose {arguments}")),
        };
        results.record(TestId::new(file, name), Status::Failed(failure));
    }
}
