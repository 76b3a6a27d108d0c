//! tape, and other flat TAP: a comment names a test, and each of its assertions has a line.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::{Failure, Results, Status, TestId, part, sections, shared};
use crate::domain::text::pattern;

static LINE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?mx) ^\#\ (?<title>.*)$ | ^1\.\.(?<planned>\d+)$
        | ^(?<word>ok|not\ ok)\ \d+ (\ -)? \ ?(?<assertion>.*?) (?<skip>\ \#\ (?i:skip|todo).*)?$",
    )
});

pub fn read(output: &str, results: &mut Results) {
    // Nested TAP is Node's.
    if output.contains("\n# Subtest: ") || !output.contains("ok 1") {
        return;
    }
    // Without this header, which tape prints, a comment is only a comment.
    let (has_titles, mut title) = (output.contains("TAP version 13\n# "), None);
    for (line, report) in sections(output, &LINE) {
        if let Ok(planned) = part(&line, "planned").parse() {
            results.count(planned);
        } else if line.name("title").is_some() {
            title = Some(shared(part(&line, "title"))).filter(|_| has_titles);
        } else if line.name("word").is_some() && line.name("skip").is_none() {
            let assertion = part(&line, "assertion");
            let status = match part(&line, "word") {
                "ok" => Status::Passed,
                _ => Status::Failed(failure(assertion, report)),
            };
            results.record(TestId::new("", title.unwrap_or(assertion)), status);
        }
    }
}

fn failure(assertion: &str, report: &str) -> Failure {
    let lines = report.lines().map(str::trim);
    // The assertion's own line holds its number, which other edits move.
    let sign = lines.clone().find(|it| it.starts_with("Error: ")).unwrap_or("not ok");
    let values = lines.skip_while(|it| !it.starts_with("expected:"));
    let values = values.take_while(|it| !it.starts_with("at:") && !it.starts_with("stack:"));
    Failure {
        message: [assertion].into_iter().chain(values).join("\n"),
        text: format!("not ok {assertion}{}", report.trim_end()),
        sign: sign.to_owned(),
        alone: None,
    }
}
