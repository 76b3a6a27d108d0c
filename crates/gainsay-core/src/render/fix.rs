//! The sentences of a fix report, which every format for people shares. Each format escapes them.

use itertools::Itertools;

use crate::domain::fix::{Attempt, Cycle, DeliveryState, FixOutcome, FixReport, Repair, Status};
use crate::domain::text::count;

/// Such as `FIXED`.
pub fn label(report: &FixReport) -> String {
    report.outcome.to_string().replace('-', " ").to_uppercase()
}

/// How many findings have each status.
pub fn verdict(report: &FixReport) -> String {
    let all = report.rounds().flat_map(|round| &round.fixes).collect_vec();
    let statuses = [Status::Fixed, Status::Untested, Status::Skipped, Status::Escalated];
    let counts = statuses.into_iter().filter_map(|status| {
        let number = all.iter().filter(|fix| fix.status == status).count();
        (number > 0).then(|| format!("{number} {}", status.to_string().to_lowercase()))
    });
    let withheld = report.rounds().any(|round| round.delivery.state == DeliveryState::NotApplied);
    match (all.is_empty(), report.outcome) {
        (true, FixOutcome::NothingToFix) => "no finding was chosen, and none blocks".to_owned(),
        (true, _) => "no finding was chosen".to_owned(),
        _ => counts.chain(withheld.then(|| "not applied".to_owned())).join(", "),
    }
}

/// Where the fixes went, a line each.
pub fn delivery(report: &FixReport) -> Vec<String> {
    let delivery = &report.delivery;
    let files = delivery.files.join(", ");
    let patch = delivery.patch.as_ref().map_or(String::new(), |path| path.display().to_string());
    let [branch, commit, reason] = [&delivery.branch, &delivery.commit, &delivery.reason]
        .map(|it| it.as_deref().unwrap_or_default());
    match delivery.state {
        DeliveryState::NoChange => Vec::new(),
        DeliveryState::Committed => vec![format!("Committed {commit:.7} on {branch}: {files}")],
        DeliveryState::Edited => vec![format!("Edited in the working tree: {files}")],
        DeliveryState::PatchWritten => {
            vec![format!("Nothing was applied; the patch is in {patch}")]
        }
        DeliveryState::NotApplied => {
            vec![format!("Not applied: {reason}"), format!("The patch is in {patch}")]
        }
    }
}

/// The lists that follow the fixes, each under its heading.
pub fn lists(report: &FixReport) -> [(&'static str, Vec<String>); 4] {
    let suites = report.checks.iter().map(|check| {
        let command = check.command.as_ref().map_or(String::new(), |it| format!("`{it}`: "));
        format!("{command}{}", check.output.lines().next().unwrap_or_default())
    });
    [
        ("The suite, compared with before", suites.collect()),
        ("Failures that the fixes cause", report.caused.clone()),
        ("Failures that were there before", report.pre_existing.clone()),
        ("Limitations", report.limitations.clone()),
    ]
}

pub fn place(fix: &Repair) -> String {
    if fix.line == 0 { fix.file.clone() } else { format!("{}:{}", fix.file, fix.line) }
}

/// What the test showed, and what it took to pass it.
pub fn evidence(fix: &Repair) -> Vec<String> {
    let test = match (&fix.test, fix.status) {
        (Some(test), Status::Fixed) => {
            Some(format!("`{}` was red before, and is green now", test.command))
        }
        (Some(test), _) => Some(format!("`{}` is still red", test.command)),
        (None, Status::Untested) => Some("no test shows that this is fixed".to_owned()),
        (None, _) => None,
    };
    let is_race = !fix.attempts.iter().map(|attempt| &attempt.role).all_equal();
    let effort =
        fix.attempts.iter().find(|attempt| attempt.chosen).map(|Attempt { role, .. }| {
            let winner = if is_race { format!("; the {role} fix won") } else { String::new() };
            let simplified = if fix.simplified { "; simplified" } else { "" };
            format!("{}{winner}{simplified}", count(fix.attempts.len(), "attempt"))
        });
    test.into_iter().chain(effort).collect()
}

/// Such as "fixer, attempt 2: it was refused".
pub fn attempt(Attempt { role, number, failure, chosen, .. }: &Attempt) -> String {
    let passed = if *chosen { "passed, and was chosen" } else { "passed" };
    let result =
        failure.as_ref().map_or(passed, |failure| failure.lines().next().unwrap_or_default());
    format!("{role}, attempt {number}: {result}")
}

pub fn cycle(number: usize, Cycle { review, outcome, .. }: &Cycle) -> String {
    format!("Review {review}, after cycle {number}: {}", outcome.label())
}
