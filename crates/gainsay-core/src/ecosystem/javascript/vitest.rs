//! Vitest: a line for each test, and then a report on each failure. Only its `verbose` reporter
//! names the tests that pass.

use std::collections::{BTreeMap, VecDeque};
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use crate::base::text::{clip, pattern};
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
    samples: &[("vitest", include_str!("samples/vitest.txt"))],
};

pub const FLAGS: &str = "--run --reporter=verbose";

/// One report may stand for any number of tests.
const REPORT_BYTES: usize = 4000;

/// A project's name may stand before the file's: within bars, or as a coloured label.
const FILE: &str = r"(\|[^|\n]+\| | \S[^\n>]*?  )?(?<file>[^\s>][^\n>]*?\.[a-z]+)(:\d+:\d+)?";

static LISTED: LazyLock<Regex> = LazyLock::new(|| {
    let remarks = r"( \d+ms( \(re(try|peat) x\d+\))*( \d+ MB heap used)?)?";
    pattern(&format!(r"(?m) (?<mark>[✓×↓□]) {FILE} > (?<name>.*?){remarks}$"))
});

static HEADING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&format!(
        r"(?m)^ (?<sign>FAIL  {FILE}( > (?<name>.*)| \[ .* \]))$|^⎯+( Failed (?<kind>Suites|Tests) \d+ )?.*"
    ))
});

static TOTALS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?m)^ Test Files  (?<files>.*)\n +Tests  (?<tests>.*?)( \((?<all>\d+)\))?$")
});

static RAN: LazyLock<Regex> = LazyLock::new(|| pattern(r"(\d+) (?:passed|failed)"));

static SKIPPED: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(\d+) (?:skipped|todo|expected fail)"));

static STARTS_IT: LazyLock<Regex> =
    LazyLock::new(|| pattern(&format!(r"(\bvitest| {FLAGS})( [^;&|]*)?$")));

static COLLECTED: LazyLock<Regex> = LazyLock::new(|| pattern(r"\.(test|spec)\.[cm]?[jt]sx?$"));

fn narrow(command: &str, selection: Selection) -> Option<String> {
    let arguments = match selection {
        _ if !STARTS_IT.is_match(command) => return None,
        Selection::Files(files) if files.iter().all(|file| COLLECTED.is_match(file)) => {
            shell_words::join(["--passWithNoTests"].iter().chain(files))
        }
        Selection::Test(test) if !test.group.is_empty() => arguments_for(test),
        _ => return None,
    };
    Some(format!("{command} {arguments}"))
}

fn arguments_for(test: &TestId) -> String {
    let only = format!("{}$", regex::escape(&test.name).replace(" › ", " (> )?"));
    let only = (!test.is_whole_group()).then_some(["-t", &only]).into_iter().flatten();
    shell_words::join([test.group.as_str()].into_iter().chain(only))
}

fn read(output: &str, results: &mut Results) {
    if !TOTALS.is_match(output) {
        return;
    }
    let mut failures = reports(output);
    for line in LISTED.captures_iter(output) {
        let test = id_of(&line);
        let status = match part(&line, "mark") {
            "✓" => Some(Status::Passed),
            "×" => failures.get_mut(&test).and_then(VecDeque::pop_front).map(Status::Failed),
            // Tests whose set-up failed are listed as skipped.
            _ if failures.contains_key(&TestId::new(&test.group, "")) => None,
            _ => Some(Status::Skipped),
        };
        status.into_iter().for_each(|status| results.add(test.clone(), status));
    }
    for (test, mut unlisted) in failures {
        // A test may have several errors.
        if let Some(failure) = unlisted.pop_front() {
            results.record(test, Status::Failed(failure));
        }
    }
    for totals in TOTALS.captures_iter(output) {
        let (ran, skipped) = [&RAN, &SKIPPED].map(|it| sum_of(it, part(&totals, "tests"))).into();
        results.count(ran);
        results.count_skipped(skipped);
        let all = part(&totals, "all").parse().unwrap_or(0);
        results.stopped_early |= ran.saturating_add(skipped) < all;
    }
}

fn id_of(line: &regex::Captures) -> TestId {
    TestId::new(shared(part(line, "file")), &part(line, "name").replace(" > ", " › "))
}

fn reports(output: &str) -> BTreeMap<TestId, VecDeque<Failure>> {
    let mut failures: BTreeMap<_, VecDeque<_>> = BTreeMap::new();
    let (mut kind, mut waiting) = ("", Vec::new());
    for (heading, report) in sections(output, &HEADING) {
        kind = heading.name("kind").map_or(kind, |kind| kind.as_str());
        if heading.name("sign").is_some() {
            let test = id_of(&heading);
            let test = if kind == "Suites" { TestId::new(&test.group, "") } else { test };
            waiting.push((test, part(&heading, "sign")));
        }
        // Tests with the same error share one report, below the last of their names.
        let report = clip(report.trim_matches('\n'), REPORT_BYTES);
        let message = report.lines().take_while(|line| !line.starts_with(" ❯ ")).join("\n");
        for (test, sign) in waiting.extract_if(.., |_| !report.is_empty()) {
            let failure = Failure {
                message: message.trim().to_owned(),
                text: report.to_string(),
                sign: shared(sign).to_owned(),
                alone: Some(format!(
                    "npx --offline --no-install vitest run --reporter verbose {}",
                    arguments_for(&test)
                )),
            };
            failures.entry(test).or_default().push_back(failure);
        }
    }
    failures
}
