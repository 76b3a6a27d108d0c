//! Joins the reports of one defect.

use std::collections::BTreeMap;

use super::candidate::{Candidate, Submission};
use super::conflict::Positions;
use super::duplicate::fold_duplicate;
use crate::base::digest;
use crate::base::error::Result;
use crate::domain::finding::{Finding, Standing};
use crate::engine::Engine;

/// Merges submissions with each other and into what is `known`. Returns the new findings, with ids.
pub fn merge(
    engine: &Engine,
    known: &mut [Candidate],
    submissions: Vec<Submission>,
) -> Result<Vec<Candidate>> {
    // An id is tied to the digests of all its reports, so that it stays put when a run is resumed.
    let mut new: Vec<(Candidate, Vec<String>)> = Vec::new();
    for Submission { finding, packet } in submissions {
        let key = digest([serde_json::to_vec(&finding).expect("it has only text for keys")]);
        let is_twin = |candidate: &Candidate| repeats(&finding, &candidate.finding);
        if let Some(twin) = known.iter_mut().find(|it| is_twin(it)) {
            absorb(twin, &finding);
        } else if let Some((twin, keys)) = new.iter_mut().find(|(it, _)| is_twin(it)) {
            absorb(twin, &finding);
            keys.push(key);
        } else {
            new.push((Candidate::new(finding, packet), vec![key]));
        }
    }
    for (candidate, keys) in &mut new {
        candidate.finding.id = engine.finding_id(keys)?;
    }
    Ok(new.into_iter().map(|(candidate, _)| candidate).collect())
}

/// Joins the findings that examiners called the same. A mark may point at one that is folded too.
pub fn fold_duplicates(candidates: &mut [Candidate]) {
    let marks: Vec<_> =
        candidates.iter().filter_map(|it| Some([it.number(), it.duplicate_of?])).collect();
    // Each number leads to the candidate that stands for it by now.
    let mut indexes: BTreeMap<_, _> = candidates.iter().map(Candidate::number).zip(0..).collect();
    for mark in marks {
        if let [Some(a), Some(b)] = mark.map(|number| indexes.get(&number).copied())
            && let Ok([duplicate, original]) = candidates.get_disjoint_mut::<usize, 2>([a, b])
            && fold_duplicate(&mut duplicate.finding, &mut original.finding)
        {
            let (kept, folded) = if original.finding.standing.is_open() {
                original.positions.join(&duplicate.positions);
                (b, a)
            } else {
                duplicate.positions.join(&original.positions);
                (a, b)
            };
            for index in indexes.values_mut().filter(|index| **index == folded) {
                *index = kept;
            }
        }
    }
}

fn repeats(new: &Finding, known: &Finding) -> bool {
    let is_cited = |finding: &Finding| finding.standing != Standing::Discarded;
    // A report that names a cause is judged anew, even if one without a cause was set aside.
    let reopens = !known.standing.is_open() && known.caused_by.is_none() && new.caused_by.is_some();
    is_cited(known) == is_cited(new) && known.is_twin_of(new) && !reopens
}

fn absorb(candidate: &mut Candidate, twin: &Finding) {
    candidate.finding.absorb(twin);
    candidate.positions.join(&Positions::of(twin));
}
