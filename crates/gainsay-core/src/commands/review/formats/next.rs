//! What can follow a review or a check.

use crate::domain::finding::Support;
use crate::domain::judge::Outcome;
use crate::domain::report::{Report, VoiceStatus};
use crate::render::next::NextSteps;

pub fn steps(report: &Report) -> NextSteps {
    let (mut steps, run) = (NextSteps::default(), &report.run);
    let open = || report.findings.iter().filter(|finding| finding.standing.is_open());
    match report.outcome {
        Outcome::Ready if report.coverage.files.is_empty() => {
            steps.offer("review --help", "shows how to choose what is reviewed");
        }
        Outcome::Ready => steps.advise("Nothing here keeps the change from being merged."),
        Outcome::Escalated => {
            steps.advise("Decide each disputed finding: change the code, or dismiss the finding.");
        }
        _ => {}
    }
    if !report.is_whole() {
        steps.advise("Supply what is listed as missing or not read, and run the command again.");
        steps.offer("doctor", "shows which models, sandbox and tests were found");
    }
    if report.voices.iter().any(|voice| voice.status == VoiceStatus::Failed) {
        steps.offer(format!("resume {run}"), "asks again for the answers that are missing");
    }
    if report.tally.is_some() {
        steps.offer(format!("show {run} --format markdown"), "prints the whole report");
    }
    if let Some(first) = report.findings.first() {
        steps.offer(format!("show {run} {}", first.id), "shows one finding in full");
    }
    if open().any(|finding| finding.standing.stands()) {
        steps.offer(format!("fix {run}"), "has a model fix the findings, test first");
    }
    let has = |support| report.tally.is_some() && open().any(|it| it.support == support);
    if has(Support::CrossValidated) {
        steps.offer(format!("fix {run} --only cross-validated"), "fixes what several reported");
    }
    if has(Support::Disputed) {
        steps.offer(format!("fix {run} --only undisputed"), "fixes what nobody challenged");
    }
    if open().any(|finding| finding.is_proven()) {
        steps.offer(format!("recheck {run}"), "runs the proofs again, after a fix of your own");
    }
    if let Some(first) = open().next() {
        if !report.is_check() {
            let reply = format!("reply {} --run {run} \"…\"", first.id);
            steps.offer(reply, "objects to a finding, or asks about it");
        }
        let dismiss = format!("dismiss {} --run {run} --reason \"…\"", first.id);
        steps.offer(dismiss, "stops raising a finding");
    }
    if report.pull_request.is_some() && !report.awaits_proofs {
        steps.offer(format!("post {run}"), "puts this on the pull request, after asking");
    }
    if report.is_check() && !report.coverage.files.is_empty() {
        steps.offer("review", "also has a model read the change");
    }
    steps
}
