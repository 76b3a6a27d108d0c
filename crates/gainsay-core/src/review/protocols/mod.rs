//! The protocols. Each is a file that says who takes part in the one pipeline, and by which rules.
//!
//! A protocol is a module with its [`Rules`], and a line in the list below.

use serde::{Deserialize, Serialize};

use super::roster::{Case, Roster};
use crate::domain::finding::Severity;
use crate::domain::report::Report;
use crate::repo::Target;

macro_rules! protocols {
    ($($(#[$attribute:meta])* $name:ident => $module:ident,)*) => {
        $(mod $module;)*

        /// Who reviews, and by which rules.
        #[derive(Clone, Copy, Debug, Default, PartialEq, schemars::JsonSchema)]
        #[derive(Serialize, Deserialize, strum::Display, strum::EnumString, strum::VariantNames)]
        #[serde(rename_all = "kebab-case")]
        #[strum(serialize_all = "kebab-case")]
        #[non_exhaustive]
        pub enum Protocol {
            $($(#[$attribute])* $name,)*
        }

        impl Protocol {
            pub(crate) fn rules(self) -> Rules {
                match self {
                    $(Self::$name => $module::RULES,)*
                }
            }
        }
    };
}

protocols! {
    #[default]
    Standard => standard,
    Panel => panel,
    Committee => committee,
    Duel => duel,
}

pub struct Rules {
    pub(super) roster: fn(&Case) -> Roster,
    /// Adds the protocol's own words to a report that has been judged. It leaves the outcome alone.
    pub conclude: fn(&mut Report),
    /// The least severity that blocks, unless the user sets another.
    pub fail_on: Severity,
    /// If the user names no target, the first of these that is not empty replaces the usual one.
    pub targets: &'static [Target],
}
