//! CTest: a line for each test, followed by the output of one that fails.
//!
//! Its JUnit report would call a test skipped whose program was not built.

use std::sync::LazyLock;

use regex::Regex;

use crate::base::text::pattern;
use crate::domain::suite::TestId;
use crate::ecosystem::output::{part, sections};
use crate::ecosystem::tooling::{Runner, Selection};
use crate::ecosystem::{Failure, Results, Status, headline};

pub const RUNNER: Runner = Runner {
    read,
    is_read_last: false,
    options: Some("CTEST_OUTPUT_ON_FAILURE=1"),
    no_tests_exit_code: None,
    subtest_separator: None,
    narrow: Some(narrow),
    #[cfg(test)]
    samples: &[("ctest", include_str!("samples/ctest.txt"))],
};

static EVENT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?mx) ^\ *\d+/\d+\ Test\ +\#\d+:\ (?<sign>(?<name>.+?)\ \.*(\ +|\*{3})
            (?<result>(Passed|Failed|Skipped|Not\ Run|Timeout|Exception|Subprocess|Child).*?))
            \ +[\d.]+\ sec$
        | ^\ +Start\ +\d+:\ .*
        | ^(?<totals>\d+%\ tests\ passed.*out\ of\ \d+ | No\ tests\ were\ found!!!)",
    )
});

fn narrow(command: &str, selection: Selection) -> Option<String> {
    let Selection::Test(test) = selection else { return None };
    let name = format!("^{}$", regex::escape(&test.name));
    let is_plain = command.starts_with("ctest") && !command.contains([';', '&', '|']);
    is_plain.then(|| format!("{command} -R {}", shell_words::quote(&name)))
}

fn read(output: &str, results: &mut Results) {
    let mut ran = 0;
    for (event, text) in sections(output, &EVENT) {
        let (test, result) = (TestId::new("", part(&event, "name")), part(&event, "result"));
        match result {
            "" if event.name("totals").is_some() => results.count(std::mem::take(&mut ran)),
            "" => {}
            "Skipped" | "Not Run (Disabled)" => {
                results.count_skipped(1);
                results.add(test, Status::Skipped);
            }
            "Passed" => {
                ran += 1;
                results.add(test, Status::Passed);
            }
            _ => {
                ran += 1;
                let text = text.trim();
                let says_why = result == "Failed" && !text.is_empty();
                let failure = Failure {
                    message: if says_why { headline(text) } else { result }.to_owned(),
                    text: text.to_owned(),
                    sign: part(&event, "sign").to_owned(),
                    alone: None,
                };
                results.add(test, Status::Failed(failure));
            }
        }
    }
}
