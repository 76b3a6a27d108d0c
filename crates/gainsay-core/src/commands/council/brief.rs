//! The start of every member's prompt: the rules, the motion, earlier councils and the code.

use itertools::Itertools;
use serde_json::json;

use super::seats::Team;
use super::{CouncilSetup, PROMPTS};
use crate::base::error::Result;
use crate::base::secrets;
use crate::base::text::{Span, clip, count, one_line};
use crate::commands::review::pack::pack;
use crate::domain::change::{Change, Side, Treatment};
use crate::engine::Engine;
use crate::model::Profile;
use crate::snapshot::Source;

const MAX_UNLISTED: usize = 200;
const ROW_BYTES: usize = 1000;

pub struct Brief {
    pub text: String,
    /// A note on the files that did not fit.
    pub limitations: Vec<String>,
}

impl Brief {
    pub fn write(engine: &Engine, setup: &CouncilSetup, change: &Change) -> Result<Self> {
        let snapshot = &engine.snapshot;
        let models = setup.roles().filter_map(|role| engine.chosen_models.model_for(role));
        let smallest = models.map(|model| model.profile().packet_bytes).min();
        let mut room = smallest.unwrap_or(Profile::FULL_PACKET);

        let changed = pack(snapshot, change, room)?.into_iter().flat_map(|packet| packet.sections);
        let mut sections = changed.map(|section| (section.path, Some(section.text))).collect_vec();
        let unreadable =
            change.files.iter().filter(|file| matches!(file.treatment, Treatment::Unreadable(_)));
        sections.extend(unreadable.map(|file| (file.path.clone(), None)));
        for path in &setup.files {
            let whole = snapshot.source(Side::Head, path)?.map(|source| {
                let rows = rows(&source, Span { first: 1, last: u32::MAX });
                format!("\n## {} (as it is now)\n{rows}\n", one_line(path))
            });
            sections.push((path.clone(), whole));
        }
        let (mut listing, mut left_out) = (String::new(), Vec::new());
        for (path, text) in sections {
            if let Some(text) = text.filter(|text| text.len() <= room) {
                room -= text.len();
                listing += &text;
            } else {
                left_out.push(path);
            }
        }
        left_out.dedup();
        // A motion that names no code gets a map of all of it.
        let unlisted = if listing.is_empty() && left_out.is_empty() {
            snapshot.paths(Side::Head).sorted_by_key(|path| path.matches('/').count()).collect()
        } else {
            left_out.iter().map(String::as_str).collect_vec()
        };

        let names = |team| setup.team(team).map(|seat| &seat.name).collect_vec();
        let context = json!({
            "motion": setup.proposal.motion,
            "is_code": setup.is_code(),
            "is_change": setup.is_change,
            "advocates": names(Team::Advocate),
            "critics": names(Team::Critic),
            "earlier": setup.earlier,
            "registry": setup.registry,
            "description": snapshot.pinned.statements().iter().map(|text| secrets::mask(text).into_owned()).collect_vec(),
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
