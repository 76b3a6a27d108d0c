//! Python's unittest, and Django's runner. Only with `-v` do they name the tests that pass.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::{Failure, Results, Status, TestId, part, sections};
use crate::domain::text::pattern;

pub const COMMAND: &str = "python -m unittest";

const FAILED_IMPORT: &str = "unittest.loader._FailedTest";

static HEADING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?mx) ^={70}\n(?<sign>(FAIL|ERROR|UNEXPECTED\ SUCCESS):\ (?<method>\S+)\ \((?<owner>[\w.]+)\)).*$
        | ^-{70}\nRan\ (?<ran>\d+)\ tests?\ in\ .*(\n\n.*skipped=(?<skipped>\d+))?",
    )
});

/// A docstring's first line may stand between the name and the result.
static QUIET_END: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?m)^(?<method>\w+) \((?<owner>[\w.]+)\)(\n.*)?? \.\.\. (?<word>ok$|skipped)")
});

static FRAME: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(?m)^  File "(.+)", line \d+"#));

pub fn read(output: &str, results: &mut Results) {
    for line in QUIET_END.captures_iter(output) {
        let status = if part(&line, "word") == "ok" { Status::Passed } else { Status::Skipped };
        results.record(identify(&line), status);
    }
    for (heading, body) in sections(output, &HEADING) {
        if let Ok(ran) = part(&heading, "ran").parse::<usize>() {
            results.count(ran.saturating_sub(part(&heading, "skipped").parse().unwrap_or(0)));
        } else if heading.name("sign").is_some() {
            let test = identify(&heading);
            let failure = Failure {
                message: exception(body),
                text: body.trim_matches(['\n', '-']).to_owned(),
                sign: part(&heading, "sign").to_owned(),
                alone: alone(&test, body),
            };
            results.record(test, Status::Failed(failure));
        }
    }
}

fn identify(line: &regex::Captures) -> TestId {
    let (method, owner) = (part(line, "method"), part(line, "owner"));
    if owner.starts_with(FAILED_IMPORT) {
        return TestId::new(method, "");
    }
    // Since Python 3.11 the method is named twice.
    let class = owner.strip_suffix(&format!(".{method}")).unwrap_or(owner);
    let (module, class) = class.rsplit_once('.').unwrap_or(("", class));
    TestId::new(module, &format!("{class}.{method}"))
}

/// What follows the last frame of the last traceback.
fn exception(report: &str) -> String {
    let after_frames = FRAME.find_iter(report).last().map_or(0, |frame| frame.start());
    let mut lines = report[after_frames..].lines().skip_while(|line| line.starts_with(' '));
    lines.join("\n").trim().to_owned()
}

fn alone(test: &TestId, report: &str) -> Option<String> {
    let file = format!("{}.py", test.group.replace('.', "/"));
    let mut frames = FRAME.captures_iter(report);
    let folder = frames.find_map(|frame| Some(frame[1].strip_suffix(&file)?.to_owned()))?;
    let id = shell_words::quote(format!("{}.{}", test.group, test.name).trim_end_matches('.'))
        .into_owned();
    Some(match folder.trim_start_matches("./") {
        "" => format!("{COMMAND} -v {id}"),
        folder => format!("{COMMAND} discover -v -s {} -k {id}", shell_words::quote(folder)),
    })
}
