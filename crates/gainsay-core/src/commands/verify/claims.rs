//! The claims, as a person writes them in a file and as a model writes them from a ticket.
//!
//! Doc comments on these types are read by models, in the schema.

use std::collections::HashSet;
use std::ops::Range;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use toml::Spanned;
use toml::de::{DeTable, DeValue, Deserializer};

use super::kinds::Check;
use super::pattern::Pattern;
use super::ticket::Ticket;
use crate::base::encoding::decode_strictly;
use crate::base::error::{Error, Result};
use crate::base::text::{Text, clip};
use crate::domain::criterion::Source;

/// The keys that a claim of any kind may have.
const COMMON_KEYS: [&str; 5] = ["id", "criterion", "quote", "source", "about"];

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Claims {
    /// What the work is for, in one sentence.
    pub(super) intent: String,
    /// The commit that the builder says holds the work.
    pub(super) sha: Sha,
    /// Files or folders that must exist.
    pub(super) deliverables: Vec<Pattern>,
    /// If there are any, nothing else may be changed.
    pub(super) allowed_paths: Vec<Pattern>,
    /// Must not be changed.
    pub(super) forbidden_paths: Vec<Pattern>,
    /// Must be changed.
    pub(super) expected_paths: Vec<Pattern>,
    /// The passages of the ticket that these four lists come from, copied exactly.
    pub(super) path_quotes: Vec<String>,
    /// The passages of the ticket that ask for nothing, copied exactly.
    pub(super) background: Vec<String>,
    pub(super) claims: Vec<Claim>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Claim {
    #[serde(default)]
    #[schemars(skip)]
    pub id: String,
    /// What must be true, in a line.
    #[serde(default)]
    #[schemars(!default)]
    pub criterion: String,
    /// The words of the ticket or the report that it comes from, copied exactly.
    #[serde(default)]
    #[schemars(!default)]
    pub quote: String,
    #[serde(default)]
    #[schemars(skip)]
    pub source: Source,
    #[serde(default)]
    pub about: About,
    #[serde(default)]
    #[schemars(!default)]
    pub check: Check,
}

/// What the criterion is about, which decides what evidence can meet it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum About {
    Count,
    LiveData,
    Absence,
    #[default]
    Other,
}

// A name such as `HEAD` would move with the tip, and so could never drift from it.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub struct Sha(pub String);

/// What is wrong with a claims file, and with which of its bytes.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct ClaimsFileError {
    span: Range<usize>,
    message: String,
}

/// A text that was given as a commit's id, and is not one.
#[derive(Debug, thiserror::Error)]
#[error("`{0}` is not a commit's id: 7 or more hexadecimal digits")]
pub struct ShaError(String);

impl Claims {
    /// Reads a claims file. `name` is for error messages.
    pub fn parse(bytes: &[u8], name: &str) -> Result<Self> {
        let text = Text::new(decode_strictly(bytes, name)?);
        let claims = Self::from_toml(text.as_str()).map_err(|why| {
            let line = text.line_at(why.span.start);
            let source = clip(text.line(line), 200);
            Error::input(format!("cannot use {name}, line {line}: {why}\n{source}"))
        })?;
        if claims.checks_nothing() && claims.sha.0.is_empty() {
            return Err(Error::input(format!("{name} checks nothing")).with_hint(
                "give it `sha`, `deliverables`, `allowed_paths` or a [[claims]] table",
            ));
        }
        Ok(claims)
    }

    /// A file that [`Self::parse`] reads, with no key that says nothing.
    pub(crate) fn to_toml(&self) -> String {
        let mut value = serde_json::json!(self);
        for claim in value["claims"].as_array_mut().into_iter().flatten() {
            let claim = claim.as_object_mut().expect("it is a struct");
            if let Some(Value::Object(check)) = claim.shift_remove("check") {
                claim.extend(check);
            }
            claim.retain(|key, value| key != "about" || value != "other");
        }
        prune(&mut value, &|field| {
            field.is_null() || field == "" || field == false || *field == Value::Array(vec![])
        });
        toml::to_string_pretty(&value).expect("it has no null left")
    }

    pub(super) fn checks_nothing(&self) -> bool {
        self.path_lists().iter().all(|list| list.is_empty())
            && self.claims.iter().all(Claim::is_remark)
    }

    pub(super) fn path_lists(&self) -> [&[Pattern]; 4] {
        [&self.deliverables, &self.allowed_paths, &self.forbidden_paths, &self.expected_paths]
    }

    /// Adds a claim that is never met for each point of the ticket that nothing here quotes.
    pub(super) fn with_unquoted_points(mut self, ticket: &str) -> Self {
        let points = Ticket::parse(ticket).unquoted(&self).unchecked;
        for (quote, number) in points.into_iter().zip(1..) {
            let id = format!("T{number}");
            let check = Check::unchecked("No claim quotes this point of the ticket.");
            let (criterion, source) = (quote.clone(), Source::Ticket);
            self.claims.push(Claim { id, criterion, quote, source, about: About::Other, check });
        }
        self
    }

    /// Serde reads a tagged table through a buffer that has lost its lines, so it is split here.
    fn from_toml(text: &str) -> Result<Self, ClaimsFileError> {
        let mut root = DeTable::parse(text)?;
        let list = root.get_mut().remove("claims");
        let mut claims = Self::deserialize(Deserializer::from(root))?;
        let Some(list) = list else { return Ok(claims) };
        let no_tables = || ClaimsFileError::new(list.span(), "write each claim under [[claims]]");
        let mut ids = HashSet::new();
        for table in list.get_ref().as_array().ok_or_else(no_tables)? {
            let mut fields = table.get_ref().as_table().ok_or_else(no_tables)?.clone();
            let invalid = |why: &str| ClaimsFileError::new(table.span(), why);
            let reader = |fields| Deserializer::from(Spanned::new(table.span(), fields));
            let common = COMMON_KEYS.iter().filter_map(|&key| fields.remove_entry(key)).collect();
            let mut claim = Claim::deserialize(reader(common))?;
            let kind: Spanned<DeValue> =
                fields.remove("kind").ok_or_else(|| invalid("this claim has no `kind`"))?;
            claim.check = Check::of_kind(&kind, reader(fields))?;
            claim.check.validate().map_err(|why| invalid(&why.to_string()))?;
            if claim.id.is_empty() {
                claim.id = format!("C{}", claims.claims.len() + 1);
            }
            if !ids.insert(claim.id.clone()) {
                return Err(invalid(&format!("an earlier claim has the id `{}`", claim.id)));
            }
            claims.claims.push(claim);
        }
        Ok(claims)
    }
}

impl Claim {
    /// Whether only the builder says it, and nothing checks it.
    pub fn is_remark(&self) -> bool {
        matches!(self.check, Check::Unchecked(_)) && self.source == Source::Report
    }

    /// Why this kind of check cannot meet this kind of criterion, however it comes out.
    pub fn unfit_evidence(&self, has_network: bool) -> Option<&'static str> {
        match (self.about, &self.check) {
            (_, Check::Person(_)) => None,
            (About::Count, Check::Contains(_) | Check::Judgement(_)) => {
                Some("a text that states a number does not meet a criterion about a count")
            }
            (About::LiveData, Check::Http(_) | Check::PrState(_)) => None,
            (About::LiveData, Check::Command(_)) if has_network => None,
            (About::LiveData, _) => {
                Some("files and runs without a network do not meet a criterion about live data")
            }
            (About::Absence, Check::Command(command)) if !command.has_control() => {
                Some("it found nothing, and has no control to show that it can find anything")
            }
            _ => None,
        }
    }
}

impl TryFrom<String> for Sha {
    type Error = ShaError;

    fn try_from(text: String) -> Result<Self, ShaError> {
        let id = text.trim().to_lowercase();
        if matches!(id.len(), 0 | 7..=64) && id.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            Ok(Self(id))
        } else {
            Err(ShaError(clip(&id, 70).into_owned()))
        }
    }
}

impl ClaimsFileError {
    pub fn new(span: Range<usize>, message: impl Into<String>) -> Self {
        Self { span, message: message.into() }
    }
}

impl From<toml::de::Error> for ClaimsFileError {
    fn from(error: toml::de::Error) -> Self {
        Self::new(error.span().unwrap_or_default(), error.message())
    }
}

/// Removes, at any depth, the fields whose values say nothing.
pub fn prune(value: &mut Value, is_empty: &impl Fn(&Value) -> bool) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| prune(item, is_empty)),
        Value::Object(fields) => fields.retain(|_, field| {
            prune(field, is_empty);
            !is_empty(field)
        }),
        _ => {}
    }
}
