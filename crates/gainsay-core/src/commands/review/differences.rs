//! The list of how behaviour differs: one reader makes it, hunk by hunk, and examiners start from it.

use std::collections::BTreeSet;

use itertools::Itertools;
use serde::Serialize;

use super::answers::{AskedFor, ListedDifference, Review};
use super::cite::clean_text;
use super::objection::ObjectionChecker;
use super::pack::{HunkStart, Packet};
use crate::base::error::Result;
use crate::base::text::{clip, squeeze};
use crate::domain::difference::{Difference, Mention};

const MAX_PHRASE_BYTES: usize = 400;

/// What a reader says of the hunks of one packet.
#[derive(Default, Serialize)]
pub struct DifferenceList {
    pub overview: String,
    pub differences: Vec<Difference>,
    /// The numbers of the hunks that are said to alter nothing.
    same_behaviour: BTreeSet<u32>,
    #[serde(skip)]
    differing: BTreeSet<u32>,
}

impl DifferenceList {
    /// The list in an answer. A program that does not know of such lists gives none.
    pub fn of(review: &Review, packet: &Packet) -> Option<Self> {
        let has_list = review.differences.is_some() || !review.same_behaviour.is_empty();
        has_list.then(|| {
            let mut list = Self { overview: phrase(&review.overview), ..Self::default() };
            list.extend(review, packet);
            list
        })
    }

    pub fn extend(&mut self, review: &Review, packet: &Packet) {
        for listed in review.differences.iter().flatten() {
            let ListedDifference { hunks, case, before, after, reaches } = listed;
            let mut starts = hunks
                .iter()
                .filter_map(|&number| packet.hunks.get(number.checked_sub(1)? as usize));
            // A difference that no hunk causes is not this packet's.
            let Some(HunkStart { path, line }) = starts.next() else { continue };
            self.differing.extend(hunks);
            self.differences.push(Difference {
                case: phrase(case),
                before: phrase(before),
                after: phrase(after),
                reaches: clean_text(reaches),
                file: path.clone(),
                line: *line,
                mention: None,
                asked_by: None,
            });
        }
        self.same_behaviour.extend(&review.same_behaviour);
        let numbers = 1..=packet.hunks.len() as u32;
        self.same_behaviour.retain(|hunk| numbers.contains(hunk) && !self.differing.contains(hunk));
    }

    /// The hunks of which it says nothing, each with its number.
    pub fn passed_over<'p>(&self, packet: &'p Packet) -> Vec<(u32, &'p HunkStart)> {
        let is_listed =
            |hunk| self.differing.contains(&hunk) || self.same_behaviour.contains(&hunk);
        (1..).zip(&packet.hunks).filter(|&(number, _)| !is_listed(number)).collect()
    }

    /// Marks each difference by an examiner's answer. Only a quote that is found asks for one.
    pub fn mark(&mut self, asked_for: Vec<AskedFor>, checker: &ObjectionChecker) -> Result<()> {
        let mut quotes =
            asked_for.into_iter().map(|it| (it.difference, it.citation)).into_group_map();
        for (number, difference) in (1..).zip(&mut self.differences) {
            for quote in quotes.remove(&number).unwrap_or_default() {
                if difference.asked_by.is_none() {
                    difference.asked_by = checker.statement_of_intent(quote)?;
                }
            }
            difference.mention = Some(match difference.asked_by {
                Some(_) => Mention::AskedFor,
                None => Mention::NotMentioned,
            });
        }
        Ok(())
    }
}

fn phrase(text: &str) -> String {
    clip(&squeeze(&clean_text(text)), MAX_PHRASE_BYTES).into_owned()
}
