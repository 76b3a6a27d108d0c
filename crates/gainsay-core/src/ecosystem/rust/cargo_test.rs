//! `cargo test`: one block of results for each target, or the compiler's errors.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use crate::base::text::pattern;
use crate::domain::suite::TestId;
use crate::ecosystem::output::{part, sections, shared};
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
    samples: &[
        ("cargo", include_str!("samples/cargo.txt")),
        ("cargo-build", include_str!("samples/cargo-build.txt")),
    ],
};

pub const COMMAND: &str = "cargo test --workspace --no-fail-fast";

const BUILD: &str = "the build";

/// With `--quiet`, only `running` parts one target from the next.
static TARGET: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?mx) (^\ +(Running\ (unittests\ )?(?<source>.+)\ \((.*/)?(?<binary>.+)-[0-9a-f]+\)
                    | Doc-tests\ (?<documented>\S+))\n\n | ^) running\ \d+\ tests?$",
    )
});

static RESULT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?m)^test (?<name>.+?)( - should panic)? \.\.\. (?<word>ok|ignored|FAILED)")
});

static REPORT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?m)^---- (?<name>.+) stdout ----$|^failures:$|^test result: "));

static TOTALS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?m)^test result: \w+\. (\d+) passed; (\d+) failed; (\d+) ignored"));

static COMPILER_ERROR: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?m)^error(\[E\d+\])?: .*(\n.+)*"));

static DOCTEST_LINE: LazyLock<Regex> = LazyLock::new(|| pattern(r" ?\(line \d+\).*"));

static ALL_TARGETS_RAN: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?m)^error: \d+ targets? failed"));

fn read(output: &str, results: &mut Results) {
    for (heading, body) in sections(output, &TARGET) {
        results.add_part(|target| read_target(&Target::of(&heading), body, target));
    }
    if output.contains("error: could not compile `")
        && let Some(error) = COMPILER_ERROR.find(output)
    {
        let failure = Failure {
            message: error.as_str().lines().next().unwrap_or_default().to_owned(),
            text: error.as_str().to_owned(),
            sign: "could not compile".to_owned(),
            alone: None,
        };
        results.record(TestId::new(BUILD, ""), Status::Failed(failure));
    }
    results.stopped_early |=
        output.contains(" failed, to rerun pass `") && !ALL_TARGETS_RAN.is_match(output);
}

struct Target {
    name: String,
    /// The flags that choose it.
    flags: Vec<String>,
}

impl Target {
    fn of(heading: &regex::Captures) -> Self {
        let [source, binary, documented] =
            ["source", "binary", "documented"].map(|name| shared(part(heading, name)));
        let (name, flags) = match documented {
            "" if source.is_empty() => (String::new(), vec![]),
            "" if source.starts_with("tests/") => {
                let target = source.trim_end_matches("/main.rs").trim_end_matches(".rs");
                (source.to_owned(), vec!["--test", target.trim_start_matches("tests/")])
            }
            "" if source.ends_with("lib.rs") => (format!("{binary} {source}"), vec!["--lib"]),
            "" => (format!("{binary} {source}"), vec!["--bins"]),
            documented => (format!("the documentation of {documented}"), vec!["--doc"]),
        };
        Self { name, flags: flags.into_iter().map(str::to_owned).collect() }
    }

    /// An example in the documentation goes by its line, which other edits move.
    fn test(&self, name: &str) -> TestId {
        TestId::new(&self.name, DOCTEST_LINE.replace(name, "").trim_end_matches(" -"))
    }

    fn failure(&self, name: &str, report: &str) -> Failure {
        let is_example = DOCTEST_LINE.is_match(name);
        let filter = (!is_example).then_some(["--", "--exact", name]).into_iter().flatten();
        let flags = self.flags.iter().map(String::as_str);
        let after_panic =
            report.split_once(" panicked at ").and_then(|(_, it)| it.split_once('\n'));
        let message = after_panic.map_or(report, |(_, message)| message).trim().lines();
        let is_trailer = |line: &str| line.starts_with("note: run") || line == "stack backtrace:";
        Failure {
            message: message.take_while(|line| !is_trailer(line)).join("\n"),
            text: report.trim().to_owned(),
            sign: if is_example || report.is_empty() {
                "test result: FAILED".to_owned()
            } else {
                format!("---- {name} stdout ----")
            },
            alone: Some(shell_words::join(
                ["cargo", "test", "--workspace"].into_iter().chain(flags).chain(filter),
            )),
        }
    }
}

fn read_target(target: &Target, output: &str, results: &mut Results) {
    for (heading, report) in sections(output, &REPORT) {
        if let Some(name) = heading.name("name").map(|name| name.as_str()) {
            results.record(target.test(name), Status::Failed(target.failure(name, report)));
        }
    }
    for line in RESULT.captures_iter(output) {
        let name = part(&line, "name");
        let status = match part(&line, "word") {
            "ok" => Status::Passed,
            "ignored" => Status::Skipped,
            _ => Status::Failed(target.failure(name, "")),
        };
        results.record(target.test(name), status);
    }
    if let Some(totals) = TOTALS.captures(output) {
        [1, 2].iter().for_each(|&group| results.count(totals[group].parse().unwrap_or(0)));
        results.count_skipped(totals[3].parse().unwrap_or(0));
    } else if let Some((_, cause)) = output.split_once("process didn't exit successfully") {
        let ending = cause.lines().next().and_then(|line| line.rsplit_once('`'));
        let failure = Failure {
            message: format!("the tests crashed{}", ending.map_or("", |(_, ending)| ending)),
            text: output.trim().to_owned(),
            sign: "process didn't exit successfully".to_owned(),
            alone: None,
        };
        results.record(TestId::new(&target.name, ""), Status::Failed(failure));
    }
}
