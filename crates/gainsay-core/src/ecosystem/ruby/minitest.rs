//! Minitest: a line for each test, then the report of each failure, and totals.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;

use crate::base::text::pattern;
use crate::domain::suite::TestId;
use crate::ecosystem::output::{part, sections};
use crate::ecosystem::tooling::{Runner, Selection};
use crate::ecosystem::{Failure, Results, Status};

pub const RUNNER: Runner = Runner {
    read,
    is_read_last: false,
    options: Some(r#"TESTOPTS="-v $TESTOPTS""#),
    no_tests_exit_code: None,
    subtest_separator: None,
    narrow: Some(narrow),
    #[cfg(test)]
    samples: &[("minitest", include_str!("samples/minitest.txt"))],
};

static RUN: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^Run options: .*--seed.*"));

static EVENT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?mx) ^(\ *\d+\)\ )?(?<sign>(Failure|Error):\n(?<failed>\S.*?\#test_.*?))(\ \[(?<place>.*)\])?:$
        | ^(?<quiet>\S.*\#test_.*)\ =\ [\d.]+\ s\ =\ (?<mark>[.FES])$
        | ^(?<noisy>\S.*?\#test_.*?)\ =\x20
        | ^(?<runs>\d+)\ runs,\ \d+\ assertions,\ \d+\ failures,\ \d+\ errors,\ (?<skips>\d+)\ skips
        | ^\ *\d+\)\ Skipped:$ | ^(bin/)?rails\ test\ .* | ^Finished\ in\ .*",
    )
});

/// It follows whatever the test prints.
static LATE_MARK: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)\d s = ([.FES])$"));

/// A test that has a title is numbered by its place, which a new test above it changes.
static NAME: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(.*?)#(?:test_\d{4}_(.+)|(test_.*))$"));

fn narrow(command: &str, selection: Selection) -> Option<String> {
    let Selection::Test(test) = selection else { return None };
    let own = command.strip_prefix("bundle exec ").unwrap_or(command);
    if test.is_whole_group() || own.contains([';', '&', '|']) {
        return None;
    }
    // Rake hands its options to a shell, so the pattern has nothing that one would read.
    let name: String = test
        .name
        .chars()
        .map(|c| if c.is_ascii_alphanumeric() || c == '_' { c } else { '.' })
        .collect();
    if own.starts_with("rake ") {
        Some(format!("{command} 'TESTOPTS=-v --name=/{name}/'"))
    } else {
        let is_direct = own.starts_with("ruby ");
        Some(format!("{} -vn/{name}/", command.strip_suffix(" -v").filter(|_| is_direct)?))
    }
}

fn read(output: &str, results: &mut Results) {
    for (_, run) in sections(output, &RUN) {
        results.add_part(|results| read_run(run, results));
    }
}

fn read_run(output: &str, results: &mut Results) {
    // They run in a random order, and namesakes have to be counted in the same one each time.
    let mut statuses = BTreeMap::new();
    for (event, text) in sections(output, &EVENT) {
        if let Some(name) = event.name("failed") {
            let failure = Failure {
                message: text
                    .trim()
                    .lines()
                    .take_while(|line| !line.contains(":in "))
                    .collect::<Vec<_>>()
                    .join("\n"),
                text: format!("{}{}", part(&event, "place"), text.trim_end()).trim().to_owned(),
                sign: name.as_str().to_owned()
                    + if event.name("place").is_some() { " [" } else { ":" },
                alone: None,
            };
            statuses.insert(name.as_str(), Status::Failed(failure));
        } else if let Some(name) = event.name("quiet").or(event.name("noisy")) {
            let mark = event.name("mark").or_else(|| LATE_MARK.captures(text)?.get(1));
            match mark.map(|mark| mark.as_str()) {
                Some(".") => statuses.entry(name.as_str()).or_insert(Status::Passed),
                Some("S") => statuses.entry(name.as_str()).or_insert(Status::Skipped),
                _ => continue,
            };
        } else if let Ok(runs) = part(&event, "runs").parse::<usize>() {
            let skips = part(&event, "skips").parse().unwrap_or(0);
            results.count(runs.saturating_sub(skips));
            results.count_skipped(skips);
        }
    }
    for (name, status) in statuses {
        if let Some(name) = NAME.captures(name) {
            let [class, title] = name.extract().1;
            results.add(TestId::new(class, title), status);
        }
    }
}
