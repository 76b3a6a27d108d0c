//! Turns a model's claims into findings, by finding each quote in the code.

use itertools::Itertools;

use super::answers::{Correction, Replies};
use super::ask::{Task, ask};
use super::candidate::{Candidate, Submission, by_reporter};
use super::claim::Claim;
use super::context::ReviewContext;
use super::notes::Need;
use crate::base::error::Result;
use crate::base::secrets;
use crate::base::text::{clip, squeeze};
use crate::domain::citation::{Citation, Place};
use crate::domain::claim::Reaction;
use crate::domain::finding::{Finding, Severity, Standing};
use crate::domain::proof::Reproduction;
use crate::engine::{Flow, together};
use crate::render::words;
use crate::snapshot::{Snapshot, Source};

const MAX_TITLE_BYTES: usize = 300;
const MAX_TEXT_BYTES: usize = 4000;

/// Turns a claim into a finding, which is discarded if its quote is not in the code.
pub fn cite(snapshot: &Snapshot, claim: Claim, role: &str) -> Result<Finding> {
    let severity = claim.fair_severity();
    let citation = masked(snapshot, claim.citation);
    let located = snapshot.locate(&citation)?;
    let place = located.clone().unwrap_or_else(|_| {
        let Citation { file, line, quote, side } = citation;
        Place { file, line, end_line: line, side, quote: clean_text(&quote) }
    });
    // Models often name people where a sentence is asked for, and the label suits both.
    let who = match claim.who.trim() {
        "" => String::new(),
        who => format!(" Who is affected: {who}"),
    };
    let mut finding = Finding {
        detail: clean_text(&format!("{}{who}", claim.detail.trim_end())),
        fix: claim.fix.as_deref().map(clean_text).filter(|fix| !fix.is_empty()),
        reporter_confidence: claim.confidence.map(|confidence| confidence.clamp(1, 10)),
        caused_by: claim.caused_by.map_or(Ok(None), |cause| locate(snapshot, cause, None))?,
        reporters: vec![role.to_owned()],
        reproduction: claim.reproduction,
        ..Finding::new(&clean_title(&claim.title), severity, claim.kind, place)
    };
    match located {
        Ok(_) => snapshot.anchor(&mut finding)?,
        Err(why) => finding.rule(Standing::Discarded, format!("no-citation: {why}")),
    }
    Ok(finding)
}

pub fn cite_all(
    snapshot: &Snapshot,
    claims: Vec<Claim>,
    role: &str,
    packet: usize,
) -> Result<Vec<Submission>> {
    let submit = |claim| Ok(Submission { finding: cite(snapshot, claim, role)?, packet });
    claims.into_iter().map(submit).collect()
}

/// Sends each P0 and P1 whose quote was not found back to its reporter, once.
pub async fn correct_citations(cx: &ReviewContext<'_>, candidates: &mut [Candidate]) -> Flow<()> {
    let uncited = candidates.iter_mut().filter(|Candidate { finding, .. }| {
        finding.standing == Standing::Discarded && finding.severity.is_at_least(Severity::P1)
    });
    let mut calls = Vec::new();
    for ((packet, role), group) in by_reporter(uncited) {
        calls.push(ask_for_corrections(cx, role, packet, group));
    }
    together(calls).await.map(drop)
}

async fn ask_for_corrections(
    cx: &ReviewContext<'_>,
    role: String,
    packet: usize,
    mut candidates: Vec<&mut Candidate>,
) -> Flow<()> {
    let findings = candidates.iter().map(|it| &it.finding).collect_vec();
    let task = Task::new(&role, packet, "corrects its citations").about("recite", &findings);
    let Ok(replies) = ask::<Replies>(cx, task, Need::Required).await? else { return Ok(()) };
    if !replies.unusable.is_empty() {
        let role = words::role(&role);
        cx.notes()
            .gaps
            .insert(format!("the {role} misquoted a P0 or P1, and did not correct that"));
    }
    for reply in replies.responses {
        let candidate = candidates.iter_mut().find(|it| it.number() == reply.finding);
        if let (Some(candidate), Some(claim)) = (candidate, reply.corrected)
            && reply.action != Reaction::Withdraw
        {
            candidate.finding.replace_with(cite(&cx.engine.snapshot, claim, &role)?);
        }
    }
    Ok(())
}

/// Where a quote is: in the code, or in the files of the reproduction under discussion.
pub fn locate(
    snapshot: &Snapshot,
    citation: Citation,
    reproduction: Option<&Reproduction>,
) -> Result<Option<Place>> {
    let citation = masked(snapshot, citation);
    let in_script = || {
        let file = reproduction?.files.iter().find(|file| file.path == citation.file)?;
        Source::new(&file.path, &file.content).locate(citation.side, &citation)
    };
    Ok(snapshot.locate(&citation)?.ok().or_else(in_script))
}

/// Gives a finding the example that its proof has.
pub fn reword(finding: &mut Finding, Correction { title, detail }: &Correction) {
    if !title.trim().is_empty() {
        finding.title = squeeze(&clean_title(title));
    }
    if !detail.trim().is_empty() {
        finding.detail = clean_text(detail);
    }
}

fn clean_title(title: &str) -> String {
    clip(&secrets::mask(title), MAX_TITLE_BYTES).into_owned()
}

/// A model's words as they are kept: trimmed, of bounded length, and with no secret.
pub fn clean_text(text: &str) -> String {
    clip(&secrets::mask(text.trim()), MAX_TEXT_BYTES).into_owned()
}

/// An agent program that reads the real file may quote a secret that the pinned text masks.
fn masked(snapshot: &Snapshot, citation: Citation) -> Citation {
    let quote = snapshot.known_secrets().hide(&citation.quote);
    Citation { quote: secrets::mask_file(&citation.file, &quote).into_owned(), ..citation }
}
