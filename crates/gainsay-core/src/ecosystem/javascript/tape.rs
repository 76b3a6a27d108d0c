//! tape, and other flat TAP: a comment names a test, and each of its assertions has a line.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::{Captures, Regex};

use crate::base::text::pattern;
use crate::domain::suite::TestId;
use crate::ecosystem::output::{part, sections, shared};
use crate::ecosystem::tooling::Runner;
use crate::ecosystem::{Failure, Results, Status};

pub const RUNNER: Runner = Runner {
    read,
    is_read_last: true,
    options: None,
    no_tests_exit_code: None,
    subtest_separator: Some(" › "),
    narrow: None,
    #[cfg(test)]
    samples: &[("tape", include_str!("samples/tape.txt"))],
};

static LINE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?mx) ^\#\ (?<title>.*)$ | ^1\.\.(?<planned>\d+)$
        | ^(?<word>ok|not\ ok)\ \d+ (\ -)? \ ?(?<assertion>.*?) (?<skip>\ \#\ (?i:skip|todo).*)?$",
    )
});

fn read(output: &str, results: &mut Results) {
    // Nested TAP is Node's.
    if output.contains("\n# Subtest: ") || !output.contains("ok 1") {
        return;
    }
    // Without this header, which tape prints, a comment is only a comment.
    let has_titles = output.contains("TAP version 13\n# ");
    let lines = sections(output, &LINE);
    let is_assertion = |(line, _): &(Captures, &str)| line.name("word").is_some();
    let is_skipped = |(line, _): &&(Captures, &str)| line.name("skip").is_some();
    let skipped = lines.iter().filter(is_skipped).count();
    results.count_skipped(skipped);
    let plans = lines.iter().filter_map(|(line, _)| part(line, "planned").parse().ok());
    let planned = plans.reduce(usize::saturating_add);
    planned.into_iter().for_each(|planned| results.count(planned.saturating_sub(skipped)));

    for test in lines.chunk_by(|_, next| has_titles && is_assertion(next)) {
        let title =
            test[0].0.name("title").filter(|_| has_titles).map(|title| shared(title.as_str()));
        if let Some(title) = title.and_then(|title| title.strip_prefix("SKIP ")) {
            results.add(TestId::new("", title), Status::Skipped);
            results.count_skipped(1);
            continue;
        }
        let assertions = test.iter().filter(|line| is_assertion(line));
        let Some((first, _)) = assertions.clone().next() else { continue };
        let mut counted = assertions.filter(|line| !is_skipped(line)).peekable();
        let status =
            match (counted.peek().is_some(), counted.find(|(it, _)| part(it, "word") != "ok")) {
                (_, Some((line, report))) => {
                    Status::Failed(failure(part(line, "assertion"), report))
                }
                (true, None) => Status::Passed,
                (false, None) => Status::Skipped,
            };
        let name = title.unwrap_or(part(first, "assertion"));
        results.add(TestId::new("", if name.is_empty() { "(unnamed)" } else { name }), status);
    }
}

fn failure(assertion: &str, report: &str) -> Failure {
    let lines = report.lines().map(str::trim);
    // The assertion's own line holds its number, which other edits move.
    let sign = lines.clone().find(|line| line.starts_with("Error: ")).unwrap_or("not ok");
    let values = lines.skip_while(|line| !line.starts_with("expected:"));
    let values = values.take_while(|line| !line.starts_with("at:") && !line.starts_with("stack:"));
    Failure {
        message: [assertion].into_iter().chain(values).join("\n"),
        text: format!("not ok {assertion}{}", report.trim_end()),
        sign: sign.to_owned(),
        alone: None,
    }
}
