//! `set`: exactly these members. A right count can hide one that is missing behind one too many.

use std::collections::BTreeMap;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Claim, Inquiry, Kind, Observed};
use crate::domain::change::Side;
use crate::domain::criterion::Showing;
use crate::domain::paths;
use crate::domain::text::{clip, count};
use crate::engine::Flow;
use crate::verify::csv::Layout;
use crate::verify::pattern::Pattern;
use crate::verify::records::{self, Form};
use crate::verify::some_of;

const MAX_EXTRA_SHOWN: usize = 10;

/// Compares with `members`: a table's column, a JSON or TOML list or its keys, the lines of a text
/// file or, if `path` is a folder or a glob, the paths of its files.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Set {
    path: Pattern,
    /// A JSON Pointer to the list.
    #[serde(default)]
    pointer: String,
    /// The table's column, or the items' field.
    #[serde(default)]
    column: String,
    header_line: Option<u64>,
    members: Vec<String>,
}

impl Kind for Set {
    async fn run(&self, inquiry: &Inquiry<'_>, _: &Claim) -> Flow<Observed> {
        let (snapshot, path) = (&inquiry.engine.snapshot, self.path.as_str());
        let command = format!("list {path} {} {}", self.pointer, self.column).trim().to_owned();
        let mut seen: BTreeMap<&str, usize> = self.members.iter().map(|it| (&**it, 0)).collect();
        let (mut extra, mut extras) = (Vec::new(), 0);
        let take = |member: &str| match seen.get_mut(member) {
            Some(times) => *times += 1,
            None => {
                extras += 1;
                if extra.len() < MAX_EXTRA_SHOWN && !paths::is_credential_file(path) {
                    extra.push(format!("{:?}", clip(member, 80)));
                }
            }
        };
        let form = match &*paths::extension(path).to_lowercase() {
            "json" | "jsonl" | "ndjson" | "toml" => Form::Tree(&self.pointer),
            "csv" | "tsv" => Form::Table(Layout { header_line: self.header_line, delimiter: None }),
            _ => Form::Lines,
        };
        let mut files = snapshot.paths(Side::Head).filter(|it| self.path.matches(it)).peekable();
        let how = if snapshot.has(Side::Head, path) || files.peek().is_none() {
            records::read(snapshot, path, form, &self.column, take)?
        } else {
            files.for_each(take);
            Ok("each file's path is a member".to_owned())
        };
        let how = match how {
            Ok(how) => how,
            Err(why) => return Ok(Observed::new(Showing::Unchecked, command, why).in_file(path)),
        };

        let seen_so = |is_it: fn(usize) -> bool| {
            seen.iter()
                .filter(|(_, times)| is_it(**times))
                .map(|it| format!("{:?}", it.0))
                .collect_vec()
        };
        let (missing, repeated) = (seen_so(|times| times == 0), seen_so(|times| times > 1));
        let holds = missing.is_empty() && extras == 0;
        let output = match holds {
            true => format!("{path} has exactly these {}", count(seen.len(), "member")),
            false => {
                format!("{path}: missing: {}; {extras} extra: {}", some_of(missing), some_of(extra))
            }
        };
        let evidence = format!("{how}\nmore than once: {}", some_of(repeated));
        Ok(Observed::met_if(holds, command, output).with_evidence(evidence).in_file(path))
    }
}
