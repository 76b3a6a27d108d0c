//! `gainsay eval`: changes whose defects are known, and how reviews of them measure up.
//!
//! `project/eval` carries the reviews out. A label reaches no model but the matcher.

mod aacr;
pub mod case;
pub mod corpus;
pub mod figures;
pub mod matching;
pub mod mine;
pub mod results;
