//! `gainsay prove`: runs the code that `review --prove-later` left, with no model, and judges again.

mod received;
pub mod start;

use itertools::Itertools;

use super::review::{checks, reweigh};
use crate::base::text::count;
use crate::domain::change::Change;
use crate::domain::finding::{Finding, Standing};
use crate::domain::proof::NOT_RUN;
use crate::domain::report::Report;
use crate::engine::{Engine, Flow, SandboxFacts, both, together};
use crate::evidence::reproduction;
use crate::settings::Settings;

/// Runs a review's reproductions, and the checks. The report is not judged yet.
async fn prove(
    engine: &Engine,
    change: &Change,
    settings: &Settings,
    mut report: Report,
) -> Flow<Report> {
    received::check(&mut report, &engine.snapshot, change)?;
    let proofs = run_reproductions(engine, change, &mut report.findings);
    let (gaps, checked) = both(proofs, checks::report(engine, change, settings)).await?;

    for finding in checked.findings {
        add_checked(&mut report, finding);
    }
    report.stop_awaiting_proofs();
    report.add_notes([gaps, checked.gaps].concat(), checked.limitations);
    let Report { run, gate, target, checks, tests, .. } = checked;
    Ok(Report { run, gate, target, checks, tests, ..report })
}

/// Returns why some could not be run.
async fn run_reproductions(
    engine: &Engine,
    change: &Change,
    findings: &mut [Finding],
) -> Flow<Vec<String>> {
    // Those that fell by argument or by the scope rules are run too: a proof would have saved them.
    let is_due = |finding: &&mut Finding| {
        let is_cited = finding.excerpt.is_some();
        finding.reproduction.is_some()
            && is_cited
            && !finding.is_duplicate()
            && finding.standing != Standing::Fixed
    };
    let due = findings.iter_mut().filter(is_due).collect_vec();
    if due.is_empty() {
        return Ok(Vec::new());
    }
    let sandbox = match engine.sandbox_facts().await? {
        Ok(sandbox) => sandbox,
        Err(why) => {
            let reproductions = count(due.len(), "reproduction");
            return Ok(vec![format!("{reproductions} could not be run: {why}")]);
        }
    };
    let mut runs = Vec::new();
    for finding in due {
        runs.push(settle(engine, change, &sandbox, finding));
    }
    Ok(together(runs).await?.into_iter().flatten().collect())
}

/// Gives a finding the standing that it would have had with its proof at hand. Returns a gap.
async fn settle(
    engine: &Engine,
    change: &Change,
    sandbox: &SandboxFacts,
    finding: &mut Finding,
) -> Flow<Option<String>> {
    let (standing, reason) = (finding.standing, finding.reason.clone());
    reproduction::try_out(engine, change, sandbox, finding).await?;
    if finding.is_proven() {
        reweigh(finding, standing, reason);
    }
    let why = finding.proof.as_ref().and_then(|proof| proof.reason.strip_prefix(NOT_RUN));
    Ok(why.map(|why| format!("the reproduction of {} could not be run: {why}", finding.id)))
}

/// The review has had the checks that run no code. What they only suspect, its critic has examined.
fn add_checked(report: &mut Report, mut finding: Finding) {
    let is_same = |known: &&mut Finding| {
        known.is_by_the_checks()
            && (&known.fingerprint, &known.title, known.place.line)
                == (&finding.fingerprint, &finding.title, finding.place.line)
    };
    match report.findings.iter_mut().find(is_same) {
        Some(_) if finding.standing == Standing::Unexamined => {}
        Some(known) => *known = Finding { id: known.id.clone(), history: known.history, ..finding },
        None => {
            finding.id = report.next_finding_id();
            report.findings.push(finding);
        }
    }
}
