//! Test-by-test results from JUnit XML, in the dialects that runners write.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::output::shared;
use super::{Failure, Results, Status, headline};
use crate::base::junit::{CaseResult, TestCase};
use crate::base::paths;
use crate::base::text::{abridge, pattern};
use crate::domain::suite::TestId;

const MESSAGE_LINES: usize = 12;
const PRINTED_BYTES: usize = 4000;

/// A method with the types of its parameters, as the runners of the JVM name it.
static METHOD: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(\w+)\([\w.,\[\] ]*\)(\[.*)?$"));

static DATA_SET: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(\w+) with data set (.+)$"));

/// Where a test is a whole program, its message says only how that ended.
static BARE_ENDING: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)^(failed|failure|error|test failed|collection failure)?$"));

pub fn read(cases: &[TestCase]) -> Results {
    let mut results = Results::default();
    results.count(0);
    for case in cases {
        let test = id_of(case);
        let status = match &case.result {
            CaseResult::Passed => Status::Passed,
            CaseResult::Skipped => Status::Skipped,
            CaseResult::Failed { message, trace, printed } => {
                Status::Failed(failure(case, message, trace, printed))
            }
        };
        match status {
            Status::Skipped => results.count_skipped(1),
            Status::Failed(_) if test.is_whole_group() => {}
            _ => results.count(1),
        }
        results.add(test, status);
    }
    results
}

fn id_of(case: &TestCase) -> TestId {
    let TestCase { name, class, file, result } = case;
    let stands_for_its_file = match result {
        CaseResult::Failed { message, .. } => {
            message == "collection failure" || name == class && paths::is_source(name)
        }
        CaseResult::Passed | CaseResult::Skipped => false,
    };
    if stands_for_its_file {
        return TestId::new(shared(name), "");
    }
    let group = match file.trim_start_matches("./") {
        "" if class == name => "",
        "" => class,
        file => file,
    };
    let name = METHOD.replace(name, "$1$2");
    let name = DATA_SET.replace(&name, "$1[$2]").replace(" > ", " › ");
    let is_nameless =
        name.is_empty() && (group.is_empty() || !matches!(result, CaseResult::Failed { .. }));
    TestId::new(shared(group), if is_nameless { "a test with no name" } else { &name })
}

fn failure(case: &TestCase, message: &str, trace: &str, printed: &str) -> Failure {
    // Some traces open with the test's own name.
    let is_title = |line: &&str| {
        let method = line.rsplit_once("::").map_or("", |(_, method)| method);
        line.is_empty() || !method.is_empty() && method.starts_with(&case.name)
    };
    let mut lines = trace.lines().map(str::trim).skip_while(is_title).peekable();
    let message = match message.trim() {
        message if !BARE_ENDING.is_match(message) => message.lines().take(MESSAGE_LINES).join("\n"),
        "collection failure" => headline(trace).trim_start_matches("E ").trim().to_owned(),
        _ if lines.peek().is_some() => {
            lines.take_while(|line| !line.is_empty()).take(MESSAGE_LINES).join("\n")
        }
        _ if !printed.trim().is_empty() => headline(printed).to_owned(),
        _ => "it fails".to_owned(),
    };
    let parts =
        [trace, &abridge(printed, PRINTED_BYTES)].map(|it| it.trim_matches('\n').to_owned());
    let text = parts.iter().filter(|part| !part.trim().is_empty()).join("\n");
    let failure = Failure { message, text, ..Failure::default() };
    Failure { sign: failure.summary().to_owned(), ..failure }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::junit::parse;

    /// A case in each dialect, and what is read of it.
    const DIALECTS: &[(&str, &str)] = &[
        (
            r#"<testcase name="adds(int, String[])[2]" classname="a.CalcTest"><failure message="expected: &lt;4&gt;" type="E">E
                at a.CalcTest.adds(CalcTest.java:9)</failure></testcase>"#,
            "adds[2] (a.CalcTest): expected: <4>",
        ),
        (
            r#"<testcase name="" classname="a.CalcTest"><error type="E">E: no database</error></testcase>"#,
            "a.CalcTest: E: no database",
        ),
        (
            r#"<testcase name="adds" classname="A"><flakyFailure><stackTrace>E</stackTrace></flakyFailure></testcase>"#,
            "adds (A): passes",
        ),
        (r#"<testcase name="adds()" classname="A"><skipped/></testcase>"#, "adds (A): skipped"),
        (
            r#"<testcase name="sum" classname="sum" status="fail"><failure message="Failed"/><system-out>start
                sum.c:4: 5 is not 4</system-out></testcase>"#,
            "sum: sum.c:4: 5 is not 4",
        ),
        (r#"<testcase name="sum" classname="sum" status="disabled"/>"#, "sum: skipped"),
        (
            r#"<testcase name="calc / sum" classname="calc"><failure/></testcase>"#,
            "calc / sum (calc): it fails",
        ),
        (
            r#"<testsuite><testcase name="testAdds with data set #1" classname="T.CalcTest" file="tests/CalcTest.php">
                <failure type="E">T\CalcTest::testAdds with data set #1 (2, 4)
                Failed asserting that 5 is 4.

                tests/CalcTest.php:9</failure></testcase></testsuite>"#,
            "testAdds[#1] (tests/CalcTest.php): Failed asserting that 5 is 4.",
        ),
        (
            r#"<testcase classname="spec.calc_spec" name="Calc adds" file="./spec/calc_spec.rb"/>"#,
            "Calc adds (spec/calc_spec.rb): passes",
        ),
        (
            r#"<testcase classname="" name="tests.test_calc"><error message="collection failure">in module
E   ImportError: no calc</error></testcase>"#,
            "tests.test_calc: ImportError: no calc",
        ),
        (
            r#"<testcase classname="a.test.ts" name="calc &gt; adds"/>"#,
            "calc › adds (a.test.ts): passes",
        ),
        (
            r#"<testcase classname="a.test.ts" name="a.test.ts"><failure message="no module"/></testcase>"#,
            "a.test.ts: no module",
        ),
    ];

    fn document(cases: &str) -> String {
        format!(
            "<?xml version=\"1.0\"?>\n<testsuites><testsuite name=\"s\">{cases}</testsuite></testsuites>"
        )
    }

    #[test]
    fn each_dialect_gives_the_test_and_its_error() {
        for (case, expected) in DIALECTS {
            let results = read(&parse(&document(case)).unwrap());
            let test = results.tests().exactly_one().ok().unwrap();
            let said = match results.status(test).unwrap() {
                Status::Passed => "passes",
                Status::Skipped => "skipped",
                Status::Failed(failure) => failure.summary(),
            };
            assert_eq!(&format!("{test}: {said}"), expected);
        }
    }

    #[test]
    fn fuzzed_report_never_loses_a_failure() {
        let documents = DIALECTS.iter().map(|(case, _)| document(case)).collect_vec();
        crate::base::fuzz::text(&documents.iter().map(String::as_str).collect_vec(), |xml| {
            let cases = parse(xml).unwrap_or_default();
            let fails = cases.iter().any(|case| matches!(case.result, CaseResult::Failed { .. }));
            assert_eq!(read(&cases).failures().next().is_some(), fails);
        });
    }
}
