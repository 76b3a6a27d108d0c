//! The kinds of claim. A new one is a type with [`ClaimKind`], and a line in the list below.
//!
//! Doc comments on their fields are read by models, in the schema.

mod command;
mod count;
mod http;
mod judgement;
mod person;
mod pull_request;
mod regression;
mod runs;
mod search;
mod set;
mod suite;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use toml::Spanned;
use toml::de::{DeValue, Deserializer};

pub use self::judgement::JudgeAnswer;

use super::VerifyContext;
use super::claims::{Claim, ClaimsFileError};
use super::observed::Observed;
use super::pattern::PathError;
use crate::base::encoding::composed;
use crate::domain::criterion::Basis;
use crate::engine::Flow;

/// A mistake in a claim that the types of its fields let through.
#[derive(Debug, thiserror::Error)]
pub enum ClaimError {
    #[error("`{0}` is empty")]
    Empty(&'static str),
    #[error("`delimiter` is one ASCII character")]
    Delimiter,
    #[error("`pointer` starts with /")]
    Pointer,
    #[error("`value` needs a column or field")]
    ValueWithoutField,
    #[error("give `equals`, `at_least` or `at_most`")]
    NoBounds,
    #[error("give either `url` or `file`")]
    UrlOrFile,
    #[error("`url` is not an http or https address")]
    Url,
    #[error("a regular expression needs a `control`: a bad line that it finds")]
    NoControl,
    #[error("`text` matches even an empty file")]
    MatchesAnything,
    #[error(transparent)]
    Regex(#[from] regex::Error),
    #[error(transparent)]
    Path(#[from] PathError),
}

trait ClaimKind {
    /// What a result rests on, once there is one.
    const BASIS: Basis = Basis::Reproduced;

    fn validate(&self) -> Result<(), ClaimError> {
        Ok(())
    }

    async fn run(&self, context: &VerifyContext, claim: &Claim) -> Flow<Observed>;
}

macro_rules! kinds {
    ($($name:literal => $variant:ident($kind:ty),)*) => {
        #[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
        #[serde(tag = "kind")]
        pub enum Check {
            $(#[serde(rename = $name)] $variant($kind),)*
        }

        impl Check {
            pub fn of_kind(kind: &Spanned<DeValue>, fields: Deserializer) -> Result<Self, ClaimsFileError> {
                match kind.get_ref().as_str() {
                    $(Some($name) => Ok(Self::$variant(Deserialize::deserialize(fields)?)),)*
                    _ => {
                        let why = format!("unknown kind, expected one of {}", [$($name),*].join(", "));
                        Err(ClaimsFileError::new(kind.span(), why))
                    }
                }
            }

            pub fn kind(&self) -> &'static str {
                match self { $(Self::$variant(_) => $name,)* }
            }

            pub fn basis(&self) -> Basis {
                match self { $(Self::$variant(_) => <$kind>::BASIS,)* }
            }

            pub fn validate(&self) -> Result<(), ClaimError> {
                match self { $(Self::$variant(check) => check.validate(),)* }
            }

            pub(super) async fn run(&self, context: &VerifyContext<'_>, claim: &Claim) -> Flow<Observed> {
                match self { $(Self::$variant(check) => Box::pin(check.run(context, claim)).await,)* }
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
    pub fn unchecked(why: &str) -> Self {
        Self::Unchecked(person::Unchecked { why: why.to_owned() })
    }

    pub fn is_judgement(&self) -> bool {
        self.basis() == Basis::Judged
    }
}

impl Default for Check {
    fn default() -> Self {
        Self::unchecked("")
    }
}

fn require(condition: bool, otherwise: ClaimError) -> Result<(), ClaimError> {
    if condition { Ok(()) } else { Err(otherwise) }
}

/// Whether an expected text is in another, however either writes its accents and line ends.
fn contains_text(text: &str, expected: &str) -> bool {
    comparable(text).contains(&comparable(expected))
}

fn comparable(text: &str) -> String {
    composed(text).replace("\r\n", "\n")
}

/// Refuses a required field that is blank.
fn require_text(key: &'static str, text: &str) -> Result<(), ClaimError> {
    require(!text.trim().is_empty(), ClaimError::Empty(key))
}
