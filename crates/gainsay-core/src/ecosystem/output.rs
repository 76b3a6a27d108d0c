//! Reads test-by-test results from what a command prints.
//!
//! Results come from the output alone, so they are there however the runner was started: directly,
//! or by a build tool or a script.

use std::sync::LazyLock;

use regex::Regex;

use super::Results;
use super::tooling::runners;
use crate::base::text::pattern;

static COLOUR: LazyLock<Regex> = LazyLock::new(|| pattern(r"\x1b(\[[0-9;?]*[A-Za-z]|\(B)"));

/// What an output says of each test. It is empty if no known runner printed it.
pub fn read(output: &str) -> Results {
    let output = plain(output);
    let mut results = Results::default();
    for runner in runners() {
        (runner.read)(&output, &mut results);
    }
    results
}

/// Whether some runner exits with this code when it finds no test.
pub fn means_no_tests(exit_code: i32) -> bool {
    runners().any(|runner| runner.no_tests_exit_code == Some(exit_code))
}

/// Whether what follows a test's name, in a longer name, is that of a test within it.
pub fn starts_subtest(rest: &str) -> bool {
    runners().filter_map(|runner| runner.subtest_separator).any(|start| rest.starts_with(start))
}

/// An output without its colours and carriage returns.
pub fn plain(output: &str) -> String {
    COLOUR.replace_all(output, "").replace("\r\n", "\n")
}

/// Cuts a text at each heading, and gives every heading with what follows it.
pub fn sections<'a>(text: &'a str, heading: &Regex) -> Vec<(regex::Captures<'a>, &'a str)> {
    let headings: Vec<_> = heading.captures_iter(text).collect();
    let ends: Vec<_> = headings.iter().skip(1).map(|next| next.get_match().start()).collect();
    let with_bodies = headings.into_iter().zip(ends.into_iter().chain([text.len()]));
    with_bodies
        .map(|(heading, end)| {
            let body = &text[heading.get_match().end()..end];
            (heading, body)
        })
        .collect()
}

/// The start of a name that is copied into each test below it. Real ones are shorter.
pub fn shared(name: &str) -> &str {
    &name[..name.floor_char_boundary(500)]
}

/// The sum of the numbers that a pattern's first group finds in a line of totals.
pub fn sum_of(numbers: &Regex, totals: &str) -> usize {
    let found = numbers.captures_iter(totals).filter_map(|number| number[1].parse().ok());
    found.fold(0, usize::saturating_add)
}

/// The text of a group that may not have taken part in a match.
pub fn part<'a>(captures: &regex::Captures<'a>, name: &str) -> &'a str {
    captures.name(name).map_or("", |group| group.as_str())
}
