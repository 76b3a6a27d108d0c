//! `gainsay eval`: changes whose defects are known, and how reviews of them measure up.
//!
//! [`evaluator`] carries the reviews out. A label reaches no model but the matcher.

mod aacr;
pub mod case;
mod clone_repository;
mod clones;
pub mod corpus;
pub mod evaluator;
pub mod figures;
mod ledger;
pub mod matching;
pub mod mine;
pub mod results;
mod trial;
pub mod views;
