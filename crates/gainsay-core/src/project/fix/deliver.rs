//! Takes finished fixes to where they belong: a commit, the working tree, or a patch.

use std::fs;
use std::path::Path;

use crate::domain::fix::{Delivery, DeliveryState, FixReport};
use crate::domain::secrets;
use crate::engine::Engine;
use crate::error::{IoContext, Result};
use crate::fix::{Order, Work, commit_message};
use crate::project::plan::Plan;
use crate::repo::{Home, Repository};

pub const NO_HOME: &str = "the reviewed code is on no branch here, and not in the working tree";

/// The commit is made once, so that a resumed run knows it when it finds it on the branch.
const COMMIT: &str = "commit";

/// `patch` is where the run keeps its patch.
pub fn deliver(
    engine: &Engine,
    plan: &Plan,
    order: &Order,
    work: Work,
    patch: &Path,
) -> Result<FixReport> {
    let Work { mut report, commit, objection } = work;
    (report.format, report.run, report.usage) = (1, engine.run.clone(), engine.usage());
    (report.source, report.start) = (order.source.clone(), plan.pinned.head.clone());
    if let Some(commit) = commit {
        let bytes = engine.snapshot.repository.patch_of(&commit)?;
        let path =
            order.options.patch_out.as_ref().map_or(patch.to_owned(), |it| plan.folder.join(it));
        // A landing that outlived its gainsay may still be reading the file.
        if !fs::read(&path).is_ok_and(|known| known == bytes) {
            fs::write(&path, bytes).doing("write", &path)?;
        }
        let applied = match (objection, &plan.home) {
            (Some(why), _) => Err(why),
            _ if order.options.patch_out.is_some() => Ok((DeliveryState::PatchWritten, None)),
            (None, None) => Err(NO_HOME.to_owned()),
            (None, Some(home)) => apply(engine, order, home, &report, commit, &path)?,
        };
        let (state, snapshot) = applied.clone().unwrap_or((DeliveryState::NotApplied, None));
        report.delivery = Delivery {
            state,
            branch: plan.home.as_ref().and_then(Home::branch).map(str::to_owned),
            commit: snapshot.clone().filter(|_| state == DeliveryState::Committed),
            snapshot,
            patch: Some(path),
            reason: applied.err().map(|why| engine.secrets.mask(&why)),
            ..report.delivery
        };
    }
    let is_delivered = report.delivery.state != DeliveryState::NotApplied;
    let is_mended = |id: &str| is_delivered && report.mended().any(|fix| fix.id == id);
    let left = order.defects.iter().filter(|defect| defect.blocks && !is_mended(&defect.id));
    report.left = left.map(|defect| defect.heading()).chain(order.passed_over.clone()).collect();
    report.conclude();
    Ok(report)
}

/// What was done and the commit that has the result, or why nothing was done.
fn apply(
    engine: &Engine,
    order: &Order,
    home: &Home,
    report: &FixReport,
    unnamed: String,
    patch: &Path,
) -> Result<Result<(DeliveryState, Option<String>), String>> {
    let repository = &engine.snapshot.repository;
    let (state, commit) = match (home, engine.recall::<String>(COMMIT)?) {
        (Home::WorkingTree, _) => (DeliveryState::Edited, unnamed),
        (Home::Branch(_), Some(commit)) => (DeliveryState::Committed, commit),
        (Home::Branch(_), None) => {
            match repository.commit_as_user(&unnamed, &commit_message(report)) {
                Ok(commit) => {
                    engine.remember(COMMIT, &commit).map(|_| (DeliveryState::Committed, commit))?
                }
                Err(error) => return Ok(Err(error.to_string())),
            }
        }
    };
    repository.keep(&engine.run, &commit)?;
    // If the user has undone it since, only a new order applies it again.
    let key = format!("applied-{}", order.given_at);
    if engine.recall::<bool>(&key)?.is_none() {
        if let Err(error) = repository.land(home, &commit, patch) {
            return Ok(Err(error.to_string()));
        }
        engine.remember(&key, &true)?;
    }
    Ok(Ok((state, Some(commit))))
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
