//! The findings of a review while it goes on, and the way in for a model's claims.

use std::collections::BTreeMap;

use super::Proceeding;
use crate::domain::citation::{Citation, Place};
use crate::domain::claim::Claim;
use crate::domain::convergence::Positions;
use crate::domain::finding::{Finding, Standing};
use crate::domain::merge::fold_duplicate;
use crate::domain::proof::Reproduction;
use crate::domain::text::clip;
use crate::domain::triage::triage;
use crate::domain::{digest, secrets};
use crate::error::Result;

const MAX_TITLE_BYTES: usize = 300;
const MAX_PROSE_BYTES: usize = 4000;

pub struct Entry {
    pub finding: Finding,
    /// The packet whose voices deal with it.
    pub packet: usize,
    /// The number of a finding that an examiner called the same.
    pub duplicate_of: Option<u32>,
    /// What each reader said of it, which merging would lose.
    pub positions: Positions,
}

/// A finding as one role reported it, before it has an id.
pub struct Submission {
    pub finding: Finding,
    pub packet: usize,
}

impl Entry {
    fn absorb(&mut self, twin: &Finding) {
        self.finding.absorb(twin);
        self.positions.join(&Positions::of(twin));
    }
}

impl Proceeding<'_> {
    /// Turns a claim into a finding, which is discarded if its quote is not in the code.
    pub(super) fn cite(&self, claim: Claim, role: &str) -> Result<Finding> {
        let snapshot = &self.engine.snapshot;
        let citation = masked(claim.citation);
        let located = snapshot.locate(&citation)?;
        let place = located.clone().unwrap_or_else(|_| {
            let Citation { file, line, quote, side } = citation;
            Place { file, line, end_line: line, side, quote: prose(&quote) }
        });
        let title = secrets::mask(&claim.title);
        let mut finding = Finding {
            detail: prose(&claim.detail),
            fix: claim.fix.as_deref().map(prose).filter(|fix| !fix.is_empty()),
            reporter_confidence: claim.confidence.map(|confidence| confidence.clamp(1, 10)),
            caused_by: self.checked(claim.caused_by.into_iter().collect(), None)?.pop(),
            reporters: vec![role.to_owned()],
            reproduction: claim.reproduction,
            ..Finding::new(&clip(&title, MAX_TITLE_BYTES), claim.severity, claim.kind, place)
        };
        match located {
            Ok(_) => snapshot.anchor(&mut finding)?,
            Err(why) => finding.rule(Standing::Discarded, format!("no-citation: {why}")),
        }
        Ok(finding)
    }

    /// The citations that are in the code, or in the files of the reproduction under discussion.
    pub(super) fn checked(
        &self,
        citations: Vec<Citation>,
        reproduction: Option<&Reproduction>,
    ) -> Result<Vec<Place>> {
        let mut places = Vec::new();
        for citation in citations.into_iter().map(masked) {
            let in_script = || {
                let file = reproduction?.files.iter().find(|file| file.path == citation.file)?;
                crate::repo::Source::new(&file.path, &file.content).locate(citation.side, &citation)
            };
            places.extend(self.engine.snapshot.locate(&citation)?.ok().or_else(in_script));
        }
        Ok(places)
    }

    /// Merges reports with each other and with what is known, and returns the new entries.
    pub(super) fn merge(
        &self,
        known: &mut [Entry],
        submissions: Vec<Submission>,
    ) -> Result<Vec<Entry>> {
        let mut new: Vec<(Entry, Vec<String>)> = Vec::new();
        for Submission { finding, packet } in submissions {
            let key = digest([serde_json::to_vec(&finding).expect("it has only text for keys")]);
            let is_twin = |entry: &Entry| {
                let cited = |finding: &Finding| finding.standing != Standing::Discarded;
                cited(&entry.finding) == cited(&finding) && entry.finding.is_twin_of(&finding)
            };
            if let Some(twin) = known.iter_mut().find(|entry| is_twin(entry)) {
                twin.absorb(&finding);
            } else if let Some((twin, keys)) = new.iter_mut().find(|(entry, _)| is_twin(entry)) {
                twin.absorb(&finding);
                keys.push(key);
            } else {
                let positions = Positions::of(&finding);
                new.push((Entry { finding, packet, duplicate_of: None, positions }, vec![key]));
            }
        }
        for (entry, keys) in &mut new {
            entry.finding.id = self.engine.finding_id(keys)?;
        }
        Ok(new.into_iter().map(|(entry, _)| entry).collect())
    }

    pub(super) fn triage(&self, finding: &mut Finding) -> Result<()> {
        let function = self.engine.snapshot.function_around(&finding.place)?;
        triage(finding, self.change, function, self.roster.remit.as_ref());
        Ok(())
    }
}

/// Joins the findings that examiners called the same. A mark may point at one that is folded too.
pub fn fold_duplicates(docket: &mut [Entry]) {
    let marks: Vec<_> =
        docket.iter().filter_map(|it| Some([it.finding.number(), it.duplicate_of?])).collect();
    let mut homes: BTreeMap<_, _> =
        docket.iter().enumerate().map(|(at, it)| (it.finding.number(), at)).collect();
    for mark in marks {
        if let [Some(a), Some(b)] = mark.map(|number| homes.get(&number).copied())
            && let Ok([duplicate, original]) = docket.get_disjoint_mut([a, b])
            && fold_duplicate(&mut duplicate.finding, &mut original.finding)
        {
            let ((kept, home), (folded, left)) = match original.finding.standing.is_open() {
                true => ((original, b), (duplicate, a)),
                false => ((duplicate, a), (original, b)),
            };
            kept.positions.join(&folded.positions);
            homes.values_mut().filter(|at| **at == left).for_each(|at| *at = home);
        }
    }
}

/// A model's words as they are kept: trimmed, of bounded length, and with no secret.
pub fn prose(text: &str) -> String {
    clip(&secrets::mask(text.trim()), MAX_PROSE_BYTES).into_owned()
}

/// A program with its own way to the real file may quote a secret that the pinned text masks.
fn masked(citation: Citation) -> Citation {
    Citation { quote: secrets::mask_file(&citation.file, &citation.quote).into_owned(), ..citation }
}
