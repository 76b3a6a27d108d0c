//! Takes finished fixes to where they belong: a commit, the working tree, or a patch.

use std::fs;
use std::path::Path;

use super::report::{Delivery, DeliveryState, FixReport};
use super::{FixRequest, PendingFixes, commit_message};
use crate::base::error::{IoContext, Result};
use crate::base::secrets;
use crate::engine::Engine;
use crate::engine::plan::Plan;
use crate::git::{Destination, Repository};

pub const NO_HOME: &str = "the reviewed code is on no branch here, and not in the working tree";

/// The commit is made once, so that a resumed run knows it when it finds it on the branch.
const COMMIT: &str = "commit";

/// Writes the patch, applies it if it may be applied, and completes the report.
///
/// `patch` is where the run keeps its patch.
pub fn deliver(
    engine: &Engine,
    plan: &Plan,
    request: &FixRequest,
    work: PendingFixes,
    patch: &Path,
) -> Result<FixReport> {
    let PendingFixes { mut report, commit, objection } = work;
    (report.format, report.run, report.usage) = (1, engine.run.clone(), engine.usage());
    (report.source, report.start) = (request.source.clone(), plan.pinned.head.clone());
    if let Some(commit) = commit {
        let bytes = engine.snapshot.repository.patch_of(&commit)?;
        let path = request
            .options
            .patch_out
            .as_ref()
            .map_or(patch.to_owned(), |out| plan.folder.join(out));
        // A `git apply` that outlived its gainsay may still be reading the file.
        if !fs::read(&path).is_ok_and(|known| known == bytes) {
            fs::write(&path, bytes).doing("write", &path)?;
        }
        if request.options.patch_out.is_some() {
            engine.snapshot.repository.outputs.record(&path);
        }
        let (state, snapshot, reason) = match (objection, &plan.home) {
            (Some(why), _) => (DeliveryState::NotApplied, None, Some(why)),
            _ if request.options.patch_out.is_some() => (DeliveryState::PatchWritten, None, None),
            (None, None) => (DeliveryState::NotApplied, None, Some(NO_HOME.to_owned())),
            (None, Some(home)) => match apply(engine, request, home, &report, commit, &path)? {
                Applied::Yes(state, commit) => (state, Some(commit), None),
                Applied::No(why) => (DeliveryState::NotApplied, None, Some(why)),
            },
        };
        report.delivery = Delivery {
            state,
            branch: plan.home.as_ref().and_then(Destination::branch).map(str::to_owned),
            commit: snapshot.clone().filter(|_| state == DeliveryState::Committed),
            snapshot,
            patch: Some(path),
            reason: reason.map(|why| engine.secrets.mask(&why)),
            ..report.delivery
        };
    }
    let is_delivered = report.delivery.state != DeliveryState::NotApplied;
    let is_mended = |id: &str| is_delivered && report.mended().any(|fix| fix.id == id);
    let left = request.defects.iter().filter(|defect| defect.blocks && !is_mended(&defect.id));
    report.left = left.map(|defect| defect.heading()).chain(request.passed_over.clone()).collect();
    report.conclude();
    Ok(report)
}

/// Whether the fixes reached their branch or the working tree.
enum Applied {
    /// How they were applied, and the commit that has the result.
    Yes(DeliveryState, String),
    /// Why git refused them. The report says so, and the run does not fail.
    No(String),
}

fn apply(
    engine: &Engine,
    request: &FixRequest,
    home: &Destination,
    report: &FixReport,
    unnamed: String,
    patch: &Path,
) -> Result<Applied> {
    let repository = &engine.snapshot.repository;
    let (state, commit) = match (home, engine.recall::<String>(COMMIT)?) {
        (Destination::WorkingTree, _) => (DeliveryState::Edited, unnamed),
        (Destination::Branch(_), Some(commit)) => (DeliveryState::Committed, commit),
        (Destination::Branch(_), None) => {
            match repository.commit_as_user(&unnamed, &commit_message(report)) {
                Ok(commit) => {
                    repository.keep(&engine.run, &commit)?;
                    engine.remember(COMMIT, &commit).map(|_| (DeliveryState::Committed, commit))?
                }
                Err(error) => return Ok(Applied::No(error.to_string())),
            }
        }
    };
    // If the user has undone it since, only a new request applies it again.
    let key = format!("applied-{}", request.given_at);
    if engine.recall::<bool>(&key)?.is_none() {
        if let Err(error) = repository.deliver(home, &commit, patch) {
            return Ok(Applied::No(error.to_string()));
        }
        engine.remember(&key, &true)?;
    }
    Ok(Applied::Yes(state, commit))
}

/// Pushes the last commit that was made. A push that fails leaves the work unfinished.
pub fn push(repository: &Repository, plan: &Plan, report: &mut FixReport) {
    let commit = report.rounds().filter_map(|round| round.delivery.commit.clone()).last();
    let Some((home, commit)) = plan.home.as_ref().zip(commit) else { return };
    match repository.push(home, &commit) {
        Ok(remote) => report.pushed_to = Some(remote),
        Err(error) => {
            let why = secrets::mask(&error.to_string()).into_owned();
            report.left.push(format!("the commit was not pushed: {why}"));
        }
    }
}
