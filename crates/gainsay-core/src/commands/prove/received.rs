//! Holds a report from another machine against the commits.
//!
//! What the models said cannot be checked. What code had concluded is worked out again.

use std::collections::HashMap;

use crate::base::error::Result;
use crate::domain::change::{Change, FileChange};
use crate::domain::citation::{Citation, Place};
use crate::domain::finding::{Finding, Standing};
use crate::domain::proof::Conclusion;
use crate::domain::report::{Coverage, FileCoverage, Reading, Report};
use crate::snapshot::Snapshot;

pub fn check(report: &mut Report, snapshot: &Snapshot, change: &Change) -> Result<()> {
    report.coverage = coverage(&report.coverage, change);
    for finding in &mut report.findings {
        // The runs and the dismissals that count are those found here.
        finding.proof.take_if(|proof| proof.conclusion != Conclusion::NotProven);
        if matches!(finding.standing, Standing::Proven | Standing::Dismissed) {
            finding.rule(Standing::Unexamined, "its standing in the report could not be checked");
        }
        if finding.is_by_the_checks() || finding.standing == Standing::Fixed {
            continue;
        }
        let was_open = finding.standing.is_open();
        if !cite_again(snapshot, finding)? && was_open {
            report.gaps.push(format!("{} quotes code that the commits do not have", finding.id));
        }
    }
    Ok(())
}

/// A changed file that the report does not account for was not read.
fn coverage(claimed: &Coverage, change: &Change) -> Coverage {
    let claimed: HashMap<_, _> = claimed.files.iter().map(|file| (&file.path, file)).collect();
    let account = |FileChange { path, .. }: &FileChange| match claimed.get(path) {
        Some(&file) => file.clone(),
        None => FileCoverage {
            path: path.clone(),
            status: Reading::Unread,
            reason: Some("the report does not mention it".to_owned()),
        },
    };
    Coverage::of(change.files.iter().map(account).collect())
}

/// Looks up a finding's quotes, and discards it if its own is not there. Returns whether it is.
fn cite_again(snapshot: &Snapshot, finding: &mut Finding) -> Result<bool> {
    let locate = |place: &Place| {
        let Place { file, line, quote, side, .. } = place.clone();
        snapshot.locate(&Citation { file, line, quote, side })
    };
    finding.caused_by = finding.caused_by.as_ref().map(locate).transpose()?.and_then(Result::ok);
    match locate(&finding.place)? {
        Ok(place) => {
            let earlier = finding.history.map(|_| finding.fingerprint.clone());
            finding.place = place;
            snapshot.anchor(finding)?;
            // One that was raised before keeps the name that its comment knows it by.
            if let Some(fingerprint) = earlier {
                finding.fingerprint = fingerprint;
            }
        }
        Err(why) => {
            finding.excerpt = None;
            finding.rule(Standing::Discarded, format!("no-citation: {why}"));
        }
    }
    Ok(finding.excerpt.is_some())
}
