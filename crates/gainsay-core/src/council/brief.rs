//! The start of every member's prompt: the rules, the motion, earlier councils and the code.

use itertools::Itertools;
use serde_json::json;

use super::seats::Bench;
use super::{Agenda, PROMPTS};
use crate::domain::change::{Change, Side, Treatment};
use crate::domain::secrets;
use crate::domain::text::{Span, clip, count, one_line};
use crate::engine::Engine;
use crate::error::Result;
use crate::model::Profile;
use crate::repo::Source;
use crate::review::pack::pack;

const MAX_UNLISTED: usize = 200;
const ROW_BYTES: usize = 1000;

pub struct Brief {
    pub text: String,
    /// What the motion is about, and the brief could not hold.
    pub limitations: Vec<String>,
}

impl Brief {
    pub fn write(engine: &Engine, agenda: &Agenda, change: &Change) -> Result<Self> {
        let snapshot = &engine.snapshot;
        let models = agenda.roles().filter_map(|role| engine.lineup.model_for(role));
        let smallest = models.map(|model| model.profile().packet_bytes).min();
        let mut room = smallest.unwrap_or(Profile::FULL_PACKET);

        let changed = pack(snapshot, change, room)?.into_iter().flat_map(|packet| packet.sections);
        let mut sections = changed.map(|section| (section.path, Some(section.text))).collect_vec();
        let unreadable =
            change.files.iter().filter(|it| matches!(it.treatment, Treatment::Unreadable(_)));
        sections.extend(unreadable.map(|file| (file.path.clone(), None)));
        for path in &agenda.files {
            let whole = snapshot.source(Side::Head, path)?.map(|source| {
                let rows = rows(&source, Span { first: 1, last: u32::MAX });
                format!("\n## {} (as it is now)\n{rows}\n", one_line(path))
            });
            sections.push((path.clone(), whole));
        }
        let (mut listing, mut left_out) = (String::new(), Vec::new());
        for (path, text) in sections {
            match text.filter(|text| text.len() <= room) {
                Some(text) => (room, listing) = (room - text.len(), listing + &text),
                None => left_out.push(path),
            }
        }
        left_out.dedup();
        // A motion that names no code gets a map of all of it.
        let unlisted = match listing.is_empty() && left_out.is_empty() {
            true => {
                snapshot.paths(Side::Head).sorted_by_key(|it| it.matches('/').count()).collect()
            }
            false => left_out.iter().map(String::as_str).collect_vec(),
        };

        let names = |bench| agenda.bench(bench).map(|seat| &seat.name).collect_vec();
        let context = json!({
            "motion": agenda.proposal.motion,
            "is_code": agenda.is_code(),
            "is_change": agenda.is_change,
            "advocates": names(Bench::Advocate),
            "critics": names(Bench::Critic),
            "earlier": agenda.earlier,
            "registry": agenda.registry,
            "description": snapshot.pinned.statements().iter().map(|it| secrets::mask(it).into_owned()).collect_vec(),
            "listing": listing,
            "unlisted": unlisted[..unlisted.len().min(MAX_UNLISTED)],
        });
        let limitations = (!left_out.is_empty()).then(|| {
            let (files, names) = (count(left_out.len(), "file"), left_out.join(", "));
            format!(
                "The brief could not hold {files}, which may not have been read: {}",
                clip(&names, 300)
            )
        });
        let text = engine.secrets.mask(&PROMPTS.render("brief", context));
        Ok(Self { text, limitations: limitations.into_iter().collect() })
    }
}

/// Lines with their numbers, so that no content can pose as a heading.
pub fn rows(source: &Source, span: Span) -> String {
    let row = |line| format!(" {line:>5} | {}", one_line(&clip(source.text.line(line), ROW_BYTES)));
    (span.first..=span.last.min(source.text.line_count())).map(row).join("\n")
}
