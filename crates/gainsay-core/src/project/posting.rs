//! Gets a report ready to be posted.

use super::{Project, dismissals, pull_requests};
use crate::domain::dismissal::Dismissal;
use crate::domain::judge::judge;
use crate::domain::report::Report;
use crate::error::{Error, Result};
use crate::forge::Reference;
use crate::post::{Posting, parse_report};
use crate::repo::{Snapshot, Target};

#[doc(hidden)]
impl Project {
    /// Prepares to post a run, or the latest: on the pull request that it reviewed, or on `to`.
    pub async fn post_run(
        &self,
        run: Option<&str>,
        to: Option<&str>,
        max_comments: usize,
    ) -> Result<Posting> {
        let (run, plan) = self.plan_behind(run)?;
        let reviewed = plan.pinned.pull_request.as_ref().map(|pull| pull.address.as_str());
        let to = to.or(reviewed).ok_or_else(|| {
            Error::input(format!("run {run} is not of a pull request"))
                .with_hint("name the one that has this commit, with --to")
        })?;
        if let Some(scope) = &plan.pinned.scope {
            return Err(Error::input(format!("run {run} reviewed only {scope}"))
                .with_hint("review the whole pull request"));
        }
        self.posting(self.unjudged(&run)?, self.journal.dismissals()?, to, max_comments).await
    }

    /// Prepares to post a JSON report. Anyone may have written it, so it has no say in where it goes.
    pub async fn post_file(&self, json: &[u8], to: &str, max_comments: usize) -> Result<Posting> {
        self.posting(parse_report(json)?, Vec::new(), to, max_comments).await
    }

    async fn posting(
        &self,
        mut report: Report,
        own_dismissals: Vec<Dismissal>,
        to: &str,
        max_comments: usize,
    ) -> Result<Posting> {
        let connection = self.connect(&Reference::pull_request(to)?).await?;
        connection.require_token()?;
        let repository = self.repository_for(&connection)?;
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
        let shared = dismissals::shared_on_base(&snapshot)?;
        judge(&mut report, &[own_dismissals, shared, threads.dismissals.clone()].concat());
        let anchored = report.findings.iter().flat_map(|it| it.caused_by.iter().chain([&it.place]));
        let change = snapshot.change_of(&anchored.map(|place| place.file.as_str()).collect())?;
        Posting::plan(connection, threads, report, &snapshot, &change, max_comments)
    }
}
