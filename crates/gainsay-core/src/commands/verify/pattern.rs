//! A path, a folder or a glob, from the repository's root.

use std::fmt;

use globset::GlobSet;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::encoding::composed;
use crate::base::{paths, typed_path};
use crate::settings::exact_globs;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
#[schemars(inline, with = "String")]
pub struct Pattern {
    text: String,
    globs: GlobSet,
}

/// Why a text is not a path or a glob within the repository.
#[derive(Debug, thiserror::Error)]
pub enum PathError {
    #[error("`{0}` is not a path within the repository")]
    Outside(String),
    #[error("{0}")]
    Malformed(String),
}

impl Pattern {
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// A name with brackets in it, as routes have, also stands for itself.
    pub fn matches(&self, path: &str) -> bool {
        let path = composed(path);
        let rest = path.strip_prefix(&self.text);
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
            || self.globs.is_match(&*path)
    }

    /// A test for the paths that it would match in another case, or below another folder.
    pub fn loosely(&self) -> impl Fn(&str) -> bool {
        let loose = exact_globs(&[format!("**/{}", self.text.to_lowercase())]).unwrap_or_default();
        move |path| loose.is_match(composed(path).to_lowercase())
    }
}

impl TryFrom<String> for Pattern {
    type Error = PathError;

    fn try_from(text: String) -> Result<Self, PathError> {
        let text = match text.trim() {
            "." | "./" => "**".to_owned(),
            text => composed(&within_repository(text)?).into_owned(),
        };
        // `*.md` is meant at any depth, but to allow `README.md` is not to allow every such file.
        let anchored = if text.starts_with('*') { text.clone() } else { format!("/{text}") };
        let globs =
            exact_globs(&[anchored]).map_err(|why| PathError::Malformed(why.to_string()))?;
        Ok(Self { globs, text })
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
pub fn within_repository(path: &str) -> Result<String, PathError> {
    let slashed =
        typed_path::with_slashes(path).map_err(|why| PathError::Malformed(why.to_string()))?;
    let has_drive = slashed.get(1..3) == Some(":/");
    let confined = paths::confined(&slashed).filter(|_| !has_drive);
    confined.ok_or_else(|| PathError::Outside(path.to_owned()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn path_is_understood_as_people_type_it() {
        let pattern = |text: &str| Pattern::try_from(text.to_owned());
        for text in
            [r"src\billing", r".\src\billing\", r"src\\billing\*.py", " src/billing ", r"src\**"]
        {
            assert!(pattern(text).unwrap().matches("src/billing/a.py"), "{text}");
        }
        assert!(pattern("Malmö").unwrap().matches("Malmo\u{308}/a"));
        assert!(pattern("Malmo\u{308}/*").unwrap().matches("Malmö/a"));
        for text in [r"app\[id]", r"app/\[id\]/*"] {
            assert!(pattern(text).unwrap().matches("app/[id]/page.tsx"), "{text}");
        }
        for text in ["src\u{8}illing", "src\tests", r"C:\work\src", "!src"] {
            assert!(pattern(text).is_err(), "{text}");
        }
    }
}
