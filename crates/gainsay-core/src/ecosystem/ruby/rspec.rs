//! RSpec: a line of JSON after its usual report.

use itertools::Itertools;
use serde::Deserialize;

use crate::domain::suite::TestId;
use crate::ecosystem::tooling::{Runner, Selection};
use crate::ecosystem::{Failure, Results, Status};

pub const RUNNER: Runner = Runner {
    read,
    is_read_last: false,
    options: Some(r#"SPEC_OPTS="--format progress --format json $SPEC_OPTS""#),
    no_tests_exit_code: None,
    subtest_separator: None,
    narrow: Some(narrow),
    #[cfg(test)]
    samples: &[
        ("rspec", include_str!("samples/rspec.txt")),
        ("rspec, loading", include_str!("samples/rspec-load.txt")),
    ],
};

const LOAD_ERROR: &str = "An error occurred while loading ";

#[derive(Deserialize)]
struct Report {
    examples: Vec<Example>,
    #[serde(default)]
    messages: Vec<String>,
}

#[derive(Deserialize)]
struct Example {
    description: String,
    full_description: String,
    status: String,
    file_path: String,
    line_number: u32,
    exception: Option<Exception>,
}

#[derive(Deserialize)]
struct Exception {
    class: String,
    message: String,
    backtrace: Option<Vec<String>>,
}

fn narrow(command: &str, selection: Selection) -> Option<String> {
    let title;
    let arguments = match selection {
        _ if command != "rspec" && !command.ends_with(" exec rspec") => return None,
        Selection::Files(files) if files.iter().all(|it| it.ends_with("_spec.rb")) => {
            files.to_vec()
        }
        Selection::Files(_) => return None,
        Selection::Test(test) if test.is_whole_group() => vec![test.group.as_str()],
        Selection::Test(test) => {
            title = test.name.rsplit(" › ").next()?;
            vec![&test.group, "-e", title]
        }
    };
    Some(format!("{command} {}", shell_words::join(arguments)))
}

fn read(output: &str, results: &mut Results) {
    let starts = output.lines().filter_map(|line| Some(&line[line.find(r#"{"version":"#)?..]));
    for json in starts {
        // Another tool may go on printing in the same line.
        let mut values = serde_json::Deserializer::from_str(json).into_iter::<Report>();
        let Some(Ok(report)) = values.next() else { continue };
        results.add_part(|results| read_report(report, results));
    }
}

fn read_report(report: Report, results: &mut Results) {
    results.count(0);
    for message in &report.messages {
        let Some((_, rest)) = message.split_once(LOAD_ERROR) else { continue };
        let file = rest.split_whitespace().next().unwrap_or_default().trim_end_matches('.');
        let error = rest.rsplit("\n\n").next().unwrap_or_default().lines();
        let failure = Failure {
            message: error.take_while(|line| !line.starts_with('#')).map(str::trim).join(" "),
            text: message.trim().to_owned(),
            sign: format!("{LOAD_ERROR}{file}"),
            alone: None,
        };
        results.record(TestId::new(file.trim_start_matches("./"), ""), Status::Failed(failure));
        // It then runs none of the other files.
        results.stopped_early = true;
    }
    // They may run in a random order, and namesakes have to be counted in the same one each time.
    for example in report.examples.into_iter().sorted_by_key(|example| example.line_number) {
        let groups = example.full_description.strip_suffix(&example.description);
        let name = match groups.map(str::trim_end) {
            Some(groups) if !groups.is_empty() => format!("{groups} › {}", example.description),
            _ => example.full_description.clone(),
        };
        let test = TestId::new(example.file_path.trim_start_matches("./"), &name);
        let status = match example.status.as_str() {
            "passed" => Status::Passed,
            "failed" => Status::Failed(failure(example)),
            _ => Status::Skipped,
        };
        match status {
            Status::Skipped => results.count_skipped(1),
            _ => results.count(1),
        }
        results.add(test, status);
    }
}

fn failure(example: Example) -> Failure {
    let sign = format!("# {}", example.full_description);
    let Some(Exception { class, message, backtrace }) = example.exception else {
        return Failure { sign, ..Failure::default() };
    };
    let message = match message.trim() {
        expectation if class.starts_with("RSpec::") => expectation.to_owned(),
        error => format!("{class}: {error}"),
    };
    let mut own_frames = backtrace.iter().flatten().filter(|frame| !frame.contains("/gems/"));
    Failure { text: format!("{message}\n{}", own_frames.join("\n")), message, sign, alone: None }
}
