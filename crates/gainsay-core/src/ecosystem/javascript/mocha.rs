//! Mocha: its `spec` reporter lists the tests, and most reporters end with the numbered failures.
//!
//! What tests print looks like the titles of their groups, so a test goes by its own title alone.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use crate::base::text::pattern;
use crate::domain::suite::TestId;
use crate::ecosystem::output::{part, sections, shared};
use crate::ecosystem::tooling::{Runner, Selection};
use crate::ecosystem::{Failure, Results, Status};

pub const RUNNER: Runner = Runner {
    read,
    is_read_last: true,
    options: None,
    no_tests_exit_code: None,
    subtest_separator: None,
    narrow: Some(narrow),
    #[cfg(test)]
    samples: &[("mocha", include_str!("samples/mocha.txt"))],
};

/// They outrank those of the script and of its settings.
pub const FLAGS: &str = "--reporter spec --no-watch --no-bail";

static TOTALS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?mx) ^\ \ (?<passing>\d+)\ passing\ \(\w+\)$
          (\n\ \ (?<pending>\d+)\ pending$)? (\n\ \ (?<failing>\d+)\ failing$)?",
    )
});

static LISTED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?m)(  (?<passes>[✔✓√])|^ {2,}(-|(?<number>\d+)\))) (?<title>.*?)( \(\d+ms\))?$")
});

/// The titles of its groups, each on a line that is indented further, and then its own.
static REPORT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?m)^  (?<number>\d+)\) (?<titles>(.*\n {7,})*?.*):$"));

static HOOK: LazyLock<Regex> = LazyLock::new(|| pattern(r#"^("(before|after) (all|each)" hook)"#));

static STARTS_IT: LazyLock<Regex> =
    LazyLock::new(|| pattern(&format!(r"((^|[ /])mocha| {FLAGS})( [^;&|]*)?$")));

/// A file that is named would run beside those of the script or the settings, and not in their place.
fn narrow(command: &str, selection: Selection) -> Option<String> {
    let Selection::Test(test) = selection else { return None };
    let only = format!("--fgrep={}", test.name);
    (STARTS_IT.is_match(command) && !test.is_whole_group())
        .then(|| format!("{command} {}", shell_words::quote(&only)))
}

fn read(output: &str, results: &mut Results) {
    let mut listing = TOTALS.find(output).map_or("", |first| &output[..first.start()]);
    for (totals, rest) in sections(output, &TOTALS) {
        let number = |name| part(&totals, name).parse().unwrap_or(0);
        let mut failures = reports(rest, number("failing"));
        let hooks = failures.values().filter(|(test, _)| test.is_whole_group()).count();
        for line in LISTED.captures_iter(listing) {
            let test = TestId::new("", part(&line, "title"));
            match part(&line, "number") {
                _ if test.is_whole_group() => {}
                "" if line.name("passes").is_some() => results.add(test, Status::Passed),
                "" if number("pending") > 0 => results.add(test, Status::Skipped),
                listed if failures.get(listed).is_some_and(|(failed, _)| *failed == test) => {
                    let failure = failures.remove(listed).map(|(_, failure)| failure);
                    results.add(test, Status::Failed(failure.unwrap_or_default()));
                }
                _ => {}
            }
        }
        for (test, failure) in failures.into_values() {
            results.add(test, Status::Failed(failure));
        }
        results.count(number("passing"));
        results.count(number("failing") - hooks);
        results.count_skipped(number("pending"));
        listing = rest;
    }
}

/// The failures by their numbers.
fn reports(text: &str, failing: usize) -> BTreeMap<&str, (TestId, Failure)> {
    let reports = sections(text, &REPORT).into_iter();
    let numbered = reports.unique_by(|(heading, _)| part(heading, "number")).take(failing);
    let read = numbered.map(|(heading, report)| {
        let mut titles = part(&heading, "titles").lines().map(str::trim).collect_vec();
        let title = titles.pop().filter(|title| !title.is_empty()).unwrap_or("a test with no name");
        let test = match HOOK.find(title) {
            Some(hook) => {
                TestId::new(shared(&titles.into_iter().chain([hook.as_str()]).join(" › ")), "")
            }
            None => TestId::new("", title),
        };
        let lines = report.lines().map(str::trim);
        let message = lines.take_while(|line| !line.starts_with("at ")).join("\n");
        let failure = Failure {
            message: message.trim().to_owned(),
            text: format!("{}{}", &heading[0], report.trim_end()),
            sign: format!("{title}:"),
            alone: None,
        };
        (part(&heading, "number"), (test, failure))
    });
    read.collect()
}
