//! The readers' votes, and the label that they add up to. No outcome depends on it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::claim::Vote;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Tally {
    /// With those who gave no vote that could be read.
    pub voters: usize,
    pub approve: usize,
    pub conditional: usize,
    pub reject: usize,
}

impl Tally {
    pub(crate) fn of(votes: impl IntoIterator<Item = Option<Vote>>) -> Self {
        let mut tally = Self::default();
        for vote in votes {
            tally.voters += 1;
            match vote {
                Some(Vote::Approve) => tally.approve += 1,
                Some(Vote::Conditional) => tally.conditional += 1,
                Some(Vote::Reject) => tally.reject += 1,
                None => {}
            }
        }
        tally
    }

    /// The mean of 1 for an approval, a half for a conditional one, and -1 for a rejection.
    pub fn score(self) -> f64 {
        let sum = self.approve as f64 + self.conditional as f64 / 2.0 - self.reject as f64;
        sum / self.voters.max(1) as f64
    }

    /// The panel's word for the score.
    pub fn label(self) -> String {
        let Self { voters, approve, conditional, reject } = self;
        let ship = format!("{}/{voters} ship", approve + conditional);
        let block = format!("{reject}/{voters} block");
        match self.score() {
            1.0 => format!("SHIP (unanimous, {voters}/{voters})"),
            -1.0 => format!("BLOCK (unanimous, {voters}/{voters})"),
            0.0 => format!("HOLD — split decision ({ship}, {block})"),
            ..0.0 => format!("BLOCK ({block}, {ship})"),
            _ if conditional > 0 => format!("SHIP-WITH-CAVEATS ({ship}, {block})"),
            _ => format!("SHIP ({ship}, {block})"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Vote::*;
    use super::*;

    #[test]
    fn each_balance_of_votes_has_its_label() {
        for (votes, label) in [
            (vec![Approve, Approve], "SHIP (unanimous, 2/2)"),
            (vec![Approve, Approve, Reject], "SHIP (2/3 ship, 1/3 block)"),
            (vec![Approve, Conditional, Reject], "SHIP-WITH-CAVEATS (2/3 ship, 1/3 block)"),
            (vec![Conditional, Conditional, Reject], "HOLD — split decision (2/3 ship, 1/3 block)"),
            (vec![], "HOLD — split decision (0/0 ship, 0/0 block)"),
            (vec![Conditional, Reject], "BLOCK (1/2 block, 1/2 ship)"),
            (vec![Reject, Reject], "BLOCK (unanimous, 2/2)"),
        ] {
            assert_eq!(Tally::of(votes.into_iter().map(Some)).label(), label);
        }
        assert_eq!(Tally::of([Some(Approve), None]).label(), "SHIP (1/2 ship, 0/2 block)");
    }
}
