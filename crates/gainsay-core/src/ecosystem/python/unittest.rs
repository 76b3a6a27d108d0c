//! Python's unittest, and Django's runner. Only with `-v` do they name the tests that pass.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use crate::base::paths;
use crate::base::text::pattern;
use crate::domain::suite::TestId;
use crate::ecosystem::output::{part, sections, sum_of};
use crate::ecosystem::tooling::{Runner, Selection};
use crate::ecosystem::{Failure, Results, Status};

pub const RUNNER: Runner = Runner {
    read,
    is_read_last: false,
    options: None,
    no_tests_exit_code: Some(5),
    subtest_separator: None,
    narrow: Some(narrow),
    #[cfg(test)]
    samples: &[("unittest", include_str!("samples/unittest.txt"))],
};

pub const COMMAND: &str = "python -m unittest";

const FAILED_IMPORT: &str = "unittest.loader._FailedTest";

static HEADING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?mx) ^={70}\n(?<sign>(FAIL|ERROR|UNEXPECTED\ SUCCESS):\ (?<method>\S+)\ \((?<owner>[\w.]+)\)).*$
        | ^-{70}\nRan\ (?<ran>\d+)\ tests?\ in\ .*(?<totals>\n\n.*)?",
    )
});

/// A docstring's first line may follow the name, and what the test prints comes before its result.
static START: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?m)^(?<method>\w+) \((?<owner>[\w.]+)\)(\n.*)?? \.\.\. |^={70}$|^-{70}\nRan ")
});

static SKIPPED: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?:skipped|expected failures)=(\d+)"));

static FRAME: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(?m)^  File "(.+)", line \d+"#));

static DISCOVERY: LazyLock<Regex> =
    LazyLock::new(|| pattern(&format!(r"^{COMMAND} discover -v( -s (?<start>[\w/-]+))?$")));

static DJANGO: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"manage\.py test( -v \d| --[\w=.-]+)*$"));

fn narrow(command: &str, selection: Selection) -> Option<String> {
    let Selection::Files(files) = selection else { return None };
    let (command, start) = match DISCOVERY.captures(command).map(|found| part(&found, "start")) {
        Some("") => (format!("{COMMAND} -v"), String::new()),
        Some(start) => (format!("PYTHONPATH={start} {COMMAND} -v"), format!("{start}/")),
        None if DJANGO.is_match(command) => (command.to_owned(), String::new()),
        None => return None,
    };
    let modules = files.iter().map(|file| {
        let module = file.strip_prefix(&start)?.strip_suffix(".py")?;
        paths::file_name(file).starts_with("test").then(|| module.replace('/', "."))
    });
    Some(format!("{command} {}", shell_words::join(modules.collect::<Option<Vec<_>>>()?)))
}

fn read(output: &str, results: &mut Results) {
    for (line, printed) in sections(output, &START) {
        let result = printed.trim_end().lines().last().unwrap_or_default();
        let status = match line.name("method") {
            Some(_) if result.starts_with("skipped ") => Status::Skipped,
            Some(_) if result.ends_with("expected failure") => Status::Skipped,
            Some(_) if result.ends_with("ok") => Status::Passed,
            _ => continue,
        };
        results.record(identify(&line), status);
    }
    for (heading, body) in sections(output, &HEADING) {
        if let Ok(ran) = part(&heading, "ran").parse::<usize>() {
            let skipped = sum_of(&SKIPPED, part(&heading, "totals"));
            results.count(ran.saturating_sub(skipped));
            results.count_skipped(skipped);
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
