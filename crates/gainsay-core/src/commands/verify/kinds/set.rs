//! `set`: exactly these members. A right count can hide one that is missing behind one too many.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Claim, ClaimKind, Observed, VerifyContext};
use crate::base::encoding::{SPELLED, composed};
use crate::base::paths;
use crate::base::text::{clip, count};
use crate::commands::verify::csv::Layout;
use crate::commands::verify::pattern::Pattern;
use crate::commands::verify::records::RecordFormat;
use crate::commands::verify::{records, some_of};
use crate::domain::change::Side;
use crate::domain::criterion::Showing;
use crate::engine::Flow;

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

impl ClaimKind for Set {
    async fn run(&self, context: &VerifyContext<'_>, _: &Claim) -> Flow<Observed> {
        let (snapshot, path) = (&context.engine.snapshot, self.path.as_str());
        let command = format!("list {path} {} {}", self.pointer, self.column).trim().to_owned();
        let mut seen: BTreeMap<_, usize> =
            self.members.iter().map(|member| (composed(member), 0)).collect();
        let (mut extra, mut extras, mut has_stray_bytes) = (Vec::new(), 0, false);
        let take = |member: &str| match seen.get_mut(&*composed(member)) {
            Some(times) => *times += 1,
            None => {
                extras += 1;
                has_stray_bytes |= SPELLED.is_match(member);
                if extra.len() < MAX_EXTRA_SHOWN && !paths::is_credential_file(path) {
                    extra.push(format!("{:?}", clip(member, 80)));
                }
            }
        };
        let format = match &*paths::extension(path).to_lowercase() {
            "json" | "jsonl" | "ndjson" | "toml" => RecordFormat::Tree(&self.pointer),
            "csv" | "tsv" => {
                RecordFormat::Table(Layout { header_line: self.header_line, delimiter: None })
            }
            _ => RecordFormat::Lines,
        };
        let mut files =
            snapshot.paths(Side::Head).filter(|file| self.path.matches(file)).peekable();
        let how = if files.peek().is_none_or(|file| composed(file) == path) {
            records::read(snapshot, path, format, &self.column, take)?
        } else {
            files.for_each(take);
            Ok("each file's path is a member".to_owned())
        };
        let how = match how {
            Ok(_) if has_stray_bytes => {
                let why = format!(
                    "{path} is not UTF-8, so its members cannot be compared; save it as UTF-8"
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

        let (mut missing, mut repeated) = (Vec::new(), Vec::new());
        for (member, times) in &seen {
            match times {
                0 => missing.push(format!("{member:?}")),
                1 => {}
                _ => repeated.push(format!("{member:?}")),
            }
        }
        let holds = missing.is_empty() && extras == 0;
        let output = if holds {
            format!("{path} has exactly these {}", count(seen.len(), "member"))
        } else {
            format!("{path}: missing: {}; {extras} extra: {}", some_of(missing), some_of(extra))
        };
        let evidence = format!("{how}\nmore than once: {}", some_of(repeated));
        Ok(Observed::met_if(holds, command, output).with_evidence(evidence).in_file(path))
    }
}
