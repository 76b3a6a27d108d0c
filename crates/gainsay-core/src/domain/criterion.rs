//! What was found of each thing that a ticket asks or a builder says, and the verdict on them all.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::judge::Outcome;
use super::report::Report;
use super::text::{clip, printable, squeeze};

/// The name of the protocol in a report that has criteria.
pub const VERIFY: &str = "verify";

const ISSUE_BYTES: usize = 300;
const VERDICT_WORDS: [&str; 4] = ["APPROVE", "BLOCKED", "NEEDS_CHANGES", "VERDICT"];

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Criterion {
    pub id: String,
    pub text: String,
    /// What was asserted, in the words of its `source`. It is evidence of nothing.
    pub asserted: String,
    pub source: Source,
    /// The kind of check.
    pub check: String,
    /// What was run or, for a check that starts no program, what was read.
    pub command: String,
    pub commit: String,
    pub result: Showing,
    pub basis: Basis,
    /// What the check found, in a line.
    pub output: String,
    pub evidence: String,
}

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Source {
    Ticket,
    Report,
    #[default]
    Claims,
}

/// What a check showed. The worst sorts first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[derive(Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Showing {
    NotMet,
    /// The check cannot tell good work from bad.
    Void,
    Unchecked,
    /// There was no access to what the check needs.
    Blocked,
    NeedsPerson,
    /// A remark of the builder's that no ticket asks for and nothing can check.
    Asserted,
    Met,
}

/// What a result rests on.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Basis {
    Reproduced,
    /// A model's reading, with checked citations.
    Judged,
    Attested,
    Asserted,
}

impl Showing {
    pub(crate) fn requests_changes(self) -> bool {
        self <= Self::Unchecked
    }
}

/// Adds the criteria to the outcome of a judged report, and makes its label the verdict's line.
///
/// No gate and no dismissal makes up for a criterion.
pub fn conclude(report: &mut Report, is_orchestrated: bool) {
    let worst = report.criteria.iter().min_by_key(|criterion| criterion.result);
    let issue = |is_it: fn(Showing) -> bool| {
        worst.filter(|it| is_it(it.result)).map(|it| format!("{}: {}", it.id, it.output))
    };
    let title = |outcome| {
        let top = report.findings.first().filter(|_| report.outcome == outcome);
        top.map(|finding| finding.title.clone())
    };
    let gap = || {
        let unread = (!report.coverage.complete).then(|| "a changed file was not read".to_owned());
        report.gaps.first().cloned().or(unread.filter(|_| report.outcome == Outcome::Incomplete))
    };
    let issues = [
        (Outcome::NotReady, issue(Showing::requests_changes).or_else(|| title(Outcome::NotReady))),
        (Outcome::Incomplete, issue(|it| it == Showing::Blocked).or_else(gap)),
        (
            Outcome::Escalated,
            issue(|it| it == Showing::NeedsPerson).or_else(|| title(Outcome::Escalated)),
        ),
    ];
    let top = issues.into_iter().find_map(|(outcome, issue)| Some((outcome, inert(&issue?))));
    report.outcome = top.as_ref().map_or(report.outcome, |(outcome, _)| *outcome);
    report.label = match (top, is_orchestrated) {
        (None, true) => "APPROVE".to_owned(),
        (None, false) => "VERDICT: APPROVE".to_owned(),
        (Some((_, issue)), true) => format!("NEEDS_CHANGES: {issue}"),
        (Some((Outcome::Incomplete, issue)), false) => format!("BLOCKED: {issue}"),
        (Some(_), false) => "VERDICT: REQUEST_CHANGES".to_owned(),
    };
}

/// Foreign text that can stand in the verdict's line, even for a script that only searches it.
fn inert(text: &str) -> String {
    let line = clip(&squeeze(&printable(text)), ISSUE_BYTES).into_owned();
    VERDICT_WORDS.iter().fold(line, |line, word| line.replace(word, &word.to_lowercase()))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::domain::samples::seeded;

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn no_text_brings_a_verdict_or_a_line_of_its_own(
            text in r"(VERDICT: |APPROVE|APP|ROVE|\n|\r|\x0b|\x1b|\u{85}|\u{2028}| |a){0,12}",
        ) {
            let line = inert(&text);
            prop_assert!(!line.contains("APPROVE") && !line.contains("VERDICT"));
            prop_assert!(line.chars().all(|c| c == ' ' || c.is_ascii_graphic()));
        }
    }
}
