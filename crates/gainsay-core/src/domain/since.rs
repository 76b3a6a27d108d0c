//! How a review relates to the earlier one that it continues.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::text::count;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Since {
    /// The earlier run.
    pub run: String,
    /// The commit that it reviewed.
    pub head: String,
    /// Why the whole change was read again, if it was.
    pub whole_because: Option<String>,
    /// The files that were read before and have not changed, and so were not read again.
    pub unchanged: Vec<String>,
}

impl Since {
    /// What is read, in words.
    pub(crate) fn reading(&self) -> String {
        let Self { run, head, .. } = self;
        match (&self.whole_because, self.unchanged.len()) {
            (Some(why), _) => format!("since run {run} {why}, so all is read again"),
            (None, 0) => format!("continuing run {run} of {head:.7}"),
            (None, files) => {
                let unchanged = count(files, "unchanged file");
                format!("continuing run {run} of {head:.7}, with {unchanged} not read again")
            }
        }
    }
}

/// What a finding is, compared with the earlier run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum History {
    New,
    Open,
    Fixed,
}
