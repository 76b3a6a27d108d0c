//! The verdict on all the criteria of a verification.

use crate::base::text::{clip, printable, squeeze};
use crate::domain::criterion::Showing;
use crate::domain::judge::Outcome;
use crate::domain::report::Report;

const ISSUE_BYTES: usize = 300;
const VERDICT_WORDS: [&str; 4] = ["APPROVE", "BLOCKED", "NEEDS_CHANGES", "VERDICT"];

/// Adds the criteria to the outcome of a judged report, and makes its label the verdict's line.
///
/// No gate and no dismissal makes up for a criterion.
pub fn conclude(report: &mut Report, is_orchestrated: bool) {
    let worst = report.criteria.iter().min_by_key(|criterion| criterion.result);
    let issue = |is_it: fn(Showing) -> bool| {
        worst
            .filter(|worst| is_it(worst.result))
            .map(|worst| format!("{}: {}", worst.id, worst.output))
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
        (Outcome::Incomplete, issue(|result| result == Showing::Blocked).or_else(gap)),
        (
            Outcome::Escalated,
            issue(|result| result == Showing::NeedsPerson).or_else(|| title(Outcome::Escalated)),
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
