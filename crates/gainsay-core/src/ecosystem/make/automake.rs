//! Automake's report: a line for each test, then totals, and the log of each that fails.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;

use crate::base::text::pattern;
use crate::domain::suite::TestId;
use crate::ecosystem::output::{part, sections};
use crate::ecosystem::tooling::Runner;
use crate::ecosystem::{Failure, Results, Status, headline};

pub const RUNNER: Runner = Runner {
    read,
    is_read_last: true,
    options: None,
    no_tests_exit_code: None,
    subtest_separator: None,
    narrow: None,
    #[cfg(test)]
    samples: &[("automake", include_str!("samples/automake.txt"))],
};

static RESULT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?mx) ^(?<sign>(?<word>PASS|FAIL|SKIP|XFAIL|XPASS|ERROR):\ (?<name>\S+(\ \d+)?))
            (\ -\ (?<title>.*))?$ (?<log>\n=+$)?
        | ^={70,}$ | ^g?make.*",
    )
});

/// A log's heading is underlined to its end. The last result has a longer rule below it.
fn heads_a_log(event: &regex::Captures) -> bool {
    event.name("log").is_some_and(|rule| rule.len() == part(event, "sign").len() + 1)
}

fn read(output: &str, results: &mut Results) {
    let has_totals = output.contains("\n# TOTAL: ");
    let events = sections(output, &RESULT);
    // Any script may print one such line.
    let has_pass = events.iter().any(|(event, _)| part(event, "word") == "PASS");
    if !has_totals && !has_pass || results.tests().next().is_some() {
        return;
    }
    let logs = events.iter().filter(|(event, _)| heads_a_log(event));
    let logs: BTreeMap<_, _> = logs.map(|(event, log)| (part(event, "name"), log.trim())).collect();
    let mut ran = 0;
    for (event, _) in events.iter().filter(|(event, _)| !heads_a_log(event)) {
        let name = part(event, "name");
        let status = match part(event, "word") {
            "" => continue,
            "SKIP" | "XFAIL" => {
                results.count_skipped(1);
                results.add(TestId::new("", name), Status::Skipped);
                continue;
            }
            "PASS" => Status::Passed,
            // Other harnesses with these lines try a failed test again. Automake's never does.
            _ if !has_totals && results.failure(&TestId::new("", name)).is_some() => continue,
            _ => {
                // A log ends with the harness's own word on the exit code.
                let log = logs.get(name).and_then(|log| log.rsplit_once('\n'));
                let text = log.map_or(part(event, "title"), |(printed, _)| printed);
                Status::Failed(Failure {
                    message: headline(text).to_owned(),
                    text: text.to_owned(),
                    sign: part(event, "sign").to_owned(),
                    alone: None,
                })
            }
        };
        ran += 1;
        results.add(TestId::new("", name), status);
    }
    if has_totals {
        results.count(ran);
    }
}

#[cfg(test)]
mod tests {
    use crate::ecosystem;

    fn failures(output: &str) -> Vec<String> {
        ecosystem::read(output).failures().map(|(test, _)| test.to_string()).collect()
    }

    #[test]
    fn last_result_is_no_heading_of_a_log() {
        let output = format!("PASS: a\nFAIL: b\n{}\n# TOTAL: 2\n", "=".repeat(76));
        assert_eq!(failures(&output), ["b"]);
    }

    #[test]
    fn test_that_is_tried_again_is_one_test() {
        assert_eq!(failures("PASS: 1 - a\nFAIL: 2 - b\nFAIL: 2 - b\n"), ["2"]);
    }
}
