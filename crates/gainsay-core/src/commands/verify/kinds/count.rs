//! `csv-rows` and `json-count`.

use std::collections::BTreeMap;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Claim, ClaimError, ClaimKind, Observed, VerifyContext, require};
use crate::base::encoding::{SPELLED, composed};
use crate::base::paths;
use crate::base::text::{clip, count};
use crate::commands::verify::csv::Layout;
use crate::commands::verify::pattern::Pattern;
use crate::commands::verify::records::RecordFormat;
use crate::commands::verify::{records, some_of};
use crate::domain::criterion::Showing;
use crate::engine::Flow;

/// How many different values are tallied, so that memory does not grow with the file.
const MAX_VALUES: usize = 200;

/// Counts the data rows of a table, without its title, header and empty rows.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CsvRows {
    path: Pattern,
    equals: Option<u64>,
    at_least: Option<u64>,
    at_most: Option<u64>,
    /// To count only the rows that have `value` in this column.
    #[serde(default)]
    column: String,
    #[serde(default)]
    value: String,
    /// Only if the header is hard to tell from a title or from data. 0 if there is none.
    header_line: Option<u64>,
    /// Usually left empty, and detected.
    #[serde(default)]
    delimiter: String,
}

/// Counts the items of a list or the keys of an object, in JSON, JSON Lines or TOML.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct JsonCount {
    path: Pattern,
    /// A JSON Pointer such as `/data/users`. Empty for the top.
    #[serde(default)]
    pointer: String,
    equals: Option<u64>,
    at_least: Option<u64>,
    at_most: Option<u64>,
    /// To count only the items that have `value` in this field.
    #[serde(default)]
    field: String,
    #[serde(default)]
    value: String,
}

/// What the two kinds have in common.
struct Count<'a> {
    path: &'a str,
    format: RecordFormat<'a>,
    noun: &'a str,
    field: &'a str,
    value: &'a str,
    /// The exact number, the least and the most.
    bounds: [Option<u64>; 3],
}

impl ClaimKind for CsvRows {
    fn validate(&self) -> Result<(), ClaimError> {
        require(self.delimiter.len() <= 1, ClaimError::Delimiter)?;
        self.count().validate()
    }

    async fn run(&self, context: &VerifyContext<'_>, _: &Claim) -> Flow<Observed> {
        self.count().run(context)
    }
}

impl ClaimKind for JsonCount {
    fn validate(&self) -> Result<(), ClaimError> {
        require(self.pointer.is_empty() || self.pointer.starts_with('/'), ClaimError::Pointer)?;
        self.count().validate()
    }

    async fn run(&self, context: &VerifyContext<'_>, _: &Claim) -> Flow<Observed> {
        self.count().run(context)
    }
}

impl CsvRows {
    fn count(&self) -> Count<'_> {
        let Self { path, column: field, value, header_line, .. } = self;
        let layout = Layout { delimiter: self.delimiter.bytes().next(), header_line: *header_line };
        let bounds = [self.equals, self.at_least, self.at_most];
        Count {
            path: path.as_str(),
            format: RecordFormat::Table(layout),
            noun: "data row",
            field,
            value,
            bounds,
        }
    }
}

impl JsonCount {
    fn count(&self) -> Count<'_> {
        let Self { path, pointer, field, value, .. } = self;
        let bounds = [self.equals, self.at_least, self.at_most];
        Count {
            path: path.as_str(),
            format: RecordFormat::Tree(pointer),
            noun: "item",
            field,
            value,
            bounds,
        }
    }
}

impl Count<'_> {
    fn validate(&self) -> Result<(), ClaimError> {
        require(self.value.is_empty() || !self.field.is_empty(), ClaimError::ValueWithoutField)?;
        require(self.bounds.iter().any(Option::is_some), ClaimError::NoBounds)
    }

    fn run(&self, context: &VerifyContext) -> Flow<Observed> {
        let &Self { path, format, noun, field, value, bounds: [equals, least, most] } = self;
        let value = &*composed(value);
        let filter =
            if field.is_empty() { String::new() } else { format!(" with {field} = {value:?}") };
        let command = format!("count the {noun}s of {path}{filter}");
        let (mut all, mut matching, mut values) = (0, 0, BTreeMap::<String, u64>::new());
        let (mut has_look_alike, mut has_stray_bytes) = (false, false);
        let loose = value.trim().to_lowercase();
        let how = records::read(&context.engine.snapshot, path, format, field, |cell| {
            all += 1;
            matching += u64::from(field.is_empty() || cell == value);
            if !field.is_empty() && cell != value {
                has_look_alike |= cell.trim().to_lowercase() == loose;
                has_stray_bytes |= !value.is_ascii() && SPELLED.is_match(cell);
            }
            let cell = clip(cell, 80);
            if !field.is_empty() && (values.len() < MAX_VALUES || values.contains_key(&*cell)) {
                *values.entry(cell.into_owned()).or_default() += 1;
            }
        })?;
        let mut evidence = match how {
            Ok(_) if has_stray_bytes => {
                let why = format!(
                    "{path} is not UTF-8, so it is not known which values are {value:?}; save it as UTF-8"
                );
                return Ok(Observed::new(Showing::Unchecked, command, why).in_file(path));
            }
            Ok(how) => how,
            Err(why) => {
                return Ok(
                    Observed::new(Showing::Unchecked, command, why.to_string()).in_file(path)
                );
            }
        };

        let holds = equals.is_none_or(|number| matching == number)
            && (least.unwrap_or(0)..=most.unwrap_or(u64::MAX)).contains(&matching);
        let wanted = [("", equals), ("at least ", least), ("at most ", most)];
        let mut wanted = wanted.iter().filter_map(|&(how, bound)| Some(format!("{how}{}", bound?)));
        let found = count(matching as usize, noun);
        let mut output = format!("{path} has {found}{filter}; expected {}", wanted.join(" and "));
        if !field.is_empty() {
            let values = values.iter().sorted_by_key(|&(_, number)| std::cmp::Reverse(number));
            let values = some_of(values.map(|(value, number)| format!("{value:?} ({number})")));
            let lacking =
                if matching == 0 { format!("{value:?} is not among the") } else { "the".into() };
            output += &format!("; {lacking} values of its {}: {values}", count(all, noun));
        }
        let mut observed = Observed::met_if(holds, command, output).in_file(path);
        // A value that is only spelled another way finds nothing, whatever the file holds.
        if holds && matching == 0 && !field.is_empty() && (has_look_alike || all == 0) {
            observed.result = Showing::Void;
        }
        if paths::is_credential_file(path) {
            (observed.output, evidence) = (format!("{path} has {found}"), String::new());
        }
        Ok(observed.with_evidence(evidence))
    }
}
