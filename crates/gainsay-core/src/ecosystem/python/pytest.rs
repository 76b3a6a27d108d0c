//! pytest: the short summary names each test, and the sections above it tell why one failed.

use std::collections::{HashMap, VecDeque};
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use crate::base::paths;
use crate::base::text::pattern;
use crate::domain::suite::TestId;
use crate::ecosystem::output::{part, sections, sum_of};
use crate::ecosystem::tooling::{Runner, Selection};
use crate::ecosystem::{Failure, Results, Status};

pub const RUNNER: Runner = Runner {
    read,
    is_read_last: false,
    options: Some(OPTIONS),
    no_tests_exit_code: Some(5),
    subtest_separator: None,
    narrow: Some(narrow),
    #[cfg(test)]
    samples: &[("pytest", include_str!("samples/pytest.txt"))],
};

pub const COMMAND: &str = "python -m pytest";

/// These outrank the project's `addopts`, and yield to the command line.
const OPTIONS: &str = r#"PYTEST_ADDOPTS="-rpfExX --continue-on-collection-errors $PYTEST_ADDOPTS""#;

/// A command that ends with pytest, and names no tests of its own.
static WITH_FLAGS_ALONE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(^|[ /])pytest( -[^\s;&|]+)*$"));

static HEADING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?mx) ^=+\ (?<part>[A-Za-z].*)\ =+$
        | ^_+\ (ERROR\ (at\ \w+\ of|collecting)\ |\[doctest\]\ )?(?<title>[^_\ ].*|_\S.*)\ _+$",
    )
});

static RESULT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?mx) ^(?<sign> (?<word>PASSED|FAILED|ERROR|XFAIL|XPASS|SUBFAIL\S*(\ [(\[].*?[)\]])?|SUBFAILED[(\[].*?[)\]])
            \ (?<file>[^:\n]+?) (::(?<name>[^\[\s]+(\[.*?\])?))? )
          (\ -\ (?<message>.*))?$",
    )
});

static TOTALS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?m)^(=+ )?(\d+ [a-z ]+(, )?|no tests ran)+ in [\d.]+ ?s"));

static RAN: LazyLock<Regex> = LazyLock::new(|| pattern(r"(\d+) (?:passed|failed)"));

static SKIPPED: LazyLock<Regex> = LazyLock::new(|| pattern(r"(\d+) (?:skipped|xfailed|xpassed)"));

static STOP: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?m)^!+ (stopping after|Interrupted|xdist|_pytest.outcomes.Exit|KeyboardInterrupt)")
});

/// Whether pytest takes a file of this name for tests, unless it is told otherwise.
pub fn collects(path: &str) -> bool {
    let name = paths::file_name(path);
    name.ends_with("_test.py") || name.starts_with("test_") && name.ends_with(".py")
}

fn narrow(command: &str, selection: Selection) -> Option<String> {
    let arguments = match selection {
        _ if !WITH_FLAGS_ALONE.is_match(command) => return None,
        Selection::Files(files) if files.iter().all(|file| collects(file)) => files.to_vec(),
        // Its output names a test's file, and gives a better command. Its XML does not.
        Selection::Test(test) if !test.is_whole_group() && command.contains("--junit") => {
            vec!["-k", test.function()]
        }
        _ => return None,
    };
    Some(format!("{command} {}", shell_words::join(arguments)))
}

fn read(output: &str, results: &mut Results) {
    // Tests in different files may share a title. Their sections are in the summary's order.
    let mut reports: HashMap<&str, VecDeque<&str>> = HashMap::new();
    for (heading, body) in sections(output, &HEADING) {
        if let Some(title) = heading.name("title") {
            let without_subtest = title.as_str().split(" (").next().unwrap_or_default();
            let title =
                if title.as_str().ends_with(']') { title.as_str() } else { without_subtest };
            reports.entry(title).or_default().push_back(body);
        } else if part(&heading, "part") == "short test summary info" {
            let end = TOTALS.find(body).map_or(body.len(), |totals| totals.start());
            results.add_part(|session| {
                let lines = RESULT.captures_iter(&body[..end]);
                lines.for_each(|line| record(&line, &mut reports, session));
            });
        }
    }
    for totals in TOTALS.find_iter(output) {
        results.count(sum_of(&RAN, totals.as_str()));
        results.count_skipped(sum_of(&SKIPPED, totals.as_str()));
    }
    results.stopped_early |= STOP.is_match(output);
}

fn record(
    line: &regex::Captures,
    reports: &mut HashMap<&str, VecDeque<&str>>,
    results: &mut Results,
) {
    let (file, name) = (part(line, "file"), part(line, "name"));
    let test = TestId::new(file, name);
    match part(line, "word") {
        "PASSED" => return results.record(test, Status::Passed),
        // A test that is expected to fail cannot fail the suite, whatever it does.
        "XFAIL" | "XPASS" => return results.record(test, Status::Skipped),
        _ => {}
    }
    let (function, parameters) = name.split_at(name.find('[').unwrap_or(name.len()));
    let (title, id) = match name {
        "" => (file.to_owned(), file.to_owned()),
        _ => (function.replace("::", ".") + parameters, format!("{file}::{name}")),
    };
    let text = reports.get_mut(&*title).and_then(VecDeque::pop_front).unwrap_or_default();
    let errors = last_error(text);
    let failure = Failure {
        message: if errors.is_empty() { part(line, "message").to_owned() } else { errors },
        text: text.trim_matches('\n').to_owned(),
        sign: part(line, "sign").to_owned(),
        alone: Some(format!("{COMMAND} -q {}", shell_words::quote(&id))),
    };
    results.record(test, Status::Failed(failure));
}

/// The last run of lines that start with `E`. Earlier runs are the exceptions that led to it.
fn last_error(report: &str) -> String {
    let report = report.split("\n---------").next().unwrap_or_default();
    let is_error = |line: &&str| line.starts_with("E ") || *line == "E";
    let backwards = report.lines().rev().skip_while(|line| !is_error(line)).take_while(is_error);
    let lines = backwards.map(|line| line[1..].trim()).collect_vec();
    // A syntax error shows the faulty code before it names itself.
    let shown =
        if lines.last().is_some_and(|line| line.starts_with("File \"")) { 1 } else { lines.len() };
    lines[..shown].iter().rev().join("\n")
}
