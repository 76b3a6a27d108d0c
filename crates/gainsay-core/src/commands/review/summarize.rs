//! Puts the report together, and says of each file whether it was read.

use std::collections::HashMap;

use itertools::Itertools;

use super::checks::Checked;
use super::context::ReviewContext;
use super::notes::Notes;
use crate::domain::change::{Action, FileChange, Treatment};
use crate::domain::finding::Finding;
use crate::domain::report::{Coverage, FileCoverage, Reading, Report, Voice, VoiceStatus};

pub fn summarize(cx: &ReviewContext, findings: Vec<Finding>, checked: Checked) -> Report {
    let notes = std::mem::take(&mut *cx.notes());
    let subject = cx.engine.snapshot.subject(cx.change, cx.change_type);
    let nothing_to_read = cx.packets.is_empty() && !cx.change.files.is_empty();
    let no_call =
        nothing_to_read.then(|| "no changed file needs a reader, so no model was asked".to_owned());
    let (coverage, voices) = (coverage(cx, &notes), voices(cx, &notes));
    let ruled_out = notes.verified_correct.into_iter().map(|(_, risk)| risk);
    // Of several packets, the one that alters most stands for the change.
    let overview = (notes.differences.values().filter(|list| !list.overview.is_empty()))
        .max_by_key(|list| list.differences.len())
        .map(|list| list.overview.clone());
    Report {
        overview,
        differences: notes.differences.into_values().flat_map(|list| list.differences).collect(),
        protocol: cx.settings.protocol.unwrap_or_default().to_string(),
        coverage,
        voices,
        degraded: notes.degraded.into_iter().collect(),
        convergence: notes.convergence,
        findings,
        checks: checked.checks,
        tests: checked.tested,
        questions: notes.questions.into_iter().unique().collect(),
        verified_correct: ruled_out.unique().collect(),
        limitations: notes
            .limitations
            .into_iter()
            .chain(checked.limitations)
            .chain(cx.engine.caveats())
            .chain(no_call)
            .unique()
            .collect(),
        gaps: notes.gaps.into_iter().chain(checked.gaps).unique().collect(),
        awaits_proofs: cx.settings.proves_later(),
        usage: cx.engine.usage(),
        ..Report::blank(&cx.engine.run, cx.settings.gate(), subject)
    }
}

/// A file counts as read only if a reader answered for every packet that has a part of it, and
/// passed over none of its hunks.
fn coverage(cx: &ReviewContext, notes: &Notes) -> Coverage {
    let unread = notes.unread.iter().filter(|(packet, _)| !notes.read.contains_key(packet));
    let unread: HashMap<_, _> = unread
        .flat_map(|(&packet, why)| cx.packets[packet].paths().map(move |path| (path, why)))
        .chain(notes.passed_over.iter().map(|(path, why)| (path.as_str(), why)))
        .collect();
    let account = |file: &FileChange| {
        let (status, reason) = match (&file.treatment, unread.get(file.path.as_str())) {
            (Treatment::Skip(why), _) => (Reading::Skipped, Some(why.clone())),
            (Treatment::Unreadable(why), _) | (_, Some(&why)) => {
                (Reading::Unread, Some(why.clone()))
            }
            (Treatment::Read, None) => (Reading::Read, what_happened(file)),
        };
        FileCoverage { path: file.path.clone(), status, reason }
    };
    Coverage::of(cx.change.files.iter().map(account).collect())
}

fn voices(cx: &ReviewContext, notes: &Notes) -> Vec<Voice> {
    let voice = |role: &str| {
        let said = notes.roles.get(role)?;
        let model = cx.engine.chosen_models.model_for(role)?;
        Some(Voice {
            role: role.to_owned(),
            model: model.profile().name.clone(),
            has_read: said.has_read,
            verdict: said.vote,
            status: if said.failed { VoiceStatus::Failed } else { VoiceStatus::Answered },
            summary: said.summary.clone(),
        })
    };
    // A critic may have been called in for a roster that has none.
    cx.roster.roles().chain(["critic"]).unique().filter_map(voice).collect()
}

fn what_happened(file: &FileChange) -> Option<String> {
    match (&file.action, file.modes) {
        (Action::Deleted, _) => Some("deleted".to_owned()),
        (Action::Renamed { from }, _) => Some(format!("renamed from {from}")),
        (_, modes) => modes.map(|(old, new)| format!("mode {old:o} became {new:o}")),
    }
}
