//! A path, a folder or a glob, from the repository's root.

use std::fmt;

use globset::GlobSet;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::domain::paths;
use crate::settings::globs;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
#[schemars(inline, with = "String")]
pub struct Pattern {
    text: String,
    globs: GlobSet,
}

impl Pattern {
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// A name with brackets in it, as routes have, also stands for itself.
    pub fn matches(&self, path: &str) -> bool {
        let rest = path.strip_prefix(&self.text);
        rest.is_some_and(|it| it.is_empty() || it.starts_with('/')) || self.globs.is_match(path)
    }
}

impl TryFrom<String> for Pattern {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let text = if text == "." { "**".to_owned() } else { within_repository(&text)? };
        // `*.md` is meant at any depth, but to allow `README.md` is not to allow every such file.
        let anchored = if text.starts_with('*') { text.clone() } else { format!("/{text}") };
        Ok(Self { globs: globs(&[anchored]).map_err(|error| error.to_string())?, text })
    }
}

impl From<Pattern> for String {
    fn from(pattern: Pattern) -> Self {
        pattern.text
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// A path as git spells it.
pub fn within_repository(path: &str) -> Result<String, String> {
    paths::confined(path).ok_or_else(|| format!("`{path}` is not a path within the repository"))
}
