//! Runs a script on both sides, twice each, and keeps the differences that are not noise.

use std::collections::HashSet;
use std::fmt;

use super::files::new_files;
use super::script_job;
use crate::base::text::{Text, abridge};
use crate::domain::change::{Hunk, Side};
use crate::domain::proof::NewFile;
use crate::engine::{Engine, Flow, together};
use crate::sandbox::Execution;

const SHOWN_BYTES: usize = 6000;

#[derive(Clone, Debug, PartialEq)]
pub enum Comparison {
    Same,
    /// The lines that differ, as in a diff.
    Differs(String),
    /// It failed alike on both sides, or could not be run.
    Broken(String),
}

pub async fn compare(engine: &Engine, files: &[NewFile], command: &str) -> Flow<Comparison> {
    let files = match new_files(&engine.snapshot, files) {
        Ok(files) => files,
        Err(why) => return Ok(Comparison::Broken(why.to_string())),
    };
    let job = script_job(&engine.snapshot, command, files);
    let runs = [(Side::Base, 0), (Side::Base, 1), (Side::Head, 0), (Side::Head, 1)];
    let runs =
        together(runs.map(|(side, repeat)| engine.run(side, &job, repeat, "running a probe")))
            .await?;
    let runs = match runs.into_iter().collect::<Result<Vec<_>, _>>() {
        Ok(runs) => runs,
        Err(why) => return Ok(Comparison::Broken(why.to_string())),
    };
    let transcripts: Vec<_> = runs.iter().map(transcript).collect();
    let (base, head) = transcripts.split_at(2);
    let lines = difference(base, head);
    Ok(if !lines.is_empty() {
        Comparison::Differs(abridge(&lines, SHOWN_BYTES).into_owned())
    } else if runs[2].ending.is_success() {
        Comparison::Same
    } else {
        Comparison::Broken(abridge(&head[0], SHOWN_BYTES).into_owned())
    })
}

fn transcript(execution: &Execution) -> String {
    format!("{}\n({})\n", execution.output.trim_end(), execution.ending)
}

fn difference(base_runs: &[String], head_runs: &[String]) -> String {
    let (base, head) = (Text::new(steady(base_runs)), Text::new(steady(head_runs)));
    let mut lines = String::new();
    for hunk in Hunk::between(base.as_str(), head.as_str()) {
        for (sign, side, text) in [('-', Side::Base, &base), ('+', Side::Head, &head)] {
            lines.extend(hunk.on(side).map(|line| format!("{sign} {}\n", text.line(line))));
        }
    }
    lines
}

/// The first run's lines that the second one printed too.
fn steady(runs: &[String]) -> String {
    let second: HashSet<_> = runs[1].split_inclusive('\n').collect();
    runs[0].split_inclusive('\n').filter(|line| second.contains(line)).collect()
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Same => f.write_str("The output is the same on both sides."),
            Self::Differs(lines) => f.write_str(lines),
            Self::Broken(output) => write!(f, "It did not work on either side:\n{output}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_that_vary_within_one_side_are_noise() {
        let runs = |value, times: [u8; 2]| {
            times.map(|time| format!("took {time}\nf(0) = {value}\nsame\n"))
        };
        assert_eq!(difference(&runs(1, [1, 2]), &runs(2, [3, 4])), "- f(0) = 1\n+ f(0) = 2\n");
        assert_eq!(difference(&runs(1, [1, 2]), &runs(1, [3, 4])), "");
    }
}
