//! Gets a report ready to be posted.

use super::Posting;
use super::proofs::add_proofs;
use crate::base::error::{Error, Result};
use crate::commands::fix::source::plan_behind;
use crate::commands::report_file::parse_report;
use crate::domain::dismissal::Dismissal;
use crate::domain::judge::judge;
use crate::domain::report::Report;
use crate::engine::project::Project;
use crate::engine::{pull_requests, shared_dismissals, stored_runs};
use crate::forge::Reference;
use crate::git::Target;
use crate::snapshot::Snapshot;

/// Prepares to post a run, or the latest: on the pull request that it reviewed, or on `to`.
pub async fn post_run(
    project: &Project,
    run: Option<&str>,
    to: Option<&str>,
    max_comments: usize,
) -> Result<Posting> {
    let (run, plan) = plan_behind(project, run)?;
    let reviewed = plan.pinned.pull_request.as_ref().map(|pull| pull.address.as_str());
    let to = to.or(reviewed).ok_or_else(|| {
        Error::input(format!("run {run} is not of a pull request"))
            .with_hint("name the one that has this commit, with --to")
    })?;
    if let Some(scope) = &plan.pinned.scope {
        return Err(Error::input(format!("run {run} reviewed only {scope}"))
            .with_hint("review the whole pull request"));
    }
    prepare(
        project,
        stored_runs::result(project, &run)?,
        project.journal.dismissals()?,
        to,
        max_comments,
    )
    .await
}

/// Prepares to post a JSON report. Anyone may have written it, so it has no say in where it goes.
///
/// `proofs` is the report of `gainsay prove` on it, or why that could not be read.
pub async fn post_file(
    project: &Project,
    json: &[u8],
    proofs: Option<Result<Vec<u8>>>,
    to: &str,
    max_comments: usize,
) -> Result<Posting> {
    let mut report = parse_report(json)?;
    if let Some(proofs) = proofs {
        add_proofs(&mut report, proofs.and_then(|json| parse_report(&json)));
    }
    prepare(project, report, Vec::new(), to, max_comments).await
}

async fn prepare(
    project: &Project,
    mut report: Report,
    own_dismissals: Vec<Dismissal>,
    to: &str,
    max_comments: usize,
) -> Result<Posting> {
    let connection = pull_requests::connect(project, &Reference::pull_request(to)?).await?;
    connection.require_token()?;
    let repository = pull_requests::repository_for(project, &connection)?;
    let pull = pull_requests::fetch(&connection, &repository).await?;
    let pinned = repository.pin(&Target::PullRequest(Box::new(pull)), None)?;
    for (side, reviewed, now) in [
        ("head", &report.target.head, &pinned.head),
        ("merge base", &report.target.base, &pinned.base),
    ] {
        if reviewed != now {
            let address = &connection.address;
            let message = format!(
                "the {side} of {address} is {now:.7}, but in the review it was {reviewed:.7}"
            );
            return Err(Error::input(message).with_hint(format!(
                "nothing was posted; run `gainsay review {address} --since last`"
            )));
        }
    }

    let snapshot = Snapshot::open(repository, pinned)?;
    let threads = connection.threads().await?;
    let shared = shared_dismissals::on_base(&snapshot)?;
    judge(&mut report, &[own_dismissals, shared, threads.dismissals.clone()].concat());
    let anchored =
        report.findings.iter().flat_map(|finding| finding.caused_by.iter().chain([&finding.place]));
    let change = snapshot.change_of(&anchored.map(|place| place.file.as_str()).collect())?;
    Posting::plan(connection, threads, report, &snapshot, &change, max_comments)
}
