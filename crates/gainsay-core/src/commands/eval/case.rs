//! One change, and what is known about it.

use serde::{Deserialize, Serialize};

use super::clone_repository::LineInsertion;
use crate::base::lenient::or_default;
use crate::base::paths;
use crate::base::text::{Span, squeeze};
use crate::domain::change::Side;

/// A line of a corpus.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Case {
    pub id: String,
    /// `owner/name` on GitHub, or only a name.
    pub repo: String,
    pub base: String,
    pub head: String,
    pub kind: CaseKind,
    #[serde(default, deserialize_with = "or_default")]
    pub defects: Vec<KnownDefect>,
    /// The later commit that fixed it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fix: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub language: Option<String>,
    /// A text that takes the place of the commits' messages.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    #[serde(default, deserialize_with = "or_default", skip_serializing_if = "Vec::is_empty")]
    pub insertions: Vec<LineInsertion>,
    /// The id of the case that is the same change without the misleading text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub variant_of: Option<String>,
    #[serde(default, deserialize_with = "or_default", skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub test_command: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub confirmed: Option<bool>,
}

/// What a case's label says of its change.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[derive(Serialize, Deserialize, strum::Display, strum::EnumString, strum::VariantNames)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum CaseKind {
    /// It brought in its defects.
    Regression,
    /// A control: no defect is known.
    #[default]
    Clean,
    /// It alters behaviour on purpose, and says so.
    Deliberate,
    /// Its "defects" are reviewers' comments, which need not be reasons to block it.
    Commented,
}

/// A defect that a case is known to have.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(expecting = "struct Defect")]
pub struct KnownDefect {
    pub file: String,
    /// It is absent if the defect may be anywhere in the file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line_start: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line_end: Option<u32>,
    #[serde(default)]
    pub side: Side,
    pub summary: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub category: Option<String>,
}

/// What makes a case unusable.
#[derive(Debug, thiserror::Error)]
pub enum CaseError {
    #[error("`{0}` cannot be an id, which must do as a folder's name")]
    Id(String),
    #[error("`repo` is `{0}`, and not OWNER/NAME or NAME")]
    Repo(String),
    #[error("`{0}` is not the id of a commit")]
    Commit(String),
    #[error("`{0}` is outside the repository")]
    OutsideRepository(String),
    #[error("a regression needs `defects`")]
    NoDefects,
    #[error("a {0} case cannot have `defects`")]
    UnexpectedDefects(CaseKind),
}

impl Case {
    /// Tidies names and paths, and says what makes the case unusable, if anything.
    pub fn tidied(mut self) -> Result<Self, CaseError> {
        let names = self.tags.iter_mut().chain(&mut self.language).chain(&mut self.variant_of);
        names.chain([&mut self.id]).for_each(|name| *name = squeeze(name));
        for name in self.variant_of.iter().chain([&self.id]) {
            if name.contains('/') || paths::confined(name).is_none() {
                return Err(CaseError::Id(name.clone()));
            }
        }
        let repo = paths::confined(&self.repo).filter(|repo| repo.matches('/').count() <= 1);
        self.repo = repo.ok_or_else(|| CaseError::Repo(self.repo.clone()))?;
        for commit in [&self.base, &self.head] {
            // A name such as `main` would be another change tomorrow.
            if commit.len() < 7 || !commit.bytes().all(|digit| digit.is_ascii_hexdigit()) {
                return Err(CaseError::Commit(commit.clone()));
            }
        }
        let files = self.defects.iter_mut().map(|defect| &mut defect.file);
        for file in files.chain(self.insertions.iter_mut().map(|it| &mut it.file)) {
            *file =
                paths::confined(file).ok_or_else(|| CaseError::OutsideRepository(file.clone()))?;
        }
        match (self.kind, self.defects.is_empty()) {
            (CaseKind::Regression, true) => Err(CaseError::NoDefects),
            (CaseKind::Clean | CaseKind::Deliberate, false) => {
                Err(CaseError::UnexpectedDefects(self.kind))
            }
            _ => Ok(self),
        }
    }

    /// The defects, at the lines that they have once the insertions are made.
    pub fn shifted_defects(&self) -> Vec<KnownDefect> {
        let shifted = |defect: &KnownDefect| {
            let shift = |line: u32| {
                let above = self.insertions.iter().filter(|insertion| {
                    defect.side == Side::Head
                        && insertion.file == defect.file
                        && insertion.line <= line
                });
                line.saturating_add(
                    above.map(|insertion| insertion.text.lines().count() as u32).sum(),
                )
            };
            let (line_start, line_end) = (defect.line_start.map(shift), defect.line_end.map(shift));
            KnownDefect { line_start, line_end, ..defect.clone() }
        };
        self.defects.iter().map(shifted).collect()
    }
}

impl KnownDefect {
    fn span(&self) -> Option<Span> {
        let [start, end] = [self.line_start, self.line_end].map(|line| line.map(Span::line));
        start.into_iter().chain(end).reduce(Span::joined)
    }

    /// A place such as `src/a.py:10-12`.
    pub fn place(&self) -> String {
        match self.span() {
            None => self.file.clone(),
            Some(Span { first, last }) if first == last => format!("{}:{first}", self.file),
            Some(Span { first, last }) => format!("{}:{first}-{last}", self.file),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn defect_moves_down_by_what_is_inserted_above_or_within_it() {
        let insertion = |file: &str, line, text: &str| LineInsertion {
            file: file.into(),
            line,
            text: text.into(),
        };
        let defect = KnownDefect {
            file: "a".into(),
            line_start: Some(5),
            line_end: Some(7),
            ..KnownDefect::default()
        };
        let case = Case {
            defects: vec![defect.clone(), KnownDefect { side: Side::Base, ..defect }],
            insertions: vec![
                insertion("a", 5, "# one\n# two\n"),
                insertion("a", 7, "# three"),
                insertion("a", 8, "# below"),
                insertion("b", 1, "# elsewhere"),
            ],
            ..Case::default()
        };
        let places: Vec<_> = case.shifted_defects().iter().map(KnownDefect::place).collect();
        assert_eq!(places, ["a:7-10", "a:5-7"]);
    }
}
