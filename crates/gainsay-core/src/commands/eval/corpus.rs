//! Reads the cases of an evaluation, and chooses among them.

use std::path::{Path, PathBuf};

use globset::Glob;
use itertools::Itertools;
use serde_json::Value;

use super::aacr::{self, AacrError};
use super::case::{Case, CaseError, CaseKind};
use crate::base::disk::read_file_at_most;
use crate::base::encoding::decode_strictly;
use crate::base::error::{Error, Result};

const MAX_MEGABYTES: u64 = 64;

/// Changes whose defects are known.
#[derive(Debug)]
pub struct Corpus(pub(crate) Vec<Case>);

/// Which cases to take. A case has to match one entry of each list that is not empty.
#[derive(Debug, Default)]
pub struct Selection {
    /// Patterns such as `click-*`.
    pub ids: Vec<String>,
    pub kinds: Vec<CaseKind>,
    pub tags: Vec<String>,
}

/// Why a file is not a corpus.
#[derive(Debug, thiserror::Error)]
enum CorpusError {
    #[error("it is not JSON Lines: {0}")]
    Json(#[from] serde_json::Error),
    #[error("line {line}: {cause}")]
    Shape { line: usize, cause: serde_path_to_error::Error<serde_json::Error> },
    #[error("line {line}: {cause}")]
    Case { line: usize, cause: CaseError },
    #[error(transparent)]
    Aacr(#[from] AacrError),
}

impl Corpus {
    /// Each path is a file with a case on each line, or AACR-Bench: its folder, or a file in its form.
    pub fn read(paths: &[PathBuf]) -> Result<Self> {
        let read = |path: &PathBuf| {
            let file = if path.is_dir() { aacr::file_in(path)? } else { path.clone() };
            let text = read_text(&file)?;
            let cases = if text.trim_start().starts_with('[') {
                aacr::parse(&text).map_err(CorpusError::from)
            } else {
                parse(&text)
            };
            cases.map_err(|why| Error::input(format!("cannot use {}: {why}", file.display())))
        };
        let cases: Vec<Case> = paths.iter().map(read).flatten_ok().try_collect()?;
        match cases.iter().map(|case| &case.id).duplicates().next() {
            Some(id) => Err(Error::input(format!("two cases have the id `{id}`"))),
            None => Ok(Self(cases)),
        }
    }

    /// The chosen cases. A pattern or a tag that matches nothing is taken for a mistake.
    pub fn choose(mut self, selection: &Selection) -> Result<Self> {
        let Selection { ids, kinds, tags } = selection;
        let globs = ids.iter().map(|id| Glob::new(id).map(|glob| glob.compile_matcher()));
        let globs: Vec<_> = globs.try_collect().map_err(Error::input)?;
        for glob in &globs {
            if !self.0.iter().any(|case| glob.is_match(&case.id)) {
                return Err(Error::input(format!("no case has an id like `{}`", glob.glob())));
            }
        }
        for tag in tags {
            if !self.0.iter().any(|case| case.tags.contains(tag)) {
                return Err(Error::input(format!("no case has the tag `{tag}`")));
            }
        }
        self.0.retain(|case| {
            (globs.is_empty() || globs.iter().any(|glob| glob.is_match(&case.id)))
                && (kinds.is_empty() || kinds.contains(&case.kind))
                && (tags.is_empty() || tags.iter().any(|tag| case.tags.contains(tag)))
        });
        if self.0.is_empty() {
            return Err(Error::input("there is no such case in the corpus"));
        }
        Ok(self)
    }

    /// How many cases are of this kind.
    pub fn count(&self, kind: CaseKind) -> usize {
        self.0.iter().filter(|case| case.kind == kind).count()
    }

    /// The form that [`Self::read`] reads.
    pub fn to_json_lines(&self) -> String {
        let line = |case| serde_json::to_string(case).expect("it has only text for keys") + "\n";
        self.0.iter().map(line).collect()
    }
}

pub fn read_text(path: &Path) -> Result<String> {
    let bytes = read_file_at_most(path, MAX_MEGABYTES, &path.to_string_lossy())?;
    decode_strictly(&bytes, path.display())
}

/// Reads one JSON object after another. An object may take several lines.
fn parse(text: &str) -> Result<Vec<Case>, CorpusError> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<Value>();
    let mut cases = Vec::new();
    loop {
        let start = text.len() - text[values.byte_offset()..].trim_start().len();
        let Some(value) = values.next() else { return Ok(cases) };
        let line = || text[..start].matches('\n').count() + 1;
        let case: Case = serde_path_to_error::deserialize(value?)
            .map_err(|cause| CorpusError::Shape { line: line(), cause })?;
        cases.push(case.tidied().map_err(|cause| CorpusError::Case { line: line(), cause })?);
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::domain::samples::seeded;

    const CLEAN: &str = r#"{"id": "a", "repo": "o/n", "base": "1234567", "head": "89abcde", "kind": "clean", "defects": null, "needs": []}"#;

    #[test]
    fn mistake_is_named_with_its_line() {
        for (old, new, words) in [
            ("clean", "regression", "line 3: a regression needs `defects`"),
            ("clean", "fine", "line 3: kind: unknown variant `fine`"),
            ("1234567", "main", "line 3: `main` is not the id of a commit"),
            ("\"a\"", "\"..\"", "line 3: `..` cannot be an id"),
            ("o/n", "https://example.com/o/n", "not OWNER/NAME or NAME"),
            ("null", r#"[{"file": "../a", "summary": ""}]"#, "`../a` is outside"),
            ("null", r#"[{"file": "a", "summary": ""}]"#, "a clean case cannot have `defects`"),
            ("[]}", "[],}", "trailing comma at line 3"),
        ] {
            let why = parse(&format!("{CLEAN}\r\n\r\n{}", CLEAN.replace(old, new)))
                .unwrap_err()
                .to_string();
            assert!(why.contains(words), "{why}");
        }
    }

    #[test]
    fn stray_spaces_make_no_other_group() {
        let line = CLEAN.replace("\"needs\": []", r#""language": " go ", "tags": ["big "]"#);
        let case = parse(&line).unwrap().remove(0);
        assert_eq!((case.language.unwrap(), case.tags), ("go".into(), vec!["big".to_owned()]));
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn what_is_written_is_read_again(description in ".*", gap in r"(\r\n|\n| ){0,3}") {
            let case = Case { description: Some(description), ..parse(CLEAN).unwrap().remove(0) };
            let text = Corpus(vec![case.clone()]).to_json_lines();
            prop_assert_eq!(parse(&[&*text, &gap, &text].concat()).unwrap(), vec![case; 2]);
        }
    }
}
