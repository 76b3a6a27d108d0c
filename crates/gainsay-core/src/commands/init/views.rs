//! What `gainsay init` prints.

use itertools::Itertools;

use super::Setup;
use super::trial::SuiteTrial;
use crate::base::text::{count, one_line, printable};
use crate::settings::REPOSITORY_FILE;

const SHOWN_LINES: usize = 15;

pub fn render_setup(setup: &Setup) -> String {
    let mut parts = setup.trial.suites.iter().map(suite).collect_vec();
    if parts.is_empty() {
        parts.push("No test command was found.\n".to_owned());
    }
    if let Some((_, text)) = &setup.written {
        let whose = if setup.is_proposed {
            ", as a model proposed it. Read it before you commit it"
        } else {
            ""
        };
        parts.push(format!("Wrote {REPOSITORY_FILE}{whose}:\n\n{}", indented(text.lines())));
    }
    parts.push(if setup.works() {
        let commit = match setup.written {
            Some(_) => format!("Commit {REPOSITORY_FILE} to your default branch, so that it counts for everyone, and run"),
            None => "Run".to_owned(),
        };
        format!("READY: the tests run in the sandbox.\nNext: {commit} `gainsay review`.\n")
    } else {
        let help = setup.no_proposal.iter().map(|why| format!("Also, {}.\n", one_line(why))).join("");
        format!(
            "NOT READY: a review would get no answer from the tests.\n{help}Next: mend that, or edit \
             the commands in {REPOSITORY_FILE}, and run `gainsay init` again.\n"
        )
    });
    parts.join("\n")
}

/// What came of a suite, in one line.
pub fn outcome(trial: &SuiteTrial) -> String {
    if let Some(problem) = &trial.problem {
        return problem.clone();
    }
    if !trial.is_read {
        return "it passes, but its tests cannot be told apart; `junit` in `[[tests]]` names their results".to_owned();
    }
    let others = [(trial.failed, "failed"), (trial.skipped, "skipped")]
        .into_iter()
        .filter(|(number, _)| *number > 0);
    let others = others.map(|(number, what)| format!(", {number} {what}")).join("");
    format!("{} passed{others}", count(trial.passed, "test"))
}

fn suite(trial: &SuiteTrial) -> String {
    let mut text = format!("$ {}\n{}", one_line(&trial.command), indented(outcome(trial).lines()));
    if trial.problem.is_some() && !trial.output.is_empty() {
        text += &format!(
            "\n  Its output ends:\n{}",
            indented(indented(trial.output.lines().tail(SHOWN_LINES)).lines())
        );
    } else if !trial.failures.is_empty() {
        text += "  Tests that fail already block no change, and protect nothing:\n";
        text += &indented(indented(trial.failures.iter().map(String::as_str)).lines());
    }
    text
}

fn indented<'a>(lines: impl Iterator<Item = &'a str>) -> String {
    lines.map(|line| format!("  {}", printable(line)).trim_end().to_owned() + "\n").collect()
}
