//! test-unit: the report of each failure between two rules, and totals.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use crate::base::text::pattern;
use crate::domain::suite::TestId;
use crate::ecosystem::output::{part, sections};
use crate::ecosystem::tooling::Runner;
use crate::ecosystem::{Failure, Results, Status};

pub const RUNNER: Runner = Runner {
    read,
    is_read_last: false,
    options: None,
    no_tests_exit_code: None,
    subtest_separator: None,
    narrow: None,
    #[cfg(test)]
    samples: &[("test-unit", include_str!("samples/test-unit.txt"))],
};

static EVENT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?mx) ^={40,}$ (\n(Failure|Error):\s(?<sign>(test:\ )?(?<name>.+?)\((?<class>[A-Z][^()\n]*)\))(:|$))?
        | ^(?<tests>\d+)\ tests,\ \d+\ assertions,\ \d+\ failures,\ \d+\ errors,
            \ (?<pendings>\d+)\ pendings,\ (?<omissions>\d+)\ omissions",
    )
});

/// A line of a trace, or of the code that is shown with it.
static TRACE: LazyLock<Regex> = LazyLock::new(|| pattern(r":\d+:in |^ +(=> +)?\d+:"));

fn read(output: &str, results: &mut Results) {
    for (event, text) in sections(output, &EVENT) {
        let number = |name| part(&event, name).parse::<usize>().unwrap_or(0);
        if event.name("tests").is_some() {
            let skipped = number("pendings").saturating_add(number("omissions"));
            results.count(number("tests").saturating_sub(skipped));
            results.count_skipped(skipped);
        } else if event.name("name").is_some() {
            let failure = Failure {
                message: text.lines().filter(|line| !TRACE.is_match(line)).join("\n"),
                text: text.trim().to_owned(),
                sign: part(&event, "sign").to_owned(),
                alone: None,
            };
            let test = TestId::new(part(&event, "class"), part(&event, "name"));
            results.record(test, Status::Failed(failure));
        }
    }
}
