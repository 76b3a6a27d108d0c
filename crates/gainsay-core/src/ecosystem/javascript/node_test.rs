//! Node's own runner. Into a pipe it prints TAP, or since Node 23 its `spec` format.

use std::collections::{HashMap, VecDeque};
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use crate::base::text::pattern;
use crate::domain::suite::TestId;
use crate::ecosystem::output::{part, sections, shared};
use crate::ecosystem::tooling::{Runner, Selection};
use crate::ecosystem::{Failure, Results, Status, headline};

pub const RUNNER: Runner = Runner {
    read,
    is_read_last: true,
    options: None,
    no_tests_exit_code: None,
    subtest_separator: Some(" › "),
    narrow: Some(narrow),
    #[cfg(test)]
    samples: &[
        ("node-tap", include_str!("samples/node-tap.txt")),
        ("node-spec", include_str!("samples/node-spec.txt")),
    ],
};

pub const COMMAND: &str = "node --test";

static TOTALS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?m)^[#ℹ] pass (\d+)\n. fail (\d+)\n. cancelled (\d+)\n. skipped (\d+)\n. todo (\d+)")
});

static TAP_LINE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?mx) ^(?<indent>\ *) (?<word>\#\ Subtest:|ok|not\ ok) (\ \d+\ -)?
          \ (?<name>.*?) (?<skip>\ \#\ (SKIP|TODO).*)?$",
    )
});

static TAP_ERROR: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?ms)^ +error: (?:\|-\n)?(.*?)\n +(?:code|name|stack): "));

static SPEC_LINE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?m)^(?<indent> *)(?<word>[▶✔✖﹣⚠]) (?<name>.*?)( \([\d.]+ms\)(?<skip> # .*)?)?$")
});

static SPEC_REPORT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?m)^test at (?<file>.+):\d+:\d+\n✖ (?<name>.*?)( \([\d.]+ms\))?$"));

static LOCATION: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^ +location: '(.+):\d+:\d+'"));

static COLLECTED: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"((^|/)test/.*|(^|[/._-])test|(^|/)test-[^/]*)\.[cm]?js$"));

fn narrow(command: &str, selection: Selection) -> Option<String> {
    let Selection::Files(files) = selection else { return None };
    (command == COMMAND && files.iter().all(|file| COLLECTED.is_match(file)))
        .then(|| format!("{command} {}", shell_words::join(files)))
}

fn read(output: &str, results: &mut Results) {
    for totals in TOTALS.captures_iter(output) {
        let number = |group: usize| totals[group].parse().unwrap_or(0);
        (1..=3).for_each(|group| results.count(number(group)));
        (4..=5).for_each(|group| results.count_skipped(number(group)));
    }
    if output.contains("\n# Subtest: ") {
        read_tap(output, results);
    } else if output.contains("\nℹ tests ") {
        read_spec(output, results);
    }
}

/// The full names of the tests that a line stands within, each with its indentation.
#[derive(Default)]
pub struct Nesting(Vec<(usize, String)>);

impl Nesting {
    /// Moves to a title, and returns its full name.
    pub fn enter(&mut self, indent: &str, title: &str) -> String {
        while self.0.pop_if(|(outer, _)| *outer >= indent.len()).is_some() {}
        let name =
            self.0.last().map_or(title.to_owned(), |(_, outer)| format!("{outer} › {title}"));
        self.0.push((indent.len(), shared(&name).to_owned()));
        name
    }
}

fn read_tap(output: &str, results: &mut Results) {
    let mut nesting = Nesting::default();
    // What a file prints as it fails to load comes before its name.
    let (mut before, mut last) = ("", "");
    for (line, body) in sections(output, &TAP_LINE) {
        let name = nesting.enter(part(&line, "indent"), part(&line, "name")).replace("\\#", "#");
        match part(&line, "word") {
            "# Subtest:" => before = last,
            _ if line.name("skip").is_some() => results.add(named(&name), Status::Skipped),
            "ok" => results.add(named(&name), Status::Passed),
            _ if body.contains("failureType: 'subtestsFailed'") => {}
            _ => {
                let report = body.split("  ...\n").next().unwrap_or_default();
                let file = LOCATION.captures(report).map(|found| found[1].to_owned());
                let error = TAP_ERROR.captures(report).map(|found| found[1].to_owned());
                let error = error.unwrap_or_default();
                let printed = std::mem::take(&mut before).lines();
                let printed = printed.filter_map(|line| line.strip_prefix("# ")).join("\n");
                fail(
                    &name,
                    file.as_deref(),
                    error.trim().trim_matches('\''),
                    report,
                    &printed,
                    results,
                );
            }
        }
        last = body;
    }
}

fn read_spec(output: &str, results: &mut Results) {
    let (listing, reports) = output.split_once("\n✖ failing tests:\n").unwrap_or((output, ""));
    let mut by_title: HashMap<&str, VecDeque<_>> = HashMap::new();
    for (heading, report) in sections(reports, &SPEC_REPORT) {
        let text = (part(&heading, "file"), format!("{}{report}", &heading[0]), report);
        by_title.entry(part(&heading, "name")).or_default().push_back(text);
    }
    let (mut nesting, mut before) =
        (Nesting::default(), &listing[..listing.find('✖').unwrap_or(0)]);
    for (line, body) in sections(listing, &SPEC_LINE) {
        let title = part(&line, "name");
        let name = nesting.enter(part(&line, "indent"), title);
        match part(&line, "word") {
            "▶" => {}
            _ if line.name("skip").is_some() => results.add(named(&name), Status::Skipped),
            "✔" => results.add(named(&name), Status::Passed),
            // A test that fails only through those within it has no report.
            _ => {
                if let Some((file, text, report)) =
                    by_title.get_mut(title).and_then(|reports| reports.pop_front())
                {
                    let error = report.split("    at ").next().unwrap_or_default();
                    fail(&name, Some(file), error.trim(), &text, before, results);
                }
            }
        }
        before = body;
    }
}

/// Node does not say which file a passing test is in, so its name is all that is compared.
fn named(name: &str) -> TestId {
    TestId::new("", name)
}

fn fail(
    name: &str,
    file: Option<&str>,
    error: &str,
    report: &str,
    printed: &str,
    results: &mut Results,
) {
    let is_whole_file = file.is_some_and(|file| name.ends_with(file));
    let (test, message, text) = if is_whole_file {
        (TestId::new(name, ""), headline(printed), format!("{printed}\n{report}"))
    } else {
        (named(name), error, report.to_owned())
    };
    let titles = test.name.split(" › ").filter(|title| !title.is_empty());
    let only = titles.map(|title| format!("--test-name-pattern=^{}$", regex::escape(title)));
    let alone = |file: &str| format!("{COMMAND} {}", shell_words::join(only.chain([file.into()])));
    let mut failure = Failure {
        message: message.to_owned(),
        text: text.trim_matches('\n').to_owned(),
        alone: file.map(alone),
        ..Failure::default()
    };
    // The line that names the test holds its number or its time, so the error must serve.
    failure.sign = failure.summary().to_owned();
    results.add(test, Status::Failed(failure));
}
