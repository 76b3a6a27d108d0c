//! Reads the cases of an evaluation, and chooses among them.

use std::path::{Path, PathBuf};

use globset::Glob;
use itertools::Itertools;
use serde_json::Value;

use super::aacr;
use super::case::{Case, CaseKind};
use crate::disk::read_file_at_most;
use crate::domain::text::decode;
use crate::error::{Error, Result};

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

impl Corpus {
    /// Each path is a file with a case on each line, or AACR-Bench: its folder, or a file in its form.
    pub fn read(paths: &[PathBuf]) -> Result<Self> {
        let read = |path: &PathBuf| {
            let file = if path.is_dir() { aacr::file_in(path)? } else { path.clone() };
            let text = read_text(&file)?;
            let cases =
                if text.trim_start().starts_with('[') { aacr::parse(&text) } else { parse(&text) };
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
        if let Some(glob) = globs.iter().find(|it| !self.0.iter().any(|case| it.is_match(&case.id)))
        {
            return Err(Error::input(format!("no case has an id like `{}`", glob.glob())));
        }
        if let Some(tag) = tags.iter().find(|it| !self.0.iter().any(|case| case.tags.contains(it)))
        {
            return Err(Error::input(format!("no case has the tag `{tag}`")));
        }
        self.0.retain(|case| {
            (globs.is_empty() || globs.iter().any(|glob| glob.is_match(&case.id)))
                && (kinds.is_empty() || kinds.contains(&case.kind))
                && (tags.is_empty() || tags.iter().any(|tag| case.tags.contains(tag)))
        });
        match self.0.is_empty() {
            true => Err(Error::input("there is no such case in the corpus")),
            false => Ok(self),
        }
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
    Ok(decode(&bytes).into_owned())
}

/// JSON objects, one after another. Each may also take several lines.
fn parse(text: &str) -> Result<Vec<Case>, String> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<Value>();
    let mut cases = Vec::new();
    loop {
        let start = text.len() - text[values.byte_offset()..].trim_start().len();
        let Some(value) = values.next() else { return Ok(cases) };
        let value = value.map_err(|error| format!("it is not JSON Lines: {error}"))?;
        let case = serde_path_to_error::deserialize(value).map_err(|error| error.to_string());
        let at_line = |why| format!("line {}: {why}", text[..start].matches('\n').count() + 1);
        cases.push(case.and_then(Case::tidied).map_err(at_line)?);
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
            let why = parse(&format!("{CLEAN}\r\n\r\n{}", CLEAN.replace(old, new))).unwrap_err();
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
            prop_assert_eq!(parse(&[&*text, &gap, &text].concat()), Ok(vec![case; 2]));
        }
    }
}
