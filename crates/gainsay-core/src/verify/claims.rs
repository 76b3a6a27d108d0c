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

use super::Inquiry;
use super::kinds::Check;
use super::pattern::Pattern;
use crate::domain::criterion::Source;
use crate::domain::text::{Text, clip, decode};
use crate::error::{Error, Result};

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

/// What is wrong, and with which bytes of the file.
pub struct Mistake(pub Range<usize>, pub String);

impl Claims {
    /// Reads a claims file. `name` is for error messages.
    pub fn parse(bytes: &[u8], name: &str) -> Result<Self> {
        let text = Text::new(decode(bytes));
        let claims = Self::from_toml(text.as_str()).map_err(|Mistake(span, why)| {
            let line = text.line_at(span.start);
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
        prune(&mut value, &|it| {
            it.is_null() || it == "" || it == false || *it == Value::Array(vec![])
        });
        toml::to_string_pretty(&value).expect("it has no null left")
    }

    pub(super) fn checks_nothing(&self) -> bool {
        let lists =
            [&self.deliverables, &self.allowed_paths, &self.forbidden_paths, &self.expected_paths];
        lists.iter().all(|list| list.is_empty()) && self.claims.iter().all(Claim::is_remark)
    }

    /// Serde reads a tagged table through a buffer that has lost its lines, so it is split here.
    fn from_toml(text: &str) -> Result<Self, Mistake> {
        let mut root = DeTable::parse(text)?;
        let list = root.get_mut().remove("claims");
        let mut claims = Self::deserialize(Deserializer::from(root))?;
        let Some(list) = list else { return Ok(claims) };
        let no_tables = || Mistake(list.span(), "write each claim under [[claims]]".to_owned());
        let mut ids = HashSet::new();
        for table in list.get_ref().as_array().ok_or_else(no_tables)? {
            let mut fields = table.get_ref().as_table().ok_or_else(no_tables)?.clone();
            let mistake = |why: String| Mistake(table.span(), why);
            let reader = |fields| Deserializer::from(Spanned::new(table.span(), fields));
            let common = COMMON_KEYS.iter().filter_map(|&key| fields.remove_entry(key)).collect();
            let mut claim = Claim::deserialize(reader(common))?;
            let kind: Spanned<DeValue> =
                fields.remove("kind").ok_or_else(|| mistake("this claim has no `kind`".into()))?;
            claim.check = Check::of_kind(&kind, reader(fields))?;
            claim.check.validate().map_err(mistake)?;
            if claim.id.is_empty() {
                claim.id = format!("C{}", claims.claims.len() + 1);
            }
            if !ids.insert(claim.id.clone()) {
                return Err(mistake(format!("an earlier claim has the id `{}`", claim.id)));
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
    pub fn unfit_evidence(&self, inquiry: &Inquiry) -> Option<&'static str> {
        let has_network = inquiry.settings.allow_network == Some(true);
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
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let id = text.trim().to_lowercase();
        match matches!(id.len(), 0 | 7..=64) && id.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            true => Ok(Self(id)),
            false => Err(format!(
                "`{}` is not a commit's id: 7 or more hexadecimal digits",
                clip(&id, 70)
            )),
        }
    }
}

impl From<toml::de::Error> for Mistake {
    fn from(error: toml::de::Error) -> Self {
        Self(error.span().unwrap_or_default(), error.message().to_owned())
    }
}

/// Removes, at any depth, the fields whose values say nothing.
pub fn prune(value: &mut Value, is_idle: &impl Fn(&Value) -> bool) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| prune(item, is_idle)),
        Value::Object(fields) => fields.retain(|_, field| {
            prune(field, is_idle);
            !is_idle(field)
        }),
        _ => {}
    }
}
