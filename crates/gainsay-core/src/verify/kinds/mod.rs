//! The kinds of claim. A new one is a type with [`Kind`], and a line in the list below.
//!
//! Doc comments on their fields are read by models, in the schema.

mod command;
mod count;
mod http;
mod judgement;
mod person;
mod pull_request;
mod regression;
mod search;
mod set;
mod suite;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use toml::Spanned;
use toml::de::{DeValue, Deserializer};

pub use self::judgement::{JUDGE, Ruling};

use super::claims::{Claim, Mistake};
use super::{Inquiry, Observed};
use crate::domain::criterion::Basis;
use crate::engine::Flow;

trait Kind {
    /// What a result rests on, once there is one.
    const BASIS: Basis = Basis::Reproduced;

    /// Finds the mistakes that the types of the fields let through.
    fn validate(&self) -> Result<(), String> {
        Ok(())
    }

    async fn run(&self, inquiry: &Inquiry, claim: &Claim) -> Flow<Observed>;
}

macro_rules! kinds {
    ($($name:literal => $variant:ident($kind:ty),)*) => {
        #[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
        #[serde(tag = "kind")]
        pub enum Check {
            $(#[serde(rename = $name)] $variant($kind),)*
        }

        impl Check {
            pub fn of_kind(kind: &Spanned<DeValue>, fields: Deserializer) -> Result<Self, Mistake> {
                match kind.get_ref().as_str() {
                    $(Some($name) => Ok(Self::$variant(Deserialize::deserialize(fields)?)),)*
                    _ => {
                        let why = format!("unknown kind, expected one of {}", [$($name),*].join(", "));
                        Err(Mistake(kind.span(), why))
                    }
                }
            }

            pub fn kind(&self) -> &'static str {
                match self { $(Self::$variant(_) => $name,)* }
            }

            pub fn basis(&self) -> Basis {
                match self { $(Self::$variant(_) => <$kind>::BASIS,)* }
            }

            pub fn validate(&self) -> Result<(), String> {
                match self { $(Self::$variant(it) => it.validate(),)* }
            }

            pub(super) async fn run(&self, inquiry: &Inquiry<'_>, claim: &Claim) -> Flow<Observed> {
                match self { $(Self::$variant(it) => Box::pin(it.run(inquiry, claim)).await,)* }
            }
        }
    };
}

kinds! {
    "csv-rows" => CsvRows(count::CsvRows),
    "json-count" => JsonCount(count::JsonCount),
    "set" => Set(set::Set),
    "contains" => Contains(search::Contains),
    "absent" => Absent(search::Absent),
    "command" => Command(command::Command),
    "regression-test" => RegressionTest(regression::RegressionTest),
    "tests" => Tests(suite::Tests),
    "type-errors" => TypeErrors(suite::TypeErrors),
    "pr-state" => PrState(pull_request::PrState),
    "http" => Http(http::Http),
    "judgement" => Judgement(judgement::Judgement),
    "person" => Person(person::Person),
    "unchecked" => Unchecked(person::Unchecked),
}

impl Check {
    pub fn is_judgement(&self) -> bool {
        self.basis() == Basis::Judged
    }
}

impl Default for Check {
    fn default() -> Self {
        Self::Unchecked(person::Unchecked::default())
    }
}

fn require(holds: bool, mistake: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(mistake.to_owned()) }
}

/// Refuses a text that is needed and says nothing.
fn filled(key: &str, text: &str) -> Result<(), String> {
    require(!text.trim().is_empty(), &format!("`{key}` is empty"))
}
