//! Carries over the dismissals that version 0.1 made of findings on masked lines.
//!
//! Their fingerprints did not tell one secret from another. The run that raised such a finding
//! still has the file, and so knows which secrets were meant.

use std::collections::HashMap;
use std::fs;

use crate::base::error::{IoContext, Result};
use crate::base::secrets::{MASK, is_credential_file};
use crate::commands::review::checks;
use crate::domain::dismissal::Dismissal;
use crate::domain::finding::{Finding, Kind};
use crate::domain::report::Report;
use crate::engine::project::Project;
use crate::engine::stored_runs;

/// A file beside the journal, which exists once the upgrade is done.
const MARKER: &str = "dismissals-upgraded";

pub fn upgrade(project: &Project) -> Result<()> {
    let marker = project.journal_folder.join(MARKER);
    if marker.exists() {
        return Ok(());
    }
    let dismissals = project.journal.dismissals()?.into_iter();
    let mut left: HashMap<_, _> = dismissals.map(|old| (old.fingerprint.clone(), old)).collect();
    let runs = if left.is_empty() { Vec::new() } else { project.journal.runs("", u32::MAX)? };
    // A later run may have had another secret in the same place, which nobody ever saw.
    for run in runs.iter().rev() {
        let Ok(report) = stored_runs::result::<Report>(project, &run.id) else { continue };
        for old in report.findings.iter().filter(|finding| hid_a_secret(finding)) {
            let Some(dismissal) = left.remove(&old.fingerprint) else { continue };
            // If its commits are gone, nobody can know, and the finding is raised once more.
            for new in as_raised_today(project, &run.id, old).unwrap_or_default() {
                let fingerprint = new.fingerprint;
                project.journal.dismiss(&Dismissal { fingerprint, ..dismissal.clone() })?;
            }
        }
    }
    fs::write(&marker, "").doing("write", &marker)
}

fn hid_a_secret(finding: &Finding) -> bool {
    let is_masked = finding.excerpt.as_ref().is_none_or(|excerpt| excerpt.text.contains(MASK));
    is_masked && (finding.kind == Kind::Security || is_credential_file(&finding.place.file))
}

fn as_raised_today(project: &Project, run: &str, old: &Finding) -> Result<Vec<Finding>> {
    let (_, plan) = stored_runs::plan(project, Some(run))?;
    let snapshot = plan.snapshot(project)?;
    let mut findings = vec![old.clone()];
    // The check had one finding for all the secrets of a file.
    if old.is_reported_by(checks::REPORTER) {
        findings =
            checks::secrets::check(&snapshot, &snapshot.change(&Default::default())?)?.findings;
        findings.retain(|finding| finding.place.file == old.place.file);
    }
    findings.iter_mut().try_for_each(|finding| snapshot.anchor(finding))?;
    Ok(findings)
}
