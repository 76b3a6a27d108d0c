//! The sentences of a fix report, which every format for people shares. Each format escapes them.

use itertools::Itertools;

use crate::base::text::count;
use crate::commands::fix::report::{
    Attempt, Cycle, DeliveryState, FixOutcome, FixReport, Repair, Status,
};
use crate::render::html::Tone;
use crate::render::next::NextSteps;

/// Such as `FIXED`.
pub fn label(report: &FixReport) -> String {
    match (report.outcome, report.delivery.state) {
        (FixOutcome::Fixed, DeliveryState::PatchWritten) => "PATCH WRITTEN".to_owned(),
        (outcome, _) => outcome.to_string().replace('-', " ").to_uppercase(),
    }
}

/// What became of a finding. It is fixed only if its round's fixes reached the user's code.
pub fn status(round: &FixReport, fix: &Repair) -> (&'static str, Tone) {
    match (fix.status, round.delivery.state) {
        (Status::Skipped, _) => ("skipped", Tone::Warn),
        (Status::Escalated, _) => ("not fixed", Tone::Bad),
        (_, DeliveryState::NotApplied) => ("not applied", Tone::Warn),
        (Status::Fixed, DeliveryState::PatchWritten) => ("in the patch", Tone::Good),
        (Status::Untested, DeliveryState::PatchWritten) => ("untested, in the patch", Tone::Warn),
        (Status::Fixed, _) => ("fixed", Tone::Good),
        (Status::Untested, _) => ("untested", Tone::Warn),
    }
}

/// How many findings have each status.
pub fn verdict(report: &FixReport) -> String {
    let all = report.rounds().flat_map(|round| round.fixes.iter().map(|fix| status(round, fix).0));
    let counts = all.sorted().dedup_with_count();
    let counts = counts.map(|(number, status)| format!("{number} {status}")).join(", ");
    match report.outcome {
        FixOutcome::NothingToFix if counts.is_empty() => {
            "no finding was chosen, and none blocks".to_owned()
        }
        _ if counts.is_empty() => "no finding was chosen; the rest is left to you".to_owned(),
        FixOutcome::Escalated => format!("{counts}; the rest is left to you"),
        _ => counts,
    }
}

/// One line for each place that fixes went to, in all cycles, and one if a cap ended them.
pub fn deliveries(report: &FixReport) -> Vec<String> {
    let pushed = report.pushed_to.as_ref().map(|remote| format!("Pushed to {remote}"));
    report.rounds().flat_map(delivery).chain(pushed).chain(cap_reached(report)).collect()
}

fn cap_reached(report: &FixReport) -> Option<String> {
    let most = report.max_cycles.filter(|&most| report.cycles.len() == most as usize)?;
    let last = report.cycles.last().filter(|last| !last.findings.is_empty())?;
    let findings = count(last.findings.len(), "finding");
    Some(format!("Stopped at --max-cycles {most}, with {findings} left in review {}", last.review))
}

pub fn next_steps(report: &FixReport) -> NextSteps {
    let mut steps = NextSteps::default();
    let last = report.rounds().last().unwrap_or(report);
    let patch = last.delivery.patch.as_ref().map(|path| path.to_string_lossy());
    let apply = format!("`git apply {}`", shell_words::quote(&patch.unwrap_or_default()));
    match last.delivery.state {
        DeliveryState::Committed => {
            let commit = last.delivery.commit.as_deref().unwrap_or_default();
            steps.advise(format!("A model wrote this commit, so read it: `git show {commit:.7}`."));
        }
        DeliveryState::Edited => {
            steps.advise("A model made these edits, so read them: `git diff`.")
        }
        DeliveryState::PatchWritten => steps.advise(format!("Read the patch; {apply} applies it.")),
        DeliveryState::NotApplied => {
            steps.advise(
                "Read the patch, and apply by hand what you want of it, or remove the cause.",
            );
            steps.offer(format!("resume {}", report.run), "tries again, once the cause is gone");
        }
        DeliveryState::NoChange => {}
    }
    if last.fixes.iter().any(|fix| !fix.status.is_mended()) {
        steps.advise("Fix by hand what was skipped or not fixed.");
        steps.offer(format!("show {} --format markdown", report.run), "shows all that was tried");
    }
    match report.cycles.last() {
        Some(Cycle { review, findings, fix: None, .. }) if !findings.is_empty() => {
            steps.offer(format!("fix {review} --until-clean"), "goes on from the last review");
        }
        Some(Cycle { review, .. }) => {
            steps.offer(format!("show {review}"), "shows the last review")
        }
        None => steps.offer("review", "reviews the code as it is now"),
    }
    steps
}

fn delivery(report: &FixReport) -> Vec<String> {
    let delivery = &report.delivery;
    let files = delivery.files.join(", ");
    let patch = delivery.patch.as_ref().map_or(String::new(), |path| path.display().to_string());
    let [branch, commit, reason] = [&delivery.branch, &delivery.commit, &delivery.reason]
        .map(|text| text.as_deref().unwrap_or_default());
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
        let command =
            check.command.as_ref().map_or(String::new(), |command| format!("`{command}`: "));
        format!("{command}{}", check.output.lines().next().unwrap_or_default())
    });
    [
        ("The tests, compared with before", suites.collect()),
        ("Failures for which fixes were held back", report.caused.clone()),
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
            Some(format!("`{}` fails without the fix, and passes with it", test.command))
        }
        _ if !fix.caused.is_empty() => Some(format!("newly fails: {}", fix.caused.join(", "))),
        (Some(test), _) => Some(format!("`{}` still fails", test.command)),
        (None, Status::Untested) => Some("no test shows that this is fixed".to_owned()),
        (None, _) => None,
    };
    let effort = fix.attempts.iter().find(|attempt| attempt.chosen).map(|chosen| {
        let Attempt { role, number, .. } = chosen;
        let simplified = if fix.simplified { ", and was then simplified" } else { "" };
        match fix.attempts.iter().unique_by(|attempt| &attempt.role).count() {
            1 => format!("the fix passed at attempt {number}{simplified}"),
            ways => format!("{ways} ways were tried at once; the {role} fix won, at attempt {number}{simplified}"),
        }
    });
    test.into_iter().chain(effort).collect()
}

/// How many attempts were made, such as "2". Those that raced are counted apart.
pub fn attempts(fix: &Repair) -> String {
    let by_role = fix.attempts.iter().map(|attempt| &attempt.role).dedup_with_count().collect_vec();
    match by_role[..] {
        [] | [_] => fix.attempts.len().to_string(),
        _ => by_role.iter().map(|(number, role)| format!("{role} {number}")).join(", "),
    }
}

/// Such as "fixer, attempt 2: it was refused".
pub fn attempt(Attempt { role, number, failure, chosen, .. }: &Attempt) -> String {
    let passed = if *chosen { "passed, and was chosen" } else { "passed" };
    let result =
        failure.as_ref().map_or(passed, |failure| failure.lines().next().unwrap_or_default());
    format!("{role}, attempt {number}: {result}")
}

pub fn cycle(report: &FixReport, number: usize, Cycle { review, outcome, .. }: &Cycle) -> String {
    let cap = report.max_cycles.map_or(String::new(), |most| format!(" of at most {most}"));
    format!("Review {review}, after cycle {number}{cap}: {}", outcome.label())
}

/// What a cycle's review found.
pub fn found(cycle: &Cycle) -> Vec<String> {
    if cycle.findings.is_empty() {
        vec!["nothing to fix".to_owned()]
    } else {
        cycle.findings.clone()
    }
}

/// What a failed attempt printed.
pub fn output(attempt: &Attempt) -> &str {
    attempt
        .failure
        .as_ref()
        .and_then(|failure| failure.split_once('\n'))
        .map_or("", |(_, output)| output)
}
