//! Works out what a review can take from an earlier one: the files read, and the findings to settle.

use std::collections::HashSet;

use serde_json::json;

use super::Project;
use super::plan::Plan;
use crate::domain::change::{Change, Side, Treatment};
use crate::domain::finding::Finding;
use crate::domain::report::{Reading, Report};
use crate::domain::since::Since;
use crate::domain::text::squeeze;
use crate::error::Result;
use crate::repo::{Pinned, Snapshot};
use crate::review::{Carried, Earlier};

/// Stands for the latest finished run of an earlier commit of the same pull request.
const LAST: &str = "last";

impl Project {
    /// Nothing, if `run` is [`LAST`] and there is no such run.
    pub(super) fn earlier(
        &self,
        run: &str,
        plan: &Plan,
        snapshot: &Snapshot,
        change: &Change,
    ) -> Result<Option<Earlier>> {
        let run = if run == LAST { self.last_run(plan)? } else { Some(run.to_owned()) };
        let Some(run) = run else { return Ok(None) };
        let (run, earlier_plan) = self.stored_plan(Some(&run))?;
        let report = self.unjudged(&run)?;
        let delta = delta(snapshot, &earlier_plan.pinned);

        let open = report.findings.iter().filter(|finding| finding.standing.is_open());
        let findings = open.map(|finding| carry(finding, snapshot, delta.as_ref()));
        let findings: Vec<_> = findings.collect::<Result<_>>()?;
        let continues = snapshot.repository.continues(&earlier_plan.pinned.head, &plan.pinned.head);
        let whole_because = match (continues, &delta) {
            (false, _) => Some("the history was rewritten"),
            (true, None) => Some("too much has changed"),
            (true, Some(_)) => obstacle(&earlier_plan, &report, plan),
        };
        let unchanged = match delta.filter(|_| whole_because.is_none()) {
            Some(delta) => unchanged(change, &delta, &report, &findings),
            None => Vec::new(),
        };
        let whole_because = whole_because.map(str::to_owned);
        let since = Since { run, head: earlier_plan.pinned.head, whole_because, unchanged };
        Ok(Some(Earlier { since, findings, checks: report.checks }))
    }

    fn last_run(&self, plan: &Plan) -> Result<Option<String>> {
        let address = |it: &Pinned| it.pull_request.as_ref().map(|pull| pull.address.clone());
        for stored in self.journal.runs("", u32::MAX)? {
            if stored.command != "review" || stored.report.is_none() || stored.is_waiting {
                continue;
            }
            let (run, Plan { pinned, root, .. }) = self.stored_plan(Some(&stored.id))?;
            let is_same = match address(&plan.pinned) {
                None => {
                    address(&pinned).is_none()
                        && root == plan.root
                        && pinned.base == plan.pinned.base
                }
                pull_request => address(&pinned) == pull_request,
            };
            // Passing over this very commit makes a repeated review the same run, which is free.
            if is_same
                && pinned.scope == plan.pinned.scope
                && pinned.head_tree != plan.pinned.head_tree
            {
                return Ok(Some(run));
            }
        }
        Ok(None)
    }
}

/// What changed between the earlier head and this one, if the earlier one is still here.
fn delta(snapshot: &Snapshot, earlier: &Pinned) -> Option<Change> {
    let (base, base_tree) = (earlier.head.clone(), earlier.head_tree.clone());
    let pinned = Pinned { base, base_tree, trusted: None, scope: None, ..snapshot.pinned.clone() };
    Snapshot::open(snapshot.repository.clone(), pinned).ok()?.change(&Default::default()).ok()
}

/// Why the earlier reading of a file says nothing about this review.
fn obstacle(earlier: &Plan, report: &Report, plan: &Plan) -> Option<&'static str> {
    let manner = |Plan { settings, .. }: &Plan| {
        let (protocol, depth) = (settings.protocol, settings.depth);
        json!([protocol.unwrap_or_default(), depth.unwrap_or_default(), settings.rules])
    };
    if earlier.pinned.base != plan.pinned.base {
        Some("the merge base has moved")
    } else if !report.gaps.is_empty() {
        Some("there is no complete review")
    } else if manner(earlier) != manner(plan) {
        Some("the settings have changed")
    } else {
        None
    }
}

/// A file with an earlier finding is read again, so that the finding is judged beside its code.
fn unchanged(
    change: &Change,
    delta: &Change,
    report: &Report,
    findings: &[Carried],
) -> Vec<String> {
    let read = report.coverage.with_status(Reading::Read).map(|file| &file.path);
    let read: HashSet<_> = read.chain(report.since.iter().flat_map(|it| &it.unchanged)).collect();
    let cited =
        findings.iter().flat_map(|it| it.finding.caused_by.iter().chain([&it.finding.place]));
    let cited = cited.filter_map(|place| change.file(place.side, &place.file));
    let renamed = delta.files.iter().filter_map(|file| file.path_on(Side::Base));
    let due: HashSet<_> = cited.chain(&delta.files).map(|it| &*it.path).chain(renamed).collect();
    let files = change.files.iter().filter(|file| file.treatment == Treatment::Read);
    let paths = files.map(|file| &file.path);
    paths.filter(|&path| read.contains(path) && !due.contains(&**path)).cloned().collect()
}

/// Finds an earlier finding's code in the new head.
fn carry(finding: &Finding, snapshot: &Snapshot, delta: Option<&Change>) -> Result<Carried> {
    let mut carried = Carried { finding: finding.clone(), is_gone: false, is_rewritten: false };
    let Finding { place, caused_by, .. } = &mut carried.finding;
    match snapshot.follow(place, delta)? {
        Some(followed) => *place = followed,
        None => carried.is_gone = true,
    }
    *caused_by = caused_by.as_ref().map(|it| snapshot.follow(it, delta)).transpose()?.flatten();
    carried.is_rewritten = squeeze(&place.quote) != squeeze(&finding.place.quote);
    snapshot.anchor(&mut carried.finding)?;
    // It is the same finding to a dismissal and to its comment, whatever its line says now.
    carried.finding.fingerprint.clone_from(&finding.fingerprint);
    Ok(carried)
}
