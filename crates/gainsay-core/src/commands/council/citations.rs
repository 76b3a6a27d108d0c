//! Checks the citations of fixes: code finds each place, and a verifier reads the lines around it.

use serde_json::json;

use super::answers::{Confirmations, Id};
use super::ask::ask;
use super::brief;
use super::context::CouncilContext;
use super::recommendation::{CheckedCitation, Fix, Verification};
use super::references::Reference;
use super::seats::VERIFIER;
use crate::base::error::Result;
use crate::base::paths;
use crate::base::text::Span;
use crate::domain::citation::Citation;
use crate::engine::Flow;
use crate::snapshot::Snapshot;

const CONTEXT_LINES: u32 = 5;
const UNREAD: &str = "the verifier gave no result";

/// All that code can tell of a citation. One that is left [`UNREAD`] goes to the verifier.
pub fn look_up(snapshot: &Snapshot, citation: &Citation) -> Result<CheckedCitation> {
    let Citation { file, line, quote, side } = citation.clone();
    let file = paths::confined(&file).unwrap_or(file);
    let (status, reason) = (Verification::Unverified, UNREAD.to_owned());
    let given = CheckedCitation { file, line, side, quote, status, reason };
    let lines = snapshot.source(side, &given.file)?.map_or(0, |source| source.text.line_count());
    Ok(match snapshot.locate(citation)? {
        Ok(place) => CheckedCitation { line: place.line, side: place.side, ..given },
        Err(_) if !(1..=lines).contains(&line) => CheckedCitation {
            status: Verification::Phantom,
            reason: format!("there is no `{}:{line}`", given.file),
            ..given
        },
        Err(_) if given.quote.trim().is_empty() => given,
        Err(error) => CheckedCitation { reason: error.to_string(), ..given },
    })
}

/// Asks the verifier about the citations of all fixes, in one call.
pub async fn ask_verifier(cx: &CouncilContext<'_>, fixes: &mut [Fix]) -> Flow<()> {
    let (mut unread, mut shown) = (Vec::new(), Vec::new());
    for Fix { id, title, detail, citations, .. } in fixes.iter_mut() {
        let mut excerpts = Vec::new();
        for citation in citations.iter_mut().filter(|it| it.reason == UNREAD) {
            let CheckedCitation { file, line, side, .. } = &*citation;
            let around = Span::line(*line).widened(CONTEXT_LINES);
            let rows =
                cx.engine.snapshot.source(*side, file)?.map(|source| brief::rows(&source, around));
            let number = unread.len() + 1;
            excerpts.push(
                json!({"number": number, "file": file, "line": line, "side": side, "rows": rows}),
            );
            unread.push(citation);
        }
        if !excerpts.is_empty() {
            shown.push(json!({"id": id, "title": title, "detail": detail, "excerpts": excerpts}));
        }
    }
    if unread.is_empty() {
        return Ok(());
    }
    let known = (1..=unread.len() as u32).map(Reference::Citation);
    let answer = ask(cx, VERIFIER, "checks the citations", json!({"fixes": shown}), known).await?;
    cx.failures().end_turn(cx.engine, cx.setup)?;
    let results = answer.map_or(Vec::new(), |Confirmations { results }| results);
    for (citation, number) in unread.into_iter().zip(1..) {
        if let Some(result) = results.iter().find(|result| result.citation == Id(number)) {
            citation.status = result.status.min(Verification::Unverified);
            citation.reason.clone_from(&result.reason);
        }
    }
    fixes.iter_mut().for_each(Fix::take_status);
    Ok(())
}
