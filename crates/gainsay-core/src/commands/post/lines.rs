//! Puts the comments of new findings on their lines, as one review.

use super::comments;
use crate::base::error::Result;
use crate::domain::finding::Finding;
use crate::forge::{Connection, LineComment};

/// Posts each finding's comment. Returns the ids of the findings that were refused, and why.
pub async fn comment_on_lines(
    connection: &Connection,
    head: &str,
    findings: &[&Finding],
    comments: &[LineComment],
) -> Result<Vec<(String, String)>> {
    let (forge, mut refused) = (&connection.forge, Vec::new());
    if comments.is_empty() {
        return Ok(refused);
    }
    match forge.review(head, &comments::review(comments.len()), comments).await {
        Ok(()) => return Ok(refused),
        Err(refusal) if refusal.is_about_content() || refusal.is_unknown_request() => {}
        Err(refusal) => return Err(refusal.into()),
    }

    // One bad line fails the whole review, or a part of it. What did not arrive goes singly.
    let arrived = connection.threads().await?.notes;
    for (finding, comment) in findings.iter().zip(comments) {
        if arrived.iter().any(|note| note.marker.fingerprint == finding.fingerprint) {
            continue;
        }
        match forge.comment_at(head, comment).await {
            Ok(()) => {}
            Err(refusal) if refusal.is_about_content() => {
                refused.push((finding.id.clone(), refusal.error.to_string()));
            }
            Err(refusal) => return Err(refusal.into()),
        }
    }
    Ok(refused)
}
