//! Works out what a review can take from an earlier one: the files read, and the findings to settle.

use std::collections::HashSet;

use serde_json::json;

use super::follow;
use super::start::FullReview;
use super::{EarlierFinding, EarlierReview};
use crate::base::error::Result;
use crate::base::text::squeeze;
use crate::domain::change::{Change, Side, Treatment};
use crate::domain::citation::{Citation, Place};
use crate::domain::finding::{Finding, Standing};
use crate::domain::report::{Reading, Report};
use crate::domain::since::Since;
use crate::engine::plan::{CommandInput, Plan};
use crate::engine::project::Project;
use crate::engine::stored_runs;
use crate::git::{Destination, Pinned};
use crate::snapshot::Snapshot;

/// Stands for the latest finished run of an earlier commit of the same pull request.
const LAST: &str = "last";

/// What a review takes from `run`. It is `None` if `run` is [`LAST`] and there is no such run.
pub(super) fn find(
    project: &Project,
    run: &str,
    plan: &Plan,
    snapshot: &Snapshot,
    change: &Change,
) -> Result<Option<EarlierReview>> {
    let run = if run == LAST { last_run(project, plan)? } else { Some(run.to_owned()) };
    let Some(run) = run else { return Ok(None) };
    let (run, earlier_plan) = stored_runs::plan(project, Some(&run))?;
    let report: Report = stored_runs::result(project, &run)?;
    let delta = delta(snapshot, &earlier_plan.pinned);

    let mut findings = Vec::new();
    for finding in &report.findings {
        if finding.standing.is_open() || has_lost_its_defence(finding, snapshot, delta.as_ref())? {
            findings.push(carry(finding, snapshot, delta.as_ref())?);
        }
    }
    let continues = snapshot.repository.continues(&earlier_plan.pinned.head, &plan.pinned.head);
    let whole_because = match (continues, &delta) {
        (false, _) => Some("the history was rewritten"),
        (true, None) => Some("too much has changed"),
        (true, Some(_)) => reason_to_read_all(&earlier_plan, &report, plan),
    };
    let unchanged = match delta.filter(|_| whole_because.is_none()) {
        Some(delta) => unchanged(change, &delta, &report, &findings),
        None => Vec::new(),
    };
    let whole_because = whole_because.map(str::to_owned);
    let since = Since { run, head: earlier_plan.pinned.head, whole_because, unchanged };
    Ok(Some(EarlierReview { since, findings, checks: report.checks }))
}

fn last_run(project: &Project, plan: &Plan) -> Result<Option<String>> {
    let address = |pinned: &Pinned| pinned.pull_request.as_ref().map(|pull| pull.address.clone());
    // On the default branch, earlier work is merged and not rebased.
    let is_rebased = |earlier: &Pinned, home: Option<&Destination>| {
        let branch = home.and_then(Destination::branch);
        branch.is_some()
            && branch == plan.home.as_ref().and_then(Destination::branch)
            && !project.repository.continues(&earlier.head, &plan.pinned.base)
    };
    for stored in project.journal.runs("", u32::MAX)? {
        if stored.command != FullReview::COMMAND || stored.report.is_none() || stored.is_waiting {
            continue;
        }
        let (run, Plan { pinned, root, home, .. }) = stored_runs::plan(project, Some(&stored.id))?;
        let is_same = match address(&plan.pinned) {
            None => {
                address(&pinned).is_none()
                    && root == plan.root
                    && (pinned.base == plan.pinned.base || is_rebased(&pinned, home.as_ref()))
            }
            pull_request => address(&pinned) == pull_request,
        };
        // Passing over this very commit makes a repeated review the same run, which is free.
        if is_same && pinned.scope == plan.pinned.scope && pinned.head_tree != plan.pinned.head_tree
        {
            return Ok(Some(run));
        }
    }
    Ok(None)
}

/// What changed between the earlier head and this one, if the earlier one is still here.
fn delta(snapshot: &Snapshot, earlier: &Pinned) -> Option<Change> {
    let (base, base_tree) = (earlier.head.clone(), earlier.head_tree.clone());
    let pinned = Pinned { base, base_tree, trusted: None, scope: None, ..snapshot.pinned.clone() };
    Snapshot::open(snapshot.repository.clone(), pinned).ok()?.change(&Default::default()).ok()
}

/// Why the earlier reading of a file says nothing about this review.
fn reason_to_read_all(earlier: &Plan, report: &Report, plan: &Plan) -> Option<&'static str> {
    let review_settings = |Plan { settings, steering, .. }: &Plan| {
        let (protocol, depth) = (settings.protocol, settings.depth);
        json!([protocol.unwrap_or_default(), depth.unwrap_or_default(), settings.rules, steering])
    };
    if earlier.pinned.base != plan.pinned.base {
        Some("the merge base has moved")
    } else if !report.gaps.is_empty() {
        Some("there is no complete review")
    } else if plan.steering.ticket.is_some() {
        Some("the ticket has to be held against the whole change")
    } else if review_settings(earlier) != review_settings(plan) {
        Some("the settings have changed")
    } else {
        None
    }
}

/// The files that need no new reading.
///
/// A file with an earlier finding is read again, so that the finding is judged beside its code.
fn unchanged(
    change: &Change,
    delta: &Change,
    report: &Report,
    findings: &[EarlierFinding],
) -> Vec<String> {
    let read = report.coverage.with_status(Reading::Read).map(|file| &file.path);
    let read: HashSet<_> =
        read.chain(report.since.iter().flat_map(|since| &since.unchanged)).collect();
    let cited = findings
        .iter()
        .flat_map(|earlier| earlier.finding.caused_by.iter().chain([&earlier.finding.place]));
    let cited = cited.filter_map(|place| change.file(place.side, &place.file));
    let renamed = delta.files.iter().filter_map(|file| file.path_on(Side::Base));
    let due: HashSet<_> =
        cited.chain(&delta.files).map(|file| &*file.path).chain(renamed).collect();
    let files = change.files.iter().filter(|file| file.treatment == Treatment::Read);
    let paths = files.map(|file| &file.path);
    paths.filter(|&path| read.contains(path) && !due.contains(&**path)).cloned().collect()
}

/// Whether a finding was conceded because of code that has been edited away since.
fn has_lost_its_defence(
    finding: &Finding,
    snapshot: &Snapshot,
    delta: Option<&Change>,
) -> Result<bool> {
    let objection = finding.accepted_objection().filter(|_| finding.standing == Standing::Refuted);
    let (Some(objection), Some(delta)) = (objection, delta) else { return Ok(false) };
    let cited = objection.citations.iter().filter(|place| place.side == Side::Head);
    let cited = cited.map(|place| (&place.file, &place.quote));
    let countered = objection.test.iter().flat_map(|test| &test.counter_edits);
    for (file, quote) in cited.chain(countered.map(|edit| (&edit.path, &edit.old))) {
        let citation =
            Citation { file: file.clone(), line: 1, quote: quote.clone(), side: Side::Head };
        if delta.file(Side::Base, file).is_some() && snapshot.locate(&citation)?.is_err() {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Finds an earlier finding's code in the new head.
fn carry(finding: &Finding, snapshot: &Snapshot, delta: Option<&Change>) -> Result<EarlierFinding> {
    let mut carried =
        EarlierFinding { finding: finding.clone(), is_gone: false, is_rewritten: false };
    let follow = |place: &Place, definition: Option<&str>| {
        let here = follow::within_file(snapshot, place, delta)?;
        let is_in_place =
            here.as_ref().is_some_and(|found| squeeze(&found.quote) == squeeze(&place.quote));
        let elsewhere = delta
            .filter(|_| !is_in_place)
            .map(|delta| follow::to_other_file(snapshot, place, definition, delta));
        Ok::<_, crate::base::error::Error>(elsewhere.transpose()?.flatten().or(here))
    };
    let Finding { place, caused_by, .. } = &mut carried.finding;
    match follow(place, finding.definition.as_deref())? {
        Some(followed) => *place = followed,
        None => carried.is_gone = true,
    }
    *caused_by = caused_by.as_ref().map(|cause| follow(cause, None)).transpose()?.flatten();
    carried.is_rewritten = squeeze(&place.quote) != squeeze(&finding.place.quote);
    snapshot.anchor(&mut carried.finding)?;
    // It is the same finding to a dismissal and to its comment, whatever its line says now.
    carried.finding.fingerprint.clone_from(&finding.fingerprint);
    Ok(carried)
}
