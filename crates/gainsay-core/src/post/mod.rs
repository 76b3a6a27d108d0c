//! `gainsay post`: one summary that is kept up to date, and one comment for each finding.
//!
//! What has been posted is read back from the forge, so posting can be repeated from anywhere.

mod anchor;
mod file;
mod revision;

use std::collections::HashSet;

use serde::Serialize;

pub use file::parse_report;

use self::revision::Revision;
use crate::domain::change::Change;
use crate::domain::finding::Finding;
use crate::domain::report::Report;
use crate::domain::text::count;
use crate::error::Result;
use crate::forge::{ACCOUNT_VARIABLE, Anchor, Connection, Marker, Status, Threads};
use crate::render::posted;
use crate::repo::Snapshot;

/// Room in a comment for its marker, and for what is later said of it.
const RESERVED_BYTES: usize = 4000;

/// What is about to be posted. Nothing has been written yet.
pub struct Posting {
    connection: Connection,
    threads: Threads,
    report: Report,
    new: Vec<NewComment>,
    revisions: Vec<Revision>,
    /// The ids of the findings that have a comment already.
    on_lines: HashSet<String>,
}

struct NewComment {
    finding: String,
    anchor: Anchor,
    body: String,
}

#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Posted {
    /// The pull request's page.
    pub address: String,
    /// Whether the summary is the first, and not an update.
    pub is_first: bool,
    pub new_comments: usize,
    pub updated_comments: usize,
    pub warnings: Vec<String>,
}

impl Posting {
    pub(crate) fn plan(
        connection: Connection,
        threads: Threads,
        report: Report,
        snapshot: &Snapshot,
        change: &Change,
        max_comments: usize,
    ) -> Result<Self> {
        let kind = connection.address.kind;
        let posted: HashSet<_> = threads.notes.iter().map(|it| &it.marker.fingerprint).collect();
        let (mut new, mut on_lines, mut seen) = (Vec::new(), HashSet::new(), HashSet::new());
        let open = report.findings.iter().filter(|finding| finding.standing.is_open());
        // Two findings on one line can share a fingerprint. The second goes in the summary.
        for finding in open.filter(|finding| seen.insert(&finding.fingerprint)) {
            if posted.contains(&finding.fingerprint) {
                on_lines.insert(finding.id.clone());
            } else if on_lines.len() + new.len() < max_comments
                && let Some((anchor, suggestion)) =
                    anchor::find(snapshot, change, finding, kind.suggestions)?
            {
                let room = kind.body_bytes - RESERVED_BYTES;
                let text = posted::comment(finding, suggestion.as_ref(), room);
                let body = format!("{}\n{text}", Marker::for_new(finding));
                new.push(NewComment { finding: finding.id.clone(), anchor, body });
            }
        }
        let revisions = threads.notes.iter().filter_map(|it| Revision::of(it, &report)).collect();
        Ok(Self { connection, threads, report, new, revisions, on_lines })
    }

    /// What would happen, for a person to agree to.
    pub fn describe(&self) -> String {
        format!(
            "{} on {} as {}: {} the summary, add {} on lines and update {}",
            self.report.label,
            self.connection.address,
            self.threads.account,
            if self.threads.summary.is_some() { "update" } else { "post" },
            count(self.new.len(), "comment"),
            self.revisions.len(),
        )
    }

    /// The summary goes last, so that it can take in what the forge would not put on a line.
    pub async fn publish(self) -> Result<Posted> {
        let Self { connection, threads, report, new, revisions, mut on_lines } = self;
        let (forge, address) = (&connection.forge, &connection.address);
        let mut posted = Posted {
            address: address.to_string(),
            is_first: threads.summary.is_none(),
            new_comments: 0,
            updated_comments: revisions.len(),
            warnings: threads.doubts,
        };
        for NewComment { finding, anchor, body } in new {
            match forge.comment_at(&report.target.head, &anchor, &connection.hidden(&body)).await {
                Ok(()) => {
                    on_lines.insert(finding);
                    posted.new_comments += 1;
                }
                Err(refusal) if refusal.is_about_content() => {
                    let why = refusal.error;
                    posted.warnings.push(format!("{finding} is in the summary instead: {why}"));
                }
                Err(refusal) => return Err(refusal.into()),
            }
        }
        for Revision { comment, body, is_open } in revisions {
            forge.edit(&comment, &connection.hidden(&body)).await?;
            let refusal = forge.resolve(&comment, !is_open).await.err();
            let warning = refusal.map(|it| format!("a thread was left as it is: {}", it.error));
            posted.warnings.extend(warning);
        }

        let summary = posted::summary(&report, &on_lines, address.kind.body_bytes - RESERVED_BYTES);
        let body = connection.hidden(&Threads::marked_as_summary(&summary));
        match &threads.summary {
            Some(comment) if comment.body == body => {}
            Some(comment) => forge.edit(comment, &body).await?,
            None => {
                let author = forge.comment(&body).await?.login;
                posted.warnings.extend((!author.eq_ignore_ascii_case(&threads.account)).then(
                    || format!("set {ACCOUNT_VARIABLE} to `{author}`, or all this is posted again"),
                ));
            }
        }
        Ok(posted)
    }
}

impl Marker {
    fn for_new(finding: &Finding) -> Self {
        let Finding { fingerprint, severity, .. } = finding.clone();
        Self { fingerprint, severity, status: Status::Open, rated_after: 0 }
    }
}
