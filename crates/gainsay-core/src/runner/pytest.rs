//! pytest: the short summary names each test, and the sections above it tell why one failed.

use std::collections::{HashMap, VecDeque};
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::{Failure, Results, Status, TestId, part, sections};
use crate::domain::paths;
use crate::domain::text::pattern;

pub const COMMAND: &str = "python -m pytest";

/// These outrank the project's `addopts`, and yield to the command line.
pub const OPTIONS: &str =
    r#"PYTEST_ADDOPTS="-rpfE --continue-on-collection-errors $PYTEST_ADDOPTS""#;

static HEADING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?mx) ^=+\ (?<part>[A-Za-z].*)\ =+$
        | ^_+\ (ERROR\ (at\ \w+\ of|collecting)\ |\[doctest\]\ )?(?<title>[^_\ ].*|_\S.*)\ _+$",
    )
});

static RESULT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?mx) ^(?<sign> (?<word>PASSED|FAILED|ERROR|SUBFAIL\S*(\ [(\[].*?[)\]])?|SUBFAILED[(\[].*?[)\]])
            \ (?<file>[^:\n]+?) (::(?<name>[^\[\s]+(\[.*?\])?))? )
          (\ -\ (?<message>.*))?$",
    )
});

static TOTALS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?m)^(=+ )?(\d+ [a-z ]+(, )?|no tests ran)+ in [\d.]+ ?s"));

static RAN: LazyLock<Regex> = LazyLock::new(|| pattern(r"(\d+) (?:passed|failed)"));

static STOP: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?m)^!+ (stopping after|Interrupted|xdist|_pytest.outcomes.Exit|KeyboardInterrupt)")
});

/// Whether pytest takes a file of this name for tests, unless it is told otherwise.
pub fn collects(path: &str) -> bool {
    let name = paths::file_name(path);
    name.ends_with("_test.py") || name.starts_with("test_") && name.ends_with(".py")
}

pub fn read(output: &str, results: &mut Results) {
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
            RESULT.captures_iter(&body[..end]).for_each(|it| record(&it, &mut reports, results));
        }
    }
    for totals in TOTALS.find_iter(output) {
        let numbers = RAN.captures_iter(totals.as_str());
        results.count(numbers.filter_map(|it| it[1].parse().ok()).fold(0, usize::saturating_add));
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
    if part(line, "word") == "PASSED" {
        return results.record(test, Status::Passed);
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
    let backwards = report.lines().rev().skip_while(|it| !is_error(it)).take_while(is_error);
    let lines = backwards.map(|line| line[1..].trim()).collect_vec();
    // A syntax error shows the faulty code before it names itself.
    let shown =
        if lines.last().is_some_and(|it| it.starts_with("File \"")) { 1 } else { lines.len() };
    lines[..shown].iter().rev().join("\n")
}
