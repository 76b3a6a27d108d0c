//! `gainsay post`: a summary that is kept up to date, a comment for each finding, and answers.
//!
//! What has been posted is read back from the forge, so posting can be repeated from anywhere.

mod anchor;
mod answers;
mod comments;
mod lines;
mod proofs;
pub mod start;
mod update;

use std::collections::HashSet;

use itertools::Itertools;
use serde::Serialize;

use self::answers::{Answer, Answers};
use self::update::CommentUpdate;
use crate::base::error::Result;
use crate::base::text::count;
use crate::domain::change::Change;
use crate::domain::finding::Finding;
use crate::domain::judge::Outcome;
use crate::domain::report::Report;
use crate::forge::{
    ACCOUNT_VARIABLE, Connection, FindingMarker, FindingStatus, LineComment, Threads,
};
use crate::snapshot::Snapshot;

/// Room in a comment for its marker, and for what is later said of it.
const RESERVED_BYTES: usize = 4000;

/// What is about to be posted. Nothing has been written yet.
pub struct Posting {
    connection: Connection,
    threads: Threads,
    report: Report,
    /// Each with the index of its finding in the report.
    new: Vec<(usize, LineComment)>,
    answers: Answers,
    updates: Vec<CommentUpdate>,
    /// The ids of the findings that have a comment already.
    on_lines: HashSet<String>,
}

#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Posted {
    /// The pull request's page.
    pub address: String,
    /// The commit that the verdict is about.
    pub head: String,
    pub outcome: Outcome,
    /// Whether the summary is the first, and not an update.
    pub is_first: bool,
    pub new_comments: usize,
    pub updated_comments: usize,
    /// How many replies of maintainers were answered.
    pub answers: usize,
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
        let posted: HashSet<_> =
            threads.notes.iter().map(|note| &note.marker.fingerprint).collect();
        let (mut new, mut on_lines, mut seen) = (Vec::new(), HashSet::new(), HashSet::new());
        let room = kind.body_bytes - RESERVED_BYTES;
        let open = report.findings.iter().enumerate().filter(|(_, it)| it.standing.is_open());
        // Two findings on one line can share a fingerprint. The second goes in the summary.
        for (index, finding) in open.filter(|&(_, it)| seen.insert(&it.fingerprint)) {
            if posted.contains(&finding.fingerprint) {
                on_lines.insert(finding.id.clone());
            } else if on_lines.len() + new.len() < max_comments
                && let Some((anchor, suggestion)) =
                    anchor::find(snapshot, change, finding, kind.suggestions)?
            {
                let text = comments::comment(finding, suggestion.as_ref(), room);
                let body = connection.hidden(&format!("{}\n{text}", new_marker(finding)));
                new.push((index, LineComment { anchor, body }));
            }
        }
        let updates =
            threads.notes.iter().filter_map(|note| CommentUpdate::of(note, &report)).collect();
        let answers = Answers::to(&threads.notes, &report, room);
        Ok(Self { connection, threads, report, new, answers, updates, on_lines })
    }

    /// What would happen, for a person to agree to.
    pub fn describe(&self) -> String {
        let answers = match self.answers.ready.len() {
            0 => String::new(),
            answers => format!(", give {}", count(answers, "answer")),
        };
        format!(
            "{} on {} as {}: {} the summary{answers}, add {} on lines and update {}",
            self.report.label,
            self.connection.address,
            self.threads.account,
            if self.threads.summary.is_some() { "update" } else { "post" },
            count(self.new.len(), "comment"),
            self.updates.len(),
        )
    }

    /// The summary goes last, so that it can take in what the forge would not put on a line.
    pub async fn publish(self) -> Result<Posted> {
        let Self { connection, threads, report, new, answers, updates, mut on_lines } = self;
        let (forge, address) = (&connection.forge, &connection.address);
        let mut posted = Posted {
            address: address.to_string(),
            head: report.target.head.clone(),
            outcome: report.outcome,
            is_first: threads.summary.is_none(),
            new_comments: 0,
            updated_comments: updates.len(),
            answers: 0,
            warnings: threads.doubts,
        };
        let head = &report.target.head;
        let (findings, new): (Vec<_>, Vec<_>) =
            new.into_iter().map(|(index, comment)| (&report.findings[index], comment)).unzip();
        on_lines.extend(findings.iter().map(|finding| finding.id.clone()));
        let refused = lines::comment_on_lines(&connection, head, &findings, &new).await?;
        posted.new_comments = new.len() - refused.len();
        for (finding, why) in refused {
            on_lines.remove(&finding);
            posted.warnings.push(format!("{finding} is in the summary instead: {why}"));
        }

        for Answer { thread, body } in answers.ready {
            match forge.reply(head, &thread, &connection.hidden(&body)).await {
                Ok(()) => posted.answers += 1,
                Err(refusal) if refusal.is_about_content() => {
                    posted.warnings.push(format!("an answer was not posted: {}", refusal.error));
                }
                Err(refusal) => return Err(refusal.into()),
            }
        }
        if answers.missing > 0 {
            posted.warnings.push(format!(
                "this review has no answer to {} by maintainers; run `gainsay review {address}`, \
                 and post again",
                count(answers.missing, "comment")
            ));
        }
        for CommentUpdate { comment, body, is_open } in updates {
            forge.edit(&comment, &connection.hidden(&body)).await?;
            if let Err(refusal) = forge.resolve(&comment, !is_open).await {
                let why = refusal.with_its_hint();
                posted.warnings.push(format!("a thread was left as it is: {why}"));
            }
        }

        let summary =
            comments::summary(&report, &on_lines, address.kind.body_bytes - RESERVED_BYTES);
        let body = connection.hidden(&Threads::marked_as_summary(&summary));
        match &threads.summary {
            Some(comment) if comment.body == body => {}
            Some(comment) => forge.edit(comment, &body).await?,
            None => {
                let author = forge.comment(&body).await?.login;
                if !author.eq_ignore_ascii_case(&threads.account) {
                    posted.warnings.push(format!(
                        "set {ACCOUNT_VARIABLE} to `{author}`, or all this is posted again"
                    ));
                }
            }
        }
        Ok(Posted { warnings: posted.warnings.into_iter().unique().collect(), ..posted })
    }
}

/// The marker of a finding's first comment.
fn new_marker(finding: &Finding) -> FindingMarker {
    let (fingerprint, severity) = (finding.fingerprint.clone(), finding.severity);
    FindingMarker { fingerprint, severity, status: FindingStatus::Open, rated_after: 0 }
}
